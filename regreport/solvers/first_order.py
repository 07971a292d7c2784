"""Fits that go by the slope, and compute a costly curvature seldom or never."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.solvers.algebra import cholesky, diagonal
from regreport.solvers.newton import ALL_RIGHT, unsaturate
from regreport.solvers.penalties import Lasso, Ridge
from regreport.solvers.quasi_newton import descend

if TYPE_CHECKING:
    from regreport.solvers.likelihood import Likelihood, Loss

ROUNDS = 8
STEPS_BETWEEN_CURVATURES = (5, 40)
DAMPING = 1e-9  # of a diagonal entry
LEAST_CURVATURE = 1e-3  # bounds the step along a direction in which the rows have saturated
FAINT = 1e-6  # a ridge penalty that only keeps such a direction's coefficient from running into the thousands
STEPS = (8, 300)


class Effort(NamedTuple):
    """A costly fit stops within this share of its deviance, or after this much work on all its problems."""

    precision: float
    work: float  # see Likelihood.work


def approach(
    loss: "Likelihood",
    which: Ints,
    start: Floats,
    strength: Floats,
    tolerance: float,
    guess: Floats | None = None,
) -> tuple[Floats, Floats]:
    """The coefficients and deviances under a ridge penalty, which may be zero.

    Steps rest on the last curvature, at first on a `guess` of it, until they have cost as much as a new one.
    """
    beta, value, todo = start.copy(), np.empty(len(which)), np.arange(len(which))
    unsaturate(loss, which, beta)
    floor = ALL_RIGHT if loss.family.classes and strength.max() <= FAINT else -np.inf
    steps = int(np.clip(1.5 * loss.newton_work / loss.slope_work, *STEPS_BETWEEN_CURVATURES))
    for _ in range(ROUNDS):
        curvature = loss.derivatives(which[todo], beta[todo])[2] if guess is None else guess
        own = diagonal(curvature)
        own += strength[todo] + DAMPING * own + LEAST_CURVATURE
        objective = partial(_with_ridge, loss, which[todo], strength[todo])
        solve = partial(_solve, cholesky(curvature, 0.0)[0])
        beta[todo], value[todo], converged = descend(
            objective,
            beta[todo],
            solve,
            tolerance,
            steps,
            floor=floor,
            kinked=loss.family.classes > 0,
            least_scale=0.3,
        )
        todo, guess = todo[~converged], None
        if not todo.size:
            break
    deviance = value - (strength * beta**2).sum(axis=1)
    return beta, np.where(deviance < floor, 0.0, deviance)


def penalised_fit(
    loss: "Loss", which: Ints, penalty: Ridge | Lasso, start: Floats | None, effort: Effort
) -> Floats:
    """For standardised columns."""
    if not loss.goes_by_slope(penalty):
        return loss.minimise(which, penalty, start).beta
    start = np.zeros_like(penalty.strength) if start is None else start
    lasso = penalty.strength if isinstance(penalty, Lasso) else None
    ridge = penalty.strength if lasso is None else np.zeros((len(which), 1))
    curvature = loss.typical_curvature[which, None] + ridge
    tolerance = effort.precision * (loss.deviance(which, start) + 0.1 * loss.typical_curvature[which])
    steps = int(np.clip(effort.work / (loss.slope_work * len(which)), *STEPS))
    objective = partial(_with_ridge, loss, which, ridge)
    return descend(objective, start, lambda own, score: score / curvature[own], tolerance, steps, lasso).beta


def _with_ridge(
    loss: "Loss", which: Ints, strength: Floats, problems: Ints, beta: Floats
) -> tuple[Floats, Floats]:
    deviance, score = loss.slope(which[problems], beta)
    held = strength[problems] * beta
    return deviance + np.einsum("ij,ij->i", held, beta), score - held


def _solve(lower: Floats, problems: Ints, scores: Floats) -> Floats:
    from scipy.linalg.blas import dtrsv

    each = zip(problems, scores, strict=True)
    return np.array([dtrsv(lower[own].T, dtrsv(lower[own].T, score, trans=1)) for own, score in each])
