"""Predictions from a saved equation."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from regreport.arrays import Floats
from regreport.design.dataset import Column
from regreport.design.matrix import evaluate, row_blocks
from regreport.families.softmax import class_probabilities
from regreport.report.model import Equation, Link

MAX_LOG = 300.0  # its square is still a float


class Prediction(NamedTuple):
    mean: Floats | None = None  # a numeric target, in its own units
    lower: Floats | None = None  # the 95% prediction interval
    upper: Floats | None = None
    probabilities: Floats | None = None  # (rows, classes)


def needed_columns(equation: Equation) -> list[str]:
    return list(dict.fromkeys(factor.column for factors in equation.columns for factor in factors))


def through_link(linear: Floats, link: Link, smearing: float = 1.0) -> Floats:
    """(rows, outputs) to (rows,) means, or (rows, classes) probabilities."""
    if link == "identity":
        return linear[:, 0]
    if link == "log":
        return smearing * np.exp(np.minimum(linear[:, 0], MAX_LOG))
    if link == "softmax":
        return class_probabilities(linear)
    chances = expit(np.maximum(linear, -MAX_LOG))
    return chances / chances.sum(axis=1, keepdims=True)


def apply(equation: Equation, columns: Mapping[str, Column], count: int) -> Prediction:
    weights, root = np.array(equation.weights), np.array(equation.covariance_root)
    linear, uncertainty = np.empty((count, len(weights))), np.zeros(count)
    for rows in row_blocks(count, len(equation.columns)):
        block = evaluate(equation.columns, columns, rows, rows.stop - rows.start)
        linear[rows] = block @ weights.T
        if root.size:
            uncertainty[rows] = ((block @ root) ** 2).sum(axis=1)
    predicted = through_link(linear, equation.link, equation.smearing)
    if predicted.ndim == 2:
        return Prediction(probabilities=predicted)
    half = (stdtrit(equation.df, 0.975) * np.sqrt((equation.sigma or 0.0) ** 2 + uncertainty))[:, None]
    lower, upper = (through_link(linear + side * half, equation.link) for side in (-1, 1))
    if equation.limits:
        predicted = predicted.clip(*equation.limits)
        lower, upper = np.minimum(lower, predicted), np.maximum(upper, predicted)
    return Prediction(predicted, lower, upper)
