"""Predictive mean matching: each gap takes the value of a row that a regression finds alike.

The regression and its donors come from a bootstrap sample, which carries their uncertainty.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Column, Dataset, only
from regreport.design.matrix import Design, Product, evaluate
from regreport.explain.rows import (
    gaps,
    means_by,
    standardised,
    sums_by,
    target_columns,
    weights_of,
    with_columns,
)

NEIGHBOURS = 5
MAX_DONORS = 200_000
DIMENSIONS = 4  # in which rows are matched
DRAWS = 2 + DIMENSIONS  # for each gap
WITH_MATES = 0.8  # the share of the gaps whose groups must have a known value, for those to be used
ALIKE = 0.01  # what little sets two curves apart is not blown up
RIDGE = 1e-6


@dataclass(frozen=True)
class GroupSums:
    """A group's other rows say much about a gap: their target, and their values of the column."""

    name: str
    target: Floats  # (groups, k) means
    centre: float
    sums: Floats  # (groups, 2): the known values less `centre`, and how many there are
    is_fixed: bool  # each group has one value

    @classmethod
    def of(cls, data: Dataset, name: str, log_target: bool) -> "GroupSums":
        assert data.groups is not None
        known, count = ~gaps(data, name), data.group_count
        values, groups = data.columns[name].values[known], data.groups[known]
        sums = sums_by(groups, np.column_stack([values - values.mean(), np.ones(len(values))]), count)
        one_each = np.zeros(count)
        one_each[groups] = values
        is_fixed = bool((one_each[groups] == values).all() and sums[:, 1].max() > 1)
        if is_fixed or (sums[data.groups[~known], 1] > 0).mean() < WITH_MATES:
            sums *= 0  # what the donors' own groups say is not to be had for the gaps
        return cls(
            name,
            means_by(data.groups, target_columns(data, log_target), count),
            values.mean(),
            sums,
            is_fixed,
        )

    def means(self, rows: Dataset, known: bool) -> Floats:
        sums, counts = self.sums[rows.groups].T
        others = counts - known
        own = (
            (sums - known * (rows.columns[self.name].values - self.centre))
            * (others > 0)
            / np.maximum(others, 1)
        )
        return np.column_stack([self.target[rows.groups], own])


@dataclass(frozen=True)
class Predictors:
    """What a column's gaps are predicted from."""

    columns: Sequence[str]  # the one with the gaps, then the others
    design: Design
    shapes: Sequence[Product]  # the curves and steps of the column itself
    log_target: bool
    partners: int  # the first columns of the design, with which the column's effect changes
    groups: GroupSums | None
    neighbours: Ints | None  # (2, rows) in a series: the rows before and after each

    def matrix(self, data: Dataset, rows: Ints, known: bool) -> Floats:
        data = only(data, self.columns)
        some = data.take(rows)
        others, target = self._others_and_target(some)
        pieces = [others, target, others[:, 1 : 1 + self.partners] * target[:, -1:]]
        if some.sizes is not None:
            pieces += [np.log1p(some.target.values), np.log(some.sizes.clip(min=1e-300))]
        if some.times is not None:
            pieces.append(some.times)
        if self.groups is not None:
            pieces.append(self.groups.means(some, known))
        if self.neighbours is not None:  # a series is judged by its changes, which a stray value would swamp
            before, after = (
                np.column_stack([*self._others_and_target(side), side.columns[self.columns[0]].values])
                for side in map(data.take, self.neighbours[:, rows])
            )
            pieces.append(before + after)
        return np.column_stack(pieces)

    def _others_and_target(self, rows: Dataset) -> tuple[Floats, Floats]:
        return self.design.matrix(rows.columns, slice(None), len(rows)), target_columns(rows, self.log_target)


@dataclass(frozen=True)
class Donors:
    """One draw of a column's model."""

    predictors: Predictors
    slopes: Floats  # (predictors, dimensions)
    places: Floats  # (donors, dimensions), in order of the first
    values: Any  # (donors,)
    jitter: float  # breaks ties between rows that are predicted alike

    def fill(self, data: Dataset, name: str, rows: Ints, chances: Floats) -> Dataset:
        """`chances` is (DRAWS, rows), uniform from 0 to 1."""
        places = self.predictors.matrix(data, rows, known=False) @ self.slopes
        places += self.jitter * chances[2 : 2 + places.shape[1]].T
        count = min(NEIGHBOURS, len(self.values))
        which = (count * chances[0]).astype(np.int64)
        if places.shape[1] == 1:
            first = np.searchsorted(self.places[:, 0], places[:, 0]) - (count + (chances[1] < 0.5)) // 2
            chosen = first.clip(0, len(self.values) - count) + which
        else:
            from scipy.spatial import KDTree

            chosen = KDTree(self.places).query(places, count)[1][np.arange(len(rows)), which]
        return with_values(data, name, rows, self.values[chosen])


def with_values(data: Dataset, name: str, rows: Ints, values: Any) -> Dataset:
    column = data.columns[name]
    filled = column.values.copy()
    filled[rows] = values
    return with_columns(data, [replace(column, values=filled)])


def draw(data: Dataset, name: str, predictors: Predictors, known: Ints, rng: np.random.Generator) -> Donors:
    shares = weights_of(data)[known]
    chances = None if data.weights is None else shares / shares.sum()
    count = int(min(shares.sum(), MAX_DONORS)) if data.summary.frequency else len(known)
    rows = rng.choice(known, count, p=chances)
    raw, column = predictors.matrix(data, rows, known=True), data.columns[name].take(rows)
    units = np.ptp(raw, axis=0)
    units[units == 0] = np.inf
    matrix = (raw - raw.mean(axis=0)) / units
    gram, outcomes = matrix.T @ matrix, _outcomes(column, predictors.shapes)
    gram[np.diag_indices(len(gram))] *= 1 + RIDGE
    slopes = np.linalg.solve(gram + 1e-9 * np.eye(len(gram)), matrix.T @ outcomes)
    if outcomes.shape[1] > 1:  # the directions in which the rows are predicted to differ most
        count = min(DIMENSIONS, outcomes.shape[1] - bool(column.levels))
        axes = np.linalg.eigh(slopes.T @ gram @ slopes)[1][:, ::-1][:, :count]
        slopes = slopes @ (axes * np.sign(axes[0] + 1e-300))
    slopes /= units[:, None]
    places = raw @ slopes
    jitter = 1e-7 * float(np.ptp(places[:, 0])) or 1.0
    places += jitter * rng.random(places.shape)
    order = np.argsort(places[:, 0])
    return Donors(predictors, slopes, places[order], column.values[order], jitter)


def _outcomes(column: Column, shapes: Sequence[Product]) -> Floats:
    """(rows, k): a number with its curves, or indicators of the levels, the commonest first.

    On a U-shape the target says how far out a value is, and not on which side.
    """
    if column.levels is None:
        curves = evaluate(shapes, {column.name: column}, slice(None), len(column.values))
        values = standardised(np.column_stack([column.values, curves]))
        sizes, axes = np.linalg.eigh(values.T @ values)
        return values @ (axes / np.sqrt(sizes.clip(min=ALIKE))) @ axes.T
    levels, first, counts = np.unique(column.values, return_index=True, return_counts=True)
    return (column.values[:, None] == levels[np.lexsort([first, -counts])]).astype(float)
