"""Every pair of columns at once: how well products of a few functions of each match the residuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.models.shapes.axes import Axis

WORK = 4e8  # rows * functions ** 2 * outputs
DEPTHS = ((3, 24), (3, 6), (2, 4), (1, 2), (1, 1))  # functions of a number, and of labels
CHUNK_AXES = 400


class Chunk(NamedTuple):
    axes: Ints
    values: Floats  # (functions, rows), in single precision
    starts: Ints  # of each axis's functions
    counts: Ints


@dataclass(frozen=True)
class PairScreen:
    chunks: list[Chunk]

    @classmethod
    def of(cls, axes: list[Axis], outputs: int) -> "PairScreen":
        """A wide table gets fewer functions of each column, but no column is left out."""
        for depths in DEPTHS:
            counts = np.array([min(depths[axis.knots is None], axis.size - 1) for axis in axes])
            if len(axes[0].piece) * counts.sum() ** 2 * outputs <= WORK:
                break
        chunks = []
        for own in np.array_split(np.arange(len(axes)), -(-len(axes) // CHUNK_AXES)):
            values = np.concatenate(
                [axes[i].values(pair_heights(axes[i], counts[i])) for i in own], dtype=np.float32
            )
            chunks.append(Chunk(own, values, counts[own].cumsum() - counts[own], counts[own]))
        return cls(chunks)

    def best(
        self, residuals: Floats, variances: Floats, most: int, least: float
    ) -> Iterator[tuple[float, int, int]]:
        """Scores above `least`, each with its two axes: the `most` best of all, and some others."""
        unit = variances.mean()  # single precision needs numbers near 1
        residuals, variances = (
            (residuals / unit**0.5).astype(np.float32),
            (variances / unit).astype(np.float32),
        )
        for left, right in combinations_with_replacement(self.chunks, 2):
            sizes = sum(((left.values * own) @ right.values.T) ** 2 for own in residuals)
            sizes /= (left.values**2 * variances) @ (right.values**2).T + 1e-6
            totals, largest = (_by_pair(join, sizes, left, right) for join in (np.add, np.maximum))
            rows, columns = np.nonzero(totals > least)
            once = left.axes[rows] < right.axes[columns]
            rows, columns = rows[once], columns[once]
            # All of a pair's products together, or its best one alone.
            counts, outputs = left.counts[rows] * right.counts[columns], len(residuals)
            alone = score_of(largest[rows, columns], outputs) - 2 * np.log(counts)
            scores = np.maximum(score_of(totals[rows, columns], counts * outputs), alone)
            for index in np.argsort(-scores, kind="stable")[: min(most, np.count_nonzero(scores > least))]:
                yield float(scores[index]), int(left.axes[rows[index]]), int(right.axes[columns[index]])


def pair_heights(axis: Axis, count: int) -> Floats:
    """An axis's functions in a pair. The slowest cosine is left out, as it is nearly the line."""
    if axis.knots is None:
        return axis.indicators(count)
    return axis.waves[[0, *range(2, min(count + 1, len(axis.waves)))]]


def score_of(total: Floats, count: Floats | Ints | int) -> Floats:
    """About -2 log p, from a sum of `count` squared standard scores, by Chernoff's bound."""
    ratio = np.maximum(total / np.maximum(count, 1), 1)
    return count * (ratio - 1 - np.log(ratio))


def _by_pair(join: np.ufunc, sizes: Floats, left: Chunk, right: Chunk) -> Floats:
    if sizes.shape == (len(left.axes), len(right.axes)):
        return sizes
    return join.reduceat(join.reduceat(sizes, left.starts, 0), right.starts, 1)
