"""Intervals and joint tests from several covariances, of which the least favourable counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from regreport.arrays import Floats
from regreport.confidence import TAILS

MANY = 1e9  # degrees of freedom that stand for a normal distribution
FEW_CONSTRAINTS = 10  # past this, a sandwich's own inverse is too noisy to test with


class Spread(NamedTuple):
    covariance: Floats  # (parameters, parameters)
    df: float
    clustered: bool = False
    modelled: bool = False  # it comes from a model of the errors, so its inverse is not noisy


class Test(NamedTuple):
    p_value: float
    gain: float  # chi-squared less its degrees of freedom: what the terms add


@dataclass(frozen=True)
class Uncertainty:
    assumed: Spread  # what the model implies
    sandwiches: Sequence[Spread]
    between: Floats | None = None  # the covariance of the estimates over imputations
    imputations: int = 1

    @property
    def _spreads(self) -> list[Spread]:
        return [self.assumed, *self.sandwiches]

    def _pooled(self, within: Floats, between: Floats, df: float, tested: int = 1) -> tuple[Floats, Floats]:
        """Rubin's total variance, with Barnard and Rubin's (1999) degrees of freedom."""
        if self.between is None:
            return within, np.full_like(within, df)
        added = (1 + 1 / self.imputations) * between
        lost = added / np.maximum(within + added, 1e-300)
        observed = np.maximum((df + 1) / (df + 3) * df * (1 - lost), 1e-3)
        return within + added, 1 / (lost**2 / (tested * (self.imputations - 1)) + 1 / observed)

    def _errors(self, gradient: Floats) -> list[tuple[Floats, Floats]]:
        """For each covariance, the standard errors and degrees of freedom of (..., parameters) gradients."""
        used = np.flatnonzero(gradient.reshape(-1, gradient.shape[-1]).any(axis=0))
        gradient = gradient[..., used]

        def variance(covariance: Floats) -> Floats:
            return (gradient @ covariance[np.ix_(used, used)] * gradient).sum(axis=-1).clip(min=0)

        between = np.zeros(1) if self.between is None else variance(self.between)
        pooled = [self._pooled(variance(spread.covariance), between, spread.df) for spread in self._spreads]
        return [(np.sqrt(total), df) for total, df in pooled]

    def margin(self, gradient: Floats) -> Floats:
        """Half of each 95% interval."""
        return np.max([stdtrit(df, TAILS[1]) * error for error, df in self._errors(gradient)], axis=0)

    def p_value(self, estimate: float, gradient: Floats) -> float:
        """Of one contrast. It is under 5% exactly when the interval leaves out zero."""
        errors = self._errors(gradient)
        return max(float(2 * stdtr(df, -abs(estimate) / error.clip(min=1e-150))) for error, df in errors)

    def test(self, coefficients: Floats, places: Sequence[int], constraints: Floats | None = None) -> Test:
        """Wald's test that the coefficients at `places`, or `constraints` (k, places) of them, are zero."""
        block = np.ix_(places, places)
        rows = np.eye(len(places)) if constraints is None else constraints
        assumed = rows @ self.assumed.covariance[block] @ rows.T
        units = np.sqrt(np.diag(assumed)).clip(min=1e-150)
        sizes, axes = np.linalg.eigh(assumed / units / units[:, None])
        real = sizes > 1e-13
        if not real.any():
            return Test(1.0, -np.inf)
        rows = (axes[:, real] / np.sqrt(sizes[real])).T @ (rows / units[:, None])
        values, count = rows @ coefficients[places], int(real.sum())
        between = 0.0 if self.between is None else np.sum(rows @ self.between[block] * rows) / count

        p_values = []
        for spread in self._spreads:
            relative = np.eye(count) if spread is self.assumed else rows @ spread.covariance[block] @ rows.T
            mean = max(np.trace(relative) / count, 1e-300)
            total, df = map(float, self._pooled(np.array(mean), np.array(between), spread.df, count))
            if spread.modelled or count <= min(FEW_CONSTRAINTS, max(spread.df / 3, 1)):
                relative = relative + (total - mean + 1e-10 * total) * np.eye(count)
                statistic, tested = values @ np.linalg.solve(relative, values) / count, float(count)
                if spread.clustered:  # Hotelling's correction for a covariance made of few parts
                    left = max(df - count + 1, min(df, 1.0))
                    statistic, df = statistic * left / df, left
            else:  # Rao and Scott's second-order correction, less the unevenness that noise alone gives
                unevenness = np.sum(relative**2) / count / mean**2 - (count + 1) / spread.df
                statistic, tested = values @ values / count / total, count / max(unevenness, 1.0)
                df *= tested**0.5
            p_values.append(float(fdtrc(tested, df, statistic)))
        return Test(max(p_values), float(values @ values / (1 + between) - count))


def pooled(estimates: Sequence[Floats], each: Sequence[Uncertainty]) -> tuple[Floats, Uncertainty]:
    """Rubin's rules over the imputations."""
    if len(each) == 1:
        return estimates[0], each[0]

    def average(spreads: Sequence[Spread]) -> Spread:
        return spreads[0]._replace(covariance=np.mean([spread.covariance for spread in spreads], axis=0))

    sandwiches = [average(same) for same in zip(*(one.sandwiches for one in each), strict=False)]
    between = np.atleast_2d(np.cov(estimates, rowvar=False))
    assumed = average([one.assumed for one in each])
    return np.mean(estimates, axis=0), Uncertainty(assumed, sandwiches, between, len(each))
