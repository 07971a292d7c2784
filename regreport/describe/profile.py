"""Each column on its own and against the target, before any model."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtrc, fdtrc

from regreport.arrays import Floats, Ints
from regreport.describe.bins import VECTOR_WIDTH, bin_codes, commonest, equal_bins, totals, wilson
from regreport.describe.distribution import distribution, quartiles_by_level
from regreport.design.dataset import Column, Dataset
from regreport.design.matrix import row_blocks
from regreport.design.row_sample import sample_rows
from regreport.report.plots import Curve, Groups, Panel
from regreport.report.profile import ColumnProfile, Profile

MAX_PANELS = 24
MAX_CORRELATED = 14
POINTS = 250


@dataclass(frozen=True)
class Target:
    values: Floats  # standardised, or class codes
    sd: float
    classes: int  # 0 for a numeric target
    events: Floats  # classes: 1 in the rows of the plotted class


def profile(data: Dataset) -> Profile:
    own = _describe(data, data.target)
    plotted = None
    if data.target.levels is None:
        target = Target(_standardised(data.target.values, own), own.sd or 0.0, 0, np.empty(0))
    else:
        plotted = 1 if len(own.counts) == 2 else int(np.argmax(own.counts))
        target = Target(data.target.values, 1.0, len(own.counts), (data.target.values == plotted) * 1.0)

    described = {}
    for name, column in data.columns.items():
        relate = _relate_number if column.levels is None else _relate_labels
        described[name] = relate(column, _describe(data, column), target)
    ranked = sorted(described, key=lambda name: -_strength(described[name], len(data)))

    shown, sample = sample_rows(len(data), POINTS), sample_rows(len(data), 20 * POINTS)
    for name in ranked[:MAX_PANELS]:
        column, one = data.columns[name], described[name]
        if column.levels is not None:
            panel = (
                _levelwilson(column, target)
                if target.classes
                else quartiles_by_level(column, data.target.values)
            )
        elif target.classes:
            panel = _share_panel(column, one, target, sample)
        else:
            panel = _scatter_panel(column, one, data.target, shown)
        described[name] = replace(one, panel=panel)

    related = set([name for name in ranked if described[name].sd][:MAX_CORRELATED])
    numbers = [(column, described[name]) for name, column in data.columns.items() if name in related]
    numbers += [(data.target, own)] if own.sd else []
    return Profile(
        target=own,
        columns=list(described.values()),
        correlation_names=[column.name for column, _ in numbers],
        correlations=_correlations(numbers, len(data)),
        plotted_class=None if plotted is None else data.summary.classes[plotted],
    )


def _describe(data: Dataset, column: Column) -> ColumnProfile:
    spec = data.summary.specs[column.name]
    if column.levels is not None:
        counts = np.bincount(column.values, minlength=len(column.levels)).tolist()
        blank = dict(zip(column.levels, counts, strict=True)).get(spec.missing_level, 0)  # type: ignore[arg-type]
        return ColumnProfile(column.name, "label", blank, counts=counts)
    (values,) = _without_gaps(column.values)
    gaps = len(data) - len(values)
    if not len(values):
        return ColumnProfile(column.name, spec.kind, gaps)
    found = distribution(values)
    return ColumnProfile(
        column.name, spec.kind, gaps, found.mean, found.sd, [*found.quantiles], found.edges, found.counts
    )


def _without_gaps(x: Floats, *others: Floats) -> tuple[Floats, ...]:
    if not np.isnan(x.min()):
        return x, *others
    known = ~np.isnan(x)
    return x[known], *(other[known] for other in others)


def _standardised(values: Floats, described: ColumnProfile) -> Floats:
    """Gaps become zero, the mean."""
    scores = values - (described.mean or 0.0)
    scores /= described.sd or 1.0
    return np.nan_to_num(scores, copy=False) if described.gaps else scores


def _relate_number(column: Column, described: ColumnProfile, target: Target) -> ColumnProfile:
    """The straight line, or for classes one line for each class's indicator. Gaps are left out."""
    if not described.sd:
        return described
    x, y = column.values, target.events if target.classes == 2 else target.values
    x, y = _without_gaps(x, y) if described.gaps else (x, y)
    n, df, slope = len(x), 1, None
    blocks = ((_standardised(x[rows], described), y[rows]) for rows in row_blocks(n, VECTOR_WIDTH))
    if target.classes > 2:
        counts, sums = np.sum([totals(codes, target.classes, scores) for scores, codes in blocks], axis=0)
        present = counts > 0
        total, df = n - counts @ counts / n, int(present.sum()) - 1
        explained = sums @ sums / (n - 1)
        tested = (sums[present] ** 2 / counts[present]).sum() / (n - 1)  # one-way analysis of variance
    else:
        squares, plain, cross = np.sum([(b @ b, b.sum(), a @ b) for a, b in blocks], axis=0)
        total = squares - plain**2 / n
        explained, slope = cross**2 / (n - 1), float(cross / (n - 1) * target.sd / described.sd)
        tested = explained / max(total, 1e-300)
    if total < 1e-12:
        return described
    r2 = float(min(explained / total, 1.0))
    return replace(described, r2=r2, slope=slope, p_value=_f_test(float(tested), df, n))


