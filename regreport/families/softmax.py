"""From log-odds against the reference class to probabilities."""

import numpy as np

from regreport.arrays import Floats

OVERFLOW = 600.0


def softmax(log_odds: Floats) -> tuple[Floats, Floats]:
    """(..., classes - 1, rows) to the non-reference probabilities, and log(1 + sum(exp(log_odds)))."""
    shift: Floats | float = 0.0
    if log_odds.max(initial=0.0) > OVERFLOW:
        shift = np.maximum(log_odds.max(axis=-2), 0.0)
        log_odds = log_odds - shift[..., None, :]
    odds = np.exp(log_odds)
    total = (odds[..., 0, :] if odds.shape[-2] == 1 else odds.sum(axis=-2)) + np.exp(-shift)
    odds /= total[..., None, :]
    np.log(total, out=total)
    if not isinstance(shift, float):
        total += shift
    return odds, total


def class_probabilities(log_odds: Floats) -> Floats:
    """(rows, classes - 1) to (rows, classes), the reference first."""
    others, normaliser = softmax(log_odds.T)
    return np.vstack([np.exp(-normaliser), others]).T
