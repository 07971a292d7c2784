"""What robust standard errors change."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from regreport.arrays import Floats
from regreport.confidence import Z95
from regreport.design.matrix import Design
from regreport.inference.fitted import FinalFit
from regreport.report.checks import Remedy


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
    """The coefficients, with classical errors unless a covariance of the working weights is given."""
    design, outputs = fitted.design, len(fitted.coefficients)
    one_output, units = contrasts(design)
    change, units = np.kron(np.eye(outputs), one_output), np.tile(units, outputs)
    if covariance is None:
        errors = np.linalg.norm(change @ fitted.root, axis=1) * fitted.scale**0.5
    else:
        errors = np.sqrt(np.maximum(np.einsum("ij,ij->i", change @ covariance, change), 0.0))
    estimates, errors = units * (change @ fitted.coefficients.ravel()), np.maximum(units * errors, 1e-300)
    critical = stdtrit(fitted.df_resid, 0.975) if fitted.family.least_squares else Z95
    places = product(range(outputs), range(min(1, design.width - 1), design.width))
    return [
        Estimate(output, design.keys[i], design.labels[i], value, error, bool(abs(value) > critical * error))
        for (output, i), value, error in zip(places, estimates.tolist(), errors.tolist(), strict=True)
    ]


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
