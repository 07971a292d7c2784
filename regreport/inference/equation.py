"""Predictions from a saved equation."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.confidence import critical
from regreport.design.dataset import Column, row_blocks
from regreport.design.matrix import evaluate
from regreport.families import family_of
from regreport.families.family import Uncertainty
from regreport.report.data import Data
from regreport.report.model import Equation, ErrorSpread


class Prediction(NamedTuple):
    mean: Floats | None = None  # a numeric target, in its own units
    lower: Floats | None = None  # the 95% prediction interval
    upper: Floats | None = None
    probabilities: Floats | None = None  # (rows, classes)


def needed_columns(equation: Equation) -> list[str]:
    products = equation.columns + (equation.spread.columns if equation.spread else [])
    return list(dict.fromkeys(factor.column for factors in products for factor in factors))


def apply(
    equation: Equation, data: Data, columns: Mapping[str, Column], count: int, sizes: Floats | None = None
) -> Prediction:
    """`columns` include the absorbed ones. Without `sizes`, it predicts for one exposure or trial."""
    family, extra = family_of(data, equation.family), np.array(equation.extra)
    weights, root = np.array(equation.weights), np.array(equation.covariance_root)
    linear, variance = np.empty((count, len(weights))), np.zeros(count)
    for rows in row_blocks(count, len(equation.columns)):
        block = evaluate(equation.columns, columns, rows, rows.stop - rows.start)
        linear[rows] = block @ weights.T
        if root.size:
            variance[rows] = ((block @ root) ** 2).sum(axis=1)
    sigma = equation.sigma or 0.0
    for name, effects in equation.levels.items():
        # A level never seen is predicted as the average one, and is as uncertain as the levels differ.
        information = np.array(equation.level_rows[name])
        unknown = np.average(np.square(effects), weights=information)
        linear[:, 0] += np.append(effects, 0.0)[columns[name].values]
        variance += np.append(sigma**2 / np.maximum(information, 1e-3), unknown)[columns[name].values]
    predicted = family.mean(linear, extra, equation.link)
    if family.classes:
        return Prediction(probabilities=predicted)

    size, half = 1.0 if sizes is None else sizes, critical(equation.df)
    predicted = predicted * equation.smearing * size
    deviations = _deviations(equation.spread, columns, linear[:, 0]) if equation.spread else sigma
    if equation.spread:
        variance *= (deviations / sigma) ** 2
    doubt = Uncertainty(variance, deviations, equation.tails or (-half, half), extra)
    lower, upper = family.interval(linear[:, 0], equation.link, size, doubt)
    if equation.limits:
        predicted = predicted.clip(*equation.limits)
        lower, upper = np.minimum(lower, predicted), np.maximum(upper, predicted)
    if equation.floor is not None:
        predicted, lower, upper = (values.clip(equation.floor) for values in (predicted, lower, upper))
    return Prediction(predicted, lower, upper)


def _deviations(spread: ErrorSpread, columns: Mapping[str, Column], linear: Floats) -> Floats:
    logs = np.interp(linear, spread.knots, spread.heights)
    for rows in row_blocks(len(linear), len(spread.columns)):
        logs[rows] += evaluate(spread.columns, columns, rows, rows.stop - rows.start) @ np.array(
            spread.weights
        )
    return np.exp(logs.clip(*spread.span))
