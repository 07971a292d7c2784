"""The prepared table that the analysis works on."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from regreport.arrays import Floats, Ints, Sums, added
from regreport.parallel import in_background
from regreport.report.data import Data

Names: TypeAlias = Collection[str] | None  # of predictors; None for all
BLOCK_CELLS = 1 << 19  # a block of the matrix stays in cache, and a long table is never copied whole
MIN_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Column:
    """Numbers as float64 with NaN for gaps, or labels as integer codes into `levels`.

    A label's gap is a level of its own. Only rows to predict can hold the code -1, an unknown label.
    """

    name: str
    values: NDArray[Any]
    levels: tuple[str, ...] | None = None

    def take(self, rows: Ints | slice) -> "Column":
        return Column(self.name, self.values[rows], self.levels)


class Rows(Protocol):
    """Every row of a table that is too long to hold."""

    def total(self, summarise: Callable[["Dataset"], Sums], reads: Names) -> Sums:
        """See Dataset.total."""


@dataclass(frozen=True)
class Dataset:
    """One set of rows for every search and candidate. The target has no gaps."""

    target: Column  # classes: code 0 is the reference, and with two classes code 1 is the event
    columns: dict[str, Column]  # the predictors, in the table's order
    row_numbers: Ints  # as a spreadsheet shows the file
    summary: Data
    groups: Ints | None = None  # codes of the group column
    times: Floats | None = None  # values of the time column
    weights: Floats | None = None  # sampling weights, with a mean of 1, or frequencies
    sizes: Floats | None = None  # exposures or trials
    absorbed: dict[str, Column] = field(default_factory=dict)  # the labels of fixed effects
    rows: Rows | None = None  # if given, the arrays above hold only a sample of these
    all_groups: int = 0  # of a long table. Those that have no row in hand have the last codes
    start: int = 0  # of a batch: where it begins among the rows in hand

    def __len__(self) -> int:
        """The rows in hand."""
        return len(self.row_numbers)

    @property
    def all_rows(self) -> int:
        """Also those that are not in hand."""
        return len(self) if self.rows is None else self.summary.rows_used

    @property
    def group_count(self) -> int:
        assert self.groups is not None
        return self.all_groups or int(self.groups.max()) + 1

    @cached_property
    def floor(self) -> float | None:
        """Zero, for a number that is never below it."""
        return 0.0 if self.target.levels is None and self.target.values.min() >= 0 else None

    def take(self, rows: Ints | slice) -> "Dataset":
        def some(values: Any) -> Any:
            return None if values is None else values[rows]

        return replace(
            self,
            target=self.target.take(rows),
            columns={name: column.take(rows) for name, column in self.columns.items()},
            row_numbers=self.row_numbers[rows],
            groups=some(self.groups),
            times=some(self.times),
            weights=some(self.weights),
            sizes=some(self.sizes),
            absorbed={name: column.take(rows) for name, column in self.absorbed.items()},
            rows=None,
            start=self.start + (rows.start or 0) if isinstance(rows, slice) else 0,
        )

    def without(self, rows: Ints) -> "Dataset":
        """Less the rows in hand at these positions, which passes then leave out too."""
        in_hand = self.take(np.delete(np.arange(len(self)), rows))
        return changed(self, partial(_without, self.row_numbers[rows]), in_hand)

    def total(self, summarise: Callable[["Dataset"], Sums], width: int = 16, reads: Names = None) -> Sums:
        """One pass over every row: the sum, part by part, of the tuple that each batch reduces to.

        Batches are short enough for a matrix of `width` columns. `summarise` may run in another process,
        so it must hold no rows of its own. If it `reads` only some predictors, a batch may lack the others.
        """
        if self.rows is not None:
            return self.rows.total(partial(Dataset.total, summarise=summarise, width=width), reads)
        blocks = list(
            row_blocks(len(self), width, self.all_groups)
        )  # sums by group cost as much as their rows
        if len(blocks) == 1:
            return summarise(self)

        def add_up(some: list[slice]) -> Sums:
            return reduce(added, (summarise(self.take(rows)) for rows in some))

        odd = in_background(lambda: add_up(blocks[1::2]), len(blocks) > 3)
        return added(add_up(blocks[::2]), odd())


@dataclass(frozen=True)
class _ChangedRows:
    rows: Rows
    change: Callable[[Dataset], Dataset]
    reads: Names

    def total(self, summarise: Callable[[Dataset], Sums], reads: Names) -> Sums:
        return self.rows.total(partial(_after, self.change, summarise), self.reads)


def changed(
    data: Dataset, change: Callable[[Dataset], Dataset], in_hand: Dataset | None = None, reads: Names = None
) -> Dataset:
    """`change` applied to the rows in hand, unless that is given, and to each batch of a long table."""
    rows = None if data.rows is None else _ChangedRows(data.rows, change, reads)
    return replace(change(data) if in_hand is None else in_hand, rows=rows)


def _after(
    change: Callable[[Dataset], Dataset], summarise: Callable[[Dataset], Sums], batch: Dataset
) -> Sums:
    return summarise(change(batch))


def only(data: Dataset, names: Collection[str]) -> Dataset:
    """Without the other predictors, which would be copied with every batch."""
    return changed(data, partial(_only, tuple(names)), reads=tuple(names))


def _only(names: Collection[str], batch: Dataset) -> Dataset:
    return replace(batch, columns={name: batch.columns[name] for name in names})


def _without(numbers: Ints, batch: Dataset) -> Dataset:
    left_out = np.isin(batch.row_numbers, numbers)
    return batch.take(np.flatnonzero(~left_out)) if left_out.any() else batch


def row_blocks(count: int, width: int, least: int = 0) -> Iterator[slice]:
    step = max(MIN_BLOCK_ROWS, BLOCK_CELLS // width, least)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
