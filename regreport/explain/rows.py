"""Small things about a table's rows: weights, gaps and quantiles."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Column, Dataset

QUANTILE_ROWS = 100_000


def with_columns(data: Dataset, columns: Iterable[Column]) -> Dataset:
    return replace(data, columns=data.columns | {column.name: column for column in columns})


def weights_of(data: Dataset) -> Floats:
    return np.ones(len(data)) if data.weights is None else data.weights


def cases(data: Dataset) -> float:
    """How many rows the whole table stands for."""
    return data.summary.cases or data.summary.rows_used


def gaps(data: Dataset, name: str) -> Bools:
    column = data.columns[name]
    if column.levels is None:
        return np.isnan(column.values)
    level = data.summary.specs[name].missing_level
    return column.values == (column.levels.index(level) if level in column.levels else -1)


def target_columns(data: Dataset, log_target: bool = False) -> Floats:
    """(rows, k): the target as numbers. Classes are indicators, and a count is divided by its size."""
    target = data.target
    if target.levels is not None:
        return (target.values[:, None] == np.arange(len(target.levels))).astype(float)
    values = np.log(target.values) if log_target else target.values
    if data.sizes is not None:
        values = values / np.where(data.sizes > 0, data.sizes, np.inf)
    return values[:, None]


def level_counts(data: Dataset, name: str, weighted: bool = True) -> Floats:
    column = data.columns[name]
    return np.bincount(column.values, data.weights if weighted else None, len(column.levels or ())).astype(
        float
    )


def means_by(codes: Ints, values: Floats, count: int = 0) -> Floats:
    """(codes, k) of values (rows, k); zero for a code without rows."""
    return sums_by(codes, values, count) / np.maximum(np.bincount(codes, minlength=count), 1)[:, None]


def sums_by(codes: Ints, values: Floats, count: int = 0) -> Floats:
    return np.array([np.bincount(codes, column, count) for column in values.T], dtype=float).T


def standardised(matrix: Floats) -> Floats:
    """Columns of mean zero and length one. A constant becomes zeros."""
    centred = matrix - matrix.mean(axis=0)
    largest = np.abs(centred).max(axis=0)
    centred /= np.where(largest > 1e-13 * np.abs(matrix).max(axis=0), largest, np.inf)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)


def spaced(count: int, most: int) -> Ints:
    """At most `most` positions, evenly spread."""
    return np.arange(count) if count <= most else ((np.arange(most) + 0.5) * count / most).astype(np.int64)


def canonical_order(data: Dataset, names: Sequence[str]) -> Ints:
    """An order that the rows' values decide, so that samples and draws do not depend on the file's."""
    keys = [
        level_counts(data, name)[column.values] if (column := data.columns[name]).levels else column.values
        for name in reversed(names[:8])
    ]
    return np.lexsort([*keys, data.target.values])


class Distribution:
    """The known values of a number, in order, with their weights."""

    def __init__(self, values: Floats, weights: Floats | None = None) -> None:
        known = np.flatnonzero(~np.isnan(values))
        some = known[spaced(len(known), QUANTILE_ROWS)]
        known = some if np.ptp(values[some]) else known
        order = known[np.argsort(values[known])]
        self.values = values[order]
        self.weights = np.ones(len(order)) if weights is None else weights[order]
        self._through = np.cumsum(self.weights)
        self.distinct = self.values[np.diff(self.values, prepend=-np.inf) > 0]

    def quantiles(self, shares: Sequence[float] | Floats) -> Floats:
        """Each is a value that occurs."""
        places = np.rint(np.multiply(shares, self._through[-1] - 1))
        return self.values[np.searchsorted(self._through, places, "right").clip(max=len(self.values) - 1)]

    def median(self, among: Bools) -> float:
        return float(Distribution(self.values[among], self.weights[among]).quantiles([0.5])[0])

    def nearest(self, values: Floats) -> Floats:
        return self.distinct[np.searchsorted((self.distinct[1:] + self.distinct[:-1]) / 2, values)]
