"""Stata, SPSS and SAS files."""

import codecs
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from regreport.errors import RegreportError
from regreport.read.cells.arrow import Cells, cell_text, floats, is_number
from regreport.read.cells.declared import Declared
from regreport.read.formats.dialect import decode, encoding_lines, wrong_encoding
from regreport.read.formats.display import cycle_labels, temporal_cells
from regreport.read.formats.frames import damaged, series_cells, typed_table
from regreport.read.names import clean_name
from regreport.read.table import Table
from regreport.report.data import Decision
from regreport.settings import Settings


def read_statistical(file: BinaryIO, settings: Settings, kind: str, path: Path | None) -> Table:
    """`kind` is the format's usual file ending."""
    catalog = path.with_suffix(".sas7bcat") if path and kind == "sas7bdat" else None
    encoding = settings.encoding
    try:
        frame, about = _load(file, kind, catalog, encoding)
    except UnicodeDecodeError:  # transport files and older Stata files do not name their encoding
        frame, about = _load(file, kind, catalog, "latin1")
        encoding = decode(_texts(frame, about).encode("latin1"), None)[1]
        frame, about = _load(file, kind, catalog, encoding)
    read = [_column(frame[name], about, kind) for name in frame.columns]
    table = typed_table(list(frame.columns), (column[:2] for column in read), len(frame), settings)
    table.notes = {
        name: Decision(note.action, note.reason, [name], values=note.values, option=note.option)
        for name, (_, _, note) in zip(table.columns, read, strict=True)
        if note
    }
    table.ledger += encoding_lines(encoding or "utf-8")
    return table


def _load(file: BinaryIO, kind: str, catalog: Path | None, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise RegreportError(
            "Stata, SPSS and SAS files need the pyreadstat package, which is regreport's stats extra. "
            "Install it with: pip install pyreadstat"
        ) from None
    file.seek(0)
    try:
        # A portable file brings its own character table.
        given = {"encoding": _iconv_name(encoding)} if encoding and kind != "por" else {}
        # The library's own conversion knows few formats, and drops the days of a duration.
        frame, about = getattr(pyreadstat, f"read_{kind}")(file, disable_datetime_conversion=True, **given)
        if catalog and catalog.exists():  # SAS keeps its value labels in a file of their own
            formats = pyreadstat.read_sas7bcat(str(catalog), given.get("encoding"))[1].value_labels
            about.variable_value_labels = {
                name: formats.get(key, {}) for name, key in about.variable_to_label.items()
            }
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        LookupError,
        OverflowError,
    ) as error:
        if isinstance(error, UnicodeDecodeError) and not encoding:
            raise
        if any(word in str(error) for word in ("encoding", "codec", "character set")):
            raise wrong_encoding(encoding, error) from None
        raise damaged(f".{kind}", error) from None
    return frame, about


def _iconv_name(encoding: str) -> str:
    return codecs.lookup(encoding).name.replace("_", "-").replace("iso8859", "iso-8859")


def _texts(frame: pd.DataFrame, about: Any) -> str:
    cells = [
        value for _, column in frame.select_dtypes(exclude="number").items() for value in column.unique()
    ]
    labels = [label for labels in about.variable_value_labels.values() for label in labels.values()]
    return "\n".join(map(str, [*frame.columns, *about.column_labels, *labels, *cells]))


def _column(series: pd.Series, about: Any, kind: str) -> tuple[Cells, Declared, Decision | None]:
    """A column whose every value has a label becomes labels."""
    name, cells = series.name, series_cells(series)
    display = about.original_variable_types.get(name) or ""
    declared = Declared(about.column_names_to_labels.get(name) or "", time_unit="hours")
    if is_number(cells) and (temporal := temporal_cells(floats(cells), display, kind)) is not None:
        return temporal, declared, None
    labels = about.variable_value_labels.get(name) or cycle_labels(display, kind)
    present = [value for value in series.dropna().unique() if value != ""] if labels else []
    labelled = sorted(value for value in present if value in labels)
    if not labelled:
        return cells, declared, None
    if len(labelled) < len(present):
        pairs = [f"{cell_text(value)} = {labels[value]}" for value in labelled[:10]]
        return cells, declared, Decision("read", "some_value_labels", values=pairs, option="--na")
    ordered = about.variable_measure.get(name) == "ordinal"
    coded_one = [clean_name(labels[1])] if labelled == [0, 1] else []  # the event, if this is the target
    return (
        series_cells(series.map(labels).astype("category")),
        replace(declared, order=[labels[value] for value in labelled], ordered=ordered),
        Decision("retyped", "value_labels", values=coded_one),
    )
