"""The expansion of a likelihood around a search's current model, on which its next moves are estimated."""

from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.quadratic_scorer import QuadraticScorer
from regreport.search.space import Space
from regreport.solvers.guide import Guide
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.quadratic import Quadratic

STALE = 0.03  # the share by which the deviance may move before a costly expansion is made again


@dataclass(frozen=True)
class LocalExpansion:
    """Of the only sample. Without `adding` it holds only the model's own columns."""

    scorer: QuadraticScorer
    guide: Guide
    deviance: float
    adding: bool

    @classmethod
    def of(
        cls, loss: Likelihood, space: Space, inside: Bools, beta: Floats, deviance: float, adding: bool
    ) -> "LocalExpansion":
        columns = space.columns(inside) | adding
        kept: Ints = np.append(np.flatnonzero(np.tile(columns, loss.outputs)), loss.parameters)
        near = loss.narrowed(columns).near(np.array([0]), beta[None, kept[:-1]])
        matrix = np.zeros((1, loss.parameters + 1, loss.parameters + 1))
        matrix[0, kept[:, None], kept] = near.matrix[0]
        scorer = QuadraticScorer(near, replace(space, owner=space.owner[columns]), inside)
        return cls(
            scorer,
            Guide(Quadratic(matrix, near.rows, near.outputs, near.estimates_dispersion)),
            deviance,
            adding,
        )

    def serves(self, deviance: float, adding: bool) -> bool:
        return adding <= self.adding and abs(deviance - self.deviance) < STALE * self.deviance

    def at(self, inside: Bools) -> QuadraticScorer:
        for term in np.flatnonzero(self.scorer.inside[0] != inside):
            self.scorer.toggle(np.array([0]), np.array([term]))
        return self.scorer