def _relate_labels(column: Column, described: ColumnProfile, target: Target) -> ColumnProfile:
    levels, n = len(described.counts), len(column.values)
    counts = np.array(described.counts)
    present = counts > 0
    df = int(present.sum()) - 1
    if not df:
        return described
    if not target.classes:
        sums = totals(column.values, levels, target.values)[1]
        r2 = min(float((sums[present] ** 2 / counts[present]).sum()) / (n - 1), 1.0)
        return replace(described, r2=r2, p_value=_f_test(r2, df, n))
    cells = column.values.astype(np.int64) * target.classes + target.values
    table = np.bincount(cells, minlength=levels * target.classes).reshape(levels, -1)[present]
    table = table[:, table.any(axis=0)]
    expected = np.outer(counts[present], table.sum(axis=0) / n)
    squares = (table - expected) ** 2
    r2 = (squares.sum(axis=1) / counts[present]).sum() / (n - (table.sum(axis=0) ** 2).sum() / n)
    p_value = chdtrc(df * (table.shape[1] - 1), (squares / expected).sum())
    return replace(described, r2=min(float(r2), 1.0), p_value=float(p_value))


def _f_test(r2: float, df: int, n: int) -> float | None:
    left = n - df - 1
    return float(fdtrc(df, left, r2 / df / (max(1 - r2, 1e-200) / left))) if left > 0 else None


def _strength(described: ColumnProfile, rows: int) -> float:
    """Adjusted R² over all rows, so that neither many levels nor many gaps win by chance."""
    df = len(described.counts) - 1 if described.kind == "label" else 1
    known = rows if described.kind == "label" else rows - described.gaps
    if described.r2 is None or known - df <= 1:
        return -np.inf
    return (1 - (1 - described.r2) * (known - 1) / (known - df - 1)) * known / rows


def _scatter_panel(column: Column, described: ColumnProfile, target: Column, shown: Ints) -> Panel:
    x, y = column.values, target.values
    if described.gaps:
        x, y = _without_gaps(x, y)
        shown = sample_rows(len(x), POINTS)
    line = None
    if described.slope is not None:
        ends = np.array(described.quantiles[::4])
        line = Curve(ends.tolist(), (y.mean() + described.slope * (ends - described.mean)).tolist())
    return Panel(column.name, x[shown].tolist(), y[shown].tolist(), len(shown) < len(x), line)


def _share_panel(column: Column, described: ColumnProfile, target: Target, sample: Ints) -> Panel:
    x, events = column.values, target.events
    if described.gaps:
        x, events = _without_gaps(x, events)
        sample = sample_rows(len(x), len(sample))
    if not len(x):
        return Panel(column.name)
    edges = equal_bins(x[sample], int(np.clip(len(x) // 20, 2, 10)))
    sums = totals(bin_codes(x, edges), len(edges) + 1, x, events)
    counts, x_sums, hits = sums[:, sums[0] > 0]
    return Panel(column.name, curve=Curve((x_sums / counts).tolist(), *wilson(hits, counts)))


def _levelwilson(column: Column, target: Target) -> Panel:
    levels = column.levels or ()
    counts, hits = totals(column.values, len(levels), target.events)
    shown = commonest(counts)
    names, sizes = [levels[code] for code in shown], counts[shown].astype(int).tolist()
    return Panel(column.name, groups=Groups(names, sizes, *wilson(hits[shown], counts[shown])))


def _correlations(numbers: list[tuple[Column, ColumnProfile]], count: int) -> list[list[float | None]]:
    """Pearson's, each pair on the rows where both are known."""
    if not numbers:
        return []
    any_gaps = any(described.gaps for _, described in numbers)
    products, sums, squares, pairs = np.zeros((4, len(numbers), len(numbers)))
    for rows in row_blocks(count, 4 * VECTOR_WIDTH):
        scores = np.array([_standardised(column.values[rows], described) for column, described in numbers])
        products += scores @ scores.T
        if any_gaps:
            known = np.array([~np.isnan(column.values[rows]) for column, _ in numbers], dtype=float).T
            sums += scores @ known
            squares += scores**2 @ known
            pairs += known.T @ known
    if any_gaps:
        pairs = np.maximum(pairs, 1)
        products -= sums * sums.T / pairs
        squares -= sums**2 / pairs
    else:
        squares += np.diag(products)[:, None]
    defined = (squares > 1e-9) & (squares.T > 1e-9)
    values = np.clip(products / np.sqrt(np.where(defined, squares * squares.T, 1.0)), -1, 1)
    return np.where(defined, values, None).tolist()  # type: ignore[call-overload]
