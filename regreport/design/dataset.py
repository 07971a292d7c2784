"""The prepared table that the analysis works on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from regreport.arrays import Floats, Ints
from regreport.report.data import Data

Sums = TypeVar("Sums", bound=tuple)
BATCH_ROWS = 1 << 14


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

    def total(self, summarise: Callable[["Dataset"], Sums]) -> Sums:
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

    def __len__(self) -> int:
        """The rows in hand."""
        return len(self.row_numbers)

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
        )

    def batches(self) -> Iterator["Dataset"]:
        """The rows in hand, a few at a time, so that no design matrix holds them all."""
        if len(self) <= BATCH_ROWS:
            yield self
            return
        for start in range(0, len(self), BATCH_ROWS):
            yield self.take(slice(start, start + BATCH_ROWS))

    def total(self, summarise: Callable[["Dataset"], Sums]) -> Sums:
        """One pass over every row: the sum, part by part, of the tuple that each batch reduces to.

        `summarise` may run in another process, so it must hold no rows of its own.
        """
        if self.rows is not None:
            return self.rows.total(summarise)
        return reduce(added, map(summarise, self.batches()))


def added(first: Sums, second: Sums) -> Sums:
    parts: Any = tuple(np.add(a, b) for a, b in zip(first, second, strict=True))
    return parts
