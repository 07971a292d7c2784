"""Counts, perhaps over an exposure, whose variance is their mean."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import gammaincc, gammaln, xlogy

from regreport.arrays import Floats
from regreport.confidence import TAILS
from regreport.design.dataset import Dataset
from regreport.families.family import Derivatives, Family, Observed, Response, Spread, Uncertainty, glm_fit
from regreport.report.model import Link
from regreport.report.traits import Traits
from regreport.settings import FamilyName

MAX_LOG_MEAN = 100.0  # keeps a wild Newton step's curvature within range
MAX_THETA = 1e7


class Poisson(Family):
    name: ClassVar[FamilyName] = "poisson"
    traits = Traits("number", "deviance", "percent", "rate")
    link = "log"
    wider: ClassVar[FamilyName | None] = "negative_binomial"
    checks = (
        "linearity",
        "independence",
        "overdispersion",
        "excess_zeros",
        "quantile_residuals",
        "multicollinearity",
        "influence",
    )
    whole_numbers = True

    def observed(self, data: Dataset) -> Observed:
        return Observed(data.target.values[None], offset=0.0 if data.sizes is None else np.log(data.sizes))

    def responses(self, data: Dataset, model: str | None = None) -> tuple[Response, ...]:
        exposure = 1.0 if data.sizes is None else np.average(data.sizes, weights=data.weights)
        return (Response(float(np.log(np.average(data.target.values, weights=data.weights) / exposure))),)

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        log_mean, mean = expected(linear, observed)
        y = observed.values
        score = y - mean
        return Derivatives(2 * (y * (np.log(np.where(y > 0, y, 1.0)) - log_mean) - score)[:, 0], score, mean)

    def constant(self, observed: Observed) -> Floats:
        y, place = observed.distinct
        return (-2 * (xlogy(y, y) - y - gammaln(y + 1)))[place]

    def mean(self, linear: Floats, extra: Floats, link: Link | None = None) -> Floats:
        return np.exp(np.minimum(linear[..., 0], MAX_LOG_MEAN))

    def excess_variance(self, extra: Floats) -> float:
        """The variance is mean + this * mean ** 2."""
        return 0.0

    def interval(self, linear: Floats, link: Link, sizes: Floats | float, doubt: Uncertainty) -> Floats:
        """A mean that is itself uncertain makes the count negative binomial."""
        from scipy.stats import nbinom

        mean = np.clip(sizes * self.mean(linear[:, None], doubt.extra), 1e-12, 1e15)
        excess = self.excess_variance(doubt.extra) + np.maximum(doubt.sigma**2 - 1, 0) / mean
        theta = 1 / (excess + np.minimum(doubt.variance, 4.0) * (1 + excess)).clip(1 / MAX_THETA)
        return nbinom.ppf(np.array(TAILS)[:, None], theta, theta / (theta + mean))

    def at_most(self, values: Floats, means: Floats, sizes: Floats | None, spread: Spread) -> Floats:
        return np.where(values < 0, 0.0, gammaincc(values.clip(0) + 1, means))

    def row_loss(self, target: Floats, predicted: Floats, sizes: Floats | None, squares: Floats) -> Floats:
        """Poisson's deviance ranks forecasts of a mean rightly whatever the counts' variance."""
        predicted = np.maximum(predicted, 1e-15)
        return 2 * (xlogy(target, target / predicted) - target + predicted)

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        return glm_fit("Poisson", matrix, data, data.target.values, start[0], exposure=data.sizes)


def expected(linear: Floats, observed: Observed) -> tuple[Floats, Floats]:
    """The log of the mean, and the mean."""
    log_mean = np.clip(linear + observed.offset, -MAX_LOG_MEAN, MAX_LOG_MEAN)
    return log_mean, np.exp(log_mean)
