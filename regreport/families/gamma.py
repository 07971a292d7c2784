"""Positive amounts whose spread grows with their mean, with a log link."""

from typing import Any

import numpy as np
from scipy.special import gammainc, gammaincinv, gammaln

from regreport.arrays import Floats
from regreport.confidence import TAILS
from regreport.design.dataset import Dataset
from regreport.families.family import Derivatives, Family, Observed, Response, Spread, Uncertainty, glm_fit
from regreport.families.poisson import MAX_LOG_MEAN
from regreport.report.model import Link
from regreport.report.traits import Traits


class Gamma(Family):
    name = "gamma"
    traits = Traits("number", "deviance", "percent", "mean")
    link = "log"
    checks = (
        "linearity",
        "independence",
        "homoscedasticity",
        "quantile_residuals",
        "multicollinearity",
        "influence",
    )
    estimates_dispersion = True

    def observed(self, data: Dataset) -> Observed:
        """The log of the target, so that no unit is too large or small."""
        return Observed(
            np.log(data.target.values)[None], offset=0.0 if data.sizes is None else np.log(data.sizes)
        )

    def responses(self, data: Dataset, model: str | None = None) -> tuple[Response, ...]:
        rates = data.target.values / (1.0 if data.sizes is None else data.sizes)
        return (Response(float(np.log(np.average(rates, weights=data.weights)))),)

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        log_ratio = np.minimum(observed.values - observed.offset - linear, MAX_LOG_MEAN)
        score = np.expm1(log_ratio)
        return Derivatives(2 * (score - log_ratio)[:, 0], score, score + 1)

    def information(self, linear: Floats, observed: Observed, extra: Floats) -> Floats:
        return np.ones_like(linear)

    def constant(self, observed: Observed) -> Floats:
        return 2 * observed.values[0]

    def misfit(self, deviance: Floats, rows: float, constant: float) -> Floats:
        """As R's, which takes the dispersion to be the mean deviance."""
        shape = rows / deviance
        return rows * (1 + 2 * (shape + gammaln(shape) - shape * np.log(shape))) + constant

    def mean(self, linear: Floats, extra: Floats, link: Link | None = None) -> Floats:
        return np.exp(np.minimum(linear[..., 0], 3 * MAX_LOG_MEAN))

    def interval(self, linear: Floats, link: Link, sizes: Floats | float, doubt: Uncertainty) -> Floats:
        shape = 1 / np.maximum(doubt.sigma**2 + doubt.variance, 1e-12)
        mean = sizes * self.mean(linear[:, None], doubt.extra)
        return mean * gammaincinv(shape, np.array(TAILS)[:, None]) / shape

    def at_most(self, values: Floats, means: Floats, sizes: Floats | None, spread: Spread) -> Floats:
        return gammainc(1 / spread.dispersion, values / means / spread.dispersion)

    def row_loss(self, target: Floats, predicted: Floats, sizes: Floats | None, squares: Floats) -> Floats:
        ratio = target / np.maximum(predicted, 1e-15 * target)
        return 2 * (ratio - 1 - np.log(ratio))

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        return glm_fit("Gamma", matrix, data, data.target.values, start[0], link="Log", exposure=data.sizes)
