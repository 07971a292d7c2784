"""Prediction intervals that follow the errors: wider where they are larger, and as lopsided as they are."""

import numpy as np
from msgspec.structs import replace
from scipy.special import bdtr, bdtrc

from regreport.arrays import Floats, Ints
from regreport.confidence import TAILS, critical
from regreport.design.absorb import matrix_of
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.families.family import Observed
from regreport.families.gamma import Gamma
from regreport.report.model import Equation, ErrorSpread
from regreport.solvers.algebra import WeightedProducts, whiten
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.penalties import Ridge

MAX_ROWS = 10_000
LEAST_ROWS = 40
MAX_TERMS = 6
MAX_TERM_WIDTH = 30
ROWS_PER_KNOT = 150
TAIL_LEVEL = 0.005


def following_errors(
    equation: Equation, data: Dataset, plain: Design, linear: Floats, errors: Floats
) -> Equation:
    """`linear` and `errors` are for the rows of `data`. Sound errors leave the equation as it is."""
    if len(errors) < LEAST_ROWS or not equation.sigma or np.median(np.abs(errors)) < 1e-9 * np.std(linear):
        return equation
    weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.mean()
    deviations: Floats = np.full(len(errors), equation.sigma)
    if found := _spread(data, plain, linear, errors, weights):
        spread, deviations = found
        equation = replace(equation, spread=spread)
    return replace(equation, tails=_tails(errors / deviations, weights, critical(equation.df)))


def _spread(
    data: Dataset, plain: Design, linear: Floats, errors: Floats, weights: Floats
) -> tuple[ErrorSpread, Floats] | None:
    """A log-linear model of the errors' size, by a forward search that a chance pattern rarely passes."""
    rows, sizes = len(errors), np.abs(errors)
    unit = float(np.quantile(sizes, 0.9))
    sizes = (sizes / unit).clip(1e-3, 4.0)  # a wild error is a matter for the tails
    knots = np.unique(np.quantile(linear, np.linspace(0.01, 0.99, int(np.clip(rows // ROWS_PER_KNOT, 2, 6)))))
    bends = [np.interp(linear, knots, height) for height in np.eye(len(knots))[1:]]
    matrix = np.column_stack([matrix_of(plain, data), *bends])
    owner = np.append(plain.owner, np.full(len(bends), len(plain.terms)))
    offered = [
        own
        for term in range(owner.max() + 1)
        if 0 < len(own := np.flatnonzero(owner == term)) <= MAX_TERM_WIDTH
    ]

    used: Ints = np.array([0])
    beta = np.log([np.average(sizes, weights=weights)])
    for _ in range(MAX_TERMS if offered else 0):
        relative = sizes / np.exp(matrix[:, used] @ beta) - 1
        basis = np.linalg.qr(matrix[:, used])[0]
        left = matrix - basis @ (basis.T @ matrix)
        # Each row's variance is halfway between its own and the average, so that no single row makes a case.
        doubt = np.sqrt((relative**2 + relative.var()) / 2)[:, None] * left
        gains = [_gain(relative @ left[:, own], doubt[:, own]) - len(own) * np.log(rows) for own in offered]
        if max(gains) < 2 + 2 * np.log(len(offered)):
            break
        used = np.append(used, offered[int(np.argmax(gains))])
        loss = Likelihood(
            WeightedProducts(matrix[:, used]), Gamma(), Observed(np.log(sizes)[None]), weights[None]
        )
        beta = loss.minimise(np.array([0]), Ridge(1.0 * (used[None] > 0)), tolerance=1e-3).beta[0]
    if len(used) == 1:
        return None
    logs = matrix[:, used] @ beta
    low, high = np.quantile(logs, [0.005, 0.995])
    shape = np.exp(logs.clip(low, high))
    shift = float(np.log(np.average((errors / unit / shape) ** 2, weights=weights)) / 2 + np.log(unit))
    beta[0] += shift
    in_table = used < plain.width
    heights = np.append(0, beta[~in_table]) if not in_table.all() else np.zeros(len(knots))
    columns = [list(plain.products[column]) for column in used[in_table]]
    span = float(low + shift), float(high + shift)
    return ErrorSpread(
        columns, beta[in_table].tolist(), knots.tolist(), heights.tolist(), span
    ), shape * np.exp(shift)


def _gain(score: Floats, doubt: Floats) -> float:
    return float(((whiten(doubt.T @ doubt, 1e-9)[0] @ score) ** 2).sum())


def _tails(standardised: Floats, weights: Floats, half: float) -> tuple[float, float] | None:
    """Only where the bell curve clearly leaves too many or too few errors outside one end."""
    rows = len(standardised)
    outside = np.array([(standardised < -half).sum(), (standardised > half).sum()])
    if min(bdtr(outside, rows, TAILS[0]).min(), bdtrc(outside - 1, rows, TAILS[0]).min()) > TAIL_LEVEL:
        return None
    order = np.argsort(standardised)
    shares = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    low, high = np.interp(TAILS, shares, standardised[order])
    return min(float(low), 0.0), max(float(high), 0.0)
