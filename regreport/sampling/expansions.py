"""Quadratic expansions that stand in for a likelihood in the resamples' searches."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.parallel import cached_property
from regreport.sampling.working import Working
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.first_order import Effort, penalised_fit
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.over_rows import ONLY, converge
from regreport.solvers.penalties import Ridge
from regreport.solvers.quadratic import Quadratic
from regreport.solvers.submodels import AMPLE_ROWS, NEAR_ENOUGH, ridge_fit

if TYPE_CHECKING:
    from regreport.sampling.resampler import Resampler

CENTRE_PENALTY = 0.1  # for each column
CLOSE = 2e-3  # the mean square of the last step's change in the linear predictor


def centres(table: "Resampler", weights: Floats) -> Floats:
    """(samples, outputs, design width): each sample's fit of the plain columns."""
    which, width = np.arange(len(weights)), table.plain_width
    # An overfitted centre would give most rows no weight. This penalty fades as the table grows.
    penalty = Ridge(CENTRE_PENALTY * width * np.tile(np.arange(width) > 0, (len(which), table.outputs)))
    loss = table.likelihood(weights, curved=False)
    if len(table.data) < AMPLE_ROWS * loss.parameters:
        beta = penalised_fit(loss, which, penalty, None, Effort(1e-4, 4e8))
    else:
        beta = ridge_fit(loss, which, penalty, None, NEAR_ENOUGH).beta
    return np.pad(
        beta.reshape(len(which), table.outputs, -1), ((0, 0), (0, 0), (0, table.design.width - width))
    )


def around_own_centres(table: "Resampler", weights: Floats, curved: bool) -> Quadratic:
    """No row outside a sample has any part in its expansion."""
    own = centres(table, weights)[:, :, : table.width(curved)]
    return table.likelihood(weights, curved).near(np.arange(len(own)), own.reshape(len(own), -1))


def around_every_row(table: "Resampler") -> "AroundOneCentre":
    """Of a long table. The sample's fit is near, but not by the standard errors of all the rows."""
    family, width, whole = table.family, table.plain_width, np.ones((1, len(table.units)))
    beta = centres(table, whole)[:, :, :width].reshape(1, -1)
    start = beta[0], table.likelihood(whole, curved=False).extra(ONLY, beta)[0]
    ridge = CENTRE_PENALTY * width * np.tile(np.arange(width) > 0, table.outputs)
    loss = partial(_batch_loss, table.working.first_columns(width))
    step = converge(
        table.data, family, loss, start, lambda step: step.gain < CLOSE * step.slopes.curvature[0, 0], ridge
    )
    centre, extra = step.taken(family)
    padded = np.pad(centre.reshape(table.outputs, -1), ((0, 0), (0, table.design.width - width)))
    return AroundOneCentre(table, padded, extra)


@dataclass(frozen=True)
class AroundOneCentre:
    """Every sample's expansion is then a sum over its units."""

    table: "Resampler"
    centre: Floats  # (outputs, plain or design width)
    extra: Floats | None = None  # unless the rows in hand decide it

    def of(self, weights: Floats, curved: bool) -> Quadratic:
        if not self.table.units.blocked:
            each = np.tile(self.flat(curved), (len(weights), 1))
            return self.table.likelihood(weights, curved).near(np.arange(len(weights)), each)
        units = self._blocks if curved else self._plain_blocks
        return replace(units, matrix=np.tensordot(weights, units.matrix, axes=1), rows=weights @ units.rows)

    def flat(self, curved: bool) -> Floats:
        return self.centre[:, : self.table.width(curved)].reshape(1, -1)

    @cached_property
    def _blocks(self) -> Quadratic:
        table, width = self.table, self.centre.shape[1]
        if (extra := self.extra) is None:
            curved = bool(self.centre[:, table.plain_width :].any())
            whole = table.likelihood(np.ones((1, len(table.units))), curved)
            extra = whole.extra(ONLY, self.centre[:, : whole.parameters // table.outputs].reshape(1, -1))[0]
        expand = partial(_expansion, table.working.first_columns(width), self.centre.reshape(1, -1), extra)
        sums = table.sum_by_unit(self.centre.size + 1, expand)
        return Quadratic(sums, table.unit_rows, table.outputs, table.family.estimates_dispersion)

    @cached_property
    def _plain_blocks(self) -> Quadratic:
        return self._blocks.first_columns(self.table.plain_width)


def _batch_loss(working: Working, extra: Floats, batch: Dataset) -> Likelihood:
    products, weights = WeightedProducts(working.matrix(batch)), working.weights(batch)
    counts = (np.ones(len(batch)) if weights is None else weights)[None]
    return Likelihood(products, working.family, working.observed(batch), counts, None, extra)


def _expansion(working: Working, centre: Floats, extra: Floats, batch: Dataset) -> Callable[[slice], Floats]:
    loss = _batch_loss(working, extra, batch)

    def expand(rows: slice) -> Floats:
        products, observed = WeightedProducts(loss.products.matrix[rows]), loss.observed.take(rows)
        piece = replace(loss, products=products, observed=observed, weights=loss.weights[:, rows], wider=loss)
        return piece.near(ONLY, centre).matrix[0]

    return expand
