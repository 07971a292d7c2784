"""The moments, histogram and exact quartiles of a long vector, without sorting it."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.describe.bins import VECTOR_WIDTH, commonest
from regreport.describe.weights import EQUAL, Weights
from regreport.design.dataset import Column
from regreport.design.matrix import row_blocks
from regreport.report.confidential import FEWEST_ROWS
from regreport.report.plots import Groups, Panel

MAX_BARS = 30
MAX_SLICES = 128  # of each bar. Only the slices that hold a quartile are sorted


class Distribution(NamedTuple):
    mean: float
    sd: float
    quantiles: list[float]  # minimum, three quartiles (R's default, type 7), maximum
    edges: list[float]
    counts: list[int]


def distribution(values: Floats, weights: Weights = EQUAL) -> Distribution:
    """Of one or more numbers without gaps."""
    n, low, high = len(values), float(values.min()), float(values.max())
    some = np.sort(values[:: n // 1000 + 1])
    edges = _edges(some, low, high, n)
    if weights.counts is not None:
        return _weighted(values, weights, edges)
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


def _weighted(values: Floats, weights: Weights, edges: Floats) -> Distribution:
    """Under sampling weights the bars are the population's shares of the rows."""
    cases, span = weights.cases(len(values)), float(edges[-1] - edges[0]) or 1.0
    rows = len(values) if weights.sampled else cases
    scaled = (values - edges[0]) / span  # in this unit, squaring cannot overflow
    mean = float(weights.counted(scaled).sum()) / cases
    variance = float(weights.counted(scaled - mean) @ (scaled - mean)) / cases * rows / max(rows - 1, 1)
    bars = np.minimum(scaled * (len(edges) - 1), len(edges) - 2).astype(np.intp)
    heights, plain = (np.bincount(bars, counts, len(edges) - 1) for counts in (weights.counts, None))
    if weights.sampled:  # a bar of a few rows stays short, so that --no-points can tell
        heights = np.where(plain < FEWEST_ROWS, plain, heights * rows / cases)
    quantiles = weights.quantiles(values, np.linspace(0, 1, 5)).tolist()
    counts = np.rint(heights).astype(np.int64).tolist()
    return Distribution(
        float(edges[0] + span * mean), span * variance**0.5, quantiles, edges.tolist(), counts
    )


def level_rows(column: Column, weights: Weights) -> Ints:
    """Frequencies add to a level's rows, and sampling weights do not."""
    frequencies = None if weights.sampled else weights.counts
    return np.bincount(column.values, frequencies, len(column.levels or ())).astype(np.int64)


def quartiles_by_level(column: Column, values: Floats, weights: Weights) -> Panel:
    levels, counts = column.levels or (), level_rows(column, weights)
    shown = commonest(counts)
    inside = (column.values == code for code in shown)
    quartiles = [distribution(values[rows], weights.take(rows)).quantiles[1:4] for rows in inside]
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
