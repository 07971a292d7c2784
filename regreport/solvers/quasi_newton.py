"""Limited-memory BFGS on many problems at once, for fits whose curvature costs far more than their slope."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints

MEMORY = 8
SUFFICIENT = 1e-4  # the share of the promised fall that a step must bring
MAX_HALVINGS = 25

Objective = Callable[[Ints, Floats], tuple[Floats, Floats]]  # problems, beta -> deviance, score
Guess = Callable[[Ints, Floats], Floats]  # problems, scores -> the steps that an assumed curvature gives


class Descent(NamedTuple):
    beta: Floats  # (problems, parameters)
    value: Floats
    converged: Bools


def descend(
    objective: Objective,
    start: Floats,
    guess: Guess,
    tolerance: Floats | float,
    steps: int,
    lasso: Floats | None = None,
    floor: float = -np.inf,
    kinked: bool = False,
    least_scale: float = 0.0,
) -> Descent:
    """Until the promised fall is under `tolerance`, or the value under `floor`.

    The score is minus half the objective's gradient. `lasso` adds 2 * lasso * |beta|, by the orthant-wise
    method of Andrew and Gao (2007). The guess is rescaled after each step, but not below `least_scale`: one
    sharp bend must not make a good guess promise nothing. For `kinked`, see `cut_back`.
    """
    todo, beta = np.arange(len(start)), start.copy()
    value, score = objective(todo, beta)
    value = value + (0 if lasso is None else 2 * _dot(lasso, np.abs(beta))[:, 0])
    found = Descent(beta, value, np.zeros(len(beta), dtype=bool))
    least, scale = np.broadcast_to(tolerance, len(beta)), np.ones((len(beta), 1))
    stuck: Bools = np.zeros(len(beta), dtype=bool)
    history: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=MEMORY)
    for _ in range(steps):
        pull = score if lasso is None else _net_pull(score, beta, lasso)
        step = pull.copy()
        shares = []
        for moved, turned, inverse in reversed(history):
            shares.append(inverse * _dot(moved, step))
            step -= shares[-1] * turned
        step = scale * guess(todo, step)
        for (moved, turned, inverse), share in zip(history, reversed(shares), strict=True):
            step += (share - inverse * _dot(turned, step)) * moved
        if lasso is not None:
            step *= (beta != 0) | (lasso == 0) | (step * pull > 0)

        going = (_dot(pull, step)[:, 0] >= least[todo]) & (value >= floor)
        found.converged[todo[~going]] = True
        going &= ~stuck
        if not going.all():
            todo, beta, value, scale = todo[going], beta[going], value[going], scale[going]
            score, pull, step = score[going], pull[going], step[going]
            history = deque(((a[going], b[going], c[going]) for a, b, c in history), MEMORY)
            lasso = None if lasso is None else lasso[going]
            if not todo.size:
                break

        after, value, new_score = _line_search(objective, todo, beta, value, score, pull, step, lasso, kinked)
        moved, turned = after - beta, score - new_score
        if lasso is not None:  # what stays at zero says nothing about the curvature among the others
            turned *= (moved != 0) | (after != 0)
        bend = _dot(moved, turned)
        sound = bend > 1e-14
        history.append((moved, turned, sound / np.where(sound, bend, 1.0)))
        fitting = np.maximum(bend / np.maximum(_dot(turned, guess(todo, turned)), 1e-300), least_scale)
        scale, stuck = np.where(sound, fitting, scale), np.count_nonzero(moved, axis=1) == 0
        beta, score = after, new_score
        found.beta[todo], found.value[todo] = beta, value
    return found


def _line_search(
    objective: Objective,
    problems: Ints,
    beta: Floats,
    value: Floats,
    score: Floats,
    pull: Floats,
    step: Floats,
    lasso: Floats | None,
    kinked: bool,
) -> tuple[Floats, Floats, Floats]:
    """The new coefficients, value and score; the old ones where no part of the step helps."""
    after, value, score = beta.copy(), value.copy(), score.copy()
    todo = np.arange(len(beta))
    for _ in range(MAX_HALVINGS):
        trial = beta[todo] + step
        if lasso is not None:  # a coefficient stops at zero before it changes sign
            trial *= (trial * beta[todo] >= 0) | (lasso[todo] == 0)
        reached, slope = objective(problems[todo], trial)
        if lasso is not None:
            reached = reached + 2 * _dot(lasso[todo], np.abs(trial))[:, 0]
        promised = np.maximum(_dot(pull[todo], trial - beta[todo])[:, 0], 0)
        harm = np.fmin(reached - value[todo], 1e300)
        good = harm <= -2 * SUFFICIENT * promised
        after[todo[good]], value[todo[good]], score[todo[good]] = trial[good], reached[good], slope[good]
        if good.all():
            break
        rise = -2 * _dot(slope, step)[:, 0] if kinked else None
        todo, step = todo[~good], (step * cut_back(promised, harm, rise)[:, None])[~good]
    return after, value, score


def cut_back(promised: Floats, harm: Floats, rise: Floats | None) -> Floats:
    """The share of a harmful step to try next: the lowest point of a parabola, unless there is a kink.

    A far row of a classification costs nothing until it turns wrong, and then rises in a straight line. No
    curvature warns of it, so the step must land on the kink, where the tangents at its ends meet. `rise` is
    the slope at the far end, for such a loss.
    """
    smooth = (promised / np.maximum(2 * promised + harm, 1e-300)).clip(0.1, 0.5)
    if rise is None:
        return smooth
    kink = (rise - harm) / np.maximum(rise + 2 * promised, 1e-300)
    return np.where((np.abs(kink - 0.5) > 0.1) & (kink > 0) & (harm > 0), kink.clip(1e-4, 0.9), smooth)


def _net_pull(score: Floats, beta: Floats, lasso: Floats) -> Floats:
    return score - np.where(beta == 0, np.clip(score, -lasso, lasso), np.copysign(lasso, beta))


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->i", a, b)[:, None]
