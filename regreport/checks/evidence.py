"""What several checks share, computed once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from regreport.arrays import Floats, Ints
from regreport.checks.leverage_and_curvature import Survey, survey
from regreport.checks.residuals import Residuals, all_residuals
from regreport.checks.verdicts import Limits
from regreport.describe.bins import largest, smooth
from regreport.describe.weights import Weights
from regreport.design.absorb import absorbed_df
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.design.row_sample import MAX_POINTS, sample_rows
from regreport.errors import CannotRun
from regreport.inference.covariance import FULL_LEVERAGE
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import NO_ROWS, fit
from regreport.report.plots import Mark, Panel
from regreport.solvers.quadratic import PERFECT_FIT

COOKS_DISTANCE = Limits(0.5, 1.0)
MAX_MARKS = 3
EXTREME_POINTS = 20
TRIAL_ROWS = 100_000
TRIAL_WORK = 5e7  # rows times parameters squared, for a likelihood
MAX_REFIT_WORK = 3e9  # the same, beyond which no remedy is tried
LEAST_TRIAL_ROWS = 4000
LEAST_TRIAL_EVENTS = 200
LEAST_ROWS_PER_PARAMETER = 5


@dataclass(frozen=True)
class View:
    """One set of residuals, with its row-wise diagnostics."""

    residuals: Residuals
    survey: Survey

    @cached_property
    def standardised(self) -> Floats:
        """(rows,); zero for a row that alone decides a coefficient, and so always fits."""
        variances = 1 - self.survey.leverage
        variances[variances < 1 - FULL_LEVERAGE] = np.inf
        if self.residuals.variances is not None:
            variances *= self.residuals.variances
        return np.divide(self.residuals.values, np.sqrt(variances, out=variances), out=variances)

    @property
    def parameters(self) -> int:
        return self.residuals.fitted.design.width + absorbed_df(self.residuals.fitted.data)

    @cached_property
    def pulls(self) -> Floats:
        """The standardised residuals, as hard as their sampling weights make them pull on the fit."""
        counts = self.residuals.weights.counts
        if counts is None or not self.residuals.weights.sampled:
            return self.standardised
        return self.standardised * np.sqrt(counts)

    @cached_property
    def free(self) -> Ints | slice:
        """The rows whose residuals say anything. A panel may have many levels of one row."""
        fixed = self.survey.leverage > FULL_LEVERAGE
        return np.flatnonzero(~fixed) if fixed.any() and not fixed.all() else slice(None)

    def cooks_distance(self, rows: Ints | slice) -> Floats:
        # In place, since h / (1 - h) * r ** 2 / k would hold four vectors at once.
        distance = 1 - np.minimum(self.survey.leverage[rows], FULL_LEVERAGE)
        np.divide(self.survey.leverage[rows], distance, out=distance)
        for factor in (self.pulls[rows], self.pulls[rows], 1 / self.parameters):
            distance *= factor
        return distance

    @cached_property
    def influential(self) -> Ints:
        """Positions of the largest Cook's distances, worst first."""
        return largest(self.cooks_distance(slice(None)), EXTREME_POINTS)

    @cached_property
    def outlying(self) -> Ints:
        return largest(np.abs(self.standardised), EXTREME_POINTS)

    @cached_property
    def wild(self) -> Ints:
        """Rows further out than the worst of this many normal errors should be."""
        limit = -ndtri(0.025 / len(self.standardised))
        return self.outlying[np.abs(self.standardised[self.outlying]) > limit]

    @cached_property
    def marked(self) -> Ints:
        """The rows to label."""
        strong = self.cooks_distance(self.influential) >= COOKS_DISTANCE.caution
        wild = self.wild if self.residuals.variances is None else self.wild[:0]  # others' tails are long
        return self.distinct(np.append(self.influential[strong], wild))[:MAX_MARKS]

    def distinct(self, rows: Ints) -> Ints:
        """One copy of each of the file's rows, which a frequency repeats."""
        return rows[np.sort(np.unique(self.residuals.fitted.data.row_numbers[rows], return_index=True)[1])]

    def shown(self, limit: int = MAX_POINTS) -> Ints:
        """The rows of a scatter plot: a sample that keeps the extremes."""
        count = len(self.standardised)
        if count <= limit:
            return np.arange(count)
        extremes = np.append(self.outlying, self.influential)
        return np.union1d(sample_rows(count, limit - len(extremes)), extremes)

    def marks(self, x: Floats, y: Floats, rows: Ints, unit: float = 1.0) -> list[Mark]:
        numbers = self.residuals.fitted.data.row_numbers
        return [Mark(int(numbers[i]), float(x[i]), float(y[i] * unit)) for i in rows if not np.isnan(x[i])]

    def against(self, x: Floats, name: str = "", limit: int = MAX_POINTS) -> Panel:
        """Residuals against x, with a smooth. Those of a class take two values, so points would not help."""
        residuals = self.residuals
        if residuals.variances is not None and residuals.of_classes:
            return Panel(name, curve=smooth(x, residuals.values, residuals.variances, residuals.weights))
        rows, y = self.shown(limit), residuals.plotted
        sampled, rows = len(rows) < len(x), rows[~np.isnan(x[rows])]
        curve = smooth(x, y, residuals.unit**2, residuals.weights)
        marks = self.marks(x, y, self.marked)
        return Panel(name, (x[rows] * 1.0).tolist(), y[rows].tolist(), sampled, curve, marks=marks)


