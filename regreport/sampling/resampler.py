"""The table as resampling sees it: any weights over its units give moments and losses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.families.family import Family, Observed, Response
from regreport.parallel import cached_property
from regreport.sampling.expansions import AroundOneCentre, around_every_row, centres
from regreport.sampling.units import MIN_BLOCKED_ROWS, Units
from regreport.sampling.working import Working, make_working
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.fixed_effects import FixedEffects
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.quadratic import Quadratic
from regreport.solvers.submodels import AMPLE_ROWS

WIDE = 300  # columns, past which a table with fewer rows than columns never forms their cross-products
MAX_EXACT_WORK = 2e7  # parameters ** 2 * (rows + parameters), for exact searches in every resample
ORDINARY_TERMS = 30  # more make those searches longer in proportion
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
        return "ebic" if self.plain_width * self.outputs >= self.data.all_rows else "bic"

    @property
    def wide(self) -> bool:
        return self.plain_width > WIDE and self.plain_width >= max(len(self.data), self.units.sizes.sum())

    def width(self, curved: bool) -> int:
        return self.design.width if curved else self.plain_width

    def approximate(self, curved: bool) -> bool:
        """Whether the resamples' searches run on expansions of the likelihood."""
        size, rows = self.outputs * self.width(curved), len(self.data)
        steps = max(1, (self.design.owners[self.plain_width - 1] + 1) / ORDINARY_TERMS)
        ample = rows >= max(MIN_BLOCKED_ROWS, AMPLE_ROWS * self.outputs * self.plain_width)
        costly = self.units.blocked or ample or size**2 * (rows + size) * steps > MAX_EXACT_WORK
        return costly and not self.family.least_squares and not self.wide

    @property
    def expands_all(self) -> bool:
        """Whether the whole table's searches do too, as its rows are not in hand."""
        return self.data.rows is not None and not self.family.least_squares

    @cached_property
    def shared_centre(self) -> AroundOneCentre | None:
        """For the folds of a long table. In a shorter one, a fold's own rows would show in the centre."""
        if self.expands_all:
            return around_every_row(self)
        if not self.units.blocked or len(self.data) < AMPLE_ROWS * self.outputs * self.plain_width:
            return None
        return AroundOneCentre(self, centres(self, np.ones((1, len(self.units))))[0])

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

    def likelihood(self, weights: Floats, curved: bool, response: int = 0) -> Likelihood:
        products = self._curved_rows if curved else self._plain_rows
        observed = self.working.observed(self.data, response) if response else self.observed
        return Likelihood(products, self.family, observed, self.row_weights(weights))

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
        return self.data.total(partial(_rows_and_constant, self.working), reads=())

    @cached_property
    def _curved_rows(self) -> WeightedProducts:
        return WeightedProducts(self.matrix)

    @cached_property
    def _plain_rows(self) -> WeightedProducts:
        return WeightedProducts(
            self.working.first_columns(self.plain_width).matrix(self.data)
            if self.units.blocked
            else self.matrix[:, : self.plain_width]
        )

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

    @property
    def unit_rows(self) -> Floats:
        """(units,): the rows that each counts for in a search, also those that are not in hand."""
        return self.units.sizes * self.working.worth if self.data.rows is None else self._blocks[:, 0, 0]

    def sum_by_unit(self, size: int, square: Square) -> Floats:
        """(units, size, size). Given rows sorted by unit, `square` gives what sums one stretch of them."""
        return self.data.total(partial(_by_unit, self.units.assign, len(self.units), size, square))[0]

    @cached_property
    def _blocks(self) -> Floats:
        return self.sum_by_unit(self.design.width + self._target_count, partial(_products, self.working))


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
