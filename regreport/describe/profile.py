"""Each column on its own and against the target, before any model."""

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats, Ints
from regreport.describe.bins import bin_codes, commonest, equal_bins, totals, wilson
from regreport.describe.distribution import distribution, level_rows, quartiles_by_level
from regreport.describe.relations import Target, correlations, relate_labels, relate_number, standardised
from regreport.describe.weights import Weights
from regreport.design.dataset import Column, Dataset
from regreport.design.row_sample import sample_rows
from regreport.families import family_of
from regreport.report.plots import Curve, Groups, Panel
from regreport.report.profile import ColumnProfile, Profile

MAX_PANELS = 24
MAX_CORRELATED = 14
POINTS = 250


def profile(data: Dataset) -> Profile:
    cases = Weights.of(data)
    own = measured = _describe(data, data.target, cases)
    plotted, values, fit = None, data.target.values, cases
    if data.target.levels is not None:
        plotted, events = _plotted(data, np.array(own.counts))
        target = Target(values, 1.0, len(own.counts), events, cases, cases)
    else:
        if data.sizes is not None:  # a rate or a share is as precise as its size is large
            values, fit = values / data.sizes, Weights.as_sample(cases.counted(data.sizes))
            measured = _describe(data, Column(own.name, values), fit)
        target = Target(standardised(values, measured), measured.sd or 0.0, 0, np.empty(0), cases, fit)

    described = {}
    for name, column in data.columns.items():
        relate = relate_number if column.levels is None else relate_labels
        described[name] = relate(column, _describe(data, column, cases), target)
    rows = len(data) if cases.sampled else cases.cases(len(data))
    ranked = sorted(described, key=lambda name: -_strength(described[name], rows))

    shown, sample = sample_rows(len(data), POINTS), sample_rows(len(data), 20 * POINTS)
    for name in ranked[:MAX_PANELS]:
        column, one = data.columns[name], described[name]
        if column.levels is not None:
            panel = (
                _level_shares(column, target) if target.classes else quartiles_by_level(column, values, fit)
            )
        elif target.classes:
            panel = _share_panel(column, one, target, sample)
        else:
            panel = _scatter_panel(column, one, values, fit, shown)
        described[name] = replace(one, panel=panel)

    related = set([name for name in ranked if described[name].sd][:MAX_CORRELATED])
    numbers = [(column.values, described[name]) for name, column in data.columns.items() if name in related]
    numbers += [(values, measured)] if measured.sd else []
    return Profile(
        target=own,
        columns=list(described.values()),
        correlation_names=[one.name for _, one in numbers],
        correlations=correlations(numbers, fit),
        plotted_class=None if plotted is None else data.summary.classes[plotted],
    )


def _plotted(data: Dataset, counts: Ints) -> tuple[int, Floats]:
    """The event, the commonest class, or the upper side of the most even split; and 1 in its rows."""
    family, codes = family_of(data.summary), data.target.values
    if family.traits.predicts == "rank":
        code = family.scarcest(counts * 1.0)[0]
        return code, (codes >= code) * 1.0
    code = 1 if len(counts) == 2 else int(np.argmax(counts))
    return code, (codes == code) * 1.0


def _describe(data: Dataset, column: Column, weights: Weights) -> ColumnProfile:
    spec = data.summary.specs[column.name]
    if column.levels is not None:
        counts = level_rows(column, weights)
        blank = dict(zip(column.levels, counts.tolist(), strict=True)).get(spec.missing_level, 0)  # type: ignore[arg-type]
        if weights.sampled:  # the population's shares of the rows
            shares = np.bincount(column.values, weights.counts, len(counts)) / weights.cases(len(data))
            counts = np.maximum(np.rint(shares * len(data)).astype(np.int64), counts > 0)
        return ColumnProfile(column.name, "label", blank, counts=counts.tolist())
    values, gaps = column.values, 0
    if np.isnan(values.min()):
        blanks = np.isnan(values)
        gaps = int(blanks.sum() if weights.sampled else weights.counted(blanks).sum())
        values, weights = values[~blanks], weights.take(~blanks)
    if not len(values):
        return ColumnProfile(column.name, spec.kind, gaps)
    found = distribution(values, weights)
    return ColumnProfile(
        column.name, spec.kind, gaps, found.mean, found.sd, [*found.quantiles], found.edges, found.counts
    )


def _strength(described: ColumnProfile, rows: float) -> float:
    """Adjusted R² over all rows, so that neither many levels nor many gaps win by chance."""
    df = len(described.counts) - 1 if described.kind == "label" else 1
    known = rows if described.kind == "label" else rows - described.gaps
    if described.r2 is None or known - df <= 1:
        return -np.inf
    return (1 - (1 - described.r2) * (known - 1) / (known - df - 1)) * known / rows


def _scatter_panel(
    column: Column, described: ColumnProfile, y: Floats, weights: Weights, shown: Ints
) -> Panel:
    x = column.values
    if described.gaps:
        known = ~np.isnan(x)
        x, y, weights, shown = x[known], y[known], weights.take(known), sample_rows(int(known.sum()), POINTS)
    line = None
    if described.slope is not None:
        ends = np.array(described.quantiles[::4])
        across, up = (np.average(values, weights=weights.counts) for values in (x, y))
        line = Curve(ends.tolist(), (up + described.slope * (ends - across)).tolist())
    return Panel(column.name, x[shown].tolist(), y[shown].tolist(), len(shown) < len(x), line)


def _share_panel(column: Column, described: ColumnProfile, target: Target, sample: Ints) -> Panel:
    x, events, weights = column.values, target.events, target.cases
    if described.gaps:
        known = ~np.isnan(x)
        x, events, weights = x[known], events[known], weights.take(known)
        sample = sample_rows(len(x), len(sample))
    if not len(x):
        return Panel(column.name)
    edges = equal_bins(x[sample], int(np.clip(len(x) // 20, 2, 10)), weights.take(sample).counts)
    codes, bins = bin_codes(x, edges), len(edges) + 1
    sums = totals(codes, bins, x, events, weights=weights) * weights.worth(codes, bins)
    counts, x_sums, hits = sums[:, sums[0] > 0]
    return Panel(column.name, curve=Curve((x_sums / counts).tolist(), *wilson(hits, counts)))


def _level_shares(column: Column, target: Target) -> Panel:
    levels, weights = column.levels or (), target.cases
    sums = totals(column.values, len(levels), target.events, weights=weights)
    rows = level_rows(column, weights)
    shown = commonest(rows)
    counts, hits = (sums * weights.worth(column.values, len(levels)))[:, shown]
    names = [levels[code] for code in shown]
    return Panel(column.name, groups=Groups(names, rows[shown].tolist(), *wilson(hits, counts)))
