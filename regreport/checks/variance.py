"""Are the errors equally large everywhere?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, fdtrc

from regreport.arrays import Floats, Ints
from regreport.checks.bell_curve import shape_of
from regreport.checks.evidence import Evidence
from regreport.checks.standard_errors import compare_errors
from regreport.checks.verdicts import Limits, among, flagged
from regreport.checks.view import View
from regreport.describe.bins import bin_codes, equal_bins, smooth, totals
from regreport.describe.weights import Weights
from regreport.design.dataset import Column
from regreport.errors import CannotRun
from regreport.report.checks import SEVERITY, Check, Remedy, Test, Verdict
from regreport.report.plots import Panel

SPREAD_RATIO = Limits(1.5, 2.5)
LEAST_GROUP = 10  # rows, and
LEAST_SHARE = 0.01  # share of the rows, for a group's spread to count
OUTER_FIFTH = 1.4  # the mean of the top fifth of a standard normal
MAX_RATIO = 1000.0  # stands in for a group that has no error at all


class Spread(NamedTuple):
    """How the mean absolute residual differs between groups of rows."""

    reason: str  # by_fitted, rising (with the fitted values), by_column or by_several
    columns: list[str]
    ratio: float  # of the largest to the smallest
    statistic: float
    p_value: float

    @property
    def verdict(self) -> Verdict:
        return SPREAD_RATIO.grade(self.ratio, self.p_value)


def homoscedasticity(evidence: Evidence) -> Check:
    fitted, (view,) = evidence.fitted, evidence.views
    if fitted.design.width == 1:
        raise CannotRun("no_predictors")
    overall, sizes = _breusch_pagan(view), np.abs(view.standardised)
    tests = {"breusch_pagan": Test(overall.statistic, overall.p_value)}
    spread = _widest_spread(view, sizes)
    plots = {"scale_location": _scale_location(view, np.sqrt(sizes, out=sizes))}
    if spread is None:
        return Check("not_judged", "too_few_rows", tests, plots=plots)
    tests["levene"] = Test(spread.statistic, spread.p_value)
    if not flagged(spread.verdict) and flagged(overall.verdict):
        spread = overall
    size: dict[str, float | None] = {"ratio": spread.ratio, "p_value": spread.p_value}
    if not flagged(spread.verdict):
        return Check("ok", "", tests, size, plots=plots)
    robust = compare_errors("hc3", fitted, fitted.robust.covariance)
    size |= {key: robust.after[key] for key in ("error_ratio", "changed")}
    remedy = _log_remedy(evidence, spread) or robust
    return Check(spread.verdict, spread.reason, tests, size, spread.columns, remedy, plots)


def _breusch_pagan(view: View) -> Spread:
    """Koenker's form: n times the R² of the squared residuals on the model's columns.

    It sees a variance that rises a little with each of many predictors. The ratio is the one between the
    outer fifths of the rows that a log-linear variance with the same explained variation would give.
    """
    values, weights, n = view.residuals.values, view.residuals.weights, view.residuals.cases
    df = view.residuals.fitted.design.width - 1
    relative = shape_of(values, weights).kurtosis + 2  # the variance of the squares over their mean²
    explained = view.survey.squares_explained / float(weights.counted(values) @ values / n) ** 2
    statistic = explained / relative if relative > 1e-12 else 0.0
    variation = max(statistic - df, 0.0) * max(relative, 0.0) / n
    ratio = float(np.exp(OUTER_FIFTH * np.log1p(variation) ** 0.5))
    return Spread("by_several", [], ratio, statistic, float(chdtrc(df, statistic)))


def _widest_spread(view: View, sizes: Floats) -> Spread | None:
    """Levene's test along the fitted values, or along the predictor that looks worst in a sample."""
    fitted, everything, weights = view.residuals.fitted, view.free, view.residuals.weights
    sample = view.residuals.sample
    sample = sample if isinstance(everything, slice) else np.intersect1d(sample, everything)
    names = dict.fromkeys(part.column for term in fitted.design.terms for part in term.parts)
    columns, some = [fitted.data.columns[name] for name in names], (sizes[sample], weights.take(sample))
    looks = [(_spread(column, sample, sample, *some), column) for column in columns]
    ranked = [(look.p_value, -look.statistic, index) for index, (look, _) in enumerate(looks) if look]
    spreads, every = [], (sizes[everything], weights.take(everything))
    if along := _spread(Column("", view.residuals.index), everything, sample, *every):
        spreads.append(along._replace(p_value=among(along.p_value, 2)))
    if ranked and (by := _spread(columns[min(ranked)[2]], everything, sample, *every)):
        spreads.append(by._replace(p_value=among(by.p_value, 2 * len(ranked))))
    # The two often coincide. Then "grows with the prediction" says most, and a column's name comes next.
    favour = {"rising": 1.2, "by_column": 1.0, "by_fitted": 0.8}
    return max(spreads, key=lambda s: (SEVERITY[s.verdict], s.ratio * favour[s.reason]), default=None)


