"""Open a path, standard input or a DataFrame, and hand it to the reader for its format."""

import hashlib
import sys
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from io import SEEK_END, BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pandas as pd

from regreport.errors import RegreportError
from regreport.read.formats.archive import ZIP, unpack
from regreport.read.formats.columnar import read_arrow
from regreport.read.formats.delimited import read_text
from regreport.read.formats.dialect import decode, encoding_lines
from regreport.read.formats.frames import fingerprint, read_frame
from regreport.read.formats.statistical import read_statistical
from regreport.read.formats.workbook import read_workbook
from regreport.read.names import clean_name, quoted
from regreport.read.table import Table
from regreport.settings import Settings

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
STREAMED_BYTES = 1 << 18  # a smaller file gains nothing from Arrow's reader
_STATISTICAL_ENDINGS = {".dta": "dta", ".por": "por", ".sas7bdat": "sas7bdat"}
_STATISTICAL_STARTS = {b"<stata_dta>": "dta", b"$FL2": "sav", b"$FL3": "sav", b"HEADER RECORD*": "xport"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_NOT_TABLES = {
    "a PDF": (b"%PDF-",),
    "JSON": (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"),
    "HTML or XML": (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml", b"<table"),
    "an R data file": (b"RDX", b"X\n\0\0"),
    "an SQLite database": (b"SQLite format",),
}


def read_table(
    source: Source, settings: Settings, verbatim: Collection[str] = (), every_row: bool = False
) -> tuple[Table, str, str]:
    """The table, the source's name and its SHA-256. The `verbatim` columns of a text file stay text."""
    if isinstance(source, pd.DataFrame):
        table = read_frame(source, settings)
        name, digest = "DataFrame", "" if every_row else fingerprint(table)
    elif isinstance(source, str | PathLike):
        name = "standard input" if source == "-" else clean_name(Path(source).name)
        try:
            opener, path = _opener(source)
            with opener() as file, opener() as copy, ThreadPoolExecutor(1) as pool:
                hashing = pool.submit(_sha256, copy)
                table = _read_file(file, name, path, settings, verbatim, every_row)
                digest = hashing.result()
        except OSError as error:
            raise RegreportError(
                f"{quoted(str(source))} cannot be read: {error.strerror or error}. Give the path of a table."
            ) from None
    else:
        raise RegreportError(f"The data must be a path or a pandas DataFrame, not {type(source).__name__}.")
    if not table.columns:
        raise RegreportError("The table has no columns. Check that this is the right file.")
    if not len(table.rows):
        raise RegreportError("The table has a header but no rows of data. Export it again with its records.")
    table.check_cell_sizes()
    return table, name, digest


def _opener(source: str | PathLike[str]) -> tuple[Callable[[], BinaryIO], Path | None]:
    path = Path(source)
    if source != "-" and path.is_file():
        return lambda: path.open("rb"), path
    if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise RegreportError("Nothing is piped to standard input. Pipe a table in, or give its path.")
    if "\0" in str(source):
        raise OSError("no such file")
    raw = sys.stdin.buffer.read() if source == "-" else path.read_bytes()  # a pipe can be read only once
    return lambda: BytesIO(raw), None


def _sha256(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _read_file(
    file: BinaryIO,
    name: str,
    path: Path | None,
    settings: Settings,
    verbatim: Collection[str],
    every_row: bool,
) -> Table:
    file, name = unpack(file, _start(file), name)
    start = _start(file)
    if not start:
        raise RegreportError("The file is empty. Check that this is the right file, and export it again.")
    if start.startswith((ZIP, _OLD_EXCEL)):
        return read_workbook(file, settings, every_row)
    if settings.sheet:
        raise RegreportError("--sheet picks a sheet of a workbook, and this file is not one. Leave it out.")
    if (
        start.startswith((b"PAR1\x15", b"ARROW1\0"))
        or start.startswith(b"PAR1")
        and name.endswith(".parquet")
    ):
        return read_arrow(file, settings, is_parquet=start.startswith(b"PAR1"))
    kinds = [kind for magic, kind in _STATISTICAL_STARTS.items() if start.startswith(magic)]
    if kind := next(iter(kinds), _STATISTICAL_ENDINGS.get(Path(name).suffix.lower())):
        return read_statistical(file, settings, kind, path)
    for what, magic in _NOT_TABLES.items():
        if start.startswith(magic):
            raise RegreportError(f"The file is {what}, not a table. Save the data as CSV, Excel or Parquet.")
    return _read_delimited(file, settings, verbatim, every_row)


def _read_delimited(file: BinaryIO, settings: Settings, verbatim: Collection[str], every_row: bool) -> Table:
    def streamed(utf8: BinaryIO) -> Table | None:
        if utf8.seek(0, SEEK_END) < STREAMED_BYTES:
            return None
        from regreport.read.formats.streamed import read_stream

        utf8.seek(0)
        return read_stream(utf8, settings, every_row, verbatim)

    if not settings.encoding and (table := streamed(file)):
        return table
    file.seek(0)
    text, encoding = decode(file.read(), settings.encoding)
    untried = settings.encoding or encoding != "utf_8"
    table = streamed(BytesIO(text.encode(errors="replace"))) if untried else None
    table = table or read_text(text, settings, every_row)
    table.ledger[:0] = encoding_lines(encoding)
    return table


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(32)
    file.seek(0)
    return start
