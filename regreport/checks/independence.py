"""Does one row's error tell anything about another's: the next in order, or one of the same group?"""

import numpy as np
from msgspec.structs import replace
from scipy.special import betainc, fdtrc, ndtr

from regreport.arrays import Floats, Ints
from regreport.checks.evidence import Evidence
from regreport.checks.residuals import Residuals
from regreport.checks.standard_errors import andrews_lag, compare_errors, newey_west
from regreport.checks.verdicts import Limits, among, flagged
from regreport.checks.view import View
from regreport.describe.bins import totals
from regreport.describe.weights import EQUAL
from regreport.design.dataset import Column, Dataset
from regreport.inference.covariance import clustered
from regreport.inference.fitted import FinalFit
from regreport.report.checks import SEVERITY, Check, Test

AUTOCORRELATION = Limits(0.1, 0.3)
DESIGN_EFFECT = Limits(1.2, 2.0)  # by how much groups multiply the variance of a mean
MAX_EXACT_WORK = 2e8  # rows times columns squared, up to which the p-value allows for the design
LEAST_EXCESS_PAIRS = 5  # of rare events in adjacent rows; a pair or two is luck, whatever the correlation
HEAD_ROWS = 1000


def independence(evidence: Evidence) -> Check:
    fitted, data = evidence.fitted, evidence.fitted.data
    order = evidence.views[0].residuals.time_order
    serial = [(_correlation(view.residuals, order), view) for view in evidence.views]
    correlation, view = max(serial, key=lambda pair: abs(pair[0]))
    if data.summary.frequency:  # a row's cases came in no known order
        check = Check("not_judged", "frequencies")
    else:
        check = _serial(view, order, correlation, len(serial))
    if evidence.long and check.verdict == "ok":  # the sample's neighbours lie far apart in the table
        check = Check("not_judged", "sample")
    if grouped := _within_groups(view.residuals, evidence.shown, len(serial)):
        tests, size = check.tests | grouped.tests, check.size | grouped.size
        # Rows of a group usually sit together, so correlated groups explain serial correlation too.
        if flagged(grouped.verdict) and (
            order is None or SEVERITY[grouped.verdict] >= SEVERITY[check.verdict]
        ):
            shown = evidence.shown
            remedy = compare_errors("clustered", shown, clustered(shown.data, shown.scorer, shown.cases))
            check = replace(grouped, remedy=remedy)
        elif not check.tests:
            check = grouped
        check = replace(check, tests=tests, size=size)
    if flagged(check.verdict) and check.remedy is None:
        lag = andrews_lag(correlation, len(data))
        remedy = compare_errors("newey_west", fitted, newey_west(fitted, order, lag))
        remedy = replace(remedy, sample=evidence.sample_size)
        check = replace(check, remedy=remedy, size=check.size | {"lag": lag})
    if data.summary.frequency:
        return check
    x = data.row_numbers.astype(float) if data.times is None else data.times
    panel = view.against(x, "" if data.times is None else "time")
    return replace(check, plots={"residuals_order": panel}, outcome=view.residuals.label)


