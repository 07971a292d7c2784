"""A batch of resamples, with the losses and the searcher that candidates fit on."""

from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.parallel import cached_property
from regreport.sampling.resampler import Resampler
from regreport.search.searcher import Searcher
from regreport.search.space import Space
from regreport.settings import Settings
from regreport.solvers.likelihood import Loss
from regreport.solvers.quadratic import Quadratic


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

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        return self.table.design.width if self.curved else self.table.plain_width

    def only(self, which: Ints | slice) -> "Samples":
        return replace(self, weights=self.weights[which], known_moments=self.moments[which])

    def of_response(self, response: int) -> "Samples":
        return replace(self, response=response, known_moments=self.moments)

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
    def gram(self) -> Quadratic:
        return self.table.least_squares(self.moments, self.response)

    @cached_property
    def loss(self) -> Loss:
        """What searches and tuning use."""
        return (
            self.gram
            if self.table.family.least_squares
            else self.table.search_loss(self.weights, self.curved)
        )

    @cached_property
    def exact(self) -> Loss:
        """What final coefficients are fitted on."""
        return self.table.likelihood(self.weights, self.curved) if self.approximate else self.loss

    @property
    def approximate(self) -> bool:
        return self.table.units.blocked and not self.table.family.least_squares

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.loss, self.gram, self.space, self.settings, self.whole_table_first)

    def coefficients(self, inside: Bools, exact: bool = True) -> Floats:
        """(samples, outputs, width): each sample's fit of its own model, on the working scale."""
        which, masks = np.arange(len(self)), self.space.parameters(inside, self.table.outputs)
        known = self._known[exact]
        keys = [(sample, row.tobytes()) for sample, row in enumerate(inside)]
        new = which[[key not in known for key in keys]]
        if new.size:
            beta = self.loss.estimate(new, masks[new])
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
