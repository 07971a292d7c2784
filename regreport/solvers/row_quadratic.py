"""A quadratic deviance with more columns than rows, whose matrix is never formed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.parallel import cached_property
from regreport.solvers.algebra import flip, whiten
from regreport.solvers.quadratic import Quadratic, unit_scale


@dataclass(frozen=True)
class RowQuadratic:
    """As `Quadratic`, for searches that add terms. H is X' diag(curvature) X."""

    columns: Floats  # (width, rows)
    curvature: Floats  # (samples, outputs, outputs, rows), weighted
    slope: Floats  # (samples, outputs, width): c
    constant: Floats  # (samples,): d
    rows: Floats
    estimates_dispersion: bool

    @property
    def outputs(self) -> int:
        return self.slope.shape[1]

    @property
    def parameters(self) -> int:
        return self.slope[0].size

    @cached_property
    def centred(self) -> "RowGram":
        return RowGram(self)

    def measure(self, sample: int, columns: Bools) -> tuple[float, float]:
        own = self.columns[columns]
        size = self.outputs * len(own)
        matrix = np.empty((1, size + 1, size + 1))
        products = (self.curvature[sample, :, :, None] * own) @ own.T
        matrix[0, :-1, :-1] = products.swapaxes(1, 2).reshape(size, size)
        matrix[0, -1] = matrix[0, :, -1] = np.append(self.slope[sample][:, columns], self.constant[sample])
        return Quadratic(matrix, self.rows[[sample]], self.outputs).measure(0, np.ones(len(own), dtype=bool))


class RowGram:
    """The entries of `Quadratic.centred`, computed as they are asked for."""

    def __init__(self, loss: RowQuadratic) -> None:
        self._columns, self._curvature, self._outputs = loss.columns[1:], loss.curvature, loss.outputs
        root, _ = whiten(loss.curvature.sum(axis=3), 1e-300)
        self._cross = root @ self._with_columns(loss.curvature)  # what the intercepts explain
        target = root @ loss.slope[:, :, :1]
        before = self._with_columns(np.einsum("saan->san", loss.curvature)[:, None], self._columns**2)[:, 0]
        self._scale = unit_scale(before - (self._cross**2).sum(axis=1), before)
        slope = flip(loss.slope[:, :, 1:]).reshape(len(root), -1) - (target * self._cross).sum(axis=1)
        self.target_row = np.column_stack([slope * self._scale, loss.constant - (target**2).sum(axis=(1, 2))])
        self.varies = self._scale > 0

    def __deepcopy__(self, memo: Any) -> "RowGram":
        return self

    def rows(self, samples: Ints, index: Ints) -> Floats:
        """(samples, len(index[0]), parameters + 1)"""
        own, (column, output) = samples[:, None], np.divmod(index, self._outputs)
        rows = self._with_columns(self._curvature[own, output] * self._columns[column][:, :, None])
        rows -= self._cross[own, :, index] @ self._cross[samples]
        rows *= self._scale[own, index, None] * self._scale[own]
        return np.concatenate([rows, self.target_row[own, index, None]], axis=2)

    def blocks(self, index: Ints) -> Floats:
        """(samples, terms, size, size), where each row of `index` lists whole columns' parameters."""
        outputs, (terms, size) = self._outputs, index.shape
        own = self._columns[index[:, ::outputs] // outputs]
        if size == outputs:
            blocks = np.moveaxis(self._curvature @ (own[:, 0] ** 2).T, 3, 1)
        else:
            each = [(curvature[:, :, None, None] * own) @ flip(own) for curvature in self._curvature]
            blocks = np.array(each).transpose(0, 3, 4, 1, 5, 2).reshape(-1, terms, size, size)
        cross, scale = np.moveaxis(self._cross[:, :, index], 1, 3), self._scale[:, index]
        return (blocks - np.einsum("stia,stja->stij", cross, cross)) * scale[..., None] * scale[..., None, :]

    def _with_columns(self, values: Floats, columns: Floats | None = None) -> Floats:
        """From (samples, k, outputs, rows) to (samples, k, parameters), column by column."""
        sums = values.reshape(-1, values.shape[3]) @ (self._columns if columns is None else columns).T
        return flip(sums.reshape(*values.shape[:3], -1)).reshape(*values.shape[:2], -1)


class DenseGram:
    """The same reading of a matrix that is at hand."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, self.target_row = matrix, matrix[:, -1]
        self.varies = matrix.diagonal(axis1=1, axis2=2)[:, :-1] > 0

    def blocks(self, index: Ints) -> Floats:
        return self.matrix[:, index[:, :, None], index[:, None, :]]
