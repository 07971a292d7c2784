"""The deviance of a model of any family, and Newton's method on many fits at once."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.families.family import Family, Observed
from regreport.solvers.algebra import WeightedProducts, flip, times
from regreport.solvers.firth import firth
from regreport.solvers.penalties import Penalty, Ridge, Subset
from regreport.solvers.quadratic import Quadratic, Solution

MAX_ITERATIONS = 80
TOLERANCE = 1e-6  # of the predicted fall in deviance; the step that it predicts is still taken
# Under separation each Newton step adds about 1 to some log-odds however little the deviance falls.
RUNAWAY_STEP = 0.3
CHUNK_CELLS = 100_000
# A row that is surely wrong has a slope and no curvature, so an expansion would promise any gain from it.
# This share of its squared error bounds that gain, and adds only as much to a sound model's information.
STIFFNESS = 0.01
# Under 2 ln 2, every row's own class has over half the probability, so scaling up takes the deviance to zero.
ALL_RIGHT = 1.38
SATURATED = 10.0  # a working coefficient past which rows may have lost their curvature
# Where Firth's method does not apply, a prior deviation of 3 on each slope keeps a separated fit finite.
STEADYING = 1 / 9
EXTRA_STEPS = 60
EXTRA_TOLERANCE = 1e-11


@dataclass(frozen=True)
class Likelihood:
    """Samples are weight vectors over one set of rows.

    A family's extra parameters are profiled out: every deviance is the least that they allow.
    """

    products: WeightedProducts  # holds the design matrix
    family: Family
    observed: Observed
    weights: Floats  # (samples, rows)
    basis: Floats | None = None  # see `transformed`
    fixed_extra: Floats | None = None  # (extras,), to hold them instead
    # What searches have learned about (sample, subset) pairs, shared between them.
    memory: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    def outputs(self) -> int:
        return self.family.outputs

    @property
    def estimates_dispersion(self) -> bool:
        return self.family.estimates_dispersion

    @property
    def parameters(self) -> int:
        return self.outputs * self.products.matrix.shape[1] if self.basis is None else self.basis.shape[2]

    @cached_property
    def rows(self) -> Floats:
        return self.weights.sum(axis=1)

    @cached_property
    def _first_extra(self) -> Floats:
        return self.family.first_extra(self.observed) if self.fixed_extra is None else self.fixed_extra

    @cached_property
    def _last_extra(self) -> Floats:
        """(samples, extras): each sample's latest, from which its next are found in a step or two."""
        return np.tile(self._first_extra, (len(self.weights), 1))

    @cached_property
    def _deviance_at_zero(self) -> Floats:
        zero = np.zeros((1, self.outputs, self.weights.shape[1]))
        return self.weights @ self.family.deviance(zero, self.observed, self._first_extra[None])[0]

    @property
    def _profiles(self) -> bool:
        return self.fixed_extra is None and self._first_extra.size > 0

    def samples(self, which: Ints | slice) -> "Likelihood":
        basis = None if self.basis is None else self.basis[which]
        return replace(self, weights=self.weights[which], basis=basis)

    def first_columns(self, count: int) -> "Likelihood":
        if count == self.products.matrix.shape[1]:
            return self
        return replace(self, products=WeightedProducts(self.products.matrix[:, :count]))

    def transformed(self, basis: Floats) -> "Likelihood":
        """The same loss in new coefficients a, where b = basis @ a."""
        return replace(self, basis=basis if self.basis is None else self.basis @ basis)

    def deviance(self, which: Ints, beta: Floats) -> Floats:
        parts = []
        for chunk in self._chunks(len(which)):
            linear, extra = self._position(which[chunk], beta[chunk])
            rows = self.family.deviance(linear, self.observed, extra)
            parts.append(np.einsum("ij,ij->i", rows, self.weights[which[chunk]]))
        return np.concatenate(parts)

    def extra(self, which: Ints, beta: Floats) -> Floats:
        """(problems, extras) at these coefficients."""
        if not self._profiles:
            return self._last_extra[which]
        return np.concatenate([self._position(which[c], beta[c])[1] for c in self._chunks(len(which))])

    def near(self, which: Ints, beta: Floats) -> Quadratic:
        """The second-order expansion of each sample's deviance around `beta`."""
        deviance, gradient, curvature = self.derivatives(which, beta, stiffen=True)
        pushed = times(curvature, beta)
        matrix = np.empty((len(which), self.parameters + 1, self.parameters + 1))
        matrix[:, :-1, :-1] = curvature
        matrix[:, :-1, -1] = matrix[:, -1, :-1] = gradient + pushed
        matrix[:, -1, -1] = deviance + ((2 * gradient + pushed) * beta).sum(axis=1)
        return Quadratic(matrix, self.rows[which], self.outputs, self.estimates_dispersion)

    def derivatives(
        self, which: Ints, beta: Floats, masks: Bools | None = None, stiffen: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        """Deviance, score and information. With `masks`, only those parameters' information is needed."""
        matrix = self.products.matrix
        count, outputs, width = len(which), self.outputs, matrix.shape[1]
        used = None if masks is None or self.basis is not None else masks[:, :width]
        deviance, gradient = np.empty(count), np.empty((count, outputs * width))
        information = np.empty((count, outputs, width, outputs, width))
        for chunk in self._chunks(count):
            weights, own = self.weights[which[chunk]], None if used is None else used[chunk]
            linear, extra = self._position(which[chunk], beta[chunk])
            rows, score, variance = self.family.derivatives(linear, self.observed, extra)
            deviance[chunk] = np.einsum("ij,ij->i", rows, weights)
            gradient[chunk] = ((score * weights[:, None]).reshape(-1, len(matrix)) @ matrix).reshape(
                len(rows), -1
            )
            if stiffen:
                variance = variance + STIFFNESS * score**2
            for a in range(outputs):
                information[chunk, a, :, a] = self.products(variance[:, a] * weights, own)
            coupling = self.family.coupling(score, self.observed) if outputs > 1 else score
            for a, b in combinations(range(outputs), 2):
                block = self.products(coupling[:, a] * coupling[:, b] * weights, own)
                information[chunk, a, :, b] = information[chunk, b, :, a] = -block
            if self._profiles:  # the extra parameters follow the coefficients, which flattens the deviance
                found = self.family.extra_derivatives(linear, self.observed, extra, weights)
                shared = (found.cross * weights[:, None]) @ matrix
                information[chunk, 0, :, 0] -= flip(shared) @ np.linalg.solve(found.information, shared)
        curvature = information.reshape(count, outputs * width, outputs * width)
        if self.basis is None:
            return deviance, gradient, curvature
        basis = self.basis[which]
        return deviance, times(flip(basis), gradient), flip(basis) @ curvature @ basis

    def minimise(
        self, which: Ints, penalty: Penalty, start: Floats | None = None, tolerance: float = TOLERANCE
    ) -> Solution:
        """Under separation the deviance is its limit, and the coefficients are only large."""
        count = len(which)
        masks = penalty.masks if isinstance(penalty, Subset) else None
        beta = np.zeros((count, self.parameters)) if start is None else start.copy()
        if masks is not None:
            beta *= masks
            self._unsaturate(which, beta)
        # A step that does harm is cut back. Zero serves as the point before the first.
        accepted = np.zeros_like(beta)
        lowest = self._deviance_at_zero[which]
        deviance, last_step = lowest.copy(), np.zeros_like(beta)
        promised, perfect = np.zeros(count), np.zeros(count, dtype=bool)
        todo = np.arange(count)
        for _ in range(MAX_ITERATIONS):
            now = beta[todo]
            misfit, gradient, curvature = self.derivatives(
                which[todo], now, None if masks is None else masks[todo]
            )
            cost = penalty.cost(now, todo)
            better = misfit + cost <= lowest[todo] * (1 + 1e-12) + 1e-9
            goal = penalty.solve(curvature, np.arange(len(todo)), gradient + times(curvature, now), now, todo)
            step = goal - now
            fall = ((2 * gradient - times(curvature, step)) * step).sum(axis=1)
            gain = fall + cost - penalty.cost(goal, todo)
            perfect[todo] = better & (misfit < ALL_RIGHT) & (masks is not None and self.family.classes > 0)
            done = perfect[todo] | better & (gain < tolerance)
            # The lowest point of the parabola that has the promised slope and the harm that was done.
            harm = misfit + cost - lowest[todo]
            back = (promised[todo] / np.maximum(2 * promised[todo] + harm, 1e-300)).clip(0.1, 0.5)
            promised[todo] = np.where(better, gain, promised[todo] * back)

            good = todo[better]
            accepted[good], lowest[good], last_step[good] = now[better], (misfit + cost)[better], step[better]
            deviance[good] = (misfit - fall * done)[better]
            beta[todo] = np.where(
                better[:, None], goal, accepted[todo] + back[:, None] * (now - accepted[todo])
            )
            todo = todo[~done]
            if not todo.size:
                break
        beta[todo], beta[perfect], deviance[perfect] = accepted[todo], accepted[perfect], 0.0
        separated = perfect
        if masks is not None:
            for chunk in self._chunks(count):
                moved = np.abs(self._linear(self._plain(which[chunk], last_step[chunk]))).max(axis=1)
                separated[chunk] |= ((moved > RUNAWAY_STEP) & (self.weights[which[chunk]] > 0)).any(axis=1)
            if todo.size and start is not None:  # a start from a separated model can lead nowhere
                afresh = self.minimise(which[todo], Subset(masks[todo]), None, tolerance)
                beta[todo], deviance[todo], separated[todo] = afresh
        return Solution(beta, np.maximum(deviance, 0.0), separated)

    def estimate(self, which: Ints, masks: Bools, start: Floats | None = None) -> Floats:
        """Maximum likelihood, or where that diverges Firth's or a steadied estimate."""
        beta, _, separated = self.minimise(which, Subset(masks), start)
        if separated.any() and not self.takes_firth:
            beta[separated] = self.steadied(which[separated], masks[separated]).beta * masks[separated]
            return beta
        for problem in np.flatnonzero(separated):
            sample, width = which[problem], self.parameters // self.outputs
            rows, columns = self.weights[sample] > 0, masks[problem, :width]
            matrix = self.products.matrix[rows]
            if self.basis is not None:  # each output has the same basis
                matrix = matrix @ self.basis[sample, : matrix.shape[1], :width]
            fit = firth(matrix[:, columns], self.observed.values[:, rows], self.weights[sample, rows], 1e-4)
            beta[problem, masks[problem]] = fit.beta.ravel()
        return beta

    @property
    def takes_firth(self) -> bool:
        return self.family.has_firth and not np.any(self.observed.offset)

    def steadied(self, which: Ints, masks: Bools) -> Solution:
        strength = np.where(masks, STEADYING, 1e14)
        strength[:, :: self.parameters // self.outputs] = STEADYING / 100
        return self.minimise(which, Ridge(strength), tolerance=1e-10)

    def _unsaturate(self, which: Ints, beta: Floats) -> None:
        """Halve huge starting coefficients while that helps: Newton cannot see a row that is surely wrong."""
        todo = np.flatnonzero(np.abs(beta).max(axis=1) > SATURATED)
        current = self.deviance(which[todo], beta[todo]) if todo.size else np.empty(0)
        while todo.size:
            halved = self.deviance(which[todo], beta[todo] / 2)
            todo, current = todo[halved < current], halved[halved < current]
            beta[todo] /= 2

    def _chunks(self, count: int) -> list[slice]:
        step = max(1, CHUNK_CELLS // self.observed.values.size)
        return [slice(start, start + step) for start in range(0, count, step)]

    def _plain(self, which: Ints, beta: Floats) -> Floats:
        return beta if self.basis is None else times(self.basis[which], beta)

    def _linear(self, plain: Floats) -> Floats:
        matrix = self.products.matrix
        return (plain.reshape(-1, matrix.shape[1]) @ matrix.T).reshape(len(plain), self.outputs, -1)

    def _position(self, which: Ints, beta: Floats) -> tuple[Floats, Floats]:
        """The linear predictors, and the extra parameters that suit them."""
        linear, extra = self._linear(self._plain(which, beta)), self._last_extra[which]
        if self._profiles:
            extra = self._last_extra[which] = best_extra(
                self.family, linear, self.observed, self.weights[which], extra
            )
        return linear, extra


Loss = Quadratic | Likelihood


def best_extra(family: Family, linear: Floats, observed: Observed, weights: Floats, start: Floats) -> Floats:
    """(problems, extras), by Newton's method with the linear predictors held."""
    extra, todo = start.copy(), np.arange(len(start) if start.size else 0)
    for _ in range(EXTRA_STEPS):
        if not todo.size:
            break
        found = family.extra_derivatives(linear[todo], observed, extra[todo], weights[todo])
        slope = times(found.score, weights[todo])
        moved = family.moved_extra(extra[todo], np.linalg.solve(found.information, slope[..., None])[..., 0])
        gain = np.abs(slope * (moved - extra[todo])).sum(axis=1)
        extra[todo], todo = moved, todo[gain > EXTRA_TOLERANCE**0.5]  # the step just taken leaves its square
    return extra
