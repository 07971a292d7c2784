"""A column seen as sets of rows, and how those sets relate to other columns."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regreport.arrays import Ints
from regreport.read.cells.arrow import matches
from regreport.read.cells.variable import PROBED_TEXTS, Variable

REPEATING_SHARE = 0.1  # of the rows belong to groups of several
SAMPLED_ROWS = 20_000
MIN_REPEATS = 5  # rows that must agree with an earlier one before a column counts as constant


@dataclass(frozen=True)
class Partition:
    """A column as sets of rows."""

    variable: Variable
    codes: Ints  # -1 for a gap
    sizes: Ints

    @property
    def is_even(self) -> bool:
        return bool(np.mean(np.abs(self.sizes / np.median(self.sizes) - 1) <= 0.1) >= 0.8)

    @property
    def is_numbered(self) -> bool:
        """Whether the values run 1, 2, 3 or P01, P02, P03, as arbitrary codes do."""
        if self.variable.labels is not None:
            return bool(matches(self.variable.labels[:PROBED_TEXTS], r"^(\pL*[-_ ]?\d+|\pL\pL?)$").all())
        low, high = self.variable.extent
        return low in (0, 1) and high - low < 1.25 * len(self.sizes)

    def fixed(self, others: Collection[Variable]) -> Iterator[Variable]:
        """The columns that vary between these sets, and never within one."""
        whole_sets = max(2, len(self.sizes) * SAMPLED_ROWS // len(self.codes))
        rows = np.flatnonzero((self.codes >= 0) & (self.codes < whole_sets))[: 10 * SAMPLED_ROWS]
        _, first, codes = np.unique(self.codes[rows], return_index=True, return_inverse=True)
        if len(rows) - len(first) < MIN_REPEATS:
            return
        leader = rows[first][codes]
        for other in others:
            values = other.values
            if other is self.variable or not np.array_equal(values[rows[:50]], values[leader[:50]], True):
                continue
            if np.array_equal(values[rows], values[leader], True) and len(np.unique(values[leader])) > 1:
                yield other

    def crosses(self, moments: Variable, share: float = 1.0) -> bool:
        """Whether each set has at most one row at each moment, and most sets have most moments.

        `share` is that of the table's rows which these are.
        """
        codes, different = pd.factorize(moments.values)
        if len(different) < 2 or len(self.codes) < 0.5 * share * len(different) * len(self.sizes):
            return False
        return len(codes) <= len(different) * len(self.sizes) and bool(
            np.bincount((self.codes + 1) * (len(different) + 1) + codes + 1).max() == 1
        )


def partition(variable: Variable) -> Partition | None:
    """None unless the column holds labels or whole numbers that recur."""
    if variable.labels is not None:
        codes, sizes = variable.values.astype(np.int64), variable.counts
    else:
        head = variable.values[:PROBED_TEXTS]
        if variable.spec.kind != "number" or variable.spec.unit or (head % 1 > 0).any():
            return None
        codes = pd.factorize(variable.values)[0]
        sizes = np.bincount(codes + 1)[1:]
    return (
        Partition(variable, codes, sizes) if sizes[sizes > 1].sum() >= REPEATING_SHARE * len(codes) else None
    )
