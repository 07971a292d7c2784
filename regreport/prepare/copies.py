"""Rows that are copies of earlier rows, as against rows that are alike because values are few."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Ints
from regreport.design.hashing import scrambled
from regreport.prepare.screening import is_index_name
from regreport.read.cells.arrow import Cells, floats
from regreport.read.cells.variable import PROBED_TEXTS
from regreport.read.table import Table, tally
from regreport.report.data import Decision

MIN_DISTINCT = 15  # rows; fewer may be one replicate of a design
MIN_REPEATED = 5  # different rows, and
REPEATED_SHARE = 0.01  # this share of them: a few equal rows are a coincidence in any table
NEARLY_ALL = 0.9
MAX_PASTES = 4
NEAR_MISSES = 0.1  # for each repeated row


def compared_columns(table: Table) -> list[str]:
    names = [name for name in table.columns if not is_index_name(name)]
    if len(names) > len(table.unnamed) and names[0] in table.unnamed:
        del names[0]  # a saved index
    return [name for name in names if table.columns[name].null_count < len(table.rows)]


def drop_copies(table: Table) -> None:
    columns = [_plain(table.columns[name]) for name in compared_columns(table)]
    copies = _copies(columns, len(table.rows))
    if copies is not None and copies.any():
        where = tally(table.rows[copies])
        table.ledger.append(Decision("dropped_rows", "copies", [], *where, option="--keep-copies"))
        table.drop_rows([(None, copies)])


def _copies(columns: list[Cells], rows: int) -> Bools | None:
    if len(columns) < 2:
        return None
    columns.sort(key=lambda cells: -len(pc.unique(cells[:PROBED_TEXTS])))
    fewest = max(MIN_REPEATED, REPEATED_SHARE * rows / 2)
    keys = np.zeros(rows, dtype=np.uint64)
    for place, cells in enumerate(columns):
        keys += _hashes(cells, place)
        if (place + 1).bit_count() == 1 and rows - _count_different(keys) < fewest:  # most tables end here
            return None
    _, first, kind, times = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    repeats = times[times > 1]
    if len(first) < MIN_DISTINCT or len(repeats) < max(MIN_REPEATED, REPEATED_SHARE * len(first)):
        return None
    # Chance repeats some rows more than others, and needs columns whose values recur in other rows too.
    usual, most_values = np.median(repeats), len(pc.unique(columns[0]))
    is_unnatural = np.mean(repeats == usual) >= NEARLY_ALL or most_values >= NEARLY_ALL * len(first)
    if is_unnatural and _near_misses(columns, keys, first) <= NEAR_MISSES * len(repeats):
        is_copied = times <= 3 * usual  # a row that recurs far more often, such as all zeros, is a usual case
        return is_copied[kind] & (first[kind] != np.arange(rows))
    pastes = int(np.gcd.reduce(times))
    if pastes > 1 and _is_pasted(kind.reshape(pastes, -1), len(first), columns):
        return pd.Series(kind).groupby(kind).cumcount().to_numpy() >= times[kind] // pastes
    return None


def _near_misses(columns: list[Cells], keys: np.ndarray, first: Ints) -> int:
    """The most different rows that agree in all columns but one. Chance gives more of these than equals."""
    without = ((keys - _hashes(cells, place))[first] for place, cells in enumerate(columns))
    return max(len(first) - _count_different(rest) for rest in without)


def _is_pasted(blocks: Ints, different: int, columns: list[Cells]) -> bool:
    """Whether a table whose rows all recur alike is one block written several times, and not a design.

    `blocks` is (times, rows of one block), and holds each row's kind.
    """
    crossings = np.prod([float(len(pc.unique(cells))) for cells in columns[:20]])
    if (blocks == blocks[0]).all():
        return bool(crossings > different or different < blocks.shape[1])
    return bool(crossings > 2 * different and len(blocks) <= MAX_PASTES)  # it was sorted afterwards


def _plain(cells: Cells) -> Cells:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def _hashes(cells: Cells, place: int) -> np.ndarray:
    """A random 64-bit number for each different cell, so that a row's sum tells it from the others."""
    if pa.types.is_floating(cells.type):
        return scrambled(floats(cells).view(np.int64), place)
    return scrambled(pc.index_in(cells, pc.unique(cells)).to_numpy(), place)


def _count_different(keys: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(keys))))
