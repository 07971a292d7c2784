"""Which sources are read in batches."""

import sys
from os import PathLike
from pathlib import Path
from typing import Any

from regreport.errors import RegreportError
from regreport.read.long.batches import HELD_CELLS, Batches, Runner, on_two_threads
from regreport.read.table import check_width
from regreport.settings import Settings


def open_batches(source: Any, settings: Settings, cluster: Runner | None = None) -> Batches | None:
    """None for a source that `read_table` reads whole."""
    if is_dask_frame(source):
        from regreport.read.long.cluster import open_dask_frame

        batches = open_dask_frame(source, settings, cluster)
    elif isinstance(source, str | PathLike) and source not in ("", "-") and _is_long(Path(source), cluster):
        from regreport.read.long.parquet import open_parquet

        batches = open_parquet(Path(source), settings, cluster or on_two_threads)
    else:
        return None
    check_width(batches.width)
    if settings.sheet:
        raise RegreportError("--sheet picks a sheet of a workbook, and this table is not one. Leave it out.")
    if not batches.rows or not batches.width:
        raise RegreportError("The table has no rows of data. Export it again with its records.")
    return batches


def is_dask_frame(source: Any) -> bool:
    """Whoever has one has already loaded Dask."""
    return "dask.dataframe" in sys.modules and isinstance(source, sys.modules["dask.dataframe"].DataFrame)


def _is_long(path: Path, cluster: Runner | None) -> bool:
    """A file that cannot be opened is left to `read_table`, which says why."""
    try:
        if not path.is_file():
            return path.is_dir()
        with path.open("rb") as file:
            if file.read(5) != b"PAR1\x15":
                return False
        from pyarrow import parquet

        about = parquet.read_metadata(path)
    except (OSError, ValueError):
        return False
    return cluster is not None or about.num_rows * about.num_columns > HELD_CELLS
