"""Do the errors follow a bell curve? With many rows, that matters only to prediction intervals."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, chdtrc, ndtr, ndtri

from regreport.arrays import Floats
from regreport.checks import shapiro
from regreport.checks.evidence import Evidence, View
from regreport.checks.verdicts import SEVERITY, Limits, flagged
from regreport.confidence import Z95
from regreport.describe.bins import VECTOR_WIDTH
from regreport.design.matrix import row_blocks
from regreport.design.row_sample import MAX_POINTS
from regreport.errors import CannotRun
from regreport.inference.fitting import fit
from regreport.report.checks import Check, Remedy, Test, Verdict
from regreport.report.plots import Curve, Mark, Panel
from regreport.solvers.quadratic import PERFECT_FIT

SKEWNESS = Limits(0.5, 1.5)
HEAVY_TAILS = Limits(1.5, 7.0)  # excess kurtosis
SHORT_TAILS = Limits(1.4, np.inf)  # flatter than a uniform distribution: two humps
ENVELOPE_POINTS = 60
MAX_OUTLIERS = 5
MANY_ROWS = 100
TAIL_SLACK = 0.01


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


def normality(evidence: Evidence) -> Check:
    (view,) = evidence.views
    values = view.residuals.values
    n, shape = len(values), shape_of(values)
    statistic = n / 6 * (shape.skewness**2 + shape.kurtosis**2 / 4)
    tests = {"jarque_bera": Test(statistic, float(chdtrc(2, statistic)))}
    if n <= shapiro.MAX_ROWS:
        tests = {"shapiro_wilk": shapiro.shapiro_wilk(np.sort(values))} | tests
    p_value = next(iter(tests.values())).p_value or 0.0
    verdict, reason = shape.judge(p_value)

    ordered = np.sort(view.standardised)
    below, above = np.searchsorted(ordered, -Z95) / n, 1 - np.searchsorted(ordered, Z95) / n
    size = shape._asdict() | {"below": float(below), "above": float(above), "p_value": p_value}
    range_holds = max(abs(below - 0.025), abs(above - 0.025)) < TAIL_SLACK
    if verdict == "problem" and reason == "heavy_tails" and n >= MANY_ROWS and range_holds:
        verdict = "caution"  # no interval that the report gives is wrong
    remedy = None
    if flagged(verdict):
        remedy = _refit_remedy(evidence, view, shape) or _quantile_remedy(ordered, view.residuals.unit)
    rows = remedy.rows if remedy else []
    reason = "outliers" if rows else reason
    return Check(verdict, reason, tests, size, remedy=remedy, plots={"qq": _qq(view, ordered)}, rows=rows)


def shape_of(values: Floats) -> Shape:
    """Of residuals, whose mean is zero."""
    spread = float(np.sqrt(values @ values / len(values))) or 1.0
    third = fourth = 0.0
    for rows in row_blocks(len(values), VECTOR_WIDTH):
        scores = values[rows] / spread
        squares = scores * scores
        third, fourth = third + float(squares @ scores), fourth + float(squares @ squares)
    return Shape(third / len(values), fourth / len(values) - 3)


def _refit_remedy(evidence: Evidence, view: View, before: Shape) -> Remedy | None:
    """A log target or leaving out a few wild rows, whichever cures more, if either cures most of it."""
    fitted = evidence.fitted
    logged, remaining = None, np.inf
    if before.skewness > 0 and (trial := evidence.trial).logged is not None:
        start, after = shape_of(trial.fitted.residuals), shape_of(trial.logged.fitted.residuals)
        if after.severity < max(min(1.0, start.severity - 0.5), start.severity / 2):
            logged = Remedy("log_target", start._asdict(), after._asdict(), True, sample=trial.sample_size)
            remaining = after.severity
    if remaining >= 1 and 0 < len(view.wild) <= MAX_OUTLIERS:
        with suppress(CannotRun):
            refit = fit(fitted.data, fitted.design, fitted.log_target, without=view.wild)
            others = np.delete(refit.residuals, view.wild)
            # If the other rows fit exactly, what is left of them is rounding error and has no shape.
            after = shape_of(others) if refit.deviance > PERFECT_FIT * fitted.deviance else Shape(0.0, 0.0)
            if after.severity < 1:
                rows = fitted.data.row_numbers[view.wild].tolist()
                return Remedy("without_rows", before._asdict(), after._asdict(), helped=True, rows=rows)
    return logged


def _quantile_remedy(ordered: Floats, unit: float) -> Remedy:
    """The range of 95% of the errors, from the residuals themselves instead of the bell curve."""
    tail = int(0.025 * len(ordered))
    low, high = float(ordered[tail] * unit), float(ordered[-1 - tail] * unit)
    return Remedy(
        "error_quantiles", {"low": -Z95 * unit, "high": Z95 * unit}, {"low": low, "high": high}, True
    )


def _qq(view: View, ordered: Floats) -> Panel:
    n = len(ordered)

    def quantile(ranks: np.ndarray) -> Floats:
        return ndtri((ranks + 0.5) / n)

    def spaced(count: int) -> np.ndarray:
        """Ranks at even steps along the x axis, which crowd into the tails."""
        edge = -quantile(np.array(0))
        return np.unique(np.rint(ndtr(np.linspace(-edge, edge, count)) * n - 0.5).astype(np.int64))

    ranks = np.arange(n) if n <= MAX_POINTS else spaced(MAX_POINTS)
    at = spaced(ENVELOPE_POINTS)
    line = quantile(at).tolist()
    low, high = (ndtri(betaincinv(at + 1, n - at, share)).tolist() for share in (0.025, 0.975))
    marked = view.standardised[view.marked]
    numbers = view.residuals.fitted.data.row_numbers[view.marked]
    places = quantile(np.searchsorted(ordered, marked))
    marks = [Mark(*mark) for mark in zip(numbers.tolist(), places.tolist(), marked.tolist(), strict=True)]
    curve = Curve(line, line, low, high)
    return Panel("", quantile(ranks).tolist(), ordered[ranks].tolist(), len(ranks) < n, curve, marks=marks)
