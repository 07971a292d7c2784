"""What resampling moves as a whole: single rows, groups, moments in time, or blocks of these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.hashing import uniform
from regreport.errors import RegreportError

MAX_SINGLE_ROWS = 5000
MAX_SINGLE_WORK = 2e7  # rows * parameters ** 2
MIN_BLOCKED_ROWS = 1000
BLOCK_CELLS = 1.6e7
MAX_SORTED_ROWS = 50_000
LONG_BLOCKS = 100  # every batch of a long table pays for each

Scheme = Literal["random", "stratified", "group", "time"]
Rule = Callable[[Dataset], Ints]  # the units of a batch's rows


@dataclass(frozen=True)
class Units:
    scheme: Scheme
    of_row: NDArray[np.integer]  # each row's unit; in time order for the time scheme
    sizes: Floats  # each unit's rows, or the sum of their weights
    strata: Ints  # each unit's class, where units are single rows of a classification
    blocked: bool  # each unit's cross-products are summed once, and resamples never see a row
    rule: Rule | None = None  # of a long table, whose `of_row` and `sizes` cover only the rows in hand

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def assign(self) -> Rule:
        return self.rule or partial(_by_position, self.of_row)


def make_units(data: Dataset, parameters: int, rng: np.random.Generator) -> Units:
    rows = len(data)
    blocked = rows > MAX_SINGLE_ROWS or (rows >= MIN_BLOCKED_ROWS and rows * parameters**2 > MAX_SINGLE_WORK)
    in_pieces = bool(data.summary.frequency) and data.weights is not None  # of counts too large to expand
    blocked = blocked or in_pieces or data.rows is not None
    rule = None
    blocks = int(np.clip(BLOCK_CELLS / parameters**2 // 20 * 20, 20, 200))
    classes = data.target.levels is not None
    scheme: Scheme = "stratified" if classes else "random"
    # An absorbed level can be predicted only from its own other rows, so it is never held out whole.
    if data.rows is not None:
        scheme, rule = _for_every_row(data, min(blocks, LONG_BLOCKS), rng)
        of_row = rule(data)
    elif data.times is not None and data.summary.time not in data.absorbed:
        scheme, of_row = "time", _dense(data.times)
        if blocked:  # rows of one moment stay together
            first = np.concatenate([[0], np.bincount(of_row).cumsum()])
            of_row = _dense(first[of_row] * blocks // rows)
    elif data.groups is not None and data.summary.group not in data.absorbed:
        scheme, of_row = "group", _dense(data.groups)
        if blocked:
            of_row = (rng.permutation(of_row.max() + 1) % blocks)[of_row]
    elif in_pieces:  # consecutive pieces go to different blocks, so each block is a fair share of the cases
        of_row = np.arange(rows) % blocks
    else:
        order = _canonical_order(data) if rows <= MAX_SORTED_ROWS else np.arange(rows, dtype=np.int32)
        rng.shuffle(order)
        if classes:
            order = order[np.argsort(data.target.values[order], kind="stable")]
        of_row = np.empty(rows, dtype=np.uint8 if blocked else np.int64)
        of_row[order] = np.resize(np.arange(blocks, dtype=np.uint8), rows) if blocked else np.arange(rows)
    sizes = np.bincount(of_row, data.weights).astype(float)
    if len(sizes) < (needed := 4 if scheme == "time" else 3):
        raise RegreportError(
            f"Validation needs at least {needed} distinct values in the --{scheme} column, "
            f"and it has {len(sizes)}. Name another column, or leave the option out."
        )
    strata = np.zeros(len(sizes), dtype=np.int64)
    if scheme == "stratified" and not blocked:
        strata[of_row] = data.target.values
    return Units(scheme, of_row.astype(np.uint8) if blocked else of_row, sizes, strata, blocked, rule)


def _for_every_row(data: Dataset, blocks: int, rng: np.random.Generator) -> tuple[Scheme, Rule]:
    """A rule that gives a row the same unit in whatever batch it comes. Every unit has rows in hand."""
    if data.times is not None:
        starts = np.quantile(data.times, np.arange(blocks) / blocks, method="lower")
        return "time", partial(period_of, np.unique(starts)[1:])
    if data.groups is not None:
        in_hand = int(data.groups.max()) + 1
        order = np.append(rng.permutation(in_hand), in_hand + rng.permutation(data.group_count - in_hand))
        return "group", partial(_by_group, (order % min(blocks, in_hand)).astype(np.uint8))
    return "random", partial(_by_hash, blocks, int(rng.integers(2**32)))


def _by_position(of_row: NDArray[np.integer], batch: Dataset) -> Ints:
    return of_row[batch.start : batch.start + len(batch)].astype(np.int64)


def period_of(starts: Floats, batch: Dataset) -> Ints:
    """The stretch of time that each row falls in, given where each but the first starts."""
    assert batch.times is not None
    return np.searchsorted(starts, batch.times, "right")


def _by_group(of_group: NDArray[np.integer], batch: Dataset) -> Ints:
    return of_group[batch.groups].astype(np.int64)


def _by_hash(blocks: int, seed: int, batch: Dataset) -> Ints:
    return (uniform(batch.row_numbers, seed) * blocks).astype(np.int64)


def _dense(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _canonical_order(data: Dataset) -> np.ndarray:
    """An order that the rows' content decides, so that sorting the file changes no fold.

    The key ignores units, names and the order of columns.
    """
    key = np.zeros(len(data))
    for column in data.columns.values():
        if column.levels is not None:
            key += np.sqrt(np.bincount(column.values)[column.values] / len(data))
        else:
            ranks = _dense(column.values) / len(data)
            key += np.sqrt(ranks + 0.5)
    return np.lexsort((key.round(9), data.target.values))
