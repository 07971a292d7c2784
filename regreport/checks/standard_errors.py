"""What robust standard errors change."""

from itertools import product
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.matrix import Design, row_blocks
from regreport.inference.fitted import FinalFit
from regreport.report.checks import Remedy

MAX_LAG = 2000


class Estimate(NamedTuple):
    output: int
    key: str
    label: str
    estimate: float
    error: float
    significant: bool


def contrasts(design: Design) -> tuple[Floats, Floats]:
    """Rows that turn working weights into the reported coefficients, and the unit that each comes in.

    Keeping the units apart lets the rows be squared safely. The intercept counts only if it is alone.
    """
    change = design.to_raw()[min(1, design.width - 1) :]
    units = np.maximum(np.abs(change).max(axis=1), 1e-300)
    return change / units[:, None], units


def reported(fitted: FinalFit, covariance: Floats | None = None) -> list[Estimate]:
    """The coefficients, with the table's errors unless a covariance of the working weights is given."""
    design, outputs = fitted.design, len(fitted.coefficients)
    one_output, units = contrasts(design)
    change, units = np.kron(np.eye(outputs), one_output), np.tile(units, outputs)
    if covariance is None and not fitted.data.summary.weights:
        errors = np.linalg.norm(change @ fitted.root, axis=1) * fitted.scale**0.5
    else:
        covariance = fitted.estimate.covariance if covariance is None else covariance
        errors = np.sqrt(np.maximum(np.einsum("ij,ij->i", change @ covariance, change), 0.0))
    estimates, errors = units * (change @ fitted.coefficients.ravel()), np.maximum(units * errors, 1e-300)
    critical = fitted.estimate.critical
    places = product(range(outputs), range(min(1, design.width - 1), design.width))
    return [
        Estimate(output, design.keys[i], design.labels[i], value, error, bool(abs(value) > critical * error))
        for (output, i), value, error in zip(places, estimates.tolist(), errors.tolist(), strict=True)
    ]


def andrews_lag(correlation: float, count: int) -> int:
    """Andrews's (1991) choice for Bartlett weights."""
    rho = min(abs(correlation), 0.99)
    best = 1.1447 * (count * (2 * rho / (1 - rho**2)) ** 2) ** (1 / 3)
    return int(np.clip(best, 1, max(1, min(count // 4, MAX_LAG))))


def newey_west(fitted: FinalFit, order: Ints | None, lag: int) -> Floats:
    """The covariance of the working coefficients, with Bartlett weights up to `lag`.

    It is the mean square of the scores' moving sums over lag + 1 rows. statsmodels takes a pass for each lag.
    """
    meat, recent = np.zeros_like(fitted.root), np.zeros((lag + 1, len(fitted.root)))
    for block in row_blocks(len(fitted.data), len(fitted.root)):
        scores = (
            fitted.scorer(fitted.data.take(block if order is None else order[block])).scores @ fitted.root
        )
        running = np.vstack([recent, recent[-1] + scores.cumsum(axis=0)])
        moving, recent = running[lag + 1 :] - running[: -lag - 1], running[-lag - 1 :]
        meat += moving.T @ moving
    leaving = recent[-1] - recent  # the windows that hang over the last row
    return fitted.root @ (meat + leaving.T @ leaving) @ fitted.root.T / (lag + 1)


def compare_errors(kind: str, fitted: FinalFit, covariance: Floats) -> Remedy:
    """The standard error that grows most, and how many coefficients stay significant at 5%."""
    before, after = reported(fitted), reported(fitted, covariance)
    was, now = max(zip(before, after, strict=True), key=lambda pair: pair[1].error / pair[0].error)
    changed = sum(old.significant != new.significant for old, new in zip(before, after, strict=True))
    return Remedy(
        kind,
        {"std_error": was.error, "significant": sum(one.significant for one in before)},
        {
            "std_error": now.error,
            "significant": sum(one.significant for one in after),
            "error_ratio": now.error / was.error,
            "changed": changed,
        },
        helped=True,
        columns=[was.label],
    )
