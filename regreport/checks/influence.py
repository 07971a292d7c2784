"""Does the model rest on a few rows?"""

import numpy as np
from scipy.special import stdtr

from regreport.arrays import Floats, Ints
from regreport.checks.evidence import COOKS_DISTANCE, MAX_MARKS, Evidence, View, error
from regreport.checks.standard_errors import contrasts, reported
from regreport.checks.verdicts import Limits, among, flagged, worst
from regreport.errors import CannotRun
from regreport.inference.covariance import FULL_LEVERAGE
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.report.checks import Check, Remedy, Test
from regreport.report.plots import Panel

SHIFT = Limits(1.0, 2.0)  # of a coefficient, in its standard errors, when one outlying row is left out
OUTLIER_LEVEL = 0.05
SURPRISE_LEVEL = 0.5  # a class can only be so surprising, and a far row drags the fit towards itself
MAX_ROWS = 5


def influence(evidence: Evidence) -> Check:
    fitted = evidence.fitted
    view = max(evidence.views, key=lambda view: view.cooks_distance(view.influential[:1])[0])
    rows = view.influential
    distances, shifts = view.cooks_distance(rows), _shifts(view, rows)
    if fitted.separated and (
        refit := _without(fitted, rows[:1])
    ):  # one Newton step misses the penalty's change
        shifts[0] = max(shifts[0], refit.after["shift"] or 0.0)
    # In a short table some sound row always moves a coefficient, so only a surprising row's shift counts.
    level = OUTLIER_LEVEL if fitted.family.least_squares else SURPRISE_LEVEL
    surprising = np.array(_outlier_p(view, _studentised(view, rows))) < level / len(evidence.views)
    verdicts = [
        worst(COOKS_DISTANCE.grade(distance), SHIFT.grade(shift))
        for distance, shift in zip(distances, shifts * surprising, strict=True)
    ]
    suspects = rows[[flagged(verdict) for verdict in verdicts]][:MAX_ROWS]
    listed = np.append(suspects, rows[~np.isin(rows, suspects)])[:MAX_ROWS]

    tests = {}
    if fitted.family.least_squares and fitted.df_resid > 2:
        farthest = _studentised(view, view.outlying[:1])
        tests["outlier"] = Test(float(farthest[0]), _outlier_p(view, farthest)[0])
    x, y, shown = view.survey.leverage, view.standardised, view.shown()
    shown = np.union1d(shown, [np.argmax(x)])
    marks = view.marks(x, y, listed[: max(MAX_MARKS, len(suspects))])
    size: dict[str, float | None] = {
        "shift": float(shifts.max()),
        "flagged": len(suspects),
        "full_leverage": int(np.count_nonzero(x > FULL_LEVERAGE)),
        "parameters": fitted.design.width,
    }
    return Check(
        worst(*verdicts),
        tests=tests,
        size=size,
        remedy=_without(fitted, suspects) if len(suspects) else None,
        plots={"leverage": Panel("", x[shown].tolist(), y[shown].tolist(), len(shown) < len(x), marks=marks)},
        max_cooks_distance=float(distances[0]),
        rows=fitted.data.row_numbers[listed].tolist(),
        outcome=view.residuals.label,
    )


def _studentised(view: View, rows: Ints) -> Floats:
    """Each residual against the deviation of the other rows."""
    standardised, df = view.standardised[rows], view.residuals.fitted.df_resid
    if view.residuals.outcome is not None:
        return standardised
    return standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, 1e-12))


def _outlier_p(view: View, studentised: Floats) -> list[float]:
    """The chance that any of the rows would be as surprising."""
    if view.residuals.outcome is None:
        single = 2 * stdtr(view.residuals.fitted.df_resid - 1, -np.abs(studentised))
    else:
        single = 1 / (1 + studentised**2)  # the probability that the model gave to what happened
    return [among(float(p_value), len(view.standardised)) for p_value in single]


def _shifts(view: View, rows: Ints) -> Floats:
    """Each row's largest DFBETAS. For classes it is the first Newton step of the refit."""
    residuals, fitted = view.residuals, view.residuals.fitted
    directions = contrasts(fitted.design)[0] @ residuals.root
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
    basis = fitted.design.matrix(fitted.data.columns, rows, len(rows)) @ residuals.root
    pull = np.abs(_studentised(view, rows)) / np.sqrt(
        1 - np.minimum(view.survey.leverage[rows], FULL_LEVERAGE)
    )
    if residuals.variances is not None:
        pull *= np.sqrt(residuals.variances[rows])
    return np.abs(basis @ directions.T).max(axis=1) * pull


def _without(fitted: FinalFit, rows: Ints) -> Remedy | None:
    """The refit without these rows, and the coefficient that moves most."""
    try:
        refit = fit(fitted.data, fitted.design, fitted.log_target, without=rows)
    except CannotRun:
        return None
    before = reported(fitted)
    after = {(one.output, one.key): one for one in reported(refit)}
    # The rows may take a rare level with them, so coefficients are matched by name.
    pairs = [(one, after[one.output, one.key]) for one in before if (one.output, one.key) in after]
    if not pairs:
        return None
    shifts = [abs(now.estimate - was.estimate) / was.error for was, now in pairs]
    was, now = pairs[int(np.argmax(shifts))]
    changed = sum(old.significant != new.significant for old, new in pairs)
    return Remedy(
        "without_rows",
        {"estimate": was.estimate, "error": error(fitted)},
        {"estimate": now.estimate, "error": error(refit), "shift": max(shifts), "changed": changed},
        helped=True,
        columns=[was.label],
        rows=fitted.data.row_numbers[rows].tolist(),
    )
