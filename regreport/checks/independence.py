"""Does one row's error tell anything about another's: the next in order, or one of the same group?"""

import numpy as np
from msgspec.structs import replace
from scipy.special import betainc, fdtrc, ndtr

from regreport.arrays import Ints
from regreport.checks.dependence import andrews_lag, clustered, lag_one, newey_west
from regreport.checks.evidence import Evidence, View
from regreport.checks.residuals import Residuals
from regreport.checks.standard_errors import compare_errors
from regreport.checks.verdicts import SEVERITY, Limits, among, flagged
from regreport.describe.bins import totals
from regreport.design.dataset import Column, Dataset
from regreport.report.checks import Check, Test

AUTOCORRELATION = Limits(0.1, 0.3)
DESIGN_EFFECT = Limits(1.2, 2.0)  # by how much groups multiply the variance of a mean
MAX_EXACT_WORK = 2e8  # rows times columns squared, up to which the p-value allows for the design
LEAST_EXCESS_PAIRS = 5  # of rare events in adjacent rows; a pair or two is luck, whatever the correlation
HEAD_ROWS = 1000


def independence(evidence: Evidence) -> Check:
    data = evidence.fitted.data
    order = None if data.times is None else np.argsort(data.times, kind="stable")
    serial = [(_correlation(view.residuals, order), view) for view in evidence.views]
    correlation, view = max(serial, key=lambda pair: abs(pair[0]))
    check = _serial(view, order, correlation, len(serial))
    if data.groups is not None and (grouped := _within_groups(view.residuals, data.groups, len(serial))):
        tests, size = check.tests | grouped.tests, check.size | grouped.size
        # Rows of a group usually sit together, so correlated groups explain serial correlation too.
        if flagged(grouped.verdict) and (
            order is None or SEVERITY[grouped.verdict] >= SEVERITY[check.verdict]
        ):
            remedy = compare_errors("clustered", evidence.fitted, clustered(evidence.fitted, data.groups))
            check = replace(grouped, remedy=remedy)
        check = replace(check, tests=tests, size=size)
    if flagged(check.verdict) and check.remedy is None:
        lag = andrews_lag(correlation, len(data))
        remedy = compare_errors("newey_west", evidence.fitted, newey_west(evidence.fitted, order, lag))
        check = replace(check, remedy=remedy, size=check.size | {"lag": lag})
    x = data.row_numbers.astype(float) if data.times is None else data.times
    panel = view.against(x, "" if data.times is None else "time")
    return replace(check, plots={"residuals_order": panel}, outcome=view.residuals.label)


def _serial(view: View, order: Ints | None, correlation: float, views: int) -> Check:
    residuals, data = view.residuals, view.residuals.fitted.data
    tests = {"durbin_watson": durbin_watson(residuals, None)}
    if order is not None:
        tests["durbin_watson_time"] = durbin_watson(residuals, order)
    p_value = among([*tests.values()][-1].p_value or 0.0, views)
    verdict = AUTOCORRELATION.grade(abs(correlation), p_value)
    if residuals.variances is not None and abs(correlation) * residuals.variances.sum() < LEAST_EXCESS_PAIRS:
        verdict = "ok"
    check = Check(verdict, "", tests, {"autocorrelation": correlation, "p_value": p_value})
    if order is not None:
        return replace(check, reason="time_order")
    if _is_sorted(data.target):
        return replace(check, verdict="not_judged", reason="sorted_by_target")
    if flagged(verdict) and (name := _sorting_column(data)):
        is_date = data.summary.specs[name].kind == "date"
        return replace(check, verdict=verdict if is_date else "caution", reason="sorted", columns=[name])
    return replace(check, reason="file_order")


def durbin_watson(residuals: Residuals, order: Ints | None) -> Test:
    """Two-sided, from the beta distribution with the statistic's mean and variance under independence."""
    fitted, count = residuals.fitted, len(residuals.values)
    values = residuals.values if order is None else residuals.values[order]
    statistic = 2 - 2 * lag_one(values) - (values[0] ** 2 + values[-1] ** 2) / (values @ values)
    if residuals.variances is not None:
        w = residuals.variances if order is None else residuals.variances[order]
        z = lag_one(values) * w.sum() / np.sqrt(w[1:] @ w[:-1])
        return Test(float(statistic), float(2 * ndtr(-abs(z))))
    mean, variance = 2.0, 4 / (fitted.df_resid + 2)
    if count * fitted.design.width**2 <= MAX_EXACT_WORK and count <= 50_000:
        # Durbin and Watson (1971), with D the differencing matrix and A = D'D.
        basis = fitted.design.matrix(fitted.data.columns, slice(None) if order is None else order, count)
        steps = np.diff(basis @ fitted.root, axis=0)
        inner, df = steps.T @ steps, fitted.df_resid
        mean = (2 * (count - 1) - np.trace(inner)) / df
        second = 2 * (3 * count - 4) - 2 * (np.diff(steps, axis=0, prepend=0, append=0) ** 2).sum()
        variance = max(2 * (second + (inner**2).sum() - df * mean**2) / (df * (df + 2)), 1e-12)
    total = mean * (4 - mean) / variance - 1
    a, b, x = total * mean / 4, total * (1 - mean / 4), np.clip(statistic / 4, 0, 1)
    return Test(float(statistic), float(2 * min(betainc(a, b, x), betainc(b, a, 1 - x))))


def _correlation(residuals: Residuals, order: Ints | None) -> float:
    return lag_one(residuals.values if order is None else residuals.values[order])


def _within_groups(residuals: Residuals, groups: Ints, views: int) -> Check | None:
    """One-way analysis of variance of the residuals, and their intraclass correlation."""
    values = residuals.values
    sums = totals(groups, int(groups.max()) + 1, values)
    counts, total = sums[:, sums[0] > 0]
    n, k = len(values), len(counts)
    if not 1 < k < n:
        return None
    explained = float((total**2 / counts).sum())
    between = max(explained - total.sum() ** 2 / n, 0.0) / (k - 1)
    statistic = float(between / max((float(values @ values) - explained) / (n - k), 1e-12))
    mates = float(counts @ counts / n)  # the size of the average row's group
    correlation = max((statistic - 1) / (statistic + (n - mates) / (k - 1) - 1), 0.0)
    test = Test(statistic, float(fdtrc(k - 1, n - k, statistic)))
    effect = 1 + (mates - 1) * correlation
    verdict = DESIGN_EFFECT.grade(effect, among(test.p_value or 0.0, views))
    size: dict[str, float | None] = {"group_correlation": correlation, "effective_rows": n / effect}
    return Check(verdict, "groups", {"groups": test}, size)


def _sorting_column(data: Dataset) -> str | None:
    ordered = [column for column in data.columns.values() if _is_sorted(column)]
    return min(ordered, key=lambda column: column.levels is not None).name if ordered else None


def _is_sorted(column: Column) -> bool:
    """Numbers that only rise or only fall, or labels that each come in one run."""
    for values in (column.values[:HEAD_ROWS], column.values):  # the head settles most columns
        if column.levels is not None:
            runs = 1 + np.count_nonzero(values[1:] != values[:-1])
            if runs > np.count_nonzero(np.bincount(values)):
                return False
        else:
            known = values[~np.isnan(values)]
            if (known[1:] > known[:-1]).any() and (known[1:] < known[:-1]).any():
                return False
    return True
