"""How much of the target one column explains alone, and how the numbers go together."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtrc, fdtrc

from regreport.arrays import Floats
from regreport.describe.bins import VECTOR_WIDTH, totals
from regreport.describe.weights import Weights
from regreport.design.dataset import Column
from regreport.design.matrix import row_blocks
from regreport.report.profile import ColumnProfile


@dataclass(frozen=True)
class Target:
    values: Floats  # standardised, or class codes
    sd: float
    classes: int  # 0 for a numeric target
    events: Floats  # classes: 1 in the rows of the plotted class
    cases: Weights
    fit: Weights  # the same; or for a rate or a share, those times the exposure or trials


def standardised(values: Floats, described: ColumnProfile) -> Floats:
    """Gaps become zero, the mean."""
    scores = values - (described.mean or 0.0)
    scores /= described.sd or 1.0
    return np.nan_to_num(scores, copy=False) if described.gaps else scores


def relate_number(column: Column, described: ColumnProfile, target: Target) -> ColumnProfile:
    """The straight line, or for classes one line for each class's indicator. Gaps are left out."""
    if not described.sd:
        return described
    known = ~np.isnan(column.values) if described.gaps else slice(None)
    x, y = column.values[known], (target.events if target.classes == 2 else target.values)[known]
    fit, cases, df, slope = target.fit.take(known), target.cases.take(known), 1, None
    blocks = [(rows, fit.take(rows)) for rows in row_blocks(len(x), VECTOR_WIDTH)]
    parts = ((standardised(x[rows], described), y[rows], own) for rows, own in blocks)
    if target.classes > 2:
        by_class = [totals(b, target.classes, a, a * a, weights=own) for a, b, own in parts]
        counts, sums, squares = np.sum(by_class, axis=0)
        n, present = counts.sum(), counts > 0
        sums, spread = sums - counts * sums.sum() / n, squares.sum() - sums.sum() ** 2 / n
        total, df = n - counts @ counts / n, int(present.sum()) - 1
        explained = sums @ sums / spread
        tested = (sums[present] ** 2 / counts[present]).sum() / spread  # one-way analysis of variance
    else:
        n, (on_x, on_y, spread, cross, total) = (
            fit.cases(len(x)),
            np.sum([_moments(*p) for p in parts], axis=0),
        )
        spread, cross, total = spread - on_x**2 / n, cross - on_x * on_y / n, total - on_y**2 / n
        explained, slope = cross**2 / spread, float(cross / spread * target.sd / described.sd)
        tested = explained / max(total, 1e-300)
    if total < 1e-12 * n:
        return described
    rows = cases.cases(len(x))
    if cases.sampled:  # heavy rows far out leave fewer rows' worth of evidence
        squares = standardised(x, described) ** 2
        rows *= cases.counted(squares).sum() / cases.squared(squares).sum()
    r2 = float(min(explained / total, 1.0))
    return replace(described, r2=r2, slope=slope, p_value=_f_test(float(tested), df, rows))


def _moments(x: Floats, y: Floats, weights: Weights) -> tuple[float, ...]:
    of_x, of_y = weights.counted(x), weights.counted(y)
    return of_x.sum(), of_y.sum(), float(of_x @ x), float(of_x @ y), float(of_y @ y)


def relate_labels(column: Column, described: ColumnProfile, target: Target) -> ColumnProfile:
    levels = len(described.counts)
    counts = np.bincount(column.values, target.fit.counts, levels)
    present, n = counts > 0, counts.sum()
    df = int(present.sum()) - 1
    if not df:
        return described
    # Rao and Scott's first-order correction; it is 1 without sampling weights.
    effect = (1 - counts[present] / n) @ (1 / target.cases.worth(column.values, levels)[present]) / df
    rows = target.cases.cases(len(column.values)) / float(effect)
    if not target.classes:
        sums = totals(column.values, levels, target.values, weights=target.fit)[1]
        between = float((sums[present] ** 2 / counts[present]).sum())
        r2 = min(between / max(float(target.fit.counted(target.values) @ target.values), 1e-300), 1.0)
        return replace(described, r2=r2, p_value=_f_test(r2, df, rows))
    cells = column.values.astype(np.int64) * target.classes + target.values
    table = np.bincount(cells, target.fit.counts, levels * target.classes).reshape(levels, -1)[present]
    table = table[:, table.any(axis=0)]
    expected = np.outer(counts[present], table.sum(axis=0) / n)
    squares = (table - expected) ** 2
    r2 = (squares.sum(axis=1) / counts[present]).sum() / (n - (table.sum(axis=0) ** 2).sum() / n)
    p_value = chdtrc(df * (table.shape[1] - 1), (squares / expected).sum() * rows / n)
    return replace(described, r2=min(float(r2), 1.0), p_value=float(p_value))


def _f_test(r2: float, df: int, n: float) -> float | None:
    left = n - df - 1
    return float(fdtrc(df, left, r2 / df / (max(1 - r2, 1e-200) / left))) if left > 1e-6 else None


def correlations(numbers: list[tuple[Floats, ColumnProfile]], weights: Weights) -> list[list[float | None]]:
    """Pearson's, each pair on the rows where both are known."""
    if not numbers:
        return []
    any_gaps = any(described.gaps for _, described in numbers)
    products, sums, squares, pairs = np.zeros((4, len(numbers), len(numbers)))
    for rows in row_blocks(len(numbers[0][0]), 4 * VECTOR_WIDTH):
        scores = np.array([standardised(values[rows], described) for values, described in numbers])
        own = weights.take(rows)
        counted = own.counted(scores)
        products += counted @ scores.T
        if any_gaps:
            known = np.array([~np.isnan(values[rows]) for values, _ in numbers], dtype=float)
        else:
            known = np.ones((1, scores.shape[1]))
        sums += counted @ known.T
        squares += (counted * scores) @ known.T
        pairs += own.counted(known) @ known.T
    pairs = np.maximum(pairs, 1e-300)
    products -= sums * sums.T / pairs
    squares -= sums**2 / pairs
    defined = (squares > 1e-9) & (squares.T > 1e-9)
    values = np.clip(products / np.sqrt(np.where(defined, squares * squares.T, 1.0)), -1, 1)
    return np.where(defined, values, None).tolist()  # type: ignore[call-overload]
