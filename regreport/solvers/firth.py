"""Firth's bias-reduced logistic and multinomial regression, which is finite under separation."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.families.softmax import softmax
from regreport.solvers.algebra import whiten

MAX_ITERATIONS = 300
MAX_LOG_ODDS_STEP = 8.0


class FirthFit(NamedTuple):
    beta: Floats  # (classes - 1, columns); zero for a column that earlier ones account for
    information: Floats  # of the independent columns, with Firth's pseudo-rows counted, as logistf does
    converged: bool


def firth(matrix: Floats, outcomes: Floats, weights: Floats, tolerance: float = 1e-16) -> FirthFit:
    """Maximise the log-likelihood plus half the log-determinant of the information."""
    gram = (matrix.T * weights) @ matrix
    scale = 1 / np.sqrt(np.maximum(np.diag(gram), 1e-300))
    _, independent = whiten(gram * scale * scale[:, None])
    x = matrix[:, independent]
    outputs, width = len(outcomes), x.shape[1]

    beta = accepted = np.zeros((outputs, width))
    highest, last = -np.inf, np.zeros(beta.size)
    inverse: Floats = np.eye(beta.size)
    for _ in range(MAX_ITERATIONS):
        log_odds = beta @ x.T
        chance, normaliser = softmax(log_odds)
        information = _information(x, chance, weights)
        sign, log_determinant = np.linalg.slogdet(information)
        objective = weights @ ((outcomes * log_odds).sum(axis=0) - normaliser) + log_determinant / 2
        if sign <= 0 or objective < highest - 1e-12 * abs(highest):
            beta = (beta + accepted) / 2
            continue

        covariance = np.linalg.inv(information)
        own, mixed = _spread(x, chance, covariance)
        tilt = own - 2 * mixed
        adjustment = chance * (tilt - (chance * tilt).sum(axis=0)) / 2
        score = (((outcomes - chance + adjustment) * weights) @ x).ravel()

        # Fisher scoring alone crawls near separation; BFGS learns the penalty's curvature.
        moved, turned = (beta - accepted).ravel(), last - score
        if moved @ turned > 0:
            unit, pushed = moved / (moved @ turned), inverse @ turned
            half = np.outer(unit, (moved + unit * (turned @ pushed)) / 2 - pushed)
            inverse = inverse + half + half.T
        if moved @ turned <= 0 or objective - highest > 0.1:
            inverse = covariance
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
        full, _information(x, kept_chance, weights * (1 + leverage)), bool(distance < max(tolerance, 1e-6))
    )


def _information(x: Floats, chance: Floats, weights: Floats) -> Floats:
    within = (x.T * (chance * (1 - chance) * weights)[:, None]) @ x
    if len(chance) == 1:
        return within[0]
    stacked = (x.T * (chance * np.sqrt(weights))[:, None]).reshape(-1, len(x))
    information = -(stacked @ stacked.T)
    _class_blocks(information, len(chance))[:] = within
    return information


def _spread(x: Floats, chance: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """(classes - 1, rows): each log-odds' variance, and its covariance with their chance-weighted sum."""
    own = np.einsum("aij,ij->ai", x @ _class_blocks(covariance, len(chance)), x)
    if len(chance) == 1:
        return own, own * chance
    pulled = covariance @ (x.T * chance[:, None]).reshape(-1, len(x))
    return own, np.einsum("aji,ij->ai", pulled.reshape(len(chance), -1, len(x)), x)


def _class_blocks(matrix: Floats, classes: int) -> Floats:
    """The diagonal blocks, as a view that can be written to."""
    width = len(matrix) // classes
    return np.einsum("aiaj->aij", matrix.reshape(classes, width, classes, width))
