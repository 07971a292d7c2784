"""Predictors that all but reproduce the target, and so may be the target in disguise."""

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Column, Dataset
from regreport.design.row_sample import sample_rows
from regreport.families import family_of
from regreport.families.poisson import Poisson

PROBE_CELLS = 500_000
MIN_ROWS = 10
PROPORTIONAL = 0.8  # the share of the deviance that a column's size alone accounts for


def possible_leaks(data: Dataset) -> dict[str, float]:
    """Each such column, with the share of the target that it explains. A lone predictor is the question
    itself, as in a calibration."""
    if len(data.columns) < 2 or len(data) < MIN_ROWS:
        return {}
    rows = sample_rows(len(data), max(2000, PROBE_CELLS // len(data.columns)))
    rows = np.random.default_rng(0).permutation(rows)  # or ties would follow a file sorted by the target
    target = data.target.values[rows]
    if target.min() == target.max():
        return {}
    shares = {
        name: _share(column, rows, target, bool(data.target.levels)) for name, column in data.columns.items()
    }
    return {name: share for name, share in shares.items() if share >= family_of(data.summary).leak_share}


def _share(column: Column, rows: np.ndarray, target: Floats, classes: bool) -> float:
    """If the column decides the target, by whatever curve, rows that are neighbours in it agree."""
    values = column.values[rows]
    steps = np.diff(target[np.argsort(values)])
    if classes:
        counts = np.bincount(target)
        unavoidable = np.count_nonzero(counts) - 1
        expected = len(target) - (counts**2).sum() / len(target) - unavoidable
        return float(1 - (np.count_nonzero(steps) - unavoidable) / expected) if expected >= 5 else 0.0
    share = float(1 - steps @ steps / (2 * len(target) * target.var()))
    known = ~np.isnan(values)
    if column.levels is None and known.mean() > 0.8 and np.ptp(values[known]) and np.ptp(target[known]):
        share = max(share, float(np.corrcoef(values[known], target[known])[0, 1] ** 2))
    return share


def possible_exposure(data: Dataset) -> str | None:
    """The column to which a count is nearly proportional, if there is one."""
    some = data.take(sample_rows(len(data), 5000))
    counts = some.target.values
    if (
        data.target.levels
        or data.sizes is not None
        or counts.min() < 0
        or (counts % 1).any()
        or len(some) < MIN_ROWS
    ):
        return None

    def deviance(sizes: Floats) -> float:
        return float(Poisson().row_loss(counts, sizes * counts.sum() / sizes.sum(), None, counts).sum())

    total, best = deviance(np.ones(len(some))), []
    for name, column in some.columns.items():
        if column.levels is None and column.values.min() > 0 and (counts <= column.values).mean() > 0.9:
            lower, own, higher = (deviance(column.values**power) for power in (0.6, 1.0, 1.4))
            if own < min(lower, higher, (1 - PROPORTIONAL) * total):
                best.append((own, name))
    return min(best)[1] if best else None
