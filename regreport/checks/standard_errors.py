"""Standard errors that allow for dependent rows, and what any robust errors change."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from regreport.arrays import Floats, Ints
from regreport.design.matrix import Design, row_blocks
from regreport.inference.fitted import Fitted
from regreport.inference.scores import Z95
from regreport.records.checks import Remedy


class Estimate(NamedTuple):
    output: int
    key: str
    label: str
    estimate: float
    error: float
    significant: bool


def newey_west(fitted: Fitted, order: Ints | None, lag: int) -> Floats:
    """The covariance of the working weights, with Bartlett weights up to `lag`.

    It equals the mean square of the scores' moving sums over lag + 1 rows, which costs the same at any lag.
    """
    meat = np.zeros_like(fitted.root)
    recent: np.ndarray = np.zeros((len(fitted.root), lag + 1))
    for running in _running_scores(fitted, order):
        running = np.hstack([recent, running])
        moving, recent = running[:, lag + 1 :] - running[:, : -lag - 1], running[:, -lag - 1 :]
        meat += moving @ moving.T
    leaving = recent[:, -1:] - recent  # the windows that hang over the last row
    return fitted.root @ (meat + leaving @ leaving.T) @ fitted.root.T / (lag + 1)


def clustered(fitted: Fitted, groups: Ints) -> Floats:
    """The covariance of the working weights, with the usual factor G / (G - 1) for G groups."""
    order = np.argsort(groups, kind="stable")
    ends = np.diff(groups[order], append=-1) != 0
    meat, last, start = np.zeros_like(fitted.root), np.zeros((len(fitted.root), 1)), 0
    for running in _running_scores(fitted, order):
        at_ends = np.hstack([last, running[:, ends[start : start + running.shape[1]]]])
        sums, last, start = np.diff(at_ends), at_ends[:, -1:], start + running.shape[1]
        meat += sums @ sums.T
    return fitted.root @ meat @ fitted.root.T * (ends.sum() / (ends.sum() - 1))


def _running_scores(fitted: Fitted, order: Ints | None) -> Iterator[Floats]:
    """(parameters, rows of a block): cumulative sums of the rows' whitened scores."""
    carried = np.zeros((len(fitted.root), 1))
    for block in row_blocks(len(fitted.data), len(fitted.root)):
        rows = block if order is None else order[block]
        matrix = fitted.design.matrix(fitted.data.columns, rows, block.stop - block.start).T
        if fitted.is_linear:
            errors = fitted.residuals[None, rows]
        else:
            chances = fitted.probabilities[rows, 1:].T
            errors = (fitted.response[rows] == np.arange(1, len(chances) + 1)[:, None]) - chances
        scores = fitted.root.T @ (errors[:, None] * matrix).reshape(len(fitted.root), -1)
        running = np.cumsum(scores, axis=1, out=scores)
        running += carried
        carried = running[:, -1:].copy()
        yield running


def contrasts(design: Design) -> tuple[Floats, Floats]:
    """Rows that turn working weights into the reported coefficients, and the unit that each comes in.

    Keeping the units apart lets the rows be squared safely. The intercept counts only if it is alone.
    """
    change = design.to_raw()[min(1, design.width - 1) :]
    units = np.maximum(np.abs(change).max(axis=1), 1e-300)
    return change / units[:, None], units


def reported(fitted: Fitted, covariance: Floats | None = None) -> list[Estimate]:
    """The coefficients, with classical errors unless a covariance of the working weights is given."""
    design, outputs = fitted.design, len(fitted.weights)
    one_output, units = contrasts(design)
    change, units = np.kron(np.eye(outputs), one_output), np.tile(units, outputs)
    if covariance is None:
        errors = np.linalg.norm(change @ fitted.root, axis=1) * fitted.scale**0.5
    else:
        errors = np.sqrt(np.maximum(np.einsum("ij,ij->i", change @ covariance, change), 0.0))
    estimates, errors = units * (change @ fitted.weights.ravel()), np.maximum(units * errors, 1e-300)
    critical = stdtrit(fitted.df_resid, 0.975) if fitted.is_linear else Z95
    places = product(range(outputs), range(min(1, design.width - 1), design.width))
    return [
        Estimate(output, design.keys[i], design.labels[i], value, error, bool(abs(value) > critical * error))
        for (output, i), value, error in zip(places, estimates.tolist(), errors.tolist(), strict=True)
    ]


def compare_errors(kind: str, fitted: Fitted, covariance: Floats) -> Remedy:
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
