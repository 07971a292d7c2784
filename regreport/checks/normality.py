"""Do the errors follow a bell curve? With many rows, that matters only to prediction intervals."""

from contextlib import suppress

import numpy as np

from regreport.checks.bell_curve import Shape, bell_tests, outside, qq, shape_of
from regreport.checks.evidence import Evidence
from regreport.checks.refits import is_costly, refitted
from regreport.checks.verdicts import flagged
from regreport.checks.view import View
from regreport.confidence import TAILS, Z95
from regreport.errors import CannotRun
from regreport.report.checks import Check, Remedy
from regreport.solvers.quadratic import PERFECT_FIT

MAX_OUTLIERS = 5
MANY_ROWS = 100
TAIL_SLACK = 0.01


def normality(evidence: Evidence) -> Check:
    (view,), data = evidence.views, evidence.fitted.data
    # A small absorbed level shrinks its residuals, and a mix of sizes would pass for heavy tails.
    rows = view.free if data.absorbed else slice(None)
    scores, weights = view.standardised[rows], evidence.weights.take(rows)
    values = scores if data.absorbed else view.residuals.values
    shape = shape_of(values, weights)
    tests = bell_tests(values, shape, weights)
    p_value = next(iter(tests.values())).p_value or 0.0
    verdict, reason = shape.judge(p_value)

    tails = outside(scores, weights)
    size = shape._asdict() | tails | {"p_value": p_value}
    range_holds = all(abs(share - TAILS[0]) < TAIL_SLACK for share in tails.values())
    if verdict == "problem" and reason == "heavy_tails" and len(scores) >= MANY_ROWS and range_holds:
        verdict = "caution"  # no interval that the report gives is wrong
    remedy = None
    if flagged(verdict) and not (remedy := _refit_remedy(evidence, view, shape)):
        unit = view.residuals.unit
        low, high = (unit * weights.quantiles(scores, np.array(TAILS))).tolist()
        normal = {"low": -Z95 * unit, "high": Z95 * unit}
        remedy = Remedy("error_quantiles", dict(normal), {"low": low, "high": high}, helped=True)
    wild = remedy.rows if remedy else []
    plots = {"qq": qq(scores, weights, view.standardised[view.marked], data.row_numbers[view.marked])}
    return Check(verdict, "outliers" if wild else reason, tests, size, remedy=remedy, plots=plots, rows=wild)


def _refit_remedy(evidence: Evidence, view: View, before: Shape) -> Remedy | None:
    """A log target or leaving out a few wild rows, whichever cures more, if either cures most of it."""
    fitted, wild = evidence.fitted, view.distinct(view.wild)
    logged, remaining = None, np.inf
    if before.skewness > 0 and (trial := evidence.trial).logged is not None:
        start, after = (shape_of(one.fitted.residuals, trial.weights) for one in (trial, trial.logged))
        if after.severity < max(min(1.0, start.severity - 0.5), start.severity / 2):
            logged = Remedy("log_target", start._asdict(), after._asdict(), True, sample=trial.sample_size)
            remaining = after.severity
    if remaining >= 1 and 0 < len(wild) <= MAX_OUTLIERS and not is_costly(fitted):
        with suppress(CannotRun):
            refit, numbers = refitted(fitted, without=wild), fitted.data.row_numbers
            others = ~np.isin(numbers, numbers[wild])
            after = shape_of(refit.residuals[others], evidence.weights.take(others))
            if refit.deviance <= PERFECT_FIT * fitted.deviance:  # what is left is rounding, and has no shape
                after = Shape(0.0, 0.0)
            if after.severity < 1:
                rows = numbers[wild].tolist()
                return Remedy("without_rows", before._asdict(), after._asdict(), helped=True, rows=rows)
    return logged
