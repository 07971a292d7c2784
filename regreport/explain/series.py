"""Errors that follow each other in time: ARMA(1, 1), or differences near a unit root.

The parameters are those of restricted maximum likelihood on a grid. Unlike the residuals' own
autocorrelation, it allows for what the trend and the other columns have already taken out of them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.linalg.lapack import dtbtrs
from scipy.special import chdtrc

from regreport.arrays import Bools, Floats
from regreport.explain.rows import sums_by
from regreport.solvers.algebra import whiten

UNIT_ROOT = 0.99999
PERSISTENCES = (*np.arange(-0.8, 0.75, 0.1), 0.75, 0.8, 0.84, 0.88, 0.91, 0.94, 0.96, 0.98, 0.99, UNIT_ROOT)
MIXED = [
    (a, b) for a in (0.0, 0.5, 0.75, 0.88, 0.95, UNIT_ROOT) for b in (-0.9, -0.8, -0.65, -0.5, -0.3, 0.3, 0.6)
]
CLEAR_GAIN = 3.84  # in twice the log-likelihood: the 5% point for one parameter
PLAUSIBLE = 2.0
EXACT_WORK = 1_500_000  # rows times columns squared, past which the columns take little from the residuals
ALIASED = 1e-10


class Errors(NamedTuple):
    persistence: float  # the autoregressive parameter
    echo: float = 0.0  # the moving-average parameter


@dataclass(frozen=True)
class Series:
    """Rows in order of time within each group."""

    starts: Bools  # (rows,): the first row of each group
    levels: Floats | None  # (rows,): if each group has a level of its own, that level's column

    def whitened(self, matrix: Floats, errors: Errors) -> tuple[Floats, float]:
        """(rows, k) with independent errors and without the groups' levels, and the log-determinant."""
        (a, b), starts = errors, self.starts
        if self.levels is not None:
            matrix = np.column_stack([matrix, self.levels])
        changes = np.array(matrix, order="F")
        changes[1:] -= (a * ~starts[1:])[:, None] * matrix[:-1]
        # Quasi-differences have a tridiagonal covariance.
        variances = np.where(starts, (1 + 2 * a * b + b * b) / (1 - a * a), 1 + b * b)
        lower = cholesky_banded([variances, np.append(b * ~starts[1:], 0.0)], lower=True, check_finite=False)
        white, determinant = dtbtrs(lower, changes, uplo="L")[0], 2 * np.log(lower[0]).sum()
        if self.levels is None:
            return white, determinant
        groups = np.cumsum(starts) - 1
        sums = sums_by(groups, white * white[:, -1:])
        rest = white - white[:, -1:] * (sums / sums[:, -1:])[groups]
        return rest[:, :-1], determinant + np.log(sums[:, -1]).sum()

    def identified(self, matrix: Floats) -> Bools:
        """The columns of which something is left beside the groups' levels and the earlier columns."""
        rest = self.whitened(matrix, Errors(0.0))[0] / np.linalg.norm(matrix, axis=0)
        return whiten(rest.T @ rest, ALIASED)[1]

    def df(self, width: int) -> int:
        return len(self.starts) - width - (0 if self.levels is None else int(self.starts.sum()))

    def likeliest(self, matrix: Floats, residuals: Floats) -> tuple[Errors, Errors]:
        """The errors to assume, and the most persistent ones that are about as likely.

        The simpler model, and a unit root, stand unless the rows speak clearly against them.
        """
        if matrix.size * matrix.shape[1] > EXACT_WORK:
            matrix = matrix[:, : int((EXACT_WORK / len(matrix)) ** 0.5) if self.levels is None else 0]
        table = np.column_stack([np.linalg.qr(matrix)[0], residuals])

        def misfit(errors: Errors) -> float:
            white, determinant = self.whitened(table, errors)
            pivots = np.abs(np.diag(np.linalg.qr(white, mode="r"))).clip(min=1e-300)
            return determinant + 2 * (
                np.log(pivots[:-1]).sum() + self.df(matrix.shape[1]) * np.log(pivots[-1])
            )

        misfits = {errors: misfit(errors) for errors in map(Errors, PERSISTENCES)}
        mixed = {errors: misfit(errors) for errors in map(Errors._make, MIXED)}
        if min(mixed.values()) < min(misfits.values()) - CLEAR_GAIN:
            misfits |= mixed
        best = min(misfits, key=lambda e: misfits[e] - CLEAR_GAIN * (e.persistence == UNIT_ROOT))
        plausible = {errors: value for errors, value in misfits.items() if value <= misfits[best] + PLAUSIBLE}
        plausible |= {
            errors: value for errors, value in mixed.items() if value < misfits[best] - PLAUSIBLE / 2
        }
        return best, max(plausible, key=lambda errors: (errors.persistence, -plausible[errors]))


def still_correlated(residuals: Floats) -> bool:
    """Box and Pierce's test at 1%, over lags that reach a year of months."""
    lags = range(1, min(13, len(residuals) // 4) + 1)
    statistic = sum((residuals[lag:] @ residuals[:-lag]) ** 2 for lag in lags)
    return bool(
        chdtrc(len(lags), len(residuals) * statistic / max(float(residuals @ residuals) ** 2, 1e-300)) < 0.01
    )
