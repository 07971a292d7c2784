"""Sources whose columns have types: DataFrames, Parquet, Feather, Stata, SPSS and SAS."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from regreport.errors import RegreportError
from regreport.read.cells.arrow import Cells, as_text, cell_text, floats, from_objects, is_number, is_text
from regreport.read.cells.conventions import Conventions
from regreport.read.names import clean_name, distinct_names
from regreport.read.table import HEAD_ROWS, Table, check_width
from regreport.report.data import Decision
from regreport.settings import Settings

FIRST_ROW = 2  # as if the names were in row 1 of a sheet


def read_frame(frame: pd.DataFrame, settings: Settings) -> Table:
    header = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return _table(header, (_cells(series) for _, series in frame.items()), len(frame), settings)


def fingerprint(table: Table) -> str:
    """Stands in for a file's SHA-256 where there is no file."""
    digest = hashlib.sha256()
    for name, cells in table.columns.items():
        digest.update(name.encode() + b"\0")
        if is_number(cells):
            digest.update(floats(cells).data)
        else:
            digest.update(pd.util.hash_array(as_text(cells).to_numpy()).tobytes())
    return digest.hexdigest()


def read_arrow(file: BinaryIO, settings: Settings, is_parquet: bool) -> Table:
    from pyarrow import feather, parquet

    try:
        if not is_parquet:
            whole = feather.read_table(file)
            order = _index_first(whole.schema)
            return _table(
                [whole.field(i).name for i in order], map(whole.column, order), len(whole), settings
            )
        reader = parquet.ParquetFile(file, pre_buffer=False)
        schema = reader.schema_arrow
        order = _index_first(schema)
        columns = (_parquet_column(reader, schema, index) for index in order)
        return _table([schema.field(i).name for i in order], columns, reader.metadata.num_rows, settings)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise _damaged("Parquet" if is_parquet else "Feather", error) from None


def read_statistical(file: BinaryIO, settings: Settings, kind: str, path: Path | None) -> Table:
    """`kind` is the format's usual file ending. A column whose every value has a label becomes labels."""
    try:
        import pyreadstat
    except ImportError:
        raise RegreportError(
            "Stata, SPSS and SAS files need the pyreadstat package, which is regreport's stats extra. "
            "Install it with: pip install pyreadstat"
        ) from None
    try:
        frame, about = getattr(pyreadstat, f"read_{kind}")(file)
        value_labels = dict(about.variable_value_labels)
        catalog = path.with_suffix(".sas7bcat") if path and kind == "sas7bdat" else None
        if catalog and catalog.exists():  # SAS keeps its value labels in a file of their own
            formats = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
            value_labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise _damaged(f".{kind}", error) from None
    notes = [_apply_labels(frame, name, labels) for name, labels in value_labels.items() if labels]
    table = read_frame(frame, settings)
    table.notes = {note.columns[0]: note for note in notes if note}
    return table


def _apply_labels(frame: pd.DataFrame, name: str, labels: Mapping[Any, str]) -> Decision | None:
    present = [value for value in frame[name].dropna().unique() if value != ""]
    labelled = sorted(value for value in present if value in labels)
    if labelled and len(labelled) == len(present):
        frame[name] = frame[name].map(labels).astype("category")
        coded_one = [clean_name(labels[1])] if labelled == [0, 1] else []  # the event, if this is the target
        return Decision("retyped", "value_labels", [name], values=coded_one)
    pairs = [f"{cell_text(value)} = {labels[value]}" for value in labelled[:10]]
    return Decision("read", "some_value_labels", [name], values=pairs, option="--na") if pairs else None


def _index_first(schema: pa.Schema) -> list[int]:
    """pandas stores a frame's index after its columns, where it would be taken for the target."""
    index, names = (schema.pandas_metadata or {}).get("index_columns", []), schema.names
    return sorted(range(len(names)), key=lambda position: names[position] not in index)


def _parquet_column(reader: Any, schema: pa.Schema, index: int) -> Cells:
    """Row groups go straight to their place in one array, so that the numbers are in memory once."""
    field = schema.field(index)
    twin = schema.get_all_field_indices(field.name).index(index)

    def select(part: pa.Table) -> Cells:  # a dotted name also selects the nested columns that it could mean
        return part.column(part.schema.get_all_field_indices(field.name)[twin])

    if not pa.types.is_floating(field.type):
        return select(reader.read([field.name], use_threads=False))
    values, count = np.empty(reader.metadata.num_rows), 0
    for group in range(reader.num_row_groups):
        part = floats(select(reader.read_row_group(group, [field.name], use_threads=False)))
        values[count : count + len(part)] = part
        count += len(part)
    return pa.chunked_array([values[:count]])


def _cells(series: pd.Series) -> Cells:
    if isinstance(series.dtype, pd.CategoricalDtype):
        labels = as_text(_cells(pd.Series(series.cat.categories))).combine_chunks()
        codes = series.cat.codes.to_numpy()
        return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, labels, mask=codes < 0)])
    if series.dtype == np.float64:
        return pa.chunked_array([np.ascontiguousarray(series.to_numpy())])
    if not isinstance(series.dtype, pd.PeriodDtype | pd.IntervalDtype):
        try:
            cells = pa.array(series, from_pandas=True)
            return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
        except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
            pass  # values of several types
    return from_objects([None if gap else value for value, gap in zip(series, series.isna(), strict=True)])


def _table(header: Sequence[str], columns: Iterable[Cells], count: int, settings: Settings) -> Table:
    check_width(len(header))
    names, ledger = distinct_names(header, range(len(header)))
    named = dict(zip(names, columns, strict=True))
    sample = [as_text(cells[:HEAD_ROWS]).to_pylist() for cells in named.values() if is_text(cells)]
    return Table(named, np.arange(FIRST_ROW, FIRST_ROW + count), ledger, Conventions(sample, settings))


def _damaged(kind: str, error: Exception) -> RegreportError:
    cause = "".join(filter(str.isprintable, str(error)))[:200]
    return RegreportError(
        f"The {kind} file cannot be read ({cause}). It may be truncated or damaged; copy or export it again."
    )
