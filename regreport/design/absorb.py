"""Fixed effects without dummy columns: what the absorbed labels explain is taken out of each column."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.dataset import Column, Dataset
from regreport.design.matrix import Design, evaluate

TOLERANCE = 1e-24  # of the squared residual
DENSE_CELLS = 5  # for each row, up to which a table of two columns' levels is held whole
MAX_CELLS = 4_000_000
MAX_STEPS = 5000
ALL_EXPLAINED = 1e-10  # of a column's sum of squares


class Levels:
    """The rows' memberships: a constant, then every level of each absorbed column.

    Effects are (1 + levels, k). Each column's are centred, so an unknown level gets the average.
    """

    def __init__(self, absorbed: Mapping[str, Column]) -> None:
        self.starts = np.cumsum([1, *(len(column.levels or ()) for column in absorbed.values())])
        self._codes = [column.values.astype(np.intp, copy=False) for column in absorbed.values()]
        self._places = [slice(start, stop) for start, stop in pairwise(self.starts)]

    @cached_property
    def members(self) -> Any:
        from scipy.sparse import csr_array

        codes = np.column_stack(self._codes)
        places = np.column_stack([np.zeros(len(codes), np.int64), codes.clip(0) + self.starts[:-1]])
        known = np.column_stack([np.ones(len(codes)), codes >= 0])
        pointers = np.arange(len(codes) + 1) * places.shape[1]
        return csr_array((known.ravel(), places.ravel(), pointers), (len(codes), self.starts[-1]))

    def spread(self, effects: Floats) -> Floats:
        """Each row's sum of its levels' effects."""
        return self.members @ effects

    def effects(self, values: Floats, weights: Floats | None) -> Floats:
        """The weighted least-squares fit of (rows, k) values. Its steps visit levels, never rows."""
        return self.solve(self.sums(values, weights), weights)

    def sums(self, values: Floats, weights: Floats | None) -> Floats:
        """(1 + levels, k), over each level's rows."""
        sums = np.empty((self.starts[-1], values.shape[1]))
        for own, column in zip(sums.T, values.T, strict=True):
            weighted = np.ascontiguousarray(column) if weights is None else column * weights
            own[0] = weighted.sum()
            for place, codes in zip(self._places, self._codes, strict=True):
                own[place] = np.bincount(codes, weighted, place.stop - place.start)
        return sums

    def solve(self, sums: Floats, weights: Floats | None) -> Floats:
        """The effects of values that have these `sums`."""
        weights = np.ones(len(self._codes[0])) if weights is None else weights
        sizes = self.sums(weights[:, None], None)
        shared = [(a, b, self._shared(a, b, weights)) for a, b in combinations(range(len(self._codes)), 2)]

        def summed(effects: Floats) -> Floats:
            found = sizes * effects
            for a, b, table in shared:
                found[self._places[a]] += table @ effects[self._places[b]]
                found[self._places[b]] += table.T @ effects[self._places[a]]
            return found

        effects = _conjugate_gradients(summed, sizes, np.vstack([0 * sums[:1], sums[1:]]))
        for place in self._places:
            average = sizes[place, 0] @ effects[place] / sizes[0]
            effects[place] -= average * (sizes[place] > 0)
            effects[0] += average
        return effects

    def _shared(self, a: int, b: int, weights: Floats) -> Any:
        """The weight of each pair of two columns' levels."""
        from scipy.sparse import csr_array

        shape = tuple(np.diff(self.starts)[[a, b]])
        if shape[0] * shape[1] > DENSE_CELLS * len(weights):
            return csr_array((weights, (self._codes[a], self._codes[b])), shape)
        return np.bincount(self._codes[a] * shape[1] + self._codes[b], weights, shape[0] * shape[1]).reshape(
            shape
        )


@dataclass(frozen=True)
class Within:
    """What the levels explain in each column of a design but the intercept."""

    effects: Floats  # (1 + levels, width)
    varies: Bools  # (width,): something is left

    @classmethod
    def of(cls, matrix: Floats, levels: Levels, weights: Floats | None) -> "Within":
        return cls.of_sums(*_sums_and_squares(matrix, levels, weights), levels, weights)

    @classmethod
    def of_sums(cls, sums: Floats, squares: Floats, levels: Levels, weights: Floats | None) -> "Within":
        effects = levels.solve(sums, weights)
        effects[:, 0] = 0
        return cls(effects, squares - (effects * sums).sum(axis=0) > ALL_EXPLAINED * squares)

    def removed_from(self, matrix: Floats, levels: Levels) -> Floats:
        left = np.subtract(matrix, levels.spread(self.effects[:, : matrix.shape[1]]), order="F")
        left[:, ~self.varies[: matrix.shape[1]]] = 0
        return left


def within_of(design: Design, data: Dataset, weights: Floats | None) -> Within | None:
    if not data.absorbed:
        return None
    levels, step = Levels(data.absorbed), max(1, MAX_CELLS // len(data))
    parts = [
        _sums_and_squares(
            evaluate(design.products[start : start + step], data.columns, slice(None), len(data)),
            levels,
            weights,
        )
        for start in range(0, design.width, step)
    ]
    sums, squares = (np.hstack(each) for each in zip(*parts, strict=True))
    return Within.of_sums(sums, squares, levels, weights)


def _sums_and_squares(matrix: Floats, levels: Levels, weights: Floats | None) -> tuple[Floats, Floats]:
    squares = np.einsum("ij,ij->j", matrix, matrix if weights is None else matrix * weights[:, None])
    return levels.sums(matrix, weights), squares


def matrix_of(design: Design, data: Dataset, within: Within | None = None) -> Floats:
    """(rows in hand, width)"""
    matrix = design.matrix(data.columns, slice(None), len(data))
    return matrix if within is None else within.removed_from(matrix, Levels(data.absorbed))


def absorbed_df(data: Dataset) -> int:
    """The parameters that the levels add to the intercept."""
    return sum(len(column.levels or ()) - 1 for column in data.absorbed.values())


def _conjugate_gradients(summed: Callable[[Floats], Floats], sizes: Floats, right: Floats) -> Floats:
    """Every right side at once, which SciPy's solver cannot do. The system is singular but consistent."""
    inverse = np.divide(1.0, sizes, out=np.zeros_like(sizes), where=sizes > 0)
    solution, residual = np.zeros_like(right), right.copy()
    direction = inverse * residual
    size = (residual * direction).sum(axis=0)
    enough = TOLERANCE * size
    for _ in range(MAX_STEPS):
        if not (going := size > enough).any():
            break
        pushed = summed(direction)
        length = going * size / np.maximum((direction * pushed).sum(axis=0), 1e-300)
        solution += length * direction
        residual -= length * pushed
        last, size = size, (inverse * residual**2).sum(axis=0)
        direction = inverse * residual + going * size / np.maximum(last, 1e-300) * direction
    return solution
