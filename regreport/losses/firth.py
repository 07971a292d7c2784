"""Firth's bias-reduced logistic and multinomial regression, which is finite under separation."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.losses.algebra import whiten
from regreport.losses.softmax import softmax

MAX_ITERATIONS = 300
MAX_LOG_ODDS_STEP = 8.0


class FirthFit(NamedTuple):
    beta: Floats  # (classes - 1, columns); zero for a column that earlier ones account for
    information: Floats  # of the independent columns, with Firth's pseudo-rows counted, as logistf does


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
        variance = np.eye(outputs)[:, :, None] * chance - chance[:, None] * chance  # (class, class, row)
        information = _information(x, variance * weights)
        sign, log_determinant = np.linalg.slogdet(information)
        objective = weights @ ((outcomes * log_odds).sum(axis=0) - normaliser) + log_determinant / 2
        if sign <= 0 or objective < highest - 1e-12 * abs(highest):
            beta = (beta + accepted) / 2
            continue

        covariance = np.linalg.inv(information)
        blocks = covariance.reshape(outputs, width, outputs, width).transpose(0, 2, 1, 3)
        spread = np.einsum("abij,ij->abi", x @ blocks, x)  # covariance of each row's log-odds
        own = np.einsum("aai->ai", spread)
        mixed = np.einsum("abi,bi->ai", spread, chance)
        tilt = own - 2 * mixed
        adjustment = chance * (tilt - (chance * tilt).sum(axis=0)) / 2
        score = (((outcomes - chance + adjustment) * weights) @ x).ravel()

        # Fisher scoring alone crawls near separation; BFGS learns the penalty's curvature.
        moved, turned = (beta - accepted).ravel(), last - score
        if moved @ turned > 0:
            across = np.eye(beta.size) - np.outer(moved, turned) / (moved @ turned)
            inverse = across @ inverse @ across.T + np.outer(moved, moved) / (moved @ turned)
        if moved @ turned <= 0 or objective - highest > 0.1:
            inverse = covariance
        accepted, highest, last = beta, objective, score
        leverage = np.einsum("abi,abi->i", spread, variance)
        kept_variance = variance
        if score @ covariance @ score < tolerance:
            break
        step = (inverse @ score).reshape(outputs, width)
        reach = np.abs(step @ x.T) / (1 + np.abs(log_odds) / MAX_LOG_ODDS_STEP)
        beta = beta + step / max(1.0, reach.max() / MAX_LOG_ODDS_STEP)

    full = np.zeros((outputs, matrix.shape[1]))
    full[:, independent] = accepted
    return FirthFit(full, _information(x, kept_variance * weights * (1 + leverage)))


def _information(x: Floats, variance: Floats) -> Floats:
    blocks = (x.T * variance[:, :, None, :]) @ x
    return blocks.swapaxes(1, 2).reshape(len(variance) * x.shape[1], -1)
