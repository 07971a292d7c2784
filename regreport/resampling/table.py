"""The table as resampling sees it: any weights over its units give moments and losses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.data.dataset import Dataset
from regreport.design.matrix import Design
from regreport.losses.algebra import WeightedProducts
from regreport.losses.likelihood import Likelihood, Loss, indicators
from regreport.losses.quadratic import Quadratic
from regreport.resampling.units import Units

CHUNK_ROWS = 1 << 15


@dataclass(frozen=True)
class Response:
    """A numeric target, or its log, standardised."""

    centre: float
    scale: float
    log: bool

    def of(self, target: Floats) -> Floats:
        return ((np.log(target) if self.log else target) - self.centre) / self.scale

    def unscale(self, working: Floats) -> Floats:
        """Coefficients for the standardised response, in the response's own units."""
        weights = working * self.scale
        weights[..., 0] += self.centre
        return weights


@dataclass(frozen=True)
class Table:
    data: Dataset
    design: Design  # the plain terms, then the curved ones
    plain_width: int
    units: Units
    responses: tuple[Response, ...]  # empty for classes

    @property
    def outputs(self) -> int:
        return 1 if self.responses else len(self.data.summary.classes) - 1

    def targets(self, rows: Ints | slice) -> Floats:
        """(targets, rows): each response, or each class's indicator."""
        values = self.data.target.values[rows]
        if self.responses:
            return np.array([response.of(values) for response in self.responses])
        return indicators(values, self.outputs + 1)

    def moments(self, weights: Floats, curved: bool) -> Floats:
        """(samples, width + targets, width + targets): cross-products of the columns and the targets."""
        source = self._curved_source if curved else self._plain_source
        if isinstance(source, WeightedProducts):
            return source(weights[:, self.units.of_row])
        return np.tensordot(weights, source, axes=1)

    def least_squares(self, moments: Floats, target: int = 0) -> Quadratic:
        width = moments.shape[1] - (len(self.responses) or self.outputs)
        if moments.shape[1] > width + 1:
            kept = np.append(np.arange(width), width + target)
            moments = moments[:, kept[:, None], kept]
        return Quadratic(moments, moments[:, 0, 0])

    def likelihood(self, weights: Floats, curved: bool) -> Likelihood:
        products = self._curved_rows if curved else self._plain_rows
        return Likelihood(products, self._outcomes, weights[:, self.units.of_row])

    def search_loss(self, weights: Floats, curved: bool) -> Loss:
        """For classes. In blocks, the likelihood is replaced by its expansion around the full model."""
        if not self.units.blocked:
            return self.likelihood(weights, curved)
        whole = self._expansions if curved else self._plain_expansions
        return Quadratic(
            np.tensordot(weights, whole.matrix, axes=1), weights @ whole.rows, self.outputs, False
        )

    def unit_scores(self) -> Floats:
        """(units, width, targets): each unit's cross-products with the centred targets."""
        width = self.design.width
        if self.units.blocked:
            products, totals = self._blocks[:, :width, width:], self._blocks[:, :width, :1]
        else:
            member = (self.units.of_row == np.arange(len(self.units))[:, None]).astype(float)
            products = np.stack([(member * y) @ self.matrix for y in self.targets(slice(None))], axis=-1)
            totals = (member @ self.matrix)[..., None]
        mean_x, mean_y = totals.sum(axis=0) / len(self.data), products[:, 0].sum(axis=0) / len(self.data)
        return products - totals * mean_y - mean_x * (products[:, :1] - totals[:, :1] * mean_y)

    @cached_property
    def matrix(self) -> Floats:
        """Every row at once: only for short tables and for classes."""
        return self.design.matrix(self.data.columns, slice(None), len(self.data))

    @cached_property
    def _outcomes(self) -> Floats:
        return self.targets(slice(None))

    @cached_property
    def _curved_rows(self) -> WeightedProducts:
        return WeightedProducts(self.matrix)

    @cached_property
    def _plain_rows(self) -> WeightedProducts:
        return WeightedProducts(self.matrix[:, : self.plain_width])

    @cached_property
    def _curved_source(self) -> WeightedProducts | Floats:
        return (
            self._blocks
            if self.units.blocked
            else WeightedProducts(np.vstack([self.matrix.T, self._outcomes]).T)
        )

    @cached_property
    def _plain_source(self) -> WeightedProducts | Floats:
        source = self._curved_source
        if self.plain_width == self.design.width:
            return source
        size = self.design.width + (len(self.responses) or self.outputs)
        kept = np.r_[: self.plain_width, self.design.width : size]
        if isinstance(source, WeightedProducts):
            return WeightedProducts(source.matrix[:, kept])
        return source[:, kept[:, None], kept]

    def _pieces(self) -> Iterator[tuple[int, Floats, Floats]]:
        """Every row once, as (unit, its columns, its targets), a cache-sized stretch at a time."""
        of_row = self.units.of_row
        for start in range(0, len(of_row), CHUNK_ROWS):
            stretch = of_row[start : start + CHUNK_ROWS]
            rows = start + np.argsort(stretch, kind="stable")
            matrix, targets = self.design.matrix(self.data.columns, rows, len(rows)), self.targets(rows)
            counts = np.bincount(stretch)
            for unit, end in zip(np.flatnonzero(counts), counts.cumsum()[counts > 0], strict=True):
                yield int(unit), matrix[end - counts[unit] : end], targets[:, end - counts[unit] : end]

    @cached_property
    def _blocks(self) -> Floats:
        size = self.design.width + (len(self.responses) or self.outputs)
        blocks = np.zeros((len(self.units), size, size))
        for unit, matrix, targets in self._pieces():
            both = np.vstack([matrix.T, targets])
            blocks[unit] += both @ both.T
        return blocks

    @cached_property
    def _expansions(self) -> Quadratic:
        only, width = np.array([0]), self.design.width
        whole = self.likelihood(np.ones((1, len(self.units))), curved=False)
        centre = np.zeros((self.outputs, width))
        everything = np.ones((1, whole.parameters), dtype=bool)
        centre[:, : self.plain_width] = whole.estimate(only, everything).reshape(self.outputs, -1)
        blocks = np.zeros((len(self.units), centre.size + 1, centre.size + 1))
        for unit, matrix, outcomes in self._pieces():
            piece = Likelihood(WeightedProducts(matrix), outcomes, np.ones((1, len(matrix))))
            blocks[unit] += piece.near(only, centre.reshape(1, -1)).matrix[0]
        return Quadratic(blocks, self.units.sizes, self.outputs, least_squares=False)

    @cached_property
    def _plain_expansions(self) -> Quadratic:
        return self._expansions.first_columns(self.plain_width)
