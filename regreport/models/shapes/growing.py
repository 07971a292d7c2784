"""A ridge fit in which each block of columns has a variance of its own, found by marginal likelihood."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.models.shapes.blocks import Block, Blocks
from regreport.models.shapes.problem import Problem, cross_products, factorise, inverted

UPDATES = 2  # of the variances, each time that blocks are added
DESCENT_STEPS = 5
POOLING = 2.0  # degrees of freedom with which a variance is drawn to that of its kind,
CHOSEN_POOLING = 1.5  # and the same for blocks that were chosen for their large effect,
CHOICE_COST = 3.0  # which are also charged this many for the choice
LEAST_FREEDOM = 0.05  # degrees, to stay in the model
LARGEST_VARIANCE, FIRST_VARIANCE = 3.0, 0.1  # as shares of the null deviance
KINDS = ("line", "gap", "slow", "quick", "fine", "levels", "step", "pair", "corner")
UNCHOSEN = 3  # the first kinds are in the model from the start


class AdditiveFit(NamedTuple):
    intercept: Floats  # (outputs,), turned
    coefficients: dict[Block, Floats]  # (outputs, width) each
    linear: Floats  # (outputs, rows)
    freedom: float  # effective parameters for each output


class Growing:
    """The model of one training set. Column 0 is the intercept."""

    def __init__(self, problem: Problem, blocks: Blocks, room: int) -> None:
        self.problem, self.source, self.room = problem, blocks, room
        self.coefficients, self.state = problem.null
        self.total = max(self.state.deviance / problem.rows / problem.outputs, 1e-12)
        self.blocks: list[Block] = []
        self._store = np.empty((room, len(problem.weights)))  # so that the matrix grows in place
        self.matrix = self._store[:1]
        self.matrix[0] = 1
        self.gram = cross_products(self.matrix, self.state.weights)
        self.owner = np.empty(0, dtype=np.int64)
        self.variances = self.freedom = np.empty(0)

    def renew(self, offers: list[Block], share: float = 1.0) -> int:
        """Drops idle blocks, and adds as many offers as fit in a share of the room."""
        stays = self.freedom > LEAST_FREEDOM
        columns = np.flatnonzero(np.append(True, stays[self.owner]))
        free, added = share * self.room - len(columns), []
        for block in offers:
            if self.source.width(block) <= free:
                added.append(block)
                free -= self.source.width(block)
        self.blocks = [block for block, kept in zip(self.blocks, stays, strict=True) if kept] + added
        self.owner = np.repeat(np.arange(len(self.blocks)), [self.source.width(b) for b in self.blocks])
        self.matrix, kept = self._store[: 1 + len(self.owner)], len(columns)
        for place in np.flatnonzero(columns != np.arange(kept)):
            self._store[place] = self._store[columns[place]]
        new = self.matrix[kept:]
        if added:
            np.concatenate([self.source.values(block) for block in added], out=new)
        coefficients = np.zeros((self.problem.outputs, len(self.matrix)))
        coefficients[:, :kept] = self.coefficients[:, columns]
        self.coefficients = coefficients
        self.state = self.problem.at(coefficients @ self.matrix, self.state.extra)
        if self.problem.family.least_squares:
            gram = np.empty((len(self.matrix),) * 2)
            gram[:kept, :kept] = self.gram[columns][:, columns]
            gram[kept:, :kept] = (new * self.state.weights) @ self.matrix[:kept].T
            gram[kept:, kept:] = cross_products(new, self.state.weights)
            gram[:kept, kept:] = gram[kept:, :kept].T
            self.gram = gram
        else:
            self.gram = cross_products(self.matrix, self.state.weights)
        owner = self.owner[kept - 1 :] - stays.sum()
        pulls = np.bincount(owner, ((self.state.residuals @ new.T) ** 2).mean(axis=0), len(added))
        first = 2 * pulls / (np.bincount(owner, self.gram.diagonal()[kept:] ** 2, len(added)) + 1e-12)
        self.variances = np.append(
            self.variances[stays], first.clip(1e-6 * self.total, FIRST_VARIANCE * self.total)
        )
        self.freedom = np.append(self.freedom[stays], np.zeros(len(added)))
        return len(added)

    def settle(self) -> None:
        """Alternates between the coefficients and their variances, and ends with the coefficients."""
        problem, count = self.problem, len(self.blocks)
        kinds = np.array([KINDS.index(block.kind) for block in self.blocks], dtype=np.int64)
        for update in range(UPDATES + 1):
            dispersion = problem.dispersion(self.state, 1 + self.freedom.sum())
            penalties = np.append(0.0, dispersion / self.variances[self.owner])
            lower = factorise(self.gram, penalties)
            self.coefficients, self.state = problem.descend(
                self.matrix, penalties, lower, self.coefficients, self.state, DESCENT_STEPS
            )
            if update < UPDATES:
                used = 1 - penalties * (inverted(lower) ** 2).sum(axis=0)
                self.freedom = np.bincount(self.owner, used[1:], count).clip(1e-9)
                squares = np.bincount(self.owner, (self.coefficients[:, 1:] ** 2).mean(axis=0), count)
                variances = _variances(squares.astype(float), self.freedom, kinds, problem.outputs)
                self.variances = variances.clip(1e-12 * self.total, LARGEST_VARIANCE * self.total)

    def fit(self) -> AdditiveFit:
        own = np.split(self.coefficients[:, 1:], np.flatnonzero(np.diff(self.owner)) + 1, axis=1)
        coefficients = dict(zip(self.blocks, own, strict=False))
        return AdditiveFit(self.coefficients[:, 0], coefficients, self.state.linear, 1 + self.freedom.sum())


def _variances(squares: Floats, freedom: Floats, kinds: Ints, outputs: int) -> Floats:
    """MacKay's update, a block's squared coefficients over its degrees of freedom."""
    own = np.log(squares / freedom + 1e-30)
    typical = np.exp(np.bincount(kinds, freedom * own)[kinds] / np.bincount(kinds, freedom)[kinds])
    chosen = kinds >= UNCHOSEN
    pooling = np.where(chosen, CHOSEN_POOLING, POOLING) / outputs
    charge = chosen * CHOICE_COST * np.minimum(freedom, 1) / outputs
    return (squares + pooling * typical) / (freedom + pooling + charge)
