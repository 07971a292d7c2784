"""The table as resampling sees it: any weights over its units give moments and losses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.families.family import Family, Observed, Response
from regreport.parallel import cached_property
from regreport.sampling.units import Units
from regreport.sampling.working import Working, make_working
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.fixed_effects import FixedEffects
from regreport.solvers.likelihood import Likelihood, Loss
from regreport.solvers.penalties import Ridge
from regreport.solvers.quadratic import Quadratic

CENTRE_PENALTY = 0.1  # for each column
Square = Callable[[Dataset], Callable[[slice], Floats]]


@dataclass(frozen=True)
class Resampler:
    data: Dataset
    design: Design  # the plain terms, then the curved ones
    plain_width: int
    units: Units
    family: Family
    responses: tuple[Response, ...]

    @property
    def outputs(self) -> int:
        return self.family.outputs

    @property
    def sparse_criterion(self) -> str:
        """With more columns than rows, BIC keeps adding noise until the fit is perfect."""
        return "ebic" if self.plain_width * self.outputs >= len(self.data) else "bic"

    @property
    def working(self) -> Working:
        return self._working[0]

    @property
    def fixed_effects(self) -> FixedEffects | None:
        return self._working[1]

    def row_weights(self, weights: Floats) -> Floats:
        """From (samples, units) to (samples, rows), case weights included."""
        spread, own = weights[:, self.units.of_row], self.working.weights(self.data)
        return spread if own is None else spread * own

    def moments(self, weights: Floats, curved: bool) -> Floats:
        """(samples, width + targets, width + targets): cross-products of the columns and the targets."""
        source = self._curved_source if curved else self._plain_source
        if isinstance(source, WeightedProducts):
            return source(self.row_weights(weights))
        return np.tensordot(weights, source, axes=1)

    def least_squares(self, moments: Floats, target: int = 0) -> Quadratic:
        width = moments.shape[1] - self._target_count
        if moments.shape[1] > width + 1:
            kept = np.append(np.arange(width), width + target)
            moments = moments[:, kept[:, None], kept]
        return Quadratic(moments, moments[:, 0, 0])

    def likelihood(self, weights: Floats, curved: bool) -> Likelihood:
        products = self._curved_rows if curved else self._plain_rows
        return Likelihood(products, self.family, self.observed, self.row_weights(weights))

    def search_loss(self, weights: Floats, curved: bool) -> Loss:
        """In blocks, the likelihood is replaced by its expansion around a fit of all columns."""
        if not self.units.blocked:
            return self.likelihood(weights, curved)
        whole = self._expansions if curved else self._plain_expansions
        return replace(whole, matrix=np.tensordot(weights, whole.matrix, axes=1), rows=weights @ whole.rows)

    def misfit(self, deviance: Floats) -> Floats:
        """Minus twice the whole table's log-likelihood, from a deviance of the first response."""
        return self.family.misfit(deviance * self.responses[0].scale ** 2, *self._rows_and_constant)

    def unit_scores(self) -> Floats:
        """(units, width, targets): each unit's cross-products with the centred targets."""
        width = self.design.width
        if self.units.blocked:
            products, totals = self._blocks[:, :width, width:], self._blocks[:, :width, :1]
        else:
            order = np.argsort(self.units.of_row, kind="stable")
            starts = np.flatnonzero(np.diff(self.units.of_row[order], prepend=-1))
            rows = (self.matrix * self.row_weights(np.ones((1, len(self.units)))).T)[order]
            products = np.stack([np.add.reduceat(rows * y[order, None], starts) for y in self.targets], -1)
            totals = np.add.reduceat(rows, starts)[..., None]
        count = totals[:, 0].sum()
        mean_x, mean_y = totals.sum(axis=0) / count, products[:, 0].sum(axis=0) / count
        return products - totals * mean_y - mean_x * (products[:, :1] - totals[:, :1] * mean_y)

    @cached_property
    def matrix(self) -> Floats:
        """Every row in hand at once: only for short tables and for likelihoods."""
        return self.working.matrix(self.data)

    @cached_property
    def observed(self) -> Observed:
        return self.working.observed(self.data)

    @cached_property
    def targets(self) -> Floats:
        return self.working.targets(self.data)

    @cached_property
    def _working(self) -> tuple[Working, FixedEffects | None]:
        return make_working(self.data, self.design, self.plain_width, self.family, self.responses)

    @property
    def _target_count(self) -> int:
        return len(self.responses) * self.outputs

    @cached_property
    def _rows_and_constant(self) -> tuple[float, float]:
        return self.data.total(partial(_rows_and_constant, self.working))

    @cached_property
    def _curved_rows(self) -> WeightedProducts:
        return WeightedProducts(self.matrix)

    @cached_property
    def _plain_rows(self) -> WeightedProducts:
        return WeightedProducts(self.matrix[:, : self.plain_width])

    @cached_property
    def _curved_source(self) -> WeightedProducts | Floats:
        if self.units.blocked:
            return self._blocks
        return WeightedProducts(np.vstack([self.matrix.T, self.targets]).T)

    @cached_property
    def _plain_source(self) -> WeightedProducts | Floats:
        source = self._curved_source
        if self.plain_width == self.design.width:
            return source
        kept = np.r_[: self.plain_width, self.design.width : self.design.width + self._target_count]
        if isinstance(source, WeightedProducts):
            return WeightedProducts(source.matrix[:, kept])
        return source[:, kept[:, None], kept]

    def _sum_by_unit(self, size: int, square: Square) -> Floats:
        """(units, size, size). Given rows sorted by unit, `square` gives what sums one stretch of them."""
        return self.data.total(partial(_by_unit, self.units.assign, len(self.units), size, square))[0]

    @cached_property
    def _blocks(self) -> Floats:
        return self._sum_by_unit(self.design.width + self._target_count, partial(_products, self.working))

    @cached_property
    def _expansions(self) -> Quadratic:
        only = np.array([0])
        whole = self.likelihood(np.ones((1, len(self.units))), curved=False)
        centre = np.zeros((self.outputs, self.design.width))
        # An overfitted centre would give most rows no weight. This penalty fades as the table grows.
        slopes = np.tile(np.arange(self.plain_width) > 0, (1, self.outputs))
        fitted = whole.minimise(only, Ridge(CENTRE_PENALTY * self.plain_width * slopes)).beta
        centre[:, : self.plain_width] = fitted.reshape(self.outputs, -1)
        expand = partial(_expansion, self.working, centre.reshape(1, -1), whole.extra(only, fitted)[0])
        rows = self.units.sizes * self.working.worth
        return Quadratic(
            self._sum_by_unit(centre.size + 1, expand), rows, self.outputs, whole.estimates_dispersion
        )

    @cached_property
    def _plain_expansions(self) -> Quadratic:
        return self._expansions.first_columns(self.plain_width)


