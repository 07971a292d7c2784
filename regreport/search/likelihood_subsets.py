"""The exact best subset for a likelihood, by branch and bound with warm starts.

Dropping terms never lowers the deviance. So a node's deviance, plus the penalty for the terms that its
subtree must keep, bounds the whole subtree. Terms are ordered by what dropping each costs, dearest first,
which puts the largest subtrees under the worst bounds.
"""

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.losses.algebra import times
from regreport.losses.likelihood import Likelihood
from regreport.losses.penalties import Subset
from regreport.search.likelihood_scorer import fit_cost, fit_subsets
from regreport.search.space import Space

BATCH = 128
SLACK = 1e-7


def best_likelihood_subset(
    loss: Likelihood, sample: int, space: Space, spare: int, penalty: float, starts: Bools, work: float
) -> tuple[Bools, bool]:
    """The best model found for one sample, and whether it is proven.

    `spare` is the number of aliased columns in the full model, which may cost no penalty.
    """
    charge = penalty * loss.outputs * space.widths
    fits_left = work / fit_cost(loss)

    def which(count: int) -> np.ndarray:
        return np.full(count, sample)

    values = fit_subsets(loss, space, which(len(starts)), starts)[0] + starts @ charge
    best, lowest = starts[values.argmin()], values.min()
    free = np.flatnonzero(~space.keep)
    if fits_left < 2 * len(free):
        return best, False

    everything = np.ones((1, space.terms), dtype=bool)
    (_,), root = fit_subsets(loss, space, which(1), everything)
    singles = np.arange(space.terms) != free[:, None]
    alone = (
        fit_subsets(loss, space, which(len(free)), singles, root.repeat(len(free), 0))[0]
        if free.size
        else free
    )
    order = np.argsort(-alone, kind="stable")
    free, alone = free[order], alone[order]
    inverse = np.linalg.pinv(loss.near(which(1), root).matrix[0, :-1, :-1], hermitian=True)
    allowance = penalty * loss.outputs * spare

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
        beta, deviance, _ = loss.minimise(
            which(len(alive)), Subset(masks), _warm(beta[alive], masks, inverse)
        )
        values = np.where((space.needed(inside) & ~inside).any(axis=1), np.inf, deviance + inside @ charge)
        if values.min() < lowest - SLACK:
            best, lowest = inside[values.argmin()], values.min()

        held = inside[:, free] * charge[free]
        kept_before = held.cumsum(axis=1) - held + charge[space.keep].sum()
        bounds = np.maximum(deviance[:, None], alone) + kept_before - allowance
        dropped, parent = np.nonzero(((np.arange(len(free)) >= position[:, None]) & (bounds < lowest)).T)
        children = inside[parent]
        children[np.arange(len(parent)), free[dropped]] = False
        stack.append((children, dropped + 1, bounds[parent, dropped], beta[parent]))
    return best, not spare


def _warm(beta: Floats, masks: Bools, inverse: Floats) -> Floats:
    """The parent's fit, with the dropped coefficients' work handed to their correlates."""
    if np.abs(beta).max() > 10:  # separated: the curvature says nothing
        return beta
    dropped = ~masks
    system = np.where(dropped[:, :, None] & dropped[:, None, :], inverse, 0.0) + np.eye(len(inverse)) * (
        masks[:, :, None] + 1e-10
    )
    return beta - times(inverse, np.linalg.solve(system, (beta * dropped)[..., None])[..., 0])
