"""A deviance that is quadratic in the coefficients: least squares, or a likelihood near its optimum."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.parallel import cached_property
from regreport.solvers.algebra import diagonal, explained, flip, times, whiten
from regreport.solvers.coordinates import Coordinates
from regreport.solvers.penalties import Lasso, Penalty, Subset

PERFECT_FIT = 1e-12  # share of the total sum of squares below which a residual is rounding error
MAX_ACTIVE_SET = 250  # parameters of a lasso, past which its exact steps cost more than following the slope


class Solution(NamedTuple):
    beta: Floats  # (problems, parameters)
    deviance: Floats
    separated: Bools


@dataclass(frozen=True)
class Quadratic:
    """For each sample the matrix [[H, c], [c', d]], where the deviance is b'Hb - 2c'b + d.

    Parameters run through the design's columns once for each of `outputs` linear predictors.
    """

    matrix: Floats  # (samples, parameters + 1, parameters + 1)
    rows: Floats  # (samples,)
    outputs: int = 1
    estimates_dispersion: bool = True  # and so tests are F tests
    memory: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)  # see fit_subsets

    @property
    def parameters(self) -> int:
        return self.matrix.shape[1] - 1

    def samples(self, which: Ints | slice) -> "Quadratic":
        return Quadratic(self.matrix[which], self.rows[which], self.outputs, self.estimates_dispersion)

    def first_columns(self, count: int) -> "Quadratic":
        width = self.parameters // self.outputs
        if count == width:
            return self
        kept = np.append(np.flatnonzero(np.arange(self.parameters) % width < count), self.parameters)
        return Quadratic(
            self.matrix[:, kept[:, None], kept], self.rows, self.outputs, self.estimates_dispersion
        )

    def transformed(self, basis: Coordinates) -> "Quadratic":
        """The same loss in the coefficients of other columns."""
        half = basis.pull(self.matrix[:, :, :-1])
        matrix = np.empty((len(half), half.shape[2] + 1, half.shape[2] + 1))
        matrix[:, :-1, :-1] = basis.pull(flip(half[:, :-1]))
        matrix[:, -1, :-1] = matrix[:, :-1, -1] = half[:, -1]
        matrix[:, -1, -1] = self.matrix[:, -1, -1]
        return Quadratic(matrix, self.rows, self.outputs, self.estimates_dispersion)

    @property
    def typical_curvature(self) -> Floats:
        """(samples,): in a standardised column's coefficient."""
        return self.matrix[:, 0, 0]

    @property
    def slope_work(self) -> float:
        return 0.3 * self.parameters**2

    def goes_by_slope(self, penalty: Penalty) -> bool:
        return isinstance(penalty, Lasso) and self.parameters > MAX_ACTIVE_SET

    def slope(self, which: Ints, beta: Floats) -> tuple[Floats, Floats]:
        """The deviance, and minus half its gradient."""
        ends = np.concatenate([beta, -np.ones((len(beta), 1))], axis=1)
        if self.parameters < 100:
            pushed = times(self.matrix[which], ends)
        else:
            pushed = np.array([self.matrix[index] @ end for index, end in zip(which, ends, strict=True)])
        return (pushed * ends).sum(axis=1), -pushed[:, :-1]

    def deviance(self, which: Ints, beta: Floats) -> Floats:
        return self.slope(which, beta)[0]

    def minimise(self, which: Ints, penalty: Penalty, start: Floats | None = None) -> Solution:
        if start is None or isinstance(penalty, Subset):
            start = np.zeros((len(which), self.parameters))
        curvature, slope = self.matrix[:, :-1, :-1], self.matrix[which, :-1, -1]
        beta = penalty.solve(curvature, which, slope, start, np.arange(len(which)))
        return Solution(beta, self.deviance(which, beta), np.zeros(len(which), dtype=bool))

    def least_deviance(self, which: Ints, masks: Bools, start: Floats | None = None) -> Solution:
        return self.minimise(which, Subset(masks))

    def estimate(self, which: Ints, masks: Bools, start: Floats | None = None) -> Floats:
        return self.minimise(which, Subset(masks)).beta

    def measure(self, sample: int, columns: Bools) -> tuple[float, float]:
        """The deviance and rank of one sample's fit on some design columns, the intercept among them."""
        gram, kept = self.centred[sample], np.flatnonzero(np.repeat(columns[1:], self.outputs))
        gain, rank = explained(gram[np.ix_(kept, kept)], gram[-1, kept])
        return float(max(gram[-1, -1] - gain, PERFECT_FIT * gram[-1, -1])), float(rank + self.outputs)

    @cached_property
    def centred(self) -> Floats:
        """What searches work on: the intercepts removed and the diagonal scaled to 1.

        Parameters are reordered column by column, so that those of a term are adjacent.
        """
        grid = np.arange(self.parameters).reshape(self.outputs, -1)
        intercepts, rest = grid[:, 0], np.append(grid[:, 1:].T.ravel(), self.parameters)
        root, _ = whiten(self.matrix[:, intercepts[:, None], intercepts], 1e-300)
        cross = root @ self.matrix[:, intercepts[:, None], rest]
        gram = self.matrix[:, 1:, 1:].copy() if self.outputs == 1 else self.matrix[:, rest[:, None], rest]
        before = diagonal(gram).copy()
        gram -= flip(cross) @ cross
        scale = unit_scale(diagonal(gram), before)
        scale[:, -1] = 1.0
        gram *= scale[:, :, None]
        gram *= scale[:, None, :]
        return gram


def expansion(beta: Floats, deviance: Floats, score: Floats, curvature: Floats) -> Floats:
    """The `Quadratic.matrix` that has these derivatives at (samples, parameters) `beta`."""
    pushed, size = times(curvature, beta), beta.shape[1] + 1
    matrix = np.empty((len(beta), size, size))
    matrix[:, :-1, :-1] = curvature
    matrix[:, :-1, -1] = matrix[:, -1, :-1] = score + pushed
    matrix[:, -1, -1] = deviance + ((2 * score + pushed) * beta).sum(axis=1)
    return matrix


def unit_scale(spread: Floats, uncentred: Floats) -> Floats:
    """What gives a centred column a sum of squares of 1; zero for a constant."""
    varies = spread > 1e-12 * uncentred + 1e-300
    return varies / np.sqrt(np.where(varies, spread, 1.0))
