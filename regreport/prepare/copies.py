"""Rows that are copies of earlier rows, as against rows that are alike because values are few."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Ints
from regreport.prepare.screening import is_index_name
from regreport.read.cells.arrow import Cells
from regreport.read.table import Table, tally
from regreport.report.data import Decision

MIN_DISTINCT = 15  # rows; fewer may be one replicate of a design
MIN_REPEATED = 5  # different rows, and
REPEATED_SHARE = 0.01  # this share of them: a few equal rows are a coincidence in any table
NEAR_MISSES = 0.1  # for each repeated row


def drop_copies(table: Table) -> None:
    names = [name for name in table.columns if not is_index_name(name)]
    if len(names) > len(table.unnamed) and names[0] in table.unnamed:
        del names[0]  # a saved index
    copies = _copies([table.columns[name] for name in names], len(table.rows))
    if copies is not None and copies.any():
        where = tally(table.rows[copies])
        table.ledger.append(Decision("dropped_rows", "copies", [], *where, option="--keep-copies"))
        table.drop_rows([(None, copies)])


def _copies(columns: list[Cells], rows: int) -> Bools | None:
    if len(columns) < 2:
        return None
    keys = np.zeros(rows, dtype=np.uint64)
    for place, cells in enumerate(columns):
        keys += _hashes(cells, place)
        is_checked = place & (place + 1) == 0  # after 1, 2, 4, ... columns; most tables end here soon
        if is_checked and rows - len(pc.unique(keys)) < max(MIN_REPEATED, REPEATED_SHARE * rows / 2):
            return None
    _, first, kind, times = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    repeated = int((times > 1).sum())
    if len(first) < MIN_DISTINCT or repeated < max(MIN_REPEATED, REPEATED_SHARE * len(first)):
        return None
    if _near_misses(columns, keys, first) <= NEAR_MISSES * repeated:
        # One row that recurs far more often than the others, such as all zeros, is a usual case.
        is_copied = times <= 3 * np.median(times[times > 1])
        return is_copied[kind] & (first[kind] != np.arange(rows))
    pastes = int(np.gcd.reduce(times))
    if pastes > 1 and _is_pasted(kind, pastes, columns):
        return np.arange(rows) >= rows // pastes
    return None


def _near_misses(columns: list[Cells], keys: np.ndarray, first: Ints) -> int:
    """The most different rows that agree in all columns but one. Chance gives more of these than equals."""
    without = ((keys - _hashes(cells, place))[first] for place, cells in enumerate(columns))
    return max(len(first) - len(pc.unique(rest)) for rest in without)


def _is_pasted(kind: Ints, pastes: int, columns: list[Cells]) -> bool:
    """Whether the table is one block written several times, and that block no mere crossing of levels."""
    blocks = kind.reshape(pastes, -1)
    if not (blocks == blocks[0]).all():
        return False
    crossings = np.prod([float(len(pc.unique(_plain(cells)))) for cells in columns])
    return bool(crossings > blocks.shape[1] or len(np.unique(blocks[0])) < blocks.shape[1])


def _plain(cells: Cells) -> Cells:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def _hashes(cells: Cells, place: int) -> np.ndarray:
    """A random 64-bit number for each different cell, so that a row's sum tells it from the others."""
    cells = _plain(cells)
    if pa.types.is_null(cells.type):
        return np.zeros(len(cells), dtype=np.uint64)
    different = pc.unique(cells)
    numbers = np.random.default_rng(place).integers(0, 2**64, len(different), dtype=np.uint64)
    return numbers[pc.index_in(cells, different).to_numpy()]
