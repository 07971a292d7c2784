"""Fits of a likelihood on some of its columns, each by the cheapest method that serves its purpose."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.first_order import FAINT, approach
from regreport.solvers.firth import firth
from regreport.solvers.newton import SATURATED, newton
from regreport.solvers.penalties import Ridge, Subset
from regreport.solvers.quadratic import Solution

if TYPE_CHECKING:
    from regreport.solvers.likelihood import Likelihood

TOLERANCE = 1e-6  # of the predicted fall in deviance
RELATIVE = 1e-8  # the same for a search, as a share of the deviance. It is R's
ROUGH = 1e-4  # for each parameter of a costly fit that may be separated, and so converge slowly
NEAR_ENOUGH = 0.02  # where a costly fit only predicts, or only leads to a finer one
AMPLE_ROWS = 20  # for each parameter
COSTLY_STEP = 5e5  # see Likelihood.newton_work
SHARED_STEP = 5e4  # about the fixed cost of one
# Where Firth's method does not apply, a prior deviation of 3 on each slope keeps a separated fit finite.
STEADYING = 1 / 9
RUN_AWAY = 500  # a coefficient and a linear predictor that only separation reaches
EXCLUDING = 1e14  # a penalty that holds a coefficient at zero
FIRTH_SHRINKS = 0.6  # about so much more than a steadied estimate, which it starts from
FIRTH_NEAR_ENOUGH = 0.01  # for each parameter of a costly fit: a tenth of a standard error
WELL_SUPPORTED = 5  # deviance for each parameter, past which the estimators differ only in rare cells

# The loss, samples, masks, start, and a guess at the curvature.
Method = Callable[["Likelihood", Ints, Bools, Floats | None, Floats | None], Solution]


def fit_each(method: Method, loss: "Likelihood", which: Ints, masks: Bools, start: Floats | None) -> Solution:
    """Cheap fits go in one batch. A costly one gets a loss of its own columns alone."""
    if loss.newton_work < COSTLY_STEP or loss.basis is not None:
        return method(loss, which, masks, start, None)
    found = Solution(np.zeros(masks.shape), np.empty(len(which)), np.zeros(len(which), dtype=bool))
    for at, mask in _batches(loss, masks):
        kept = np.flatnonzero(mask)
        own = loss.narrowed(mask[: len(mask) // loss.outputs])
        guess = None if loss.guide is None else loss.guide.quadratic.matrix[np.ix_(which[at], kept, kept)]
        begin = None if start is None else start[np.ix_(at, kept)]
        solution = method(own, which[at], masks[np.ix_(at, kept)], begin, guess)
        found.beta[np.ix_(at, kept)], found.deviance[at], found.separated[at] = solution
    return found


def _batches(loss: "Likelihood", masks: Bools) -> list[tuple[Ints, Bools]]:
    """Problems, and the parameters that they use: those of one model, or of several small ones."""
    by_model = defaultdict(list)
    for problem, mask in enumerate(masks):
        by_model[mask.tobytes()].append(problem)
    batches: list[tuple[Ints, Bools]] = []
    for problems in by_model.values():
        at, mask = np.array(problems), masks[problems[0]]
        if batches and loss.work((batches[-1][1] | mask).sum() // loss.outputs)[1] < SHARED_STEP:
            earlier, used = batches.pop()
            at, mask = np.append(earlier, at), used | mask
        batches.append((at, mask))
    return batches


def guided(method: Method, loss: "Likelihood", which: Ints, masks: Bools, start: Floats | None) -> Solution:
    """As `fit_each`. The loss's guide supplies a missing start, and where it can be trusted the answer."""
    if loss.guide is None or loss.guide.lowest is None and start is not None:
        return fit_each(method, loss, which, masks, start)
    found = loss.guide.quadratic.minimise(which, Subset(masks))
    if (far := np.flatnonzero(~loss.guide.trusts(which, found.deviance))).size:
        begin = found.beta if start is None else start
        found.beta[far], found.deviance[far], _ = fit_each(method, loss, which[far], masks[far], begin[far])
    return found


def least_deviance(
    loss: "Likelihood", which: Ints, masks: Bools, start: Floats | None, guess: Floats | None
) -> Solution:
    """For searches, which need not know whether a fit is separated."""
    tolerance = max(TOLERANCE, RELATIVE * loss.at_zero.deviance[which].min())
    if not (loss.costly_curvature and masks.all()):
        return newton(loss, which, Subset(masks), start, tolerance)
    zero = strength = np.zeros(masks.shape)
    if loss.weights.shape[1] < AMPLE_ROWS * loss.parameters or _saturated(start):
        tolerance, strength = max(tolerance, ROUGH * loss.parameters), zero + FAINT
    beta, deviance = approach(loss, which, zero if start is None else start, strength, tolerance, guess)
    return Solution(beta, deviance, deviance == 0)


