"""The shapes that one number may take in the compact model, with their knots and places."""

from collections.abc import Iterator

import numpy as np

from regreport.arrays import Floats
from regreport.design.bases.basis import transformed
from regreport.design.dataset import Column
from regreport.design.terms import Part
from regreport.report.factor import BasisName, Transform

KNOT_COUNTS = (3, 4, 5, 7, 10)
ROWS_PER_KNOT = 12
MOST_LABELS, ROWS_PER_LABEL = 53, 8
FEWEST_ROWS, LEAST_SHARE = 8, 0.01  # on each side of a step or a hinge
TREND_SHARE = 0.1  # in time, where the last piece is all that a forecast has
LONG_TAIL = 1.5  # skewness past which a curve is drawn over the log or the root


def curves(column: Column, ordered: Floats, trend: bool) -> list[Part]:
    """Its log or root, and splines with few and with more knots, which are some of the `ordered` places."""
    distinct, lowest, parts = np.unique(ordered), min(np.nanmin(column.values), ordered[0]), []
    transform: Transform = "none"
    if len(distinct) > 4 and lowest >= 0 and ordered[-1] > 3 * ordered[0] and not trend:
        parts.append(Part(column.name, "log" if lowest else "sqrt"))
        deviations = (ordered - ordered.mean()) / ordered[-1]
        if (deviations**3).mean() > LONG_TAIL * (deviations**2).mean() ** 1.5:
            transform = parts[0].transform
    for count in KNOT_COUNTS:
        if count < len(distinct) and count * ROWS_PER_KNOT <= max(len(ordered), 4 * ROWS_PER_KNOT):
            knots = _knots(transformed(ordered, transform), transformed(distinct, transform), count)
            parts.append(Part(column.name, transform, basis="spline", knots=knots))
    return parts


def labels(column: Column, least_rows: int) -> list[Part]:
    """A few whole numbers without gaps, each in `least_rows` or more."""
    if (column.values % 1).any():
        return []
    counts = np.unique(column.values, return_counts=True)[1]
    few = 2 < len(counts) <= min(MOST_LABELS, len(column.values) / ROWS_PER_LABEL)
    return [Part(column.name, basis="label")] if few and counts.min() >= least_rows else []


def _knots(ordered: Floats, distinct: Floats, count: int) -> tuple[float, ...]:
    """The two ends, and evenly spaced ranks between: of the distinct values, if many rows are tied.

    A few rows far beyond all others are left outside, where the curve cannot bend to fit them alone.
    """
    low, high = ordered[[FEWEST_ROWS - 1, -FEWEST_ROWS]]
    near = distinct[(distinct >= 2 * low - high) & (distinct <= 2 * high - low)]
    if len(near) > count:
        ordered, distinct = ordered[(ordered >= near[0]) & (ordered <= near[-1])], near
    for values in (ordered, distinct):
        knots = values[np.rint(np.linspace(0, len(values) - 1, count)).astype(np.int64)]
        if np.diff(knots).all():
            break
    return tuple(knots.tolist())


def breaks(name: str, ordered: Floats, residuals: Floats, weights: Floats, trend: bool) -> Iterator[Part]:
    """The step and the hinge that add most to a straight line, from running sums over the ordered rows."""
    least = max(FEWEST_ROWS, int((TREND_SHARE if trend else LEAST_SHARE) * len(ordered)))
    starts = np.flatnonzero(np.diff(ordered)) + 1
    starts = starts[(starts >= least) & (starts <= len(ordered) - least)]
    if not starts.size:
        return
    x = (ordered - np.average(ordered, weights=weights)) / (ordered[-1] - ordered[0])
    total, spread = weights.sum(), weights @ x**2
    left = residuals - weights * (
        residuals.sum(axis=1)[:, None] / total + (residuals @ x)[:, None] * x / spread
    )
    count, first, second, sums, moments = (
        terms[..., ::-1].cumsum(axis=-1)[..., ::-1][..., starts]
        for terms in (weights, weights * x, weights * x**2, left, left * x)
    )
    foot = x[starts - 1]
    rise, tilt = first - foot * count, second - foot * first
    # Each function's pull on the residuals, its square, and its products with 1 and with x.
    functions: list[tuple[BasisName, Floats, Floats, Floats, Floats, Floats]] = [
        ("step", ordered[starts], sums, count, count, first),
        ("hinge", ordered[starts - 1], moments - foot * sums, tilt - foot * rise, rise, tilt),
    ]
    for basis, places, pull, square, mean, slope in functions:
        own = square - mean**2 / total - slope**2 / spread
        gains = (pull**2).sum(axis=0) / np.where(own > 1e-9 * square, own, np.inf)
        if gains.any():
            yield Part(name, basis=basis, knots=(float(places[gains.argmax()]),))
