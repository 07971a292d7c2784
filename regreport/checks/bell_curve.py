"""How far some residuals are from a bell curve: moments, tests and the quantile plot."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, chdtrc, ndtr, ndtri

from regreport.arrays import Floats, Ints
from regreport.checks.verdicts import Limits, flagged
from regreport.confidence import TAILS, Z95
from regreport.describe.bins import VECTOR_WIDTH
from regreport.describe.weights import Weights
from regreport.design.matrix import row_blocks
from regreport.design.row_sample import MAX_POINTS
from regreport.report.checks import SEVERITY, Test, Verdict
from regreport.report.plots import Curve, Mark, Panel

SKEWNESS = Limits(0.5, 1.5)
HEAVY_TAILS = Limits(1.5, 7.0)  # excess kurtosis
SHORT_TAILS = Limits(1.4, np.inf)  # flatter than a uniform distribution: two humps
MAX_SHAPIRO_ROWS = 5000
ENVELOPE_POINTS = 60


class Shape(NamedTuple):
    skewness: float
    kurtosis: float  # in excess of the normal's

    def judge(self, p_value: float) -> tuple[Verdict, str]:
        grades = {
            "right_skew" if self.skewness > 0 else "left_skew": SKEWNESS.grade(abs(self.skewness), p_value),
            "heavy_tails": HEAVY_TAILS.grade(self.kurtosis, p_value),
            "short_tails": SHORT_TAILS.grade(-self.kurtosis, p_value),
        }
        reason = max(grades, key=lambda key: SEVERITY[grades[key]])
        return grades[reason], reason if flagged(grades[reason]) else ""

    @property
    def severity(self) -> float:
        """1 where a caution begins."""
        flat = -self.kurtosis / SHORT_TAILS.caution
        return max(abs(self.skewness) / SKEWNESS.caution, self.kurtosis / HEAVY_TAILS.caution, flat)


def shape_of(values: Floats, weights: Weights) -> Shape:
    """Of residuals, whose mean is zero."""
    cases = weights.cases(len(values))
    spread = float(np.sqrt(weights.counted(values) @ values / cases)) or 1.0
    third = fourth = 0.0
    for rows in row_blocks(len(values), VECTOR_WIDTH):
        scores = values[rows] / spread
        squares = scores * scores
        counted = weights.take(rows).counted(squares)
        third, fourth = third + float(counted @ scores), fourth + float(counted @ squares)
    return Shape(third / cases, fourth / cases - 3)


def bell_tests(values: Floats, shape: Shape, weights: Weights) -> dict[str, Test]:
    """The one that decides comes first. Shapiro and Wilk's takes no weights."""
    from scipy.stats import shapiro

    statistic = weights.cases(len(values)) / 6 * (shape.skewness**2 + shape.kurtosis**2 / 4)
    tests = {"jarque_bera": Test(statistic, float(chdtrc(2, statistic)))}
    if weights.counts is None and 3 <= len(values) <= MAX_SHAPIRO_ROWS and np.ptp(values) > 1e-9:
        return {"shapiro_wilk": Test(*map(float, shapiro(values)))} | tests
    return tests


def outside(scores: Floats, weights: Weights) -> dict[str, float]:
    """The shares beyond each end of the normal 95% range."""
    sides = {"below": scores < -Z95, "above": scores >= Z95}
    return {side: float(np.average(beyond, weights=weights.counts)) for side, beyond in sides.items()}


def qq(scores: Floats, weights: Weights, marked: Floats, numbers: Ints) -> Panel:
    """`marked` are the scores to label, with their row `numbers`."""
    n = max(round(weights.cases(len(scores))), 2)

    def quantile(ranks: np.ndarray) -> Floats:
        return ndtri((ranks + 0.5) / n)

    def spaced(count: int) -> np.ndarray:
        """Ranks at even steps along the x axis, which crowd into the tails."""
        edge = -quantile(np.array(0))
        ranks = np.rint(ndtr(np.linspace(-edge, edge, count)) * n - 0.5)
        return np.unique(ranks.clip(0, n - 1).astype(np.int64))

    ranks = np.arange(n) if n <= MAX_POINTS else spaced(MAX_POINTS)
    heights = np.sort(scores)[ranks] if weights.counts is None else weights.quantiles(scores, ranks / (n - 1))
    at = spaced(ENVELOPE_POINTS)
    line = quantile(at).tolist()
    low, high = (ndtri(betaincinv(at + 1, n - at, share).clip(max=1 - 1e-16)).tolist() for share in TAILS)
    below = np.array([weights.counted(scores < score).sum() for score in marked])
    places = quantile(below.clip(max=n - 1))
    marks = [Mark(*mark) for mark in zip(numbers.tolist(), places.tolist(), marked.tolist(), strict=True)]
    curve = Curve(line, line, low, high)
    return Panel("", quantile(ranks).tolist(), heights.tolist(), len(ranks) < n, curve, marks=marks)
