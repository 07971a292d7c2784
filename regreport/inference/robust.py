"""HC3 covariance, which holds when the error variance is not constant."""

import numpy as np

from regreport.arrays import Floats
from regreport.inference.fitted import FinalFit

FULL_LEVERAGE = 1 - 1e-8


def hc3_covariance(fitted: FinalFit) -> Floats:
    """In the working basis, over `fitted.weights.ravel()`."""
    if "hc3" not in fitted.memory:
        fitted.memory["hc3"] = _hc3_covariance(fitted)
    return fitted.memory["hc3"]


def _hc3_covariance(fitted: FinalFit) -> Floats:
    width = fitted.design.width
    meat = np.zeros_like(fitted.root)
    for rows, block in fitted.design.blocks(fitted.data.columns, len(fitted.data)):
        if fitted.is_linear:
            scores = block @ fitted.root
            leverage = np.einsum("ij,ij->i", scores, scores)
            # A row that fits itself has no residual to learn from, so it gets the pooled variance.
            alone = leverage > FULL_LEVERAGE
            inflated = fitted.residuals[rows] / np.where(alone, 1.0, 1 - leverage)
            scores *= np.where(alone, np.sqrt(fitted.scale), inflated)[:, None]
        else:
            chance = fitted.probabilities[rows, 1:].T
            errors = fitted.errors(rows)
            whitened = block @ fitted.root.reshape(len(chance), width, -1)  # (class, row, parameter)
            mean = np.einsum("ai,aip->ip", chance, whitened)
            leverage = np.einsum("ai,aip,aip->i", chance, whitened, whitened) - (mean**2).sum(axis=1)
            slack = np.maximum(1 - leverage / len(chance), 0.01)
            scores = np.einsum("ai,aip->ip", errors / slack, whitened)
        meat += scores.T @ scores
    return fitted.root @ meat @ fitted.root.T
