"""The work budget. It counts operations, weighted to about a microsecond, so no result depends on a clock."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints

FULL_BUDGET = 3_000_000
SIZES_BUDGET = 1_000_000
SEED_BUDGET = 300_000  # on an expansion, whose winners only start the search on the likelihood
FOLD_BUDGET = 30_000

ROOTS_SHARE = 0.2  # part of the common share
COMMON_SHARE = 0.6  # open to any of a sample's trees
RESERVED_SHARE = 0.25  # divided among them, so that a hard criterion cannot starve an easy one
WALK_SHARE = 0.15


def root_cost(columns: int) -> float:
    return 10 + 0.08 * columns**2 + 2e-4 * columns**3


def node_cost(columns: int) -> float:
    return 2 + 0.15 * columns + 0.008 * columns**2 + 1e-4 * columns**3


def flips_cost(columns: int) -> float:
    return 10 + 0.12 * columns**2 + 8e-4 * columns**3


def fit_cost(columns: Ints) -> Floats:
    return 3 + 0.025 * columns**2 + 2e-5 * columns**3


def step_cost(columns: int, flipped: int, stacks: int) -> float:
    """A step of a walk that sweeps `flipped` columns and scores so many stacks of wide terms."""
    return 60 + 60 * stacks + 0.1 * columns + flipped * (8 + 2.5e-4 * columns**2)


class Work:
    """What each tree has spent, and which were given up. Both are (samples, criteria)."""

    def __init__(self, budget: float, shape: tuple[int, ...]) -> None:
        self.budget = budget
        self.spent = np.zeros(shape)
        self.abandoned = np.zeros(shape, bool)

    def left(self, sample: int) -> float:
        """What the local search may spend."""
        return max(WALK_SHARE * self.budget, self.budget - self.spent[sample].sum())

    def charge(self, tree: Ints, cost: float | Floats) -> None:
        np.add.at(self.spent.reshape(-1), tree, cost)

    def afford_start(self, columns: int) -> bool:
        """Give everything up at once if the trees could hardly get past their roots."""
        first_steps = root_cost(columns) + self.spent.shape[1] * 8 * node_cost(columns)
        self.abandoned[:] = first_steps > COMMON_SHARE * self.budget
        return not self.abandoned.any()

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
        over = after.sum(1, keepdims=True) > COMMON_SHARE * self.budget
        if over.any():
            self.abandoned |= over & (due > 0) & (after > RESERVED_SHARE * self.budget / after.shape[1])
        self.spent += due * ~self.abandoned
        return ~self.abandoned.ravel()[tree]
