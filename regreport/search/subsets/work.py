"""The work budget. Its unit is a count, weighted to be near a microsecond, so results never depend on a clock."""

import numpy as np

from regreport.arrays import Bools, Ints

FULL_BUDGET = 3_000_000
SIZES_BUDGET = 1_000_000
FOLD_BUDGET = 30_000

ROOTS_SHARE = 0.3
COMMON_SHARE = 0.6  # open to any of a sample's trees
RESERVED_SHARE = 0.25  # divided among them, so that a hard criterion cannot starve an easy one
WALK_SHARE = 0.15


def root_cost(columns: int) -> float:
    return 5 + 0.04 * columns**2 + 2e-4 * columns**3


def node_cost(columns: int) -> float:
    return 1 + 0.1 * columns + 0.006 * columns**2


def step_cost(columns: int, flipped: int, widths: int) -> float:
    """A step of the walk that sweeps `flipped` columns, among terms of so many different widths."""
    return 30 + 25 * widths + 0.1 * columns + flipped * (8 + 2.5e-4 * columns**2)


class Work:
    """What each tree has spent, and which were given up. Both are (samples, criteria)."""

    def __init__(self, budget: float, shape: tuple[int, ...]) -> None:
        self.budget = budget
        self.spent = np.zeros(shape)
        self.abandoned = np.zeros(shape, bool)

    def afford_roots(self, sample: Ints, cost: float) -> Bools:
        """Pay for roots, which all of a sample's trees share, or give the sample up."""
        due = np.bincount(sample, minlength=len(self.spent)) * cost
        self.abandoned[self.spent.sum(1) + due > ROOTS_SHARE * self.budget] = True
        self.spent += ~self.abandoned * due[:, None] / self.spent.shape[1]
        return ~self.abandoned[sample, 0]

    def afford_nodes(self, tree: Ints, cost: float) -> Bools:
        """Pay for nodes, or give their trees up."""
        due = np.bincount(tree, minlength=self.spent.size).reshape(self.spent.shape) * cost
        after = self.spent + due
        common = after.sum(1, keepdims=True) <= COMMON_SHARE * self.budget
        if not common.all():
            self.abandoned |= (due > 0) & ~common & (after > RESERVED_SHARE * self.budget / after.shape[1])
        self.spent += due * ~self.abandoned
        return ~self.abandoned.ravel()[tree]
