"""Does the model rest on a few rows?"""

import numpy as np
from scipy.special import ndtr, stdtr

from regreport.arrays import Floats, Ints
from regreport.checks.evidence import Evidence
from regreport.checks.quantiles import quantile_scores
from regreport.checks.refits import error, is_costly, refitted
from regreport.checks.standard_errors import contrasts, reported
from regreport.checks.verdicts import Limits, among, flagged, worst
from regreport.checks.view import COOKS_DISTANCE, MAX_MARKS, View
from regreport.errors import CannotRun
from regreport.inference.covariance import FULL_LEVERAGE
from regreport.inference.fitted import FinalFit
from regreport.report.checks import SEVERITY, Check, Remedy, Test
from regreport.report.plots import Panel

SHIFT = Limits(1.0, 2.0)  # of a coefficient, in its standard errors, when one outlying row is left out
OUTLIER_LEVEL = 0.05
SURPRISE_LEVEL = 0.5  # a class can only be so surprising, and a far row drags the fit towards itself
REFIT_SHIFT = Limits(0.5, 1.0)  # the least that the refit must show, for each verdict
MAX_ROWS = 5


def influence(evidence: Evidence) -> Check:
    # In a long table a row of the sample has only the weight that it has among all the rows.
    fitted, views = evidence.shown, (Evidence(evidence.long) if evidence.long else evidence).views
    view = max(views, key=lambda view: view.cooks_distance(view.influential[:1])[0])
    rows = view.distinct(view.influential)
    distances, shifts = view.cooks_distance(rows), _shifts(view, rows)
    # One Newton step misses the change in a penalty.
    if fitted.separated and (refit := _without(fitted, rows[:1])):
        shifts[0] = max(shifts[0], refit.after["shift"] or 0.0)
    # In a short table some sound row always moves a coefficient, so only a surprising row's shift counts.
    level = SURPRISE_LEVEL if fitted.family.classes else OUTLIER_LEVEL
    surprising = np.array(_outlier_p(view, rows)) < level / len(views)
    # Where rows differ in information a sound one may hold much of it, which counts a grade less.
    lesser = (distances * COOKS_DISTANCE.caution / COOKS_DISTANCE.problem).clip(max=COOKS_DISTANCE.caution)
    judged = np.where(surprising | view.residuals.exact, distances, lesser)
    verdicts = [
        worst(COOKS_DISTANCE.grade(distance), SHIFT.grade(shift))
        for distance, shift in zip(judged, shifts * surprising, strict=True)
    ]
    suspects = rows[[flagged(verdict) for verdict in verdicts]][:MAX_ROWS]
    verdict, reason, remedy, shift = worst(*verdicts), "", None, float(shifts.max())
    if len(suspects):
        # Cook's distance also counts the intercept, and in a likelihood is a guess. A refit has the say.
        remedy, is_suspect = _clearest_refit(fitted, suspects), np.isin(rows, suspects)
        moved = (remedy.after["shift"] or 0.0) if remedy else float(shifts[is_suspect].max())
        verdict = min(verdict, REFIT_SHIFT.grade(moved), key=SEVERITY.__getitem__)
        if not flagged(verdict):
            reason, remedy, suspects = "no_shift", None, suspects[:0]
            shift = float(shifts[~is_suspect].max(initial=moved))
    listed = np.append(suspects, rows[~np.isin(rows, suspects)])[:MAX_ROWS]

    tests = {}
    if view.residuals.exact and fitted.df_resid > 2:
        farthest = _studentised(view, view.outlying[:1])
        tests["outlier"] = Test(float(farthest[0]), _outlier_p(view, view.outlying[:1])[0])
    x, y, shown = view.survey.leverage, view.pulls, view.shown()
    shown = np.union1d(shown, [np.argmax(x)])
    marks = view.marks(x, y, listed[: max(MAX_MARKS, len(suspects))])
    size: dict[str, float | None] = {
        "shift": shift,
        "flagged": len(suspects),
        "full_leverage": int(np.count_nonzero(x > FULL_LEVERAGE)),
        "parameters": view.parameters,
    }
    return Check(
        verdict,
        reason,
        tests,
        size,
        remedy=remedy,
        plots={"leverage": Panel("", x[shown].tolist(), y[shown].tolist(), len(shown) < len(x), marks=marks)},
        max_cooks_distance=float(distances[0]),
        rows=fitted.data.row_numbers[listed].tolist(),
        outcome=view.residuals.label,
    )


def _clearest_refit(fitted: FinalFit, suspects: Ints) -> Remedy | None:
    """Rows may pull in opposite directions, so if together they move nothing, each is tried alone."""
    best, most = None, -1.0
    for rows in [suspects, *(suspects[:, None] if len(suspects) > 1 else ())]:
        if most < REFIT_SHIFT.caution and (remedy := _without(fitted, rows)):
            shift = remedy.after["shift"] or 0.0
            best, most = (remedy, shift) if shift > most else (best, most)
    return best


def _studentised(view: View, rows: Ints) -> Floats:
    """Each residual against the deviation of the other rows."""
    standardised, df = view.standardised[rows], view.residuals.fitted.df_resid
    if view.residuals.variances is not None:
        return standardised
    return standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, 1e-12))


def _outlier_p(view: View, rows: Ints) -> list[float]:
    """The chance that any of the rows would be as surprising."""
    residuals, studentised = view.residuals, _studentised(view, rows)
    if residuals.of_classes:
        single = 1 / (1 + studentised**2)  # the probability that the model gave to what happened
    else:
        single = 2 * stdtr(residuals.fitted.df_resid - 1, -np.abs(studentised))
    if "quantile_residuals" in residuals.fitted.family.checks:  # a skewed distribution has a long tail
        scores = quantile_scores(residuals.fitted, rows) / np.sqrt(
            (1 - view.survey.leverage[rows]).clip(1e-8)
        )
        single = np.maximum(single, 2 * ndtr(-np.abs(scores)))
    return [among(float(p_value), round(residuals.fitted.cases)) for p_value in single]


def _shifts(view: View, rows: Ints) -> Floats:
    """Each row's largest DFBETAS. For classes it is the first Newton step of the refit."""
    residuals, fitted = view.residuals, view.residuals.fitted
    directions = contrasts(fitted.design)[0] @ residuals.root
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
    basis = residuals.matrix(rows) @ residuals.root
    pull = np.abs(_studentised(view, rows)) / np.sqrt(
        1 - np.minimum(view.survey.leverage[rows], FULL_LEVERAGE)
    )
    if residuals.variances is not None:
        pull *= np.sqrt(residuals.variances[rows])
    if residuals.weights.sampled and fitted.data.weights is not None:
        pull *= np.sqrt(residuals.weights.take(rows).counted(fitted.data.weights[rows]))
    return np.abs(basis @ directions.T).max(axis=1) * pull


def _without(fitted: FinalFit, rows: Ints) -> Remedy | None:
    """The refit without these rows, and the coefficient that moves most."""
    if is_costly(fitted):
        return None
    try:
        refit = refitted(fitted, without=rows)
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
