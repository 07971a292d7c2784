"""The deviance of a logistic or multinomial model, and Newton's method on many fits at once."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.families.softmax import softmax
from regreport.solvers.algebra import WeightedProducts, flip, times
from regreport.solvers.firth import firth
from regreport.solvers.penalties import Penalty, Subset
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


@dataclass(frozen=True)
class Likelihood:
    """Samples are weight vectors over one set of rows. Class 0 is the reference."""

    products: WeightedProducts  # holds the design matrix
    outcomes: Floats  # (classes - 1, rows) indicators
    weights: Floats  # (samples, rows)
    basis: Floats | None = None  # see `transformed`
    # What searches have learned about (sample, subset) pairs, shared between them.
    memory: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)
    least_squares = False

    @property
    def outputs(self) -> int:
        return len(self.outcomes)

    @property
    def parameters(self) -> int:
        return self.outputs * self.products.matrix.shape[1] if self.basis is None else self.basis.shape[2]

    @cached_property
    def rows(self) -> Floats:
        return self.weights.sum(axis=1)

    @cached_property
    def _class_totals(self) -> Floats:
        return np.concatenate([(self.weights * y) @ self.products.matrix for y in self.outcomes], axis=1)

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
        parts = [self._evaluate(which[chunk], beta[chunk])[0] for chunk in self._chunks(len(which))]
        return np.concatenate(parts)

    def near(self, which: Ints, beta: Floats) -> Quadratic:
        """The second-order expansion of each sample's deviance around `beta`."""
        deviance, gradient, curvature = self.derivatives(which, beta, stiffen=True)
        pushed = times(curvature, beta)
        matrix = np.empty((len(which), self.parameters + 1, self.parameters + 1))
        matrix[:, :-1, :-1] = curvature
        matrix[:, :-1, -1] = matrix[:, -1, :-1] = gradient + pushed
        matrix[:, -1, -1] = deviance + ((2 * gradient + pushed) * beta).sum(axis=1)
        return Quadratic(matrix, self.rows[which], self.outputs, least_squares=False)

    def derivatives(
        self, which: Ints, beta: Floats, masks: Bools | None = None, stiffen: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        """Deviance, score and information. With `masks`, only those parameters' information is needed."""
        matrix = self.products.matrix
        count, outputs, width = len(which), self.outputs, matrix.shape[1]
        used = None if masks is None or self.basis is not None else masks[:, :width]
        deviance, gradient = np.empty(count), self._class_totals[which]
        information = np.empty((count, outputs, width, outputs, width))
        for chunk in self._chunks(count):
            deviance[chunk], chance = self._evaluate(which[chunk], beta[chunk])
            weighted = chance * self.weights[which[chunk], None]
            gradient[chunk] -= (weighted.reshape(-1, len(matrix)) @ matrix).reshape(len(chance), -1)
            for a, b in combinations_with_replacement(range(outputs), 2):
                variance = weighted[:, a] * ((a == b) - chance[:, b])
                if stiffen and a == b:
                    variance += (
                        STIFFNESS * self.weights[which[chunk]] * (self.outcomes[a] - chance[:, a]) ** 2
                    )
                block = self.products(variance, None if used is None else used[chunk])
                information[chunk, a, :, b] = information[chunk, b, :, a] = block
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
        # A step that does harm is cut back. Equal odds serve as the point before the first.
        accepted = np.zeros_like(beta)
        lowest = 2 * self.rows[which] * np.log(self.outputs + 1)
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
            perfect[todo] = better & (misfit < ALL_RIGHT) & (masks is not None)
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
                moved = np.abs(self._log_odds(self._plain(which[chunk], last_step[chunk]))).max(axis=1)
                separated[chunk] |= ((moved > RUNAWAY_STEP) & (self.weights[which[chunk]] > 0)).any(axis=1)
            if todo.size and start is not None:  # a start from a separated model can lead nowhere
                afresh = self.minimise(which[todo], Subset(masks[todo]), None, tolerance)
                beta[todo], deviance[todo], separated[todo] = afresh
        return Solution(beta, np.maximum(deviance, 0.0), separated)

    def estimate(self, which: Ints, masks: Bools, start: Floats | None = None) -> Floats:
        """Maximum likelihood, or Firth's estimate where that diverges."""
        beta, _, separated = self.minimise(which, Subset(masks), start)
        for problem in np.flatnonzero(separated):
            sample, width = which[problem], self.parameters // self.outputs
            rows, columns = self.weights[sample] > 0, masks[problem, :width]
            matrix = self.products.matrix[rows]
            if self.basis is not None:  # each output has the same basis
                matrix = matrix @ self.basis[sample, : matrix.shape[1], :width]
            fit = firth(matrix[:, columns], self.outcomes[:, rows], self.weights[sample, rows], 1e-4)
            beta[problem, masks[problem]] = fit.beta.ravel()
        return beta

    def _unsaturate(self, which: Ints, beta: Floats) -> None:
        """Halve huge starting coefficients while that helps: Newton cannot see a row that is surely wrong."""
        todo = np.flatnonzero(np.abs(beta).max(axis=1) > SATURATED)
        current = self.deviance(which[todo], beta[todo]) if todo.size else np.empty(0)
        while todo.size:
            halved = self.deviance(which[todo], beta[todo] / 2)
            todo, current = todo[halved < current], halved[halved < current]
            beta[todo] /= 2

    def _chunks(self, count: int) -> list[slice]:
        step = max(1, CHUNK_CELLS // self.outcomes.size)
        return [slice(start, start + step) for start in range(0, count, step)]

    def _plain(self, which: Ints, beta: Floats) -> Floats:
        return beta if self.basis is None else times(self.basis[which], beta)

    def _log_odds(self, plain: Floats) -> Floats:
        matrix = self.products.matrix
        return (plain.reshape(-1, matrix.shape[1]) @ matrix.T).reshape(len(plain), self.outputs, -1)

    def _evaluate(self, which: Ints, beta: Floats) -> tuple[Floats, Floats]:
        plain = self._plain(which, beta)
        chance, normaliser = softmax(self._log_odds(plain))
        observed = (self._class_totals[which] * plain).sum(axis=1)
        return 2 * (np.einsum("ij,ij->i", normaliser, self.weights[which]) - observed), chance


Loss = Quadratic | Likelihood


def indicators(codes: Ints | Floats, classes: int) -> Floats:
    """(classes - 1, rows), without the reference class."""
    return (codes == np.arange(1, classes)[:, None]).astype(float)
