"""Counts whose variance is mean + mean ** 2 / theta. The extra parameter is the log of theta."""

from typing import Any

import numpy as np
from scipy.special import betainc, digamma, gammaln, zeta

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.families.family import Derivatives, ExtraDerivatives, Observed, Spread, glm_fit
from regreport.families.poisson import Poisson, expected

LOG_THETA_RANGE = (np.log(1e-4), np.log(1e5))  # beyond the top, log-gamma's rounding outweighs the change
MAX_STEP = 2.0


class NegativeBinomial(Poisson):
    name = "negative_binomial"
    wider = None

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        """The deviance is measured from the saturated Poisson model, so that it compares across thetas."""
        log_mean, mean = expected(linear, observed)
        y, theta = observed.values, np.exp(extra)
        values, place = observed.distinct
        own = (
            gammaln(values + theta)
            - gammaln(theta)
            - values * extra
            - values * np.log(np.maximum(values, 1e-300))
            + values
        )
        theta = theta[..., None]
        excess = mean / theta
        log_likelihood = (y * log_mean - (y + theta) * np.log1p(excess))[:, 0] + own[:, place]
        excess += 1
        return Derivatives(-2 * log_likelihood, (y - mean) / excess, mean * (1 + y / theta) / excess**2)

    def information(self, linear: Floats, observed: Observed, extra: Floats) -> Floats:
        mean = expected(linear, observed)[1]
        return mean / (1 + mean / np.exp(extra)[..., None])

    def first_extra(self, observed: Observed) -> Floats:
        return np.zeros(1)

    def extra_derivatives(
        self, linear: Floats, observed: Observed, extra: Floats, weights: Floats
    ) -> ExtraDerivatives:
        """Theta and the coefficients are orthogonal in expectation, which is what R's glm.nb assumes."""
        mean, theta = expected(linear, observed)[1][:, 0], np.exp(extra)
        values, place = observed.distinct
        gap, total = mean - observed.values, mean + theta
        first = (digamma(values + theta) - digamma(theta))[:, place] - np.log1p(mean / theta) + gap / total
        second = (zeta(2, values + theta) - zeta(2, theta))[:, place] + (mean / theta - gap / total) / total
        score = theta * first
        slope = (weights * score).sum(axis=1)
        information = -(weights * theta**2 * second).sum(axis=1) - slope
        # Far from the optimum the likelihood need not be concave in theta; then go uphill at full stride.
        safe = np.maximum(information, np.abs(slope) / MAX_STEP + 1e-12)[:, None, None]
        lift = safe - information[:, None, None]
        return ExtraDerivatives(score[:, None], np.zeros_like(score)[:, None], safe, lift)

    def moved_extra(self, extra: Floats, step: Floats) -> Floats:
        return np.clip(extra + step, *LOG_THETA_RANGE)

    def named_extra(self, extra: Floats) -> dict[str, float]:
        return {"theta": float(np.exp(extra[0]))}

    def excess_variance(self, extra: Floats) -> float:
        return float(np.exp(-extra[0]))

    def at_most(self, values: Floats, means: Floats, sizes: Floats | None, spread: Spread) -> Floats:
        theta = np.exp(spread.extra[0])
        return np.where(values < 0, 0.0, betainc(theta, values.clip(0) + 1, theta / (theta + means)))

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        options = {"alpha": self.excess_variance(extra), "exposure": data.sizes}
        return glm_fit("NegativeBinomial", matrix, data, data.target.values, start[0], **options)
