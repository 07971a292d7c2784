"""A deviance that is quadratic in the coefficients: least squares, or a likelihood near its optimum."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.algebra import diagonal, explained, flip, times, whiten
from regreport.solvers.penalties import Penalty, Subset

PERFECT_FIT = 1e-12  # share of the total sum of squares below which a residual is rounding error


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

    def transformed(self, basis: Floats) -> "Quadratic":
        """The same loss in new coefficients a, where b = basis @ a."""
        full = np.zeros((len(basis), basis.shape[1] + 1, basis.shape[2] + 1))
        full[:, :-1, :-1], full[:, -1, -1] = basis, 1.0
        return Quadratic(flip(full) @ self.matrix @ full, self.rows, self.outputs, self.estimates_dispersion)

    def deviance(self, which: Ints, beta: Floats) -> Floats:
        ends = np.concatenate([beta, -np.ones((len(beta), 1))], axis=1)
        if self.parameters < 100:
            return (times(self.matrix[which], ends) * ends).sum(axis=1)
        return np.array([end @ self.matrix[index] @ end for index, end in zip(which, ends, strict=True)])

    def minimise(self, which: Ints, penalty: Penalty, start: Floats | None = None) -> Solution:
        if start is None or isinstance(penalty, Subset):
            start = np.zeros((len(which), self.parameters))
        curvature, slope = self.matrix[:, :-1, :-1], self.matrix[which, :-1, -1]
        beta = penalty.solve(curvature, which, slope, start, np.arange(len(which)))
        return Solution(beta, self.deviance(which, beta), np.zeros(len(which), dtype=bool))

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
        spread = diagonal(gram)
        varies = spread > 1e-12 * before + 1e-300
        scale = varies / np.sqrt(np.where(varies, spread, 1.0))
        scale[:, -1] = 1.0
        gram *= scale[:, :, None]
        gram *= scale[:, None, :]
        return gram