def maximum_likelihood(
    loss: "Likelihood",
    which: Ints,
    masks: Bools,
    start: Floats | None,
    guess: Floats | None,
    tolerance: float,
) -> Solution:
    """Only a true Newton step shows separation, so the fit ends with those."""
    if loss.costly_curvature and masks.all() and start is None:
        found = least_deviance(loss, which, masks, start, guess)
        start, largest = found.beta, np.abs(found.beta).max(axis=1)
        if loss.family.classes and np.minimum(largest, loss.reach(which, 0 * start, start)).min() > RUN_AWAY:
            return found._replace(separated=np.ones(len(which), dtype=bool))
    return newton(loss, which, Subset(masks), start, tolerance)


def steadying(masks: Bools, outputs: int) -> Ridge:
    strength = np.where(masks, STEADYING, EXCLUDING)
    strength[:, :: masks.shape[1] // outputs] = STEADYING / 100
    return Ridge(strength)


def steadied(
    loss: "Likelihood",
    which: Ints,
    masks: Bools,
    start: Floats | None,
    guess: Floats | None,
    tolerance: float = NEAR_ENOUGH,
) -> Solution:
    found = ridge_fit(loss, which, steadying(masks, loss.outputs), start, tolerance, guess)
    return found._replace(beta=found.beta * masks)


def ridge_fit(
    loss: "Likelihood",
    which: Ints,
    penalty: Ridge,
    start: Floats | None,
    tolerance: float,
    guess: Floats | None = None,
) -> Solution:
    if not loss.costly_curvature:
        return newton(loss, which, penalty, start, tolerance)
    start = np.zeros_like(penalty.strength) if start is None else start
    return Solution(
        *approach(loss, which, start, penalty.strength, tolerance, guess), np.zeros(len(which), bool)
    )


def finite_estimate(
    loss: "Likelihood", which: Ints, masks: Bools, start: Floats | None, guess: Floats | None
) -> Solution:
    """Maximum likelihood, or where that diverges Firth's or a steadied estimate."""
    if loss.family.least_squares:
        return newton(loss, which, Subset(masks), start, TOLERANCE)
    by_firth = loss.firth_serves(masks.sum(axis=1))
    if loss.newton_work < COSTLY_STEP:
        found = newton(loss, which, Subset(masks), start, TOLERANCE)
        start, tolerance, diverged = None, 1e-4, found.separated
        if (rest := diverged & ~by_firth).any():
            found.beta[rest] = steadied(loss, which[rest], masks[rest], None, None, TOLERANCE).beta
    else:
        found = steadied(loss, which, masks, start, guess)
        start, tolerance = found.beta.copy(), FIRTH_NEAR_ENOUGH * loss.parameters
        diverged = (found.deviance < WELL_SUPPORTED * masks.sum(axis=1)) & (loss.family.classes > 0)
        if (doubtful := np.flatnonzero(diverged)).size:
            part = loss, which[doubtful], masks[doubtful]
            closer = least_deviance(*part, start[doubtful], None).beta
            beta, _, diverged[doubtful] = maximum_likelihood(*part, closer, None, NEAR_ENOUGH)
            found.beta[doubtful] = np.where(diverged[doubtful, None], start[doubtful], beta)
    refit = partial(_firth, loss, tolerance=tolerance)
    for problem in np.flatnonzero(diverged & by_firth):
        mask = masks[problem]
        found.beta[problem, mask] = refit(
            which[problem], mask, None if start is None else FIRTH_SHRINKS * start[problem, mask]
        )
    return found


def _firth(loss: "Likelihood", sample: int, mask: Bools, start: Floats | None, tolerance: float) -> Floats:
    rows = loss.weights[sample] > 0
    matrix = loss.products.matrix[rows]
    if loss.basis is not None:
        matrix = loss.basis[sample : sample + 1].pull(matrix[None])[0]
    columns, outcomes = mask[: matrix.shape[1]], loss.observed.values[:, rows]
    return firth(matrix[:, columns], outcomes, loss.weights[sample, rows], tolerance, start).beta.ravel()


def _saturated(beta: Floats | None) -> bool:
    return beta is not None and bool(np.abs(beta).max() > SATURATED)
