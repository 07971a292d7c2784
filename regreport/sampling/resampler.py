"""The table as resampling sees it: any weights over its units give moments and losses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design, evaluate
from regreport.parallel import in_background
from regreport.sampling.units import Units
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.likelihood import Likelihood, Loss, indicators
from regreport.solvers.penalties import Ridge
from regreport.solvers.quadratic import Quadratic

CHUNK_ROWS = 1 << 15
CENTRE_PENALTY = 0.1  # for each column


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
class Resampler:
    data: Dataset
    design: Design  # the plain terms, then the curved ones
    plain_width: int
    units: Units
    responses: tuple[Response, ...]  # empty for classes

    @property
    def outputs(self) -> int:
        return 1 if self.responses else len(self.data.summary.classes) - 1

    @property
    def sparse_criterion(self) -> str:
        """With more columns than rows, BIC keeps adding noise until the fit is perfect."""
        return "ebic" if self.plain_width * self.outputs >= len(self.data) else "bic"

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
        """For classes. In blocks, the likelihood is replaced by its expansion around a fit of all columns."""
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

    def _sum_by_unit(self, size: int, square: Callable[[Floats], Floats]) -> Floats:
        """(units, size, size). `square` gets some rows of one unit, as (columns and targets, rows)."""
        of_row = self.units.of_row

        def add_up(starts: range) -> Floats:
            totals = np.zeros((len(self.units), size, size))
            for start in starts:
                stretch = of_row[start : start + CHUNK_ROWS]
                rows = start + np.argsort(stretch, kind="stable")
                targets = self.targets(rows)
                both = evaluate(
                    [*self.design.products, *[()] * len(targets)], self.data.columns, rows, len(rows)
                ).T
                both[self.design.width :] = targets
                counts = np.bincount(stretch)
                for unit, end in zip(np.flatnonzero(counts), counts.cumsum()[counts > 0], strict=True):
                    totals[unit] += square(both[:, end - counts[unit] : end])
            return totals

        starts = range(0, len(of_row), CHUNK_ROWS)
        if len(starts) == 1:
            return add_up(starts)
        odd = in_background(lambda: add_up(starts[1::2]), worthwhile=True)
        return add_up(starts[::2]) + odd()

    @cached_property
    def _blocks(self) -> Floats:
        size = self.design.width + (len(self.responses) or self.outputs)
        return self._sum_by_unit(size, lambda both: both @ both.T)

    @cached_property
    def _expansions(self) -> Quadratic:
        only, width = np.array([0]), self.design.width
        whole = self.likelihood(np.ones((1, len(self.units))), curved=False)
        centre = np.zeros((self.outputs, width))
        # An overfitted centre would give most rows no weight. This penalty fades as the table grows.
        slopes = np.tile(np.arange(self.plain_width) > 0, (1, self.outputs))
        fitted = whole.minimise(only, Ridge(CENTRE_PENALTY * self.plain_width * slopes)).beta
        centre[:, : self.plain_width] = fitted.reshape(self.outputs, -1)

        def expand(both: Floats) -> Floats:
            piece = Likelihood(WeightedProducts(both[:width].T), both[width:], np.ones((1, both.shape[1])))
            return piece.near(only, centre.reshape(1, -1)).matrix[0]

        blocks = self._sum_by_unit(centre.size + 1, expand)
        return Quadratic(blocks, self.units.sizes, self.outputs, least_squares=False)

    @cached_property
    def _plain_expansions(self) -> Quadratic:
        return self._expansions.first_columns(self.plain_width)
