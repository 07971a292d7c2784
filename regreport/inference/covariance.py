"""Sandwich covariances of the working coefficients, each from one pass over the rows."""

from functools import partial

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.inference.scorer import Scorer

FULL_LEVERAGE = 1 - 1e-8
LEAST_VARIANCE = 1e-15  # as in R, whose means stop just short of 0 and 1
LEAST_SLACK = 0.01  # a likelihood's leverage is only approximate


def pearson(scorer: Scorer, batch: Dataset) -> tuple[float]:
    found = scorer(batch)
    return (float((found.errors**2 / np.maximum(found.curvatures, LEAST_VARIANCE)).sum()),)


def hc3(data: Dataset, scorer: Scorer, scale: float) -> Floats:
    """Holds when the variance is not the model's."""
    return _sandwich(scorer, data.total(partial(_hc3_meat, scorer, scale), len(scorer.root))[0])


def design_based(data: Dataset, scorer: Scorer) -> Floats:
    """As R's svyglm, for rows that were sampled independently."""
    meat, rows = data.total(partial(_plain_meat, scorer), len(scorer.root))
    return _sandwich(scorer, meat) * rows / (rows - 1)


def clustered(data: Dataset, scorer: Scorer, cases: float) -> Floats:
    """As sandwich::vcovCL(type = "HC1"). As in fixest, levels that lie within groups cost nothing."""
    assert data.groups is not None
    sums, rows = data.total(partial(_group_sums, scorer, data.group_count), len(scorer.root))
    groups, parameters = np.count_nonzero(rows), len(scorer.root)
    for column in data.absorbed.values():
        first = np.zeros(len(column.levels or ()), dtype=np.int64)
        first[column.values] = data.groups
        parameters += 0 if (first[column.values] == data.groups).all() else len(first) - 1
    return _sandwich(scorer, sums.T @ sums) * groups / (groups - 1) * (cases - 1) / (cases - parameters)


def _sandwich(scorer: Scorer, whitened_meat: Floats) -> Floats:
    return scorer.root @ whitened_meat @ scorer.root.T


def _hc3_meat(scorer: Scorer, scale: float, batch: Dataset) -> tuple[Floats]:
    found = scorer(batch)
    slack = 1 - found.leverage / len(found.errors)
    if scorer.cases.family.least_squares:
        # A row that fits itself has no residual to learn from, so it gets the pooled variance.
        alone = found.leverage > FULL_LEVERAGE
        found.scores[alone], slack[alone] = (
            found.matrix[alone] * np.sqrt(scale * found.curvatures.T[alone]),
            1.0,
        )
    else:
        slack = np.maximum(slack, LEAST_SLACK)
    whitened = found.scores @ scorer.root
    whitened /= (slack * np.sqrt(found.copies))[:, None]
    return (whitened.T @ whitened,)


def _plain_meat(scorer: Scorer, batch: Dataset) -> tuple[Floats, int]:
    whitened = scorer(batch).scores @ scorer.root
    return whitened.T @ whitened, scorer.cases.counts(batch)[0]


def _group_sums(scorer: Scorer, count: int, batch: Dataset) -> tuple[np.ndarray, np.ndarray]:
    assert batch.groups is not None
    whitened = scorer.root.T @ scorer(batch).scores.T
    sums = np.array([np.bincount(batch.groups, scores, count) for scores in whitened])
    return sums.T, np.bincount(batch.groups, scorer.cases.weights(batch), count)
