"""Fixed effects without dummy columns: what the absorbed labels explain is taken out of each column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.dataset import Column, Dataset
from regreport.design.matrix import Design

TOLERANCE = 1e-24  # of the squared residual
MAX_STEPS = 5000
ALL_EXPLAINED = 1e-10  # of a column's sum of squares


class Levels:
    """The rows' memberships: a constant, then every level of each absorbed column.

    Effects are (1 + levels, k). Each column's are centred, so an unknown level gets the average.
    """

    def __init__(self, absorbed: Mapping[str, Column]) -> None:
        from scipy.sparse import csr_array

        self.starts = np.cumsum([1, *(len(column.levels or ()) for column in absorbed.values())])
        codes = np.column_stack([column.values for column in absorbed.values()])
        places = np.column_stack([np.zeros(len(codes), np.int64), codes.clip(0) + self.starts[:-1]])
        known = np.column_stack([np.ones(len(codes)), codes >= 0])
        pointers = np.arange(len(codes) + 1) * places.shape[1]
        self.members = csr_array((known.ravel(), places.ravel(), pointers), (len(codes), self.starts[-1]))

    def spread(self, effects: Floats) -> Floats:
        """Each row's sum of its levels' effects."""
        return self.members @ effects

    def effects(self, values: Floats, weights: Floats | None) -> Floats:
        """The weighted least-squares fit of (rows, k) values. Its steps visit levels, never rows."""
        weighted = (self.members if weights is None else self.members * weights[:, None]).T.tocsr()
        counts = weighted @ self.members
        sizes = counts.diagonal()
        effects = np.zeros((len(sizes), values.shape[1]))
        effects[1:] = _conjugate_gradients(counts[1:, 1:], (weighted @ values)[1:])
        for start, stop in zip(self.starts, self.starts[1:], strict=False):
            average = sizes[start:stop] @ effects[start:stop] / sizes[0]
            effects[start:stop] -= average * (sizes[start:stop, None] > 0)
            effects[0] += average
        return effects


@dataclass(frozen=True)
class Within:
    """What the levels explain in each column of a design but the intercept."""

    effects: Floats  # (1 + levels, width)
    varies: Bools  # (width,): something is left

    @classmethod
    def of(cls, matrix: Floats, levels: Levels, weights: Floats | None) -> "Within":
        effects = levels.effects(matrix, weights)
        effects[:, 0] = 0
        left = matrix - levels.spread(effects)
        squares = [np.einsum("ij,ij->j", values, values) for values in (left, matrix)]
        return cls(effects, squares[0] > ALL_EXPLAINED * squares[1])

    def removed_from(self, matrix: Floats, levels: Levels) -> Floats:
        left = np.subtract(matrix, levels.spread(self.effects[:, : matrix.shape[1]]), order="F")
        left[:, ~self.varies[: matrix.shape[1]]] = 0
        return left


def within_of(design: Design, data: Dataset, weights: Floats | None) -> Within | None:
    return Within.of(matrix_of(design, data), Levels(data.absorbed), weights) if data.absorbed else None


def matrix_of(design: Design, data: Dataset, within: Within | None = None) -> Floats:
    """(rows in hand, width)"""
    matrix = design.matrix(data.columns, slice(None), len(data))
    return matrix if within is None else within.removed_from(matrix, Levels(data.absorbed))


def absorbed_df(data: Dataset) -> int:
    """The parameters that the levels add to the intercept."""
    return sum(len(column.levels or ()) - 1 for column in data.absorbed.values())


def _conjugate_gradients(counts: Any, right: Floats) -> Floats:
    """Every right side at once, which SciPy's solver cannot do. The system is singular but consistent."""
    sizes = counts.diagonal()
    inverse = np.divide(1.0, sizes, out=np.zeros_like(sizes), where=sizes > 0)[:, None]
    solution, residual = np.zeros_like(right), right.copy()
    direction = inverse * residual
    size = (residual * direction).sum(axis=0)
    enough = TOLERANCE * size
    for _ in range(MAX_STEPS):
        if not (going := size > enough).any():
            break
        pushed = counts @ direction
        length = going * size / np.maximum((direction * pushed).sum(axis=0), 1e-300)
        solution += length * direction
        residual -= length * pushed
        last, size = size, (inverse * residual**2).sum(axis=0)
        direction = inverse * residual + going * size / np.maximum(last, 1e-300) * direction
    return solution
