"""What several checks share, computed once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from regreport.arrays import Floats
from regreport.checks.leverage_and_curvature import survey
from regreport.checks.refits import is_costly, refitted
from regreport.checks.residuals import all_residuals
from regreport.checks.view import View
from regreport.describe.weights import Weights
from regreport.design.dataset import Dataset
from regreport.design.row_sample import sample_rows
from regreport.errors import CannotRun
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.solvers.quadratic import PERFECT_FIT

TRIAL_ROWS = 100_000
TRIAL_WORK = 5e7  # rows times parameters squared, for a likelihood
LEAST_TRIAL_ROWS = 4000
LEAST_TRIAL_EVENTS = 200
LEAST_ROWS_PER_PARAMETER = 5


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
