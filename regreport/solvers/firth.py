"""Firth's bias-reduced logistic and multinomial regression, which is finite under separation."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.families.softmax import softmax
from regreport.solvers.algebra import WeightedProducts, whiten
from regreport.solvers.curvature import information, predictor_spread

MAX_ITERATIONS = 300
MAX_LOG_ODDS_STEP = 8.0
COSTLY = 2e7  # rows * parameters ** 2, past which a ten-thousandth of a standard error is near enough


class FirthFit(NamedTuple):
    beta: Floats  # (classes - 1, columns); zero for a column that earlier ones account for
    information: Floats  # of the independent columns, with Firth's pseudo-rows counted, as logistf does
    converged: bool


def firth(
    matrix: Floats, outcomes: Floats, weights: Floats, tolerance: float = 1e-16, start: Floats | None = None
) -> FirthFit:
    """Maximise the log-likelihood plus half the log-determinant of the information."""
    gram = (matrix.T * weights) @ matrix
    scale = 1 / np.sqrt(np.maximum(np.diag(gram), 1e-300))
    _, independent = whiten(gram * scale * scale[:, None])
    x = np.asfortranarray(matrix[:, independent])
    products, outputs, width = WeightedProducts(x), len(outcomes), x.shape[1]
    if len(x) * (outputs * width) ** 2 > COSTLY:
        tolerance = max(tolerance, 1e-8)

    accepted: Floats = np.zeros((outputs, width))
    beta = accepted
    if start is not None and independent.all():
        beta = start.reshape(outputs, width)
    rounding = 1e-15 * max(len(x), 1000)
    highest, last = -np.inf, np.zeros(beta.size)
    inverse: Floats = np.eye(beta.size)
    for _ in range(MAX_ITERATIONS):
        log_odds = beta @ x.T
        chance, normaliser = softmax(log_odds)
        root, definite = whiten(_information(products, chance, weights), 0.0)
        fit = weights @ ((outcomes * log_odds).sum(axis=0) - normaliser)
        if not definite.all() or (
            objective := fit - np.log(root.diagonal()).sum()
        ) < highest - rounding * abs(highest):
            beta = (beta + accepted) / 2
            continue

        covariance = root.T @ root
        own, mixed = predictor_spread(products, chance, covariance)
        tilt = own - 2 * mixed
        adjustment = chance * (tilt - (chance * tilt).sum(axis=0)) / 2
        score = (((outcomes - chance + adjustment) * weights) @ x).ravel()

        # Fisher scoring alone crawls near separation; BFGS learns the penalty's curvature.
        moved, turned = (beta - accepted).ravel(), last - score
        if moved @ turned <= 0 or objective - highest > 0.1:
            inverse = covariance
        else:
            unit, pushed = moved / (moved @ turned), inverse @ turned
            half = np.outer(unit, (moved + unit * (turned @ pushed)) / 2 - pushed)
            inverse = inverse + half + half.T
        accepted, highest, last = beta, objective, score
        leverage, kept_chance = (chance * (own - mixed)).sum(axis=0).clip(0, outputs), chance
        distance = score @ covariance @ score
        if distance < tolerance:
            break
        step = (inverse @ score).reshape(outputs, width)
        reach = np.abs(step @ x.T) / (1 + np.abs(log_odds) / MAX_LOG_ODDS_STEP)
        beta = beta + step / max(1.0, reach.max() / MAX_LOG_ODDS_STEP)

    full = np.zeros((outputs, matrix.shape[1]))
    full[:, independent] = accepted
    return FirthFit(
        full,
        _information(products, kept_chance, weights * (1 + leverage)),
        bool(distance < max(tolerance, 1e-6)),
    )


def _information(products: WeightedProducts, chance: Floats, weights: Floats) -> Floats:
    return information(products, (chance * (1 - chance))[None], chance[None], weights[None])[0]
