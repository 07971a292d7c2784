"""One model with absorbed levels, by reweighted least squares on what the levels leave of each column."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats
from regreport.design.absorb import Levels, Within
from regreport.families.family import Family, Observed
from regreport.solvers.algebra import whiten
from regreport.solvers.likelihood import best_extra

MAX_ITERATIONS = 100
TOLERANCE = 1e-11  # of the deviance
LEAST_CURVATURE = 1e-10  # a level whose outcome never varies drifts off, and its rows stop counting
MAX_STEP = 5.0


@dataclass(frozen=True)
class FixedEffects:
    """The linear predictor is matrix @ coefficients + levels.spread(effects)."""

    coefficients: Floats  # (width,)
    effects: Floats  # (1 + levels,); the constant's is zero, since the intercept holds it
    extra: Floats
    within: Within
    working: Floats  # (rows,): the linear predictor that each row asks for,
    weights: Floats  # and how much it counts
    converged: bool


def fit_fixed_effects(
    family: Family, matrix: Floats, levels: Levels, observed: Observed, weights: Floats, centre: float
) -> FixedEffects:
    linear = np.full((1, 1, len(matrix)), centre)
    extra, last = family.first_extra(observed)[None], np.inf
    for _ in range(MAX_ITERATIONS):
        rows, score, curvature = family.derivatives(linear, observed, extra)
        expected = family.information(linear, observed, extra)
        curvature = np.maximum((curvature if expected is None else expected)[0, 0], LEAST_CURVATURE)
        working, counts = linear[0, 0] + score[0, 0] / curvature, weights * curvature
        within, of_target = Within.of(matrix, levels, counts), levels.effects(working[:, None], counts)[:, 0]
        left = within.removed_from(matrix, levels)
        weighted = left.T * counts
        gram = weighted @ left
        root = whiten(gram, 1e-11 * np.diag(gram))[0]
        coefficients = root.T @ (root @ (weighted @ (working - levels.spread(of_target))))
        deviance = float(rows[0] @ weights)
        if converged := family.least_squares or abs(last - deviance) < TOLERANCE * (deviance + 1):
            break
        step = left @ coefficients + levels.spread(of_target) - linear[0, 0]
        step *= min(1.0, MAX_STEP / max(np.abs(step[curvature > 1e-4]).max(initial=0.0), 1e-300))
        for _ in range(20):
            if family.deviance(linear + step, observed, extra)[0] @ weights <= deviance * (1 + 1e-12):
                break
            step /= 2
        linear, last = linear + step, deviance
        extra = best_extra(family, linear, observed, weights[None], extra)
    effects = of_target - within.effects @ coefficients
    coefficients[0], effects[0] = coefficients[0] + effects[0], 0.0
    return FixedEffects(coefficients, effects, extra[0], within, working, counts, converged)
