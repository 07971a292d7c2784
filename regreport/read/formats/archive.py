"""Compressed files, known by their first bytes."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import pyarrow as pa

from regreport.errors import RegreportError
from regreport.read.names import listed

MAX_UNPACKED_BYTES = 1 << 31
CHUNK_BYTES = 1 << 24
_OPENERS: dict[bytes | tuple[bytes, ...], Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(pa.py_buffer(file.read()), "zstd"),
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
ZIP = b"PK\x03\x04"


def unpack(file: BinaryIO, start: bytes, name: str) -> tuple[BinaryIO, str]:
    """The table inside and its file name; or the file itself, if it is not compressed or is a workbook."""
    try:
        for magic, opener in _OPENERS.items():
            if start.startswith(magic):
                return _drain(opener(file)), PurePosixPath(name).stem
        if start.startswith(ZIP):
            archive = zipfile.ZipFile(file)
            _check_size(sum(member.file_size for member in archive.infolist()))
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                member = _only_table(archive.namelist())
                return _drain(archive.open(member)), member
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise RegreportError(
            f"The file cannot be unpacked ({error}). It may be truncated or damaged; copy or export it again."
        ) from None
    return file, name


def _only_table(members: list[str]) -> str:
    files = [m for m in members if not m.endswith("/") and not PurePosixPath(m).name.startswith(".")]
    tables = [m for m in files if not PurePosixPath(m).name.lower().startswith(("readme", "licen"))]
    if len(tables) != 1:
        raise RegreportError(f"The archive holds {listed(files) or 'no file'}. Unpack it and give one table.")
    return tables[0]


def _drain(stream: Any) -> BinaryIO:
    unpacked = BytesIO()
    while chunk := stream.read(CHUNK_BYTES):
        _check_size(unpacked.tell() + len(chunk))
        unpacked.write(chunk)
    return unpacked


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise RegreportError(
            f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB, which is the limit for a "
            "compressed file or a workbook. Give the table as plain CSV or as Parquet."
        )
