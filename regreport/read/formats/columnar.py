"""Parquet and Feather, with what pandas records about their columns."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from regreport.read.cells.arrow import Cells, floats
from regreport.read.cells.declared import Declared
from regreport.read.formats.frames import damaged, declare, plain_cells, series_cells, typed_table
from regreport.read.table import Table
from regreport.settings import Settings

_LABEL_KEYS = (b"label", b"description", b"comment")


def register_pandas_types() -> None:
    """Periods and intervals, which pandas registers with Arrow on their first use."""
    pa.array(pd.array([], dtype="period[D]"))


def read_arrow(file: BinaryIO, settings: Settings, is_parquet: bool) -> Table:
    from pyarrow import feather, parquet

    register_pandas_types()
    try:
        if not is_parquet:
            whole = feather.read_table(file)
            return arrow_table(whole.schema, whole.column, len(whole), settings)
        reader = parquet.ParquetFile(file, pre_buffer=False)
        schema = reader.schema_arrow
        return arrow_table(
            schema, partial(_parquet_column, reader, schema), reader.metadata.num_rows, settings
        )
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged("Parquet" if is_parquet else "Feather", error) from None


def arrow_table(schema: pa.Schema, column: Callable[[int], Cells], count: int, settings: Settings) -> Table:
    """`column` gives the cells of the schema's field at a position."""
    about, names = schema.pandas_metadata or {}, schema.names
    # pandas stores a frame's index after its columns, where it would be taken for the target.
    order = sorted(range(len(names)), key=lambda index: names[index] not in about.get("index_columns", []))
    categoricals = {
        entry.get("field_name"): bool((entry.get("metadata") or {}).get("ordered"))
        for entry in about.get("columns", [])
        if entry.get("pandas_type") == "categorical"
    }

    def columns() -> Iterator[tuple[Cells, Declared]]:
        for index in order:
            cells, notes = plain_cells(column(index)), schema.field(index).metadata or {}
            if names[index] in categoricals and not pa.types.is_dictionary(cells.type):
                # Parquet gives back only categories of text as categories.
                values = cells.to_pandas(integer_object_nulls=True)
                cells = series_cells(values.astype(pd.CategoricalDtype(ordered=categoricals[names[index]])))
            label = next((notes[key].decode(errors="replace") for key in _LABEL_KEYS if key in notes), "")
            # Writers other than pandas and R list the levels as they happen to meet them.
            yield cells, declare(cells, label, keeps_order=bool(about) or b"r" in (schema.metadata or {}))

    return typed_table([names[index] for index in order], columns(), count, settings)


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
