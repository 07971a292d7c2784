"""What tables, tests and effects read of a fit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, stdtr

from regreport.arrays import Floats, Ints
from regreport.confidence import critical


@dataclass(frozen=True)
class Estimate:
    """Clustering swaps the covariance, and imputation pools several."""

    coefficients: Floats  # (parameters,), in the working basis, one output after another
    covariance: Floats
    df: float | None  # None where the dispersion is known, and intervals are normal
    rows: int
    weight_sum: float
    converged: bool

    def errors(self, contrasts: Floats) -> Floats:
        """Of contrasts @ coefficients. Each row is scaled first, so that no unit overflows its square."""
        unit = np.maximum(np.abs(contrasts).max(axis=1), 1e-300)
        scaled = contrasts / unit[:, None]
        return unit * np.sqrt(((scaled @ self.covariance) * scaled).sum(axis=1).clip(min=0))

    def p_values(self, statistics: Floats) -> Floats:
        return 2 * (ndtr(-np.abs(statistics)) if self.df is None else stdtr(self.df, -np.abs(statistics)))

    @property
    def critical(self) -> float:
        return critical(self.df)

    def wald(self, which: Ints) -> tuple[float, float]:
        """The test that these are all zero (F, or chi-squared without `df`), and its p-value."""
        own = self.coefficients[which]
        statistic = float(own @ np.linalg.lstsq(self.covariance[np.ix_(which, which)], own, rcond=None)[0])
        if self.df is None:
            return statistic, float(chdtrc(len(own), statistic))
        return statistic / len(own), float(fdtrc(len(own), self.df, statistic / len(own)))
