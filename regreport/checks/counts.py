"""Do counts vary as much as their family says, and are as many of them zero?"""

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtr, chdtrc, ndtr

from regreport.checks.evidence import Evidence
from regreport.checks.quantiles import scores_of
from regreport.checks.standard_errors import compare_errors
from regreport.checks.verdicts import CAUTION_LEVEL, OVERDISPERSION, Limits, flagged
from regreport.errors import CannotRun
from regreport.families.family import Spread
from regreport.report.checks import Check, Test

UNDERDISPERSION = Limits(1.5, np.inf)  # it only makes the classical errors too cautious
ZERO_SHARE = Limits(0.02, 0.08)  # of all the rows: the zeros beyond those expected, or short of them
LEAST_ZEROS = 5  # the same, in rows
LEAST_VARIANCE = 5.0  # of a count that is near enough to normal


def overdispersion(evidence: Evidence) -> Check:
    """Pearson's chi-squared over its degrees of freedom.

    With small means that is far from chi-squared, so the quantile residuals must show the same.
    """
    fitted, residuals = evidence.fitted, evidence.views[0].residuals
    assert residuals.variances is not None
    if fitted.data.summary.trials and fitted.data.sizes is not None and fitted.data.sizes.max() <= 1:
        raise CannotRun("single_trials")
    ratio = fitted.pearson / fitted.df_resid
    df = fitted.df_resid * residuals.cases / fitted.weight_sum
    test = Test(ratio * df, float(min(2 * chdtrc(df, ratio * df), 2 * chdtr(df, ratio * df), 1.0)))
    p_value = test.p_value or 0.0
    rough = residuals.variances.min() < LEAST_VARIANCE or fitted.extra.size or evidence.weights.sampled
    if rough and p_value < CAUTION_LEVEL:
        scores = scores_of(evidence)
        p_value = max(p_value, scores.p_wide if ratio > 1 else scores.p_narrow)
    limits, reason = (OVERDISPERSION, "too_wide") if ratio > 1 else (UNDERDISPERSION, "too_narrow")
    verdict = limits.grade(max(ratio, 1 / max(ratio, 1e-9)), p_value)
    size: dict[str, float | None] = {"ratio": ratio, "p_value": p_value}
    if not flagged(verdict):
        overruled = (test.p_value or 0.0) < CAUTION_LEVEL <= p_value
        return Check(verdict, "pearson_only" if overruled else "", {"pearson": test}, size)
    remedy = compare_errors("hc3", fitted, fitted.robust.covariance)
    return Check(
        verdict, reason, {"pearson": test}, size, remedy=replace(remedy, sample=evidence.sample_size)
    )


def excess_zeros(evidence: Evidence) -> Check:
    """Zeros against their expected number. As in van den Broek (1995), fitting the mean narrows the gap."""
    fitted, weights, residuals = evidence.fitted, evidence.weights, evidence.views[0].residuals
    evidence.require_spare_rows()
    data, variances = fitted.data, residuals.variances
    assert variances is not None
    chances = fitted.family.at_most(np.zeros(1), fitted.means, data.sizes, Spread(1.0, fitted.extra))
    observed, expected = (float(weights.counted(zeros).sum()) for zeros in (data.target.values == 0, chances))
    # Under a log link, the score of a zero is minus the row's information.
    slope = weights.counted(chances) @ variances / weights.counted(variances).sum()
    variance = weights.squared(chances * (1 - chances) + slope * (slope - 2 * chances) * variances).sum()
    gap = abs(observed - expected)
    statistic = float(np.sign(observed - expected) * max(gap - 0.5, 0.0) / max(variance, 1e-9) ** 0.5)
    test = Test(statistic, float(2 * ndtr(-abs(statistic))))
    verdict = ZERO_SHARE.grade(gap / residuals.cases if gap >= LEAST_ZEROS else 0.0, test.p_value or 0.0)
    shares = {"observed": observed / residuals.cases, "expected": expected / residuals.cases}
    reason = "" if not flagged(verdict) else "too_many" if observed > expected else "too_few"
    return Check(verdict, reason, {"zeros": test}, {**shares, "p_value": test.p_value})
