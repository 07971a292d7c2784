"""Summaries of long vectors by bin, in time linear in the rows."""

import numpy as np
from numpy.typing import NDArray

from regreport.arrays import Floats, Ints
from regreport.confidence import Z95
from regreport.describe.weights import EQUAL, Weights
from regreport.design.matrix import row_blocks
from regreport.report.plots import Curve

SAMPLE_ROWS = 20_000  # enough to place bin edges, and to choose which columns deserve a pass over every row
SMOOTH_BINS = 256
SMOOTH_POINTS = 30
MAX_LEVELS_SHOWN = 12
VECTOR_WIDTH = 16  # passes over single vectors use blocks as short as a matrix this wide would get


def equal_bins(sample: Floats, count: int, weights: Floats | None = None) -> Floats:
    """Inner edges of up to `count` bins with equal shares of the rows, or of their weights."""
    shares = np.arange(1, count) / count
    if weights is None:
        ordered = np.sort(sample)
        positions = (shares * len(ordered)).astype(np.int64)
    else:
        order = np.argsort(sample)
        ordered, running = sample[order], np.cumsum(weights[order])
        positions = np.searchsorted(running, shares * running[-1])
    edges = np.unique(ordered[positions])
    # A bin includes its upper edge, so a tie at the maximum needs the edge just below it.
    below_top = np.searchsorted(ordered, ordered[-1])
    return np.unique(np.minimum(edges, ordered[max(below_top - 1, 0)]))


def bin_codes(values: Floats, edges: Floats) -> NDArray[np.uint8]:
    """Each value's bin. For a few edges, comparing beats a binary search several times over."""
    codes = np.zeros(len(values), dtype=np.uint8)
    for rows in row_blocks(len(values), VECTOR_WIDTH):
        for edge in edges:
            codes[rows] += (values[rows] > edge).view(np.uint8)
    return codes


def totals(codes: NDArray, count: int, *vectors: NDArray, weights: Weights = EQUAL) -> Floats:
    """(1 + vectors, count): the rows in each bin, then each vector's sum there."""
    sums = np.zeros((1 + len(vectors), count))
    for rows in row_blocks(len(codes), VECTOR_WIDTH):
        which = codes[rows].astype(np.intp, copy=False)
        own = weights.take(rows)
        sums[0] += np.bincount(which, own.counts, count)
        for total, vector in zip(sums[1:], vectors, strict=True):
            total += np.bincount(which, own.counted(vector[rows]), count)
    return sums


def largest(values: Floats, count: int) -> Ints:
    """Positions of the largest values, largest first."""
    if len(values) > 4 * SAMPLE_ROWS:  # the floor spares ordering a long vector
        floor = np.sort(values[:: len(values) // SAMPLE_ROWS])[-count]
        near = np.flatnonzero(values > floor)
        near = np.append(near, np.flatnonzero(values == floor)[:count])
    else:
        near = np.arange(len(values))
    return near[np.argsort(-values[near], kind="stable")[:count]]


def commonest(counts: NDArray) -> Ints:
    """The levels that a small plot has room for, in their own order."""
    order = np.argsort(-counts, kind="stable")[:MAX_LEVELS_SHOWN]
    return np.sort(order[counts[order] > 0])


def smooth(x: Floats, y: Floats, variance: Floats | float, weights: Weights = EQUAL) -> Curve | None:
    """A local linear fit with its 95% band, from every row where x is known.

    `variance` is that of y: one number, or one for each row. Neighbours are chosen by rank, so that a
    skewed x gets a smooth of even reliability.
    """
    low, high = float(np.fmin.reduce(x)), float(np.fmax.reduce(x))
    if not high > low:
        return None
    codes = np.empty(len(x), dtype=np.int16)
    for rows in row_blocks(len(x), VECTOR_WIDTH):
        # Gaps land in one more bin, which is then dropped.
        codes[rows] = np.fmin((x[rows] - low) * ((SMOOTH_BINS - 1) / (high - low)) + 0.5, SMOOTH_BINS)
    if weights.sampled:
        variance = weights.counted(np.broadcast_to(variance, len(x)))
    varying = [variance] if isinstance(variance, np.ndarray) else []
    sums = totals(codes, SMOOTH_BINS + 1, y, *varying, weights=weights)
    used = np.flatnonzero(sums[0, :-1])
    counts, y_sums = sums[0, used], sums[1, used]
    variances = sums[2, used] if isinstance(variance, np.ndarray) else counts * variance

    rank = (np.cumsum(counts) - counts / 2) / counts.sum()
    at = np.unique(np.searchsorted(used, np.linspace(0, SMOOTH_BINS - 1, SMOOTH_POINTS)))
    bandwidth = max(0.04, 0.42 * counts.sum() ** -0.2)
    kernel = np.exp(-0.5 * ((rank - rank[at, None]) / bandwidth) ** 2)
    kernel /= (kernel @ counts)[:, None]
    centre = kernel @ (counts * used)
    offset = used - centre[:, None]
    slope = (used[at] - centre) / ((kernel * offset**2) @ counts + 1e-6)
    share = kernel * (1 + slope[:, None] * offset)
    middle, half = share @ y_sums, Z95 * np.sqrt(share**2 @ variances)
    position = low + used[at] / (SMOOTH_BINS - 1) * (high - low)
    return Curve(position.tolist(), middle.tolist(), (middle - half).tolist(), (middle + half).tolist())


def wilson(hits: Floats | Ints, counts: Floats | Ints) -> list:
    """The shares, then the low and high ends of their Wilson intervals."""
    middle = (hits + Z95**2 / 2) / (counts + Z95**2)
    half = Z95 * np.sqrt(hits * (counts - hits) / counts + Z95**2 / 4) / (counts + Z95**2)
    return np.clip([hits / counts, middle - half, middle + half], 0, 1).tolist()
