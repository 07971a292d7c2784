"""A fitted model's view of any batch of rows. It holds none itself, so it can go to where they are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.absorb import Levels, Within, matrix_of
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.families.family import Family, Observed


@dataclass(frozen=True)
class Cases:
    """Which rows a fit uses, on what scale, and how much each counts."""

    family: Family
    log_target: bool = False
    without: Ints | Callable[[Dataset], Bools] | None = None  # row numbers, or what marks them in a batch

    def observed(self, batch: Dataset) -> Observed:
        return Observed(np.log(batch.target.values)[None]) if self.log_target else self.family.observed(batch)

    def weights(self, batch: Dataset) -> Floats:
        weights = np.ones(len(batch)) if batch.weights is None else batch.weights
        if self.without is None:
            return weights
        return weights * ~(
            self.without(batch) if callable(self.without) else np.isin(batch.row_numbers, self.without)
        )

    def counts(self, batch: Dataset) -> tuple[int, float]:
        weights = self.weights(batch)
        return int(np.count_nonzero(weights)), float(weights.sum())


class RowScores(NamedTuple):
    """Case weights are included. The dispersion is not: least squares has residuals for errors."""

    matrix: Floats  # (rows, width), less what absorbed levels explain
    errors: Floats  # (outputs, rows): the slope of the log-likelihood in each linear predictor
    curvatures: Floats  # (outputs, rows)
    scores: Floats  # (rows, parameters): its slope in each coefficient
    leverage: Floats  # (rows,), of one of the row's copies
    copies: Floats | float  # (rows,): the independent cases that a row stands for


@dataclass(frozen=True)
class Scorer:
    cases: Cases
    design: Design  # of full rank: aliased columns are gone
    coefficients: Floats  # (outputs, width)
    extra: Floats
    root: Floats  # the inverse information is root @ root.T
    through_extra: Floats  # (extras, width): how the extra parameters follow the coefficients
    within: Within | None = None
    level_effects: Floats | None = None  # (1 + levels,)
    level_information: Floats | None = None  # (1 + levels,)

    def linear(self, batch: Dataset, matrix: Floats | None = None) -> Floats:
        """(rows, outputs), without an exposure."""
        linear = (matrix_of(self.design, batch) if matrix is None else matrix) @ self.coefficients.T
        if self.level_effects is not None:
            linear += Levels(batch.absorbed).spread(self.level_effects)[:, None]
        return linear

    def __call__(self, batch: Dataset) -> RowScores:
        family, matrix = self.cases.family, matrix_of(self.design, batch)
        at = self.linear(batch, matrix).T[None], self.cases.observed(batch), self.extra[None]
        weights = self.cases.weights(batch)
        copies = batch.weights if batch.weights is not None and not batch.summary.weights else 1.0
        _, score, curvature = family.derivatives(*at)
        expected = family.information(*at)
        errors, curvatures = score[0] * weights, (curvature if expected is None else expected)[0]
        if self.within is not None:
            matrix = self.within.removed_from(matrix, Levels(batch.absorbed))
        scores = (errors[:, None] * matrix.T).reshape(-1, len(batch)).T
        if self.through_extra.any():
            scores -= (family.extra_derivatives(*at, weights[None]).score[0] * weights).T @ self.through_extra

        whitened = matrix @ self.root.reshape(len(errors), matrix.shape[1], -1)  # (output, row, parameter)
        lengths = np.einsum("aip,aip->ai", whitened, whitened)
        if len(errors) == 1:
            leverage = curvatures[0] * (lengths[0] + self._level_leverage(batch))
        else:
            coupling = family.coupling(score, at[1])[0]
            shared = np.einsum("ai,aip->ip", coupling, whitened)
            leverage = ((curvatures + coupling**2) * lengths).sum(axis=0) - (shared**2).sum(axis=1)
        return RowScores(matrix, errors, curvatures * weights, scores, leverage * weights / copies, copies)

    def _level_leverage(self, batch: Dataset) -> Floats | float:
        """Exact where the absorbed columns are balanced against each other."""
        if self.level_information is None:
            return 0.0
        inverse = 1 / np.maximum(self.level_information, 1e-300)
        inverse[0] *= -len(batch.absorbed)
        return Levels(batch.absorbed).spread(inverse)
