"""Covariances that allow for dependent rows: those of one group, or neighbours in time."""

from collections.abc import Iterator

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.matrix import row_blocks
from regreport.inference.fitted import FinalFit

MAX_LAG = 2000


def lag_one(values: Floats) -> float:
    return float(values[1:] @ values[:-1] / (values @ values or 1.0))


def andrews_lag(correlation: float, count: int) -> int:
    """Andrews's (1991) choice for Bartlett weights."""
    rho = min(abs(correlation), 0.99)
    best = 1.1447 * (count * (2 * rho / (1 - rho**2)) ** 2) ** (1 / 3)
    return int(np.clip(best, 1, max(1, min(count // 4, MAX_LAG))))


def newey_west(fitted: FinalFit, order: Ints | None, lag: int) -> Floats:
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


def clustered(fitted: FinalFit, groups: Ints) -> Floats:
    """The covariance of the working weights, with the usual factor G / (G - 1) for G groups."""
    order = np.argsort(groups, kind="stable")
    ends = np.diff(groups[order], append=-1) != 0
    meat, last, start = np.zeros_like(fitted.root), np.zeros((len(fitted.root), 1)), 0
    for running in _running_scores(fitted, order):
        at_ends = np.hstack([last, running[:, ends[start : start + running.shape[1]]]])
        sums, last, start = np.diff(at_ends), at_ends[:, -1:], start + running.shape[1]
        meat += sums @ sums.T
    return fitted.root @ meat @ fitted.root.T * (ends.sum() / (ends.sum() - 1))


def _running_scores(fitted: FinalFit, order: Ints | None) -> Iterator[Floats]:
    """(parameters, rows of a block): cumulative sums of the rows' whitened scores."""
    carried = np.zeros((len(fitted.root), 1))
    for block in row_blocks(len(fitted.data), len(fitted.root)):
        rows = block if order is None else order[block]
        matrix = fitted.design.matrix(fitted.data.columns, rows, block.stop - block.start).T
        scores = fitted.root.T @ (fitted.errors(rows)[:, None] * matrix).reshape(len(fitted.root), -1)
        running = np.cumsum(scores, axis=1, out=scores)
        running += carried
        carried = running[:, -1:].copy()
        yield running