@dataclass(frozen=True)
class Evidence:
    fitted: FinalFit
    held_out: Floats | None = None  # (rows, classes)
    lda_log_loss: float | None = None  # held out, if discriminant analysis is the model that predicts
    whole: Dataset | None = None  # the table that these rows are a sample of
    long: FinalFit | None = None  # the fit to all of a table that is too long to hold
    shared: dict[str, Any] = field(default_factory=dict)  # refits that more than one check reports

    @property
    def shown(self) -> FinalFit:
        """The fit that the report prints."""
        return self.long or self.fitted

    @cached_property
    def weights(self) -> Weights:
        return Weights.of(self.fitted.data)

    @cached_property
    def class_counts(self) -> Floats:
        """(classes,) cases in the whole table. Sampling weights add none."""
        data = self.shown.data
        if data.rows is not None:
            return np.array(data.summary.class_counts, dtype=float)
        frequencies = None if self.weights.sampled else data.weights
        return np.bincount(data.target.values.astype(np.int64), frequencies, len(data.summary.classes)) * 1.0

    @property
    def events(self) -> float:
        """The cases that limit what a model of classes can estimate."""
        return self.fitted.family.scarcest(self.class_counts)[1]

    def require_spare_rows(self) -> None:
        """A fit that follows its rows closely makes their distribution look tighter than it is."""
        fitted = self.fitted
        if LEAST_ROWS_PER_PARAMETER * (fitted.cases - fitted.df_resid) > fitted.cases:
            raise CannotRun("too_few_rows")

    @cached_property
    def views(self) -> list[View]:
        """One, or with more than two classes one for each."""
        if self.fitted.family.estimates_dispersion and self.fitted.deviance <= PERFECT_FIT * self._variation:
            raise CannotRun("perfect_fit")
        if self.fitted.df_resid < 2:
            raise CannotRun("too_few_rows")
        return [View(residuals, survey(residuals)) for residuals in all_residuals(self.fitted)]

    @cached_property
    def logged(self) -> "Evidence | None":
        """The same terms for the log of the target, where that is possible and not done already."""
        fitted = self.fitted
        if not fitted.family.least_squares or fitted.log_target or not self._positive or is_costly(fitted):
            return None
        return Evidence(fit(fitted.data, fitted.design, log_target=True))

    @property
    def trial(self) -> "Evidence":
        """Where other shapes are tried. A long table lends a sample, since each costs several passes."""
        return self._sampled or self

    @cached_property
    def _sampled(self) -> "Evidence | None":
        fitted, data = self.fitted, self.fitted.data
        count: float = TRIAL_ROWS
        if not fitted.family.least_squares:
            count = min(count, max(TRIAL_WORK / fitted.coefficients.size**2, LEAST_TRIAL_ROWS))
        count = max(count, 10 * fitted.coefficients.size)
        if fitted.family.classes:
            count = max(count, LEAST_TRIAL_EVENTS * self.class_counts.sum() / max(self.events, 1))
        if len(data) <= 2 * count or data.absorbed:
            return None
        some = data.take(sample_rows(len(data), int(count)))
        return Evidence(refitted(fitted, data=some), whole=data)

    @property
    def sample_size(self) -> int | None:
        return None if self.whole is None and self.long is None else len(self.fitted.data)

    @property
    def _positive(self) -> bool:
        return bool((self.whole or self.fitted.data).target.values.min() > 0)

    @cached_property
    def _variation(self) -> float:
        """About the deviance of a model without predictors."""
        fitted = self.fitted
        return float((fitted.response if fitted.family.least_squares else fitted.linear).var()) * fitted.cases


def error(fitted: FinalFit) -> float:
    """The residual standard deviation, the log loss or the mean deviance."""
    if fitted.family.least_squares:
        return fitted.scale**0.5
    if fitted.family.classes:
        return fitted.family.loss_per_deviance * fitted.deviance / fitted.weight_sum
    weights = fitted.scorer.cases.weights(fitted.data)
    losses = fitted.family.error_sums(fitted.response, fitted.means, fitted.data.sizes, weights)[0]
    return float(losses.sum() / weights.sum())


def is_costly(fitted: FinalFit) -> bool:
    return fitted.rows * fitted.coefficients.size**2 > MAX_REFIT_WORK


def refitted(
    fitted: FinalFit, design: Design | None = None, data: Dataset | None = None, without: Ints = NO_ROWS
) -> FinalFit:
    """With other terms or rows, from the coefficients that are known. It may raise CannotRun."""
    design, start = design or fitted.design, None
    if not fitted.separated:
        known = dict(zip(fitted.design.products, fitted.coefficients.T, strict=True))
        absent = np.zeros(len(fitted.coefficients))
        start = np.array([known.get(product, absent) for product in design.products]).T
    return fit(fitted.data if data is None else data, design, fitted.log_target, without, start)
