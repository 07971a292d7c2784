"""The prepared table that the analysis works on."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from regreport.arrays import Floats, Ints
from regreport.report.data import Data


@dataclass(frozen=True)
class Column:
    """Numbers as float64 with NaN for gaps, or labels as integer codes into `levels`.

    A label's gap is a level of its own. Only rows to predict can hold the code -1, an unknown label.
    """

    name: str
    values: NDArray[Any]
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Dataset:
    """One set of rows for every search and candidate. The target has no gaps."""

    target: Column  # classes: code 0 is the reference, and with two classes code 1 is the event
    columns: dict[str, Column]  # the predictors, in the table's order
    row_numbers: Ints  # as a spreadsheet shows the file
    summary: Data
    groups: Ints | None = None  # codes of the --group column
    times: Floats | None = None  # values of the --time column

    def __len__(self) -> int:
        return len(self.row_numbers)
