"""The moments, histogram and exact quartiles of a long vector, without sorting it."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.describe.bins import VECTOR_WIDTH, commonest
from regreport.design.dataset import Column
from regreport.design.matrix import row_blocks
from regreport.report.plots import Groups, Panel

MAX_BARS = 30
MAX_SLICES = 128  # of each bar. Only the slices that hold a quartile are sorted


class Distribution(NamedTuple):
    mean: float
    sd: float
    quantiles: list[float]  # minimum, three quartiles (R's default, type 7), maximum
    edges: list[float]
    counts: list[int]


def distribution(values: Floats) -> Distribution:
    """Of one or more numbers without gaps."""
    n, low, high = len(values), float(values.min()), float(values.max())
    some = np.sort(values[:: n // 1000 + 1])
    edges = _edges(some, low, high, n)
    bars, span, centre = len(edges) - 1, float(edges[-1] - edges[0]) or 1.0, float(some[len(some) // 2])
    slices = bars * min(MAX_SLICES, n // 100 + 1)

    codes, counts, total, squares = np.empty(n, dtype=np.int16), np.zeros(slices, dtype=np.int64), 0.0, 0.0
    for rows in row_blocks(n, VECTOR_WIDTH):
        scaled = values[rows] - centre
        scaled *= slices / span  # in this unit, squaring cannot overflow either
        total, squares = total + float(scaled.sum()), squares + float(scaled @ scaled)
        scaled += (centre - edges[0]) * (slices / span)
        which = np.minimum(scaled, slices - 1, out=scaled).astype(np.intp)
        counts += np.bincount(which, minlength=slices)
        codes[rows] = which

    ends = np.cumsum(counts)
    ordered: dict[int, Floats] = {}

    def ranked(rank: int) -> float:
        code = int(np.searchsorted(ends, rank, "right"))
        if code not in ordered:
            ordered[code] = np.sort(values[codes == code])
        return float(ordered[code][rank - ends[code]])

    quartiles = []
    for quarter in (1, 2, 3):
        rank, part = divmod(quarter * (n - 1), 4)
        quartiles.append(ranked(rank) + (part / 4 * (ranked(rank + 1) - ranked(rank)) if part else 0.0))
    unit, variance = span / slices, max(squares - total**2 / n, 0.0) / max(n - 1, 1)
    heights = counts.reshape(bars, -1).sum(axis=1).tolist()
    return Distribution(
        centre + unit * total / n, unit * variance**0.5, [low, *quartiles, high], edges.tolist(), heights
    )


def quartiles_by_level(column: Column, values: Floats) -> Panel:
    levels, counts = column.levels or (), np.bincount(column.values)
    shown = commonest(counts)
    quartiles = [distribution(values.compress(column.values == code)).quantiles[1:4] for code in shown]
    low, middle, high = np.transpose(quartiles).tolist()
    return Panel(
        column.name, groups=Groups([levels[i] for i in shown], counts[shown].tolist(), middle, low, high)
    )


def _edges(some: Floats, low: float, high: float, count: int) -> Floats:
    bars = min(max(int(count**0.5), 5), MAX_BARS)
    if high - low < 1000 and abs(low) < 1e12 and not (np.append(some, [low, high]) % 1).any():
        width = np.ceil((high - low + 1) / bars)  # whole numbers: equally many to each bar
        return low - 0.5 + width * np.arange((high - low) // width + 2)
    return np.linspace(low, high, bars + 1)
