"""Do a classifier's probabilities match how often things happen: on its own rows, and on unseen ones?"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtrc, expit, logit, ndtr

from regreport.arrays import Bools, Floats
from regreport.checks.evidence import Evidence
from regreport.checks.residuals import Residuals, all_residuals
from regreport.checks.shape import reshaped
from regreport.checks.verdicts import DEVIANCE_SHARE, Limits, among, flagged
from regreport.confidence import Z95
from regreport.describe.bins import bin_codes, equal_bins, totals
from regreport.describe.weights import Weights
from regreport.errors import CannotRun
from regreport.report.checks import SEVERITY, Check, Remedy, Test, Verdict
from regreport.report.plots import Curve, Panel
from regreport.validation.scores import calibration_bins, calibration_slope, pooled_events

MAX_BINS = 20
LEAST_BIN_VARIANCE = 4.0  # about as many expected events; with fewer a bin's mean is far from normal
LEAST_EVENTS = 30  # with fewer, a held-out slope says more about the folds than about the model
SLOPE_FACTOR = Limits(1.25, 1.6)  # either way from 1


class Binned(NamedTuple):
    verdict: Verdict
    test: Test
    size: dict[str, float | None]
    panel: Panel
    outcome: str | None


def binned_residuals(evidence: Evidence) -> Check:
    if evidence.fitted.design.width == 1:
        raise CannotRun("no_predictors")
    if evidence.fitted.data.absorbed:
        evidence.require_spare_rows()
    found = _worst_bins([view.residuals for view in evidence.views])
    if found is None:
        raise CannotRun("separation" if evidence.fitted.separated else "too_few_bins")
    remedy = _reshape(evidence) if flagged(found.verdict) else None
    tests, plots = {"hosmer_lemeshow": found.test}, {"binned_residuals": found.panel}
    return Check(found.verdict, "", tests, found.size, remedy=remedy, plots=plots, outcome=found.outcome)


def _reshape(evidence: Evidence) -> Remedy | None:
    change = reshaped(evidence)
    before = _worst_bins([view.residuals for view in evidence.trial.views])
    if change is None or before is None:
        return None
    after = _worst_bins(all_residuals(change.refit))
    helped = after is None or not flagged(after.verdict)
    return replace(change.remedy, before=before.size, after=after.size if after else {}, helped=helped)


def _worst_bins(classes: list[Residuals]) -> Binned | None:
    found = filter(None, (_binned(residuals, len(classes)) for residuals in classes))
    return max(found, key=lambda one: (SEVERITY[one.verdict], one.size["share"]), default=None)


def _binned(residuals: Residuals, classes: int) -> Binned | None:
    """Hosmer and Lemeshow's test, in bins of equal information so that it holds for rare events too."""
    assert residuals.variances is not None
    sample, weights = residuals.sample, residuals.weights
    information = weights.counted(residuals.variances)
    wanted = int(min(MAX_BINS, information.sum() / LEAST_BIN_VARIANCE))
    edges = equal_bins(residuals.index[sample], max(wanted, 1), information[sample])
    chances, variances = residuals.fitted.means[:, residuals.outcome], residuals.variances
    parts = chances, residuals.values, information if weights.sampled else variances
    sums = totals(bin_codes(residuals.index, edges), len(edges) + 1, *parts, weights=weights)
    counts, expected, excess, variance = sums[:, sums[0] > 0]
    if len(counts) < 3:
        return None
    scores, gaps = excess / np.sqrt(variance), excess / counts
    statistic, df = float(scores @ scores), len(counts) - 2
    test = Test(statistic, float(chdtrc(df, statistic)))
    share, p_value = (
        min(max(statistic - df, 0.0) / residuals.deviance, 1.0),
        among(test.p_value or 0.0, classes),
    )
    size: dict[str, float | None] = {
        "share": share,
        "gap": float(np.abs(gaps[np.abs(scores) >= min(Z95, np.abs(scores).max())]).max()),
        "outside": int((np.abs(scores) > Z95).sum()),
        "bins": len(counts),
        "p_value": p_value,
    }
    x, half = (expected / counts).tolist(), Z95 * np.sqrt(variance) / counts
    panel = Panel("", x, gaps.tolist(), curve=Curve(x, [0.0] * len(x), (-half).tolist(), half.tolist()))
    return Binned(DEVIANCE_SHARE.grade(share, p_value), test, size, panel, residuals.label)


def calibration(evidence: Evidence) -> Check:
    fitted = evidence.fitted
    if fitted.design.width == 1:
        raise CannotRun("no_predictors")
    if evidence.held_out is None or np.isnan(evidence.held_out[:, 0]).all():
        raise CannotRun("no_held_out")
    events, chances = pooled_events(fitted.response, evidence.held_out)
    known = evidence.weights.take(~np.isnan(evidence.held_out[:, 0]))
    counts = None if known.counts is None else np.repeat(known.counts, len(events) // len(known.counts))
    plots = {"check_calibration": calibration_bins(events, chances, counts)}
    if evidence.events < LEAST_EVENTS:
        return Check("not_judged", "too_few_events", plots=plots)
    slope, error = calibration_slope(events, chances, counts)
    if slope is None or not error:
        return Check("not_judged", "separation" if fitted.separated else "flat_probabilities", plots=plots)
    if fitted.family.classes > 2:
        error *= 2**0.5  # a row's classes are pooled, and a wrong guess counts against two of them
    test = Test((slope - 1) / error, float(2 * ndtr(-abs(slope - 1) / error)))
    verdict = SLOPE_FACTOR.grade(max(slope, 1 / max(slope, 1e-9)), test.p_value or 0.0)
    size = {"slope": slope, "low": slope - Z95 * error, "high": slope + Z95 * error, "p_value": test.p_value}
    if not flagged(verdict):
        return Check(verdict, "", {"calibration_slope": test}, size, plots=plots)
    reason = "overconfident" if slope < 1 else "underconfident"
    remedy = _rescale(events, chances, slope, Weights(counts))
    return Check(verdict, reason, {"calibration_slope": test}, size, remedy=remedy, plots=plots)


def _rescale(events: Bools, chances: Floats, slope: float, weights: Weights) -> Remedy:
    """Multiply the log-odds by the slope, and shift them so that the overall rate is still right."""
    log_odds = max(slope, 0.0) * logit(np.clip(chances, 1e-9, 1 - 1e-9))
    for _ in range(20):
        rescaled = expit(log_odds)
        step = weights.counted(events - rescaled).sum() / max(
            weights.counted(rescaled) @ (1 - rescaled), 1e-9
        )
        if abs(step) < 1e-6:
            break
        log_odds += np.clip(step, -1, 1)
    before, after = (
        float(np.average((events - one) ** 2, weights=weights.counts)) for one in (chances, rescaled)
    )
    return Remedy("rescale", {"brier": before}, {"brier": after, "factor": max(slope, 0.0)}, after < before)
