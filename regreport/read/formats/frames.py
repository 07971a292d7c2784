"""DataFrames, and the Table of any source whose columns have types."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from regreport.errors import RegreportError
from regreport.read.cells.arrow import Cells, as_text, floats, from_objects, is_number, is_text
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.declared import Declared
from regreport.read.names import distinct_names
from regreport.read.table import HEAD_ROWS, Table, check_width
from regreport.settings import Settings

FIRST_ROW = 2  # as if the names were in row 1 of a sheet
MONTH_DAYS = 365.25 / 12


def read_frame(frame: pd.DataFrame, settings: Settings) -> Table:
    header = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    columns = (series_cells(series) for _, series in frame.items())
    return typed_table(header, ((cells, declare(cells)) for cells in columns), len(frame), settings)


def typed_table(
    header: Sequence[str], columns: Iterable[tuple[Cells, Declared]], count: int, settings: Settings
) -> Table:
    check_width(len(header))
    names, ledger = distinct_names(header, range(len(header)))
    named, declared = {}, {}
    for name, column in zip(names, columns, strict=True):
        named[name], declared[name] = column
    sample = [as_text(cells[:HEAD_ROWS]).to_pylist() for cells in named.values() if is_text(cells)]
    file = Conventions(sample, settings, declared=declared)
    return Table(named, np.arange(FIRST_ROW, FIRST_ROW + count), ledger, file)


def declare(cells: Cells, label: str = "", keeps_order: bool = True) -> Declared:
    """Unordered levels have a chosen order if their writer `keeps_order` and did not just sort them."""
    if not pa.types.is_dictionary(cells.type) or not cells.num_chunks:
        return Declared(label)
    order = cells.unify_dictionaries().chunk(0).dictionary.to_pylist()
    is_chosen = cells.type.ordered or keeps_order and order != sorted(order)
    return Declared(label, order if is_chosen else (), bool(cells.type.ordered))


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


def series_cells(series: pd.Series) -> Cells:
    if isinstance(series.dtype, pd.CategoricalDtype):
        labels, codes = series_cells(pd.Series(series.cat.categories)), series.cat.codes.to_numpy()
        return pa.chunked_array([_categories(pa.array(codes, mask=codes < 0), labels, series.cat.ordered)])
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if series.dtype == np.float64:
        return pa.chunked_array([np.ascontiguousarray(series.to_numpy())])
    if not isinstance(series.dtype, pd.IntervalDtype):
        try:
            cells = pa.array(series, from_pandas=True)
            return plain_cells(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))
        except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
            pass  # values of several types
    return from_objects([None if gap else value for value, gap in zip(series, series.isna(), strict=True)])


def plain_cells(cells: Cells) -> Cells:
    """Arrow's views, encodings, lists and extension types, as ordinary types that all its functions take."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        chunks = [
            _categories(chunk.indices, plain_cells(pa.chunked_array([chunk.dictionary])), kind.ordered)
            for chunk in cells.chunks
        ]
        return pa.chunked_array(chunks, pa.dictionary(pa.int32(), pa.large_string(), kind.ordered))
    if pa.types.is_run_end_encoded(kind):
        return plain_cells(pa.chunked_array([cells.to_pylist()]))
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name.startswith("pandas."):  # periods and intervals
            return series_cells(cells.to_pandas())
        if kind.extension_name in ("arrow.uuid", "arrow.bool8"):
            return from_objects(cells.to_pylist())
        return plain_cells(pa.chunked_array([chunk.storage for chunk in cells.chunks], kind.storage_type))
    if pa.types.is_interval(kind):
        days = [np.nan if v is None else v[0] * MONTH_DAYS + v[1] + v[2] / 86400e9 for v in cells.to_pylist()]
        return durations(np.array(days) * 86400)
    if pa.types.is_float16(kind):
        return cells.cast(pa.float64())
    if pa.types.is_nested(kind) or kind in (
        pa.string_view(),
        pa.binary_view(),
        pa.binary(),
        pa.large_binary(),
    ):
        return as_text(cells)  # older writers of Parquet do not mark their text as text
    return cells


def durations(seconds: np.ndarray) -> Cells:
    return pa.chunked_array([np.rint(seconds * 1000).astype("timedelta64[ms]")])


def damaged(kind: str, error: Exception) -> RegreportError:
    cause = "".join(filter(str.isprintable, str(error)))[:200]
    return RegreportError(
        f"The {kind} file cannot be read ({cause}). It may be truncated or damaged; copy or export it again."
    )


def _categories(codes: pa.Array, labels: Cells, ordered: bool) -> pa.DictionaryArray:
    texts = as_text(labels).combine_chunks()
    return pa.DictionaryArray.from_arrays(codes.cast(pa.int32()), texts, ordered=bool(ordered))
