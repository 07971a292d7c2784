"""One training set of any family, as weighted least squares around the current fit.

Several outputs are turned so that the null model's curvature is the identity. One weight for each row then
serves them all, so ten classes cost one matrix of cross-products and not forty-five.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from regreport.arrays import Floats
from regreport.families.family import Family, Observed
from regreport.solvers.likelihood import STIFFNESS, best_extra

MEMORY = 8  # steps that correct the curvature
ENOUGH = 0.05  # a fall in deviance for each output, in units of the dispersion
HALVINGS = 12
CHUNK_ROWS = 1024


class State(NamedTuple):
    linear: Floats  # (outputs, rows), turned
    extra: Floats  # (1, extras)
    deviance: float
    residuals: Floats  # (outputs, rows): the weighted scores
    weights: Floats  # (rows,): the weighted curvature
    squares: Floats  # (rows,): what each row adds to the variance of a sum of residuals


@dataclass(frozen=True)
class Problem:
    family: Family
    observed: Observed
    weights: Floats  # (rows,); zero where a row is held out
    repeats: Floats | float  # the cases that each row stands for
    turn: Floats  # (outputs, outputs): from turned linear predictors to the family's
    start: Floats  # (outputs,): a turned intercept to start from

    @classmethod
    def of(cls, family: Family, observed: Observed, weights: Floats, repeats: Floats | float) -> "Problem":
        plain = cls(family, observed, weights, repeats, np.eye(family.outputs), np.zeros(family.outputs))
        intercept, state = plain.null
        _, (score,), (curvature,) = family.derivatives(state.linear[None], observed, state.extra)
        coupling = family.coupling(score[None], observed)[0]
        mean = -(coupling * weights) @ coupling.T
        np.fill_diagonal(mean, curvature @ weights + 1e-6)
        root = np.linalg.cholesky(mean / weights.sum()).T
        return replace(plain, turn=np.linalg.inv(root), start=root @ intercept[:, 0])

    @property
    def outputs(self) -> int:
        return len(self.turn)

    @cached_property
    def rows(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def null(self) -> tuple[Floats, State]:
        """The fit of an intercept alone."""
        ones, start = np.ones((1, len(self.weights))), self.start[:, None]
        state = self.at(start @ ones, self.family.first_extra(self.observed)[None])
        return self.descend(ones, np.zeros(1), np.sqrt([[state.weights.sum()]]), start, state, steps=30)

    def at(self, linear: Floats, extra: Floats) -> State:
        family, own = self.family, (self.turn @ linear)[None]
        extra = best_extra(family, own, self.observed, self.weights[None], extra)
        (deviance,), (score,), (curvature,) = family.derivatives(own, self.observed, extra)
        turned = self.turn.T @ score
        size, squares = (self.turn**2).sum(axis=1) @ curvature, (turned**2).sum(axis=0)
        if self.outputs > 1:  # the trace of the whole turned curvature
            coupling = family.coupling(score[None], self.observed)[0]
            size += (self.turn**2).sum(axis=1) @ coupling**2 - ((self.turn.T @ coupling) ** 2).sum(axis=0)
        if family.classes:
            size += STIFFNESS * squares
        each = self.weights / self.outputs
        return State(
            linear,
            extra,
            float(deviance @ self.weights),
            turned * self.weights,
            size.clip(min=1e-9) * each,
            squares * each * self.weights / self.repeats,
        )

    def dispersion(self, state: State, parameters: float) -> float:
        """After `parameters` for each output. Where the family fixes it, only an excess is believed."""
        measured = state.squares.sum() / state.weights.sum() * self.rows / max(self.rows - parameters, 1.0)
        return max(float(measured), 1e-12 if self.family.estimates_dispersion else 1.0)

    def descend(
        self, matrix: Floats, penalties: Floats, lower: Floats, start: Floats, state: State, steps: int
    ) -> tuple[Floats, State]:
        """Lowers the deviance plus a ridge penalty, by L-BFGS from the curvature `lower @ lower.T`.

        `matrix` is (columns, rows), and `start`, at which `state` holds, (outputs, columns).
        """
        beta, history = start, list[tuple[Floats, Floats]]()
        slope = state.residuals @ matrix.T - penalties * beta
        enough = ENOUGH * self.outputs * self.dispersion(state, 0)
        for _ in range(steps):
            step = _direction(lower, slope, history)
            if self.family.least_squares:
                return beta + step, self.at((beta + step) @ matrix, state.extra)
            if np.vdot(step, slope) < enough:
                break
            height, change = state.deviance + (beta**2 @ penalties).sum(), step @ matrix
            for _ in range(HALVINGS):
                trial = self.at(state.linear + change, state.extra)
                if (
                    trial.deviance + ((beta + step) ** 2 @ penalties).sum()
                    < height - np.vdot(step, slope) / 4
                ):
                    break
                step, change = step / 2, change / 2
            else:
                break
            beta, state, last = beta + step, trial, slope
            slope = state.residuals @ matrix.T - penalties * beta
            if np.vdot(step, last - slope) > 0:
                history = [*history[1 - MEMORY :], (step, last - slope)]
        return beta, state


def cross_products(matrix: Floats, weights: Floats) -> Floats:
    """Of (columns, rows), without the rows that have no weight, a cache's worth at a time."""
    total, rows = np.zeros((len(matrix), len(matrix))), np.flatnonzero(weights)
    for start in range(0, len(rows), CHUNK_ROWS):
        some = rows[start : start + CHUNK_ROWS]
        scaled = matrix.take(some, axis=1)
        scaled *= np.sqrt(weights[some])
        total += scaled @ scaled.T  # symmetric, which halves the work
    return total


def factorise(gram: Floats, penalties: Floats) -> Floats:
    """The lower Cholesky factor of a ridge system. Column 0 is the intercept.

    A trace of penalty on the others keeps it regular, and leaves at zero a column that a fold holds constant.
    """
    system, trace = gram.copy(), 1e-9 * np.maximum(gram.diagonal(), 1e-3 * gram[0, 0])
    trace[0] = 0
    system.flat[:: len(gram) + 1] += penalties + trace
    return lapack.dpotrf(system.T, lower=True, overwrite_a=True)[0]


def inverted(lower: Floats) -> Floats:
    return lapack.dtrtri(lower, lower=True)[0]


def _direction(lower: Floats, slope: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    lengths = []
    for step, fall in reversed(history):
        lengths.append(np.vdot(step, slope) / np.vdot(step, fall))
        slope = slope - lengths[-1] * fall
    direction = lapack.dpotrs(lower, slope.T, lower=True)[0].T
    for (step, fall), length in zip(history, reversed(lengths), strict=True):
        direction = direction + (length - np.vdot(fall, direction) / np.vdot(step, fall)) * step
    return direction
