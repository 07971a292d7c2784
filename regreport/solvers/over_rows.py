"""Newton's method over every row of a long table, one pass to a step, from a fit to its sample."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.families.family import Family
from regreport.solvers.likelihood import Likelihood

ONLY = np.array([0])
MAX_PASSES = 25
STRIDE = 2.0  # the longest step in an extra parameter
ROUNDING = 1e-11  # of a deviance that is summed over millions of rows
BatchLoss = Callable[[Floats, Dataset], Likelihood]  # with these extra parameters held, on this batch


class Slopes(NamedTuple):
    """In the coefficients, then the extra parameters."""

    deviance: float
    score: Floats
    curvature: Floats
    expected: Floats  # the information


class Step(NamedTuple):
    coefficients: Floats  # where it starts
    extra: Floats
    slopes: Slopes
    change: Floats  # of both
    gain: float  # the fall in deviance that it promises

    def taken(self, family: Family, share: float = 1.0) -> tuple[Floats, Floats]:
        own, others = np.split(share * self.change, [len(self.coefficients)])
        return self.coefficients + own, family.moved_extra(self.extra, others)


def slopes_at(loss: Likelihood, coefficients: Floats) -> Slopes:
    (deviance,), (score,), (curvature,) = loss.derivatives(ONLY, coefficients[None])
    matrix, extra, expected = loss.products.matrix, loss.extra(ONLY, coefficients[None]), curvature
    at = (coefficients.reshape(loss.outputs, -1) @ matrix.T)[None], loss.observed, extra
    if (rows := loss.family.information(*at)) is not None:
        expected = loss.products(rows[0] * loss.weights)[0]
    if not extra.size:
        return Slopes(float(deviance), score, curvature, expected)
    found = loss.family.extra_derivatives(*at, loss.weights)
    cross = (found.cross[0] * loss.weights) @ matrix
    curvature, expected = (
        np.block([[own, cross.T], [cross, (found.information - found.lift)[0]]])
        for own in (curvature, expected)
    )
    return Slopes(float(deviance), np.append(score, found.score[0] @ loss.weights[0]), curvature, expected)


def newton_step(
    family: Family, coefficients: Floats, extra: Floats, slopes: Slopes, ridge: Floats | float = 0.0
) -> Step:
    """An extra parameter that would leave its bounds stays as it is."""
    others = np.arange(len(coefficients), len(slopes.score))
    for matrix in (slopes.curvature, slopes.expected):  # far from the optimum it need not be concave in these
        matrix[others, others] = matrix[others, others].clip(np.abs(slopes.score[others]) / STRIDE + 1e-12)
    size, strength = len(coefficients), np.append(ridge * np.ones(len(coefficients)), 0 * extra)
    score, curvature = (
        slopes.score - strength * np.append(coefficients, extra),
        slopes.curvature + np.diag(strength),
    )
    units = 1 / np.sqrt(np.abs(np.diag(curvature)).clip(min=1e-300))
    scaled = curvature * units * units[:, None]
    change = units * np.linalg.lstsq(scaled, score * units, rcond=None)[0]
    if extra.size and np.array_equal(family.moved_extra(extra, change[size:]), extra):
        change[size:] = 0.0
        change[:size] = (
            units[:size] * np.linalg.lstsq(scaled[:size, :size], (score * units)[:size], rcond=None)[0]
        )
    return Step(coefficients, extra, slopes, change, float(change @ score))


def converge(
    data: Dataset,
    family: Family,
    loss: BatchLoss,
    start: tuple[Floats, Floats],
    is_enough: Callable[[Step], bool],
    ridge: Floats | float = 0.0,
) -> Step:
    """The last step, which is still to be taken. `start` is the coefficients and the extra parameters."""
    point, step, least, share = start, None, np.inf, 1.0
    for _ in range(MAX_PASSES):
        slopes = Slopes(*data.total(partial(_on_batch, loss, *point), len(point[0]) // family.outputs))
        reached = slopes.deviance + float((ridge * point[0]) @ point[0])
        if step is not None and not reached <= least + ROUNDING * abs(least):
            share /= 4
        else:
            step, least, share = newton_step(family, *point, slopes, ridge), reached, 1.0
            if is_enough(step):
                break
        point = step.taken(family, share)
    assert step is not None
    return step


def _on_batch(loss: BatchLoss, coefficients: Floats, extra: Floats, batch: Dataset) -> Slopes:
    return slopes_at(loss(extra, batch), coefficients)
