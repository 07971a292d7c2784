"""The assumption checks. Each is one function from the shared `Evidence` to a `Check`."""

from collections.abc import Callable
from dataclasses import replace as replace_field

from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.checks.classes import equal_covariance, events_per_parameter
from regreport.checks.collinearity import multicollinearity
from regreport.checks.counts import excess_zeros, overdispersion
from regreport.checks.evidence import Evidence
from regreport.checks.independence import independence
from regreport.checks.influence import influence
from regreport.checks.linearity import linearity
from regreport.checks.normality import normality
from regreport.checks.probabilities import binned_residuals, calibration
from regreport.checks.proportional_odds import proportional_odds
from regreport.checks.quantiles import quantile_residuals
from regreport.checks.refits import refitted
from regreport.checks.variance import homoscedasticity
from regreport.design.dataset import Dataset
from regreport.errors import CannotRun
from regreport.inference.fitted import FinalFit
from regreport.report.checks import Check

CheckFunction = Callable[[Evidence], Check]

CHECKS: dict[str, CheckFunction] = {
    check.__name__: check
    for check in (
        linearity,
        independence,
        homoscedasticity,
        normality,
        multicollinearity,
        influence,
        binned_residuals,
        calibration,
        events_per_parameter,
        equal_covariance,
        quantile_residuals,
        overdispersion,
        excess_zeros,
        proportional_odds,
    )
}
# These describe the rows at hand. The others infer, and with little data their silence means nothing.
DESCRIPTIVE = {multicollinearity, influence, events_per_parameter}
LEAST_DF = 20
LEAST_EVENTS = 10


def run_checks(
    fitted: FinalFit, held_out: Floats | None, lda_log_loss: float | None = None, only: str | None = None
) -> dict[str, Check]:
    """Every check that applies to the family, by name.

    Args:
        fitted: The model to check.
        held_out: For classes, (rows, classes) held-out probabilities, NaN where a row has none.
        lda_log_loss: The held-out log loss of discriminant analysis, only if that is the model that predicts.
        only: The one check to run.
    """
    evidence = Evidence(fitted, held_out, lda_log_loss)
    if fitted.data.rows is not None:  # tests need residuals that belong to a fit of the same rows
        evidence = Evidence(refitted(fitted, data=_in_hand(fitted.data)), held_out, lda_log_loss, long=fitted)
    return {name: _run(CHECKS[name], evidence) for name in fitted.family.checks if only in (None, name)}


def _in_hand(long: Dataset) -> Dataset:
    """A long table's sample as a table of its own. If it favours rare rows, it is a weighted survey."""
    data = replace_field(long, rows=None)
    if data.weights is None or data.summary.frequency:
        return data
    summary = replace(data.summary, weights=data.summary.weights or "sample")
    return replace_field(data, weights=data.weights / data.weights.mean(), summary=summary)


def _run(check: CheckFunction, evidence: Evidence) -> Check:
    try:
        result = check(evidence)
    except CannotRun as stop:
        return Check("not_judged", stop.reason)
    silent = result.verdict == "ok" and check not in DESCRIPTIVE
    if silent and evidence.fitted.df_resid < LEAST_DF:
        return replace(result, verdict="not_judged", reason="too_few_rows")
    few_events = evidence.fitted.family.classes and evidence.events < LEAST_EVENTS
    if few_events and (silent or check is influence):  # of a handful of events, each is influential
        return replace(result, verdict="not_judged", reason="too_few_events", remedy=None)
    return result
