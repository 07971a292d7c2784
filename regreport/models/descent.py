"""Least squares by gradient descent, with optional input dropout and noise augmentation."""

from dataclasses import replace

import numpy as np

from regreport.arrays import Floats
from regreport.errors import CannotRun
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.report.comparison import Descent
from regreport.solvers.algebra import times

WORK = 2e9
MAX_STEPS = 200_000
MAX_NOISY_STEPS = 4000
MAX_WIDTH = 1500
BATCH = 256
CONVERGED = 1e-10
BLOWN_UP = 1e6


def gradient_descent(cv: CrossValidation) -> FoldFits:
    """A rate that diverges gives the intercept-only fit, and `descent` says so."""
    outer, settings = cv.outer_samples, cv.outer_samples.settings
    if not outer.table.family.least_squares:
        raise CannotRun("numeric_target_only")
    if outer.table.wide and outer.width > MAX_WIDTH:
        raise CannotRun("too_many_columns")
    covariance, cross = (part[: len(outer)] for part in (cv.standard_covariance, cv.standard_cross))
    cross, (count, width) = cross[:, :, 0], cross.shape[:2]
    # In expectation, both ways of disturbing a standardised input add a constant to its variance.
    penalty = (1 + settings.noise**2) / (1 - settings.dropout) - 1
    steepest = np.linalg.eigvalsh(covariance)[:, -1].max() + penalty
    rate = settings.learning_rate or (0.25 if penalty else 1.0) / steepest
    steps = min(MAX_NOISY_STEPS if penalty else MAX_STEPS, max(500, int(WORK / (count * width**2))))
    shown = set(np.geomspace(1, steps, 60).round().astype(int).tolist())
    rng = np.random.default_rng(settings.seed)

    means = outer.moments[:, 0, outer.width] / outer.moments[:, 0, 0]
    variance = outer.moments[0, outer.width, outer.width] / outer.moments[0, 0, 0] - means[0] ** 2
    beta = answer = np.zeros((count, width))
    curve = {0: variance}
    for step in range(1, steps + 1):
        gradient = _noisy_gradient(cv, beta, means, rng) if penalty else times(covariance, beta) - cross
        beta = beta - rate * gradient
        # Averaging the later steps removes the jitter of random gradients.
        answer = answer + (beta - answer) / max(step - steps // 4, 1) if penalty else beta
        size = np.abs(gradient).max()
        stop = not CONVERGED < size < BLOWN_UP
        if stop or step in shown:
            curve[step] = variance + answer[0] @ (covariance[0] @ answer[0] - 2 * cross[0])
        if stop:
            break

    diverged = bool(not size < BLOWN_UP or rate * steepest > 2)
    exact = np.linalg.lstsq(covariance[0] + penalty * np.eye(width), cross[0], rcond=None)[0]
    distance = float(np.linalg.norm(answer[0] - exact) / max(float(np.linalg.norm(exact)), 1e-12))
    record = Descent(rate, diverged, list(curve), list(curve.values()), distance, penalty)
    standard = np.column_stack([means, np.zeros_like(answer) if diverged else answer])
    working = cv.basis[:count].working(standard)[:, None]
    return replace(cv.fit(working, outer.space.offered & (not diverged), "shrinkage"), descent=record)


def _noisy_gradient(cv: CrossValidation, beta: Floats, means: Floats, rng: np.random.Generator) -> Floats:
    outer, table = cv.outer_samples, cv.outer_samples.table
    settings, count = outer.settings, len(table.data)
    rows = np.arange(count) if count <= 2 * BATCH else rng.integers(count, size=BATCH)
    inputs = cv.basis[: len(beta)].pull(np.tile(table.matrix[rows, : outer.width], (len(beta), 1, 1)))[
        :, :, 1:
    ]
    shape = inputs.shape[1:]
    inputs += settings.noise * rng.standard_normal(shape)
    inputs *= (rng.random(shape) >= settings.dropout) / (1 - settings.dropout)
    weights = table.row_weights(outer.weights)[:, rows]
    errors = (times(inputs, beta) + means[:, None] - table.targets[0, rows]) * weights
    return (errors[:, None] @ inputs)[:, 0] / np.maximum(weights.sum(axis=1, keepdims=True), 1)
