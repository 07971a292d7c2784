"""Successes out of a known number of trials."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import betainc, betaincinv, expit, gammaln, logit, xlogy

from regreport.arrays import Floats
from regreport.confidence import TAILS
from regreport.design.dataset import Dataset
from regreport.families.family import Derivatives, Family, Observed, Response, Spread, Uncertainty, glm_fit
from regreport.report.model import Link
from regreport.report.traits import Traits
from regreport.settings import FamilyName


class Binomial(Family):
    name: ClassVar[FamilyName] = "binomial"
    traits = Traits("number", "deviance", "points", "odds")
    link = "logit"
    checks: ClassVar[tuple[str, ...]] = (
        "linearity",
        "independence",
        "overdispersion",
        "quantile_residuals",
        "multicollinearity",
        "influence",
    )
    whole_numbers: ClassVar[bool] = True

    def observed(self, data: Dataset) -> Observed:
        return Observed(data.target.values[None] / self.ceiling, 1.0 if data.sizes is None else data.sizes)

    def responses(self, data: Dataset, model: str | None = None) -> tuple[Response, ...]:
        trials = self.ceiling if data.sizes is None else np.average(data.sizes, weights=data.weights)
        share = np.average(data.target.values, weights=data.weights) / trials
        return (Response(float(logit(np.clip(share, 1e-9, 1 - 1e-9)))),)

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        log_odds, y, trials = linear + observed.offset, observed.values, observed.sizes
        chance = expit(log_odds)
        deviance = 2 * (trials * np.logaddexp(0, log_odds) - y * log_odds + _saturated(y, trials))
        return Derivatives(deviance[:, 0], y - trials * chance, trials * chance * (1 - chance))

    def constant(self, observed: Observed) -> Floats:
        y, trials = observed.values[0], observed.sizes
        ways = gammaln(trials + 1) - gammaln(y + 1) - gammaln(trials - y + 1)
        return -2 * (ways + _saturated(y, trials))

    def mean(self, linear: Floats, extra: Floats, link: Link | None = None) -> Floats:
        return self.ceiling * expit(linear[..., 0])

    def effect_scale(self, linear: Floats, extra: Floats) -> Floats:
        return expit(linear)

    def interval(self, linear: Floats, link: Link, sizes: Floats | float, doubt: Uncertainty) -> Floats:
        """Exact for a known chance; where doubt or overdispersion adds much, a beta of the same variance."""
        from scipy.stats import binom

        sizes = np.maximum(sizes, 1e-9)
        chance = expit(linear).clip(1e-12, 1 - 1e-12)
        exact = binom.ppf(np.array(TAILS)[:, None], np.round(sizes), chance)
        added = np.maximum(doubt.sigma**2 - 1, 0) / sizes + doubt.variance * chance * (1 - chance)
        wide = np.round(sizes * beta_interval(chance, 1 / sizes + added))
        return np.where(added * sizes > 0.2, wide, exact)

    def at_most(self, values: Floats, means: Floats, sizes: Floats | None, spread: Spread) -> Floats:
        trials = 1.0 if sizes is None else sizes
        inside = np.clip(values, 0, trials - 1)
        chance = betainc(trials - inside, inside + 1, np.clip(1 - means / trials, 0, 1))
        return np.where(values < 0, 0.0, np.where(values >= trials, 1.0, chance))

    def row_loss(self, target: Floats, predicted: Floats, sizes: Floats | None, squares: Floats) -> Floats:
        trials = 1.0 if sizes is None else sizes
        y, chance = target / self.ceiling, (predicted / self.ceiling / trials).clip(1e-15, 1 - 1e-15)
        return 2 * (_saturated(y, trials) - y * np.log(chance) - (trials - y) * np.log1p(-chance))

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        hits = data.target.values
        outcomes = np.column_stack([hits, (1.0 if data.sizes is None else data.sizes) - hits])
        return glm_fit("Binomial", matrix, data, outcomes, start[0])


def beta_interval(share: Floats, dispersion: Floats | float) -> Floats:
    """(2, rows), of a beta distribution with this mean and the variance dispersion * share * (1 - share)."""
    precision = 1 / np.clip(dispersion, 1e-9, 0.99) - 1
    return betaincinv(share * precision, (1 - share) * precision, np.array(TAILS)[:, None])


def _saturated(y: Floats, trials: Floats | float) -> Floats:
    return xlogy(y, y / trials) + xlogy(trials - y, 1 - y / trials)