def _spread(
    column: Column, rows: Ints | slice, sample: Ints, sizes: Floats, weights: Weights
) -> Spread | None:
    codes, count = _groups(column, rows, sample)
    sums = totals(codes, count, sizes, sizes**2, weights=weights) * weights.worth(codes, count)
    cases = sums[0].sum()
    counts, total, _ = sums[:, sums[0] >= max(LEAST_GROUP, LEAST_SHARE * cases)]
    if len(counts) < 2 or not total.any():
        return None
    means, df, left = total / counts, len(counts) - 1, max(cases - np.count_nonzero(sums[0]), 1)
    within = sums[2].sum() - sums[1] @ (sums[1] / np.maximum(sums[0], 1e-9))
    between = counts @ (means - total.sum() / counts.sum()) ** 2
    statistic = float(between / df / max(within / left, 1e-12))
    ratio = float(means.max() / max(means.min(), means.max() / MAX_RATIO))
    rising = means[-1] == means.max() and means[0] < means.mean()
    reason, names = ("by_column", [column.name]) if column.name else ("rising" if rising else "by_fitted", [])
    return Spread(reason, names, ratio, statistic, float(fdtrc(df, left, statistic)))


def _groups(column: Column, rows: Ints | slice, sample: Ints) -> tuple[NDArray, int]:
    """Levels, or fifths of a number (thirds, in a short table) and its gaps."""
    values = column.values[rows]
    if column.levels is not None:
        return values, len(column.levels)
    known = column.values[sample]
    known = known[~np.isnan(known)]
    edges = (
        equal_bins(known, 5 if len(values) >= 100 else 3 if len(values) >= 33 else 2) if len(known) else known
    )
    codes = bin_codes(values, edges)
    if len(known) < len(sample):
        codes[np.isnan(values)] = len(edges) + 1
    return codes, len(edges) + 2


def _log_remedy(evidence: Evidence, found: Spread) -> Remedy | None:
    """A log target, if it removes most of the difference."""
    if found.reason == "by_fitted" or (logged := evidence.trial.logged) is None:
        return None

    def spread(of: Evidence) -> Spread | None:
        return _widest_spread(of.views[0], np.abs(of.views[0].standardised))

    try:
        before, after = found if evidence.trial is evidence else spread(evidence.trial), spread(logged)
    except CannotRun:
        return None
    if (
        not before
        or not after
        or after.ratio > max(before.ratio**0.5, min(before.ratio, SPREAD_RATIO.caution))
    ):
        return None
    sample = evidence.trial.sample_size
    return Remedy("log_target", {"ratio": before.ratio}, {"ratio": after.ratio}, True, sample=sample)


def _scale_location(view: View, roots: Floats) -> Panel:
    x, rows = view.residuals.fitted.means, view.shown()
    curve, marks = (
        smooth(x, roots, float(roots.var()), view.residuals.weights),
        view.marks(x, roots, view.marked),
    )
    return Panel("", x[rows].tolist(), roots[rows].tolist(), len(rows) < len(x), curve, marks=marks)