def _rows_and_constant(working: Working, batch: Dataset) -> tuple[float, float]:
    weights = working.weights(batch)
    weights = np.ones(len(batch)) if weights is None else weights
    return float(weights.sum()), float(
        (weights * working.family.constant(working.family.observed(batch))).sum()
    )


def _by_unit(
    assign: Callable[[Dataset], Ints], units: int, size: int, square: Square, batch: Dataset
) -> tuple[Floats]:
    of_row, totals = assign(batch), np.zeros((units, size, size))
    stretch, counts = square(batch.take(np.argsort(of_row, kind="stable"))), np.bincount(of_row)
    for unit, end in zip(np.flatnonzero(counts), counts.cumsum()[counts > 0], strict=True):
        totals[unit] = stretch(slice(end - counts[unit], end))
    return (totals,)


def _products(working: Working, batch: Dataset) -> Callable[[slice], Floats]:
    both = np.vstack([working.matrix(batch).T, working.targets(batch)])
    if (weights := working.weights(batch)) is not None:
        both *= np.sqrt(weights)
    return lambda rows: both[:, rows] @ both[:, rows].T


def _expansion(working: Working, centre: Floats, extra: Floats, batch: Dataset) -> Callable[[slice], Floats]:
    matrix, observed, weights = working.matrix(batch), working.observed(batch), working.weights(batch)
    counts = (np.ones(len(batch)) if weights is None else weights)[None]

    def expand(rows: slice) -> Floats:
        piece = Likelihood(
            WeightedProducts(matrix[rows]), working.family, observed.take(rows), counts[:, rows], None, extra
        )
        return piece.near(np.array([0]), centre).matrix[0]

    return expand
