"""Residuals in one shape for every family."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.checks.verdicts import OVERDISPERSION
from regreport.describe.bins import SAMPLE_ROWS
from regreport.describe.weights import EQUAL, Weights
from regreport.design.absorb import matrix_of
from regreport.design.row_sample import sample_rows
from regreport.inference.fitted import FinalFit

LEAST_VARIANCE = 1e-12  # of an outcome that the model calls certain
WILD_PEARSON = 20.0  # times the deviance


@dataclass(frozen=True)
class Residuals:
    """The log-likelihood's slope in a linear predictor, in units of the root of the dispersion.

    Under least squares that is the residual, and for one class against the rest the outcome less its chance.
    """

    fitted: FinalFit
    outcome: int | None  # the class's code
    values: Floats  # (rows,)
    variances: Floats | None  # (rows,); under least squares they are all 1
    index: Floats  # (rows,) the linear predictor, or the class's log-odds
    dispersion: float = 1.0

    @cached_property
    def sample(self) -> Ints:
        return sample_rows(len(self.values), SAMPLE_ROWS)

    @cached_property
    def weights(self) -> Weights:
        data = self.fitted.data
        # In a fit to all of a long table, a row counts the same however it came to be in hand.
        return Weights.of(data) if data.summary.weights or data.summary.frequency else EQUAL

    @cached_property
    def cases(self) -> float:
        return self.weights.cases(len(self.values))

    @cached_property
    def time_order(self) -> Ints | None:
        """In a panel, a row's neighbour is the next time in its own group."""
        data = self.fitted.data
        if data.times is None:
            return None
        if data.groups is not None and 2 * len(np.unique(data.times)) <= len(data):
            return np.lexsort([data.times, data.groups])
        return np.argsort(data.times, kind="stable")

    @property
    def of_classes(self) -> bool:
        return bool(self.fitted.family.classes)

    @property
    def exact(self) -> bool:
        """Whether the F and t tests of least squares hold."""
        return self.variances is None and not self.weights.sampled

    @cached_property
    def information(self) -> Floats:
        """(rows,): what each row counts for in the fit."""
        variances = np.ones(len(self.values)) if self.variances is None else self.variances
        return Weights(self.fitted.data.weights).counted(variances)

    @cached_property
    def root(self) -> Floats:
        """C, with C @ C.T the inverse of X'WX, where W holds the rows' information."""
        if len(self.fitted.coefficients) == 1:
            return self.fitted.root
        design, data = self.fitted.design, self.fitted.data
        information = np.zeros((design.width, design.width))
        for rows, block in design.blocks(data.columns, len(data)):
            block *= np.sqrt(self.information[rows, None])
            information += block.T @ block
        # A long table has more rows than are in hand.
        information *= self.fitted.weight_sum / Weights(data.weights).cases(len(data))
        information[np.diag_indices(design.width)] *= 1 + 1e-11  # rounding must not make it indefinite
        information[np.diag_indices(design.width)] += LEAST_VARIANCE  # nor a level that the sample lacks
        return np.linalg.inv(np.linalg.cholesky(information).T)

    def matrix(self, rows: Ints | slice) -> Floats:
        """(rows, width): the model's columns, less what absorbed levels explain."""
        return matrix_of(self.fitted.design, self.fitted.data.take(rows), self.fitted.scorer.within)

    @cached_property
    def comparable(self) -> Floats:
        """(rows,): Pearson's, but a class's stay as they are, since a rare one's would be all tail."""
        if self.variances is None or self.of_classes:
            return self.values
        return self.values / np.sqrt(self.variances)

    @property
    def plotted(self) -> Floats:
        """(rows,), for a number."""
        return self.fitted.residuals if self.variances is None else self.comparable

    @property
    def unit(self) -> float:
        """Turns `comparable` into `plotted`."""
        return self.dispersion**0.5 if self.variances is None else 1.0

    @property
    def events(self) -> float:
        """About how many rare outcomes the residuals rest on; a measurement has no such limit."""
        if self.variances is None or self.fitted.family.estimates_dispersion:
            return np.inf
        return float(self.variances.sum())

    @property
    def label(self) -> str | None:
        return None if self.outcome is None else self.fitted.data.summary.classes[self.outcome]

    @property
    def deviance(self) -> float:
        """What a gain in chi-squared is a share of."""
        fitted = self.fitted
        if self.outcome is not None:
            chances = np.maximum(1 - np.abs(self.values), LEAST_VARIANCE)
            return max(-2 * float(self.weights.counted(np.log(chances)).sum()), 1e-9)
        deviance = fitted.deviance / self.dispersion
        if not self.of_classes:
            deviance = min(deviance, fitted.df_resid)
        return max(deviance * self.cases / fitted.weight_sum, 1e-9)


def all_residuals(fitted: FinalFit) -> list[Residuals]:
    family = fitted.family
    if family.least_squares:
        scale = fitted.scale or 1.0
        return [Residuals(fitted, None, fitted.residuals / scale**0.5, None, fitted.linear[:, 0], scale)]
    if family.classes == family.outputs + 1:
        return [_of_class(fitted, code) for code in range(1 if family.classes == 2 else 0, family.classes)]
    at = fitted.linear.T[None], family.observed(fitted.data), fitted.extra[None]
    _, score, curvature = family.derivatives(*at)
    expected = family.information(*at)
    variances = (curvature if expected is None else expected)[0, 0].clip(LEAST_VARIANCE)
    dispersion = 1.0 if family.classes else _dispersion(fitted)
    values = score[0, 0] / dispersion**0.5
    return [Residuals(fitted, None, values, variances, fitted.linear[:, 0], dispersion)]


def _dispersion(fitted: FinalFit) -> float:
    """Counts that vary far more than their family allows would else fail every check for that one reason."""
    # One row where the model expects no variance can make Pearson's sum as large as it likes.
    total = fitted.deviance if fitted.pearson > WILD_PEARSON * fitted.deviance else fitted.pearson
    dispersion = total / fitted.df_resid or 1.0
    return dispersion if fitted.family.estimates_dispersion or dispersion >= OVERDISPERSION.caution else 1.0


def _of_class(fitted: FinalFit, outcome: int) -> Residuals:
    chance = np.clip(fitted.means[:, outcome], LEAST_VARIANCE, 1 - LEAST_VARIANCE)
    index = fitted.linear[:, 0] if len(fitted.coefficients) == 1 else np.log(chance / (1 - chance))
    return Residuals(fitted, outcome, (fitted.response == outcome) - chance, chance * (1 - chance), index)
