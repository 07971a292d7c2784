"""A batch of resamples, with the losses and the searcher that candidates fit on."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.families.family import Observed
from regreport.families.linear import Linear
from regreport.parallel import cached_property
from regreport.sampling.expansions import AroundOneCentre, around_own_centres
from regreport.sampling.resampler import Resampler
from regreport.search.searcher import Searcher
from regreport.search.space import Space
from regreport.settings import Settings
from regreport.solvers.guide import Guide
from regreport.solvers.likelihood import Loss
from regreport.solvers.quadratic import Quadratic
from regreport.solvers.row_quadratic import RowQuadratic

VERY_LONG = 200_000  # rows


class ColumnSums(NamedTuple):
    totals: Floats  # (samples, width); the intercept's is the rows
    squares: Floats
    cross: Floats  # (samples, outputs, width), with the first response's targets


@dataclass(frozen=True)
class Samples:
    table: Resampler
    weights: Floats  # (samples, units)
    settings: Settings
    full_space: Space  # over the plain and the curved terms
    whole_table_first: bool = True
    curved: bool = False
    response: int = 0
    known_moments: Floats | None = None  # where these samples are some of others
    centre: AroundOneCentre | None = None  # for samples that hold nothing out

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        return self.table.width(self.curved)

    def only(self, which: Ints | slice) -> "Samples":
        return replace(
            self, weights=self.weights[which], known_moments=None if self.table.wide else self.moments[which]
        )

    def of_response(self, response: int) -> "Samples":
        return replace(self, response=response, known_moments=None if self.table.wide else self.moments)

    def reweighted(self, weights: Floats) -> "Samples":
        return replace(self, weights=weights, known_moments=None)

    @cached_property
    def with_curves(self) -> "Samples":
        return replace(self, curved=True, known_moments=None)

    @cached_property
    def space(self) -> Space:
        full = self.full_space
        owner = full.owner[: self.width]
        terms = slice(owner.max() + 1)
        return Space(owner, full.needs[terms, terms], full.keep[terms], full.offered[terms])

    @cached_property
    def moments(self) -> Floats:
        if self.known_moments is not None:
            return self.known_moments
        return self.table.moments(self.weights, self.curved)

    @cached_property
    def column_sums(self) -> ColumnSums:
        """The edges and the diagonal of `moments`, which a wide table does without."""
        width, table = self.width, self.table
        if not table.wide:
            moments = self.moments[:, :, :width]
            return ColumnSums(
                moments[:, 0], moments.diagonal(axis1=1, axis2=2), moments[:, width : width + table.outputs]
            )
        weights, matrix = table.row_weights(self.weights), table.matrix[:, :width]
        return ColumnSums(
            weights @ matrix,
            weights @ matrix**2,
            (weights[:, None] * table.targets[: table.outputs]) @ matrix,
        )

    @cached_property
    def gram(self) -> Quadratic | RowQuadratic:
        if not self.table.wide:
            return self.table.least_squares(self.moments, self.response)
        target = Observed(self.table.targets[[self.response]])
        squares = replace(self.table.likelihood(self.weights, self.curved), family=Linear(), observed=target)
        return squares.near_by_rows(np.arange(len(self)), np.zeros((len(self), self.width)))

    @property
    def approximate(self) -> bool:
        return self.table.approximate(self.curved)

    @cached_property
    def exact(self) -> Loss:
        """What final coefficients are fitted on."""
        if self.table.family.least_squares and isinstance(self.gram, Quadratic):
            return self.gram
        loss = self.table.likelihood(self.weights, self.curved, self.response)
        return replace(loss, guide=self._guide) if self.approximate else loss

    @cached_property
    def loss(self) -> Loss:
        """What tuning fits on and is judged by."""
        if not self.approximate:
            return self.exact
        return self.expansion if self._shared else self.table.likelihood(self.weights, self.curved)

    @cached_property
    def expansion(self) -> Quadratic:
        if self._shared is None:
            return around_own_centres(self.table, self.weights, self.curved)
        return self._shared.of(self.weights, self.curved)

    @property
    def _shared(self) -> AroundOneCentre | None:
        return self.centre or self.table.shared_centre

    @property
    def _guide(self) -> Guide:
        if self._shared is None or self.table.data.all_rows < VERY_LONG and not self.table.expands_all:
            return Guide(self.expansion)
        centre = self._shared.flat(self.curved).repeat(len(self), axis=0)
        return Guide(self.expansion, self.expansion.deviance(np.arange(len(self)), centre))

    @cached_property
    def searcher(self) -> Searcher:
        loss = (
            self.gram
            if self.table.family.least_squares
            else self.expansion
            if self.approximate
            else self.exact
        )
        first = self.whole_table_first and not self.approximate
        return Searcher(loss, self.gram, self.space, self.settings, first, self.table.working.extra.size)

    def exact_searcher(self, space: Space) -> Searcher:
        table = self.table
        loss = (
            self.gram if table.family.least_squares else self.expansion if table.expands_all else self.exact
        )
        return Searcher(loss, self.gram, space, self.settings, extras=table.working.extra.size)

    def coefficients(self, inside: Bools, exact: bool = True) -> Floats:
        """(samples, outputs, width): each sample's fit of its own model, on the working scale."""
        which, masks = np.arange(len(self)), self.space.parameters(inside, self.table.outputs)
        known = self._known[exact]
        keys = [(sample, row.tobytes()) for sample, row in enumerate(inside)]
        new = which[[key not in known for key in keys]]
        if new.size:
            beta = (self.expansion if self.approximate else self.exact).estimate(new, masks[new])
            if exact and self.approximate:
                beta = self.exact.estimate(new, masks[new], beta)
            known.update(zip([keys[sample] for sample in new], beta, strict=True))
        return np.array([known[key] for key in keys]).reshape(len(self), self.table.outputs, -1)

    @cached_property
    def _known(self) -> dict[bool, dict[tuple[int, bytes], Floats]]:
        return {True: {}, False: {}}


def samples_of(table: Resampler, weights: Floats, settings: Settings, keep: Bools) -> Samples:
    design = table.design
    return Samples(table, weights, settings, Space(design.owner, design.needs, keep, np.ones_like(keep)))