def _serial(view: View, order: Ints | None, correlation: float, views: int) -> Check:
    residuals, data = view.residuals, view.residuals.fitted.data
    tests = {"durbin_watson": durbin_watson(residuals, None)}
    if order is not None and (np.diff(order) < 0).any():  # or the two would be one test
        tests["durbin_watson_time"] = durbin_watson(residuals, order)
    p_value = among([*tests.values()][-1].p_value or 0.0, views)
    verdict = AUTOCORRELATION.grade(abs(correlation), p_value)
    if abs(correlation) * residuals.events < LEAST_EXCESS_PAIRS:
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
    from statsmodels.stats.stattools import durbin_watson as statistic_of

    fitted, count = residuals.fitted, len(residuals.values)
    rows = slice(0, count) if order is None else order
    values = _centred(residuals)[rows]
    statistic = float(statistic_of(values))
    if not residuals.exact or fitted.data.absorbed:
        if residuals.variances is not None and residuals.of_classes and not residuals.weights.sampled:
            variances = residuals.variances[rows]
        else:  # the model's variances need not hold, so they are taken halfway to the squared residuals
            variances = (values**2 + np.mean(values**2)) / 2
        error = np.sqrt(variances[1:] @ variances[:-1] * count / fitted.df_resid) / variances.sum()
        return Test(statistic, float(2 * ndtr(-abs(_correlation(residuals, order)) / error)))
    mean, variance = 2.0, 4 / (fitted.df_resid + 2)
    if count * fitted.design.width**2 <= MAX_EXACT_WORK and count <= 50_000:
        # Durbin and Watson (1971), with D the differencing matrix and A = D'D.
        steps = np.diff(residuals.matrix(rows) @ fitted.root, axis=0)
        inner, df = steps.T @ steps, fitted.df_resid
        mean = (2 * (count - 1) - np.trace(inner)) / df
        second = 2 * (3 * count - 4) - 2 * (np.diff(steps, axis=0, prepend=0, append=0) ** 2).sum()
        variance = max(2 * (second + (inner**2).sum() - df * mean**2) / (df * (df + 2)), 1e-12)
    total = mean * (4 - mean) / variance - 1
    a, b, x = total * mean / 4, total * (1 - mean / 4), np.clip(statistic / 4, 0, 1)
    return Test(statistic, float(2 * min(betainc(a, b, x), betainc(b, a, 1 - x))))


def _centred(residuals: Residuals) -> Floats:
    """Where the sampling favoured some outcomes, only the weighted residuals average zero."""
    values = residuals.comparable
    return values - values.mean() if residuals.weights.sampled else values


def _correlation(residuals: Residuals, order: Ints | None) -> float:
    """Of neighbours, less what comes of an absorbed level's residuals adding up to zero."""
    fitted, rows = residuals.fitted, slice(None) if order is None else order
    values = _centred(residuals)[rows]
    shared = sum(_shared(column.values[rows]) - 1 for column in fitted.data.absorbed.values())
    correlation = values[1:] @ values[:-1] / (values @ values or 1.0) + shared / fitted.df_resid
    return float(np.clip(correlation, -1, 1))


def _shared(codes: Ints) -> float:
    """The leverage that neighbours have on each other through their level, summed."""
    return float((1 / np.bincount(codes)[codes[1:][codes[1:] == codes[:-1]]]).sum())


def _within_groups(residuals: Residuals, shown: FinalFit, views: int) -> Check | None:
    """One-way analysis of variance of the residuals, and their intraclass correlation."""
    data, values = residuals.fitted.data, residuals.comparable
    if data.groups is None or data.summary.group in data.absorbed:
        return None
    copies = EQUAL if residuals.weights.sampled else residuals.weights
    sums = totals(data.groups, int(data.groups.max()) + 1, values, weights=copies)
    counts, total = sums[:, sums[0] > 0]
    n, k = float(counts.sum()), len(counts)
    if not 1 < k < n:
        return None
    explained = float((total**2 / counts).sum())
    between = max(explained - total.sum() ** 2 / n, 0.0) / (k - 1)
    statistic = float(between / max((float(copies.counted(values) @ values) - explained) / (n - k), 1e-12))
    mates = float(counts @ counts / n)  # the size of the average row's group
    correlation = max((statistic - 1) / (statistic + (n - mates) / (k - 1) - 1), 0.0)
    test = Test(statistic, float(fdtrc(k - 1, n - k, statistic)))
    # A long table has more rows than its sample, which holds some whole groups or a part of each.
    growth = shown.rows / residuals.fitted.rows
    effect = 1 + (mates - 1) * growth * k / (shown.data.all_groups or k) * correlation
    verdict = DESIGN_EFFECT.grade(effect, among(test.p_value or 0.0, views))
    size: dict[str, float | None] = {"group_correlation": correlation, "effective_rows": growth * n / effect}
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
