"""The exact best subset for a likelihood, by branch and bound with warm starts.

Dropping terms never lowers the deviance. So a node's deviance, plus the penalty for the terms that its
subtree must keep, bounds the whole subtree. Terms are ordered by what dropping each costs, dearest first,
which puts the largest subtrees under the worst bounds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.search.likelihood_scorer import COSTLY_FIT, fit_cost, fit_subsets
from regreport.search.rules import Misfit
from regreport.search.space import Space
from regreport.solvers.algebra import times
from regreport.solvers.likelihood import Likelihood, Loss
from regreport.solvers.newton import SATURATED
from regreport.solvers.quadratic import Quadratic

BATCH = 128
MAX_REHEARSED = 2e10  # fits * parameters ** 3
SLACK = 1e-7
SEPARATED_COST = 4  # near separation a fit takes about this many times the steps


@dataclass(frozen=True)
class SubsetTree:
    near: Quadratic  # the likelihood's expansion around the full model
    sample: int
    space: Space
    spare: int  # aliased columns in the full model, which may cost no penalty
    penalty: float  # for each parameter
    misfit: Misfit

    def best(self, loss: Likelihood, starts: Bools, work: float) -> tuple[Bools, bool]:
        """The best model found, and whether it is proven."""
        fits = work / fit_cost(loss)
        if np.abs(self._fit(loss, np.ones((1, self.space.terms), dtype=bool))[1]).max() > SATURATED:
            fits /= SEPARATED_COST
        # A rehearsal on the expansion shows, for next to nothing, whether the budget can be enough.
        if (
            fit_cost(loss) > COSTLY_FIT
            and not self._search(self.near, starts, min(fits, MAX_REHEARSED / loss.parameters**3))[1]
        ):
            fits = 0
        best, finished = self._search(loss, starts, fits)
        return best, finished and not self.spare

    def _fit(self, loss: Loss, models: Bools, start: Floats | None = None) -> tuple[Floats, Floats]:
        deviance, beta = fit_subsets(loss, self.space, np.full(len(models), self.sample), models, start)
        return self._misfit(deviance), beta

    def _misfit(self, deviance: Floats) -> Floats:
        return self.misfit(deviance, self.near.rows[self.sample])

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.pinv(self.near.matrix[self.sample, :-1, :-1], hermitian=True)

    def _search(self, loss: Loss, starts: Bools, fits_left: float) -> tuple[Bools, bool]:
        space = self.space
        charge = self.penalty * loss.outputs * space.widths
        everything = np.ones((1, space.terms), dtype=bool)
        root = self._fit(loss, everything)[1]
        values = self._fit(loss, starts, root.repeat(len(starts), axis=0))[0] + starts @ charge
        best, lowest = starts[values.argmin()], values.min()
        free = np.flatnonzero(~space.keep)
        if not free.size or fits_left < 2 * len(free):
            return best, not free.size
        alone = self._fit(loss, np.arange(space.terms) != free[:, None], root.repeat(len(free), axis=0))[0]
        order = np.argsort(-alone, kind="stable")
        free, alone = free[order], alone[order]
        certain = charge[space.keep].sum() - self.penalty * loss.outputs * self.spare

        # A node is a model, the position from which its terms may still be dropped, a bound and a start.
        stack = [(everything, np.array([0]), np.array([-np.inf]), root)]
        while stack:
            inside, position, bound, beta = stack.pop()
            if len(inside) > BATCH:
                stack.append((inside[:-BATCH], position[:-BATCH], bound[:-BATCH], beta[:-BATCH]))
            alive = np.flatnonzero(bound < lowest - SLACK)
            alive = alive[alive >= len(inside) - BATCH]
            if not alive.size:
                continue
            if (fits_left := fits_left - len(alive)) < 0:
                return best, False
            inside, position = inside[alive], position[alive]
            masks = space.parameters(inside, loss.outputs)
            start = _warm(beta[alive], masks, self._inverse)
            beta, deviance, _ = loss.least_deviance(np.full(len(alive), self.sample), masks, start)
            deviance = self._misfit(deviance)
            values = np.where(
                (space.needed(inside) & ~inside).any(axis=1), np.inf, deviance + inside @ charge
            )
            if values.min() < lowest - SLACK:
                best, lowest = inside[values.argmin()], values.min()

            held = inside[:, free] * charge[free]
            bounds = np.maximum(deviance[:, None], alone) + held.cumsum(axis=1) - held + certain
            dropped, parent = np.nonzero(((np.arange(len(free)) >= position[:, None]) & (bounds < lowest)).T)
            children = inside[parent]
            children[np.arange(len(parent)), free[dropped]] = False
            stack.append((children, dropped + 1, bounds[parent, dropped], beta[parent]))
        return best, True


def _warm(beta: Floats, masks: Bools, inverse: Floats) -> Floats:
    """The parent's fit, with the dropped coefficients' work handed to their correlates."""
    if np.abs(beta).max() > SATURATED:  # separated: the curvature says nothing
        return beta
    dropped = ~masks
    system = np.where(dropped[:, :, None] & dropped[:, None, :], inverse, 0.0) + np.eye(len(inverse)) * (
        masks[:, :, None] + 1e-10
    )
    return beta - times(inverse, np.linalg.solve(system, (beta * dropped)[..., None])[..., 0])
