"""The Shapiro-Wilk test by Royston's (1992, 1995) approximations, as in R's shapiro.test.

scipy.stats has it too, but importing that takes longer than all the checks of a small table together.
"""

import numpy as np
from numpy import polyval
from scipy.special import ndtr, ndtri

from regreport.arrays import Floats
from regreport.report.checks import Test

MAX_ROWS = 5000
# Corrections to the largest two weights, as polynomials in n ** -0.5 with the highest power first.
CORRECTIONS = (
    (-2.706056, 4.434685, -2.07119, -0.147981, 0.221157, 0.0),
    (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0.0),
)


def shapiro_wilk(ordered: Floats) -> Test:
    """For 3 to 5,000 sorted values that are not all equal."""
    n = len(ordered)
    centred = ordered - ordered.mean()
    statistic = min(float((_weights(n) @ centred) ** 2 / (centred @ centred)), 1.0)
    if n == 3:
        return Test(statistic, max(float(6 / np.pi * (np.arcsin(statistic**0.5) - np.pi / 3)), 0.0))
    y = np.log(max(1 - statistic, 1e-300))
    if n <= 11:
        y = -np.log(max(0.459 * n - 2.273 - y, 1e-300))
        mean = polyval((-0.0006714, 0.025054, -0.39978, 0.544), n)
        log_sd = polyval((-0.0020322, 0.062767, -0.77857, 1.3822), n)
    else:
        mean = polyval((0.0038915, -0.083751, -0.31082, -1.5861), np.log(n))
        log_sd = polyval((0.0030302, -0.082676, -0.4803), np.log(n))
    return Test(statistic, float(ndtr((mean - y) / np.exp(log_sd))))


def _weights(n: int) -> Floats:
    scores = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights = scores / np.linalg.norm(scores)
    if n == 3:
        return weights
    ends = 2 if n > 5 else 1
    for rank in range(ends):
        weights[-1 - rank] += polyval(CORRECTIONS[rank], n**-0.5)
        weights[rank] = -weights[-1 - rank]
    inner = weights[ends:-ends]
    inner *= np.sqrt((1 - 2 * weights[:ends] @ weights[:ends]) / (inner @ inner))
    return weights
