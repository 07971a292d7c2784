"""What holds coefficients back. Each penalty can minimise a quadratic plus itself.

A quadratic is b'Hb - 2c'b, with H = curvature[which] and c = slope. `problems` says which of the
penalty's own rows are being solved.
"""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.algebra import JITTER, diagonal, solve_within, times

MAX_ACTIVE_SET_STEPS = 500


@dataclass(frozen=True)
class Subset:
    """No penalty on the coefficients in `masks`; the others are zero."""

    masks: Bools

    def cost(self, beta: Floats, problems: Ints) -> Floats:
        return np.zeros(len(beta))

    def solve(self, curvature: Floats, which: Ints, slope: Floats, start: Floats, problems: Ints) -> Floats:
        if not start.any():
            return solve_within(curvature, which, slope, self.masks[problems])
        # Solving for the step keeps the jitter from biasing the answer.
        gradient = slope - times(curvature[which], start)
        return start + solve_within(curvature, which, gradient, self.masks[problems])


@dataclass(frozen=True)
class Ridge:
    """The sum of strength * b**2."""

    strength: Floats

    def cost(self, beta: Floats, problems: Ints) -> Floats:
        return (self.strength[problems] * beta**2).sum(axis=1)

    def solve(self, curvature: Floats, which: Ints, slope: Floats, start: Floats, problems: Ints) -> Floats:
        systems = curvature[which]
        diagonal(systems)[:] += self.strength[problems] + 1e-12 + JITTER * diagonal(systems)
        return np.linalg.solve(systems, slope[..., None])[..., 0]


@dataclass(frozen=True)
class Lasso:
    """The sum of 2 * strength * |b|."""

    strength: Floats

    def cost(self, beta: Floats, problems: Ints) -> Floats:
        return 2 * (self.strength[problems] * np.abs(beta)).sum(axis=1)

    def solve(self, curvature: Floats, which: Ints, slope: Floats, start: Floats, problems: Ints) -> Floats:
        """An active-set method: exact, and a few small solves from a warm start."""
        strength = self.strength[problems]
        free = strength == 0
        beta, signs = start.copy(), np.sign(start)
        todo = np.arange(len(beta))
        for _ in range(MAX_ACTIVE_SET_STEPS):
            now, sign = beta[todo], signs[todo]
            right = slope[todo] - strength[todo] * sign
            goal = solve_within(curvature, which[todo], right, (sign != 0) | free[todo])
            # Walk towards the goal until a coefficient would change sign, and release that one.
            crossing = (goal * sign < 0) & ~free[todo]
            reach = np.divide(now, now - goal, out=np.ones_like(now), where=crossing)
            step = reach.min(axis=1, keepdims=True)
            released = crossing & (reach <= step)
            now = np.where(released, 0.0, now + step * (goal - now))
            sign[released] = 0
            unfinished = crossing.any(axis=1)

            arrived = np.flatnonzero(~unfinished)
            at = todo[arrived]
            pull = slope[at] - times(curvature[which[at]], now[arrived])
            entering = (sign[arrived] == 0) & ~free[at] & (np.abs(pull) > strength[at] * (1 + 1e-7))
            sign[arrived] += np.sign(pull) * entering
            unfinished[arrived] = entering.any(axis=1)

            beta[todo], signs[todo] = now, sign
            todo = todo[unfinished]
            if not todo.size:
                break
        return beta


Penalty = Subset | Ridge | Lasso
