"""Newton's method on many fits at once."""

from typing import TYPE_CHECKING

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.solvers.algebra import times
from regreport.solvers.penalties import Penalty, Subset
from regreport.solvers.quadratic import Solution
from regreport.solvers.quasi_newton import cut_back

if TYPE_CHECKING:
    from regreport.solvers.likelihood import Likelihood

MAX_ITERATIONS = 80
# Under separation each Newton step adds about 1 to some log-odds however little the deviance falls.
RUNAWAY_STEP = 0.3
CRAWL = (0.3, 0.45)  # each such step then promises about 1/e of the last, and several can be taken as one
LONGEST_STRIDE = 7.0
# Under 2 ln 2, every row's own class has over half the probability, so scaling up takes the deviance to zero.
ALL_RIGHT = 1.38
SATURATED = 10.0  # a working coefficient past which rows may have lost their curvature


def newton(
    loss: "Likelihood", which: Ints, penalty: Penalty, start: Floats | None, tolerance: float
) -> Solution:
    """Until the predicted fall in deviance is under `tolerance`; the step that predicts it is still taken."""
    count = len(which)
    masks = penalty.masks if isinstance(penalty, Subset) else None
    beta = np.zeros((count, loss.parameters)) if start is None else start.copy()
    if masks is not None:
        beta *= masks
        unsaturate(loss, which, beta)
    # A step that does harm is cut back. Zero serves as the point before the first.
    accepted, lowest = np.zeros_like(beta), loss.at_zero.deviance[which]
    deviance, last_step = lowest.copy(), np.zeros_like(beta)
    promised, perfect = np.zeros(count), np.zeros(count, dtype=bool)
    todo = np.arange(count)
    for _ in range(MAX_ITERATIONS):
        now = beta[todo]
        misfit, gradient, curvature = loss.derivatives(
            which[todo], now, None if masks is None else masks[todo]
        )
        cost = penalty.cost(now, todo)
        better = misfit + cost <= lowest[todo] * (1 + 1e-10) + 1e-9
        goal = penalty.solve(curvature, np.arange(len(todo)), gradient + times(curvature, now), now, todo)
        step = goal - now
        fall = ((2 * gradient - times(curvature, step)) * step).sum(axis=1)
        gain = fall + cost - penalty.cost(goal, todo)
        perfect[todo] = better & (misfit < ALL_RIGHT) & (masks is not None and loss.family.classes > 0)
        done = perfect[todo] | better & (gain < tolerance)

        last = promised[todo]
        crawling = ~done & (gain < 1) & (gain > CRAWL[0] * last) & (gain < CRAWL[1] * last)
        if masks is not None and crawling.any():
            stride = np.log(np.maximum(gain[crawling], tolerance) / tolerance).clip(1, LONGEST_STRIDE)
            goal[crawling] = now[crawling] + stride[:, None] * step[crawling]
        back: Floats = np.ones(len(todo))
        if not better.all():
            rise = (
                cost
                - penalty.cost(accepted[todo], todo)
                - 2 * (gradient * (now - accepted[todo])).sum(axis=1)
            )
            back = cut_back(last, misfit + cost - lowest[todo], rise if loss.family.classes else None)
        promised[todo] = np.where(better, gain, last * back)

        good = todo[better]
        accepted[good], lowest[good], last_step[good] = now[better], (misfit + cost)[better], step[better]
        deviance[good] = (misfit - fall * done)[better]
        beta[todo] = np.where(better[:, None], goal, accepted[todo] + back[:, None] * (now - accepted[todo]))
        todo = todo[~done]
        if not todo.size:
            break
    beta[todo], beta[perfect], deviance[perfect] = accepted[todo], accepted[perfect], 0.0
    separated = perfect
    if masks is not None:
        separated |= loss.reach(which, accepted, last_step) > RUNAWAY_STEP
        if todo.size and start is not None:  # a start from a separated model can lead nowhere
            afresh = newton(loss, which[todo], Subset(masks[todo]), None, tolerance)
            beta[todo], deviance[todo], separated[todo] = afresh
    return Solution(beta, np.maximum(deviance, 0.0), separated)


def unsaturate(loss: "Likelihood", which: Ints, beta: Floats) -> None:
    """Halve huge starting coefficients while that helps: Newton cannot see a row that is surely wrong."""
    todo = np.flatnonzero(np.abs(beta).max(axis=1) > SATURATED)
    current = loss.deviance(which[todo], beta[todo]) if todo.size else np.empty(0)
    while todo.size:
        halved = loss.deviance(which[todo], beta[todo] / 2)
        todo, current = todo[halved < current], halved[halved < current]
        beta[todo] /= 2
