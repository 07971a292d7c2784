"""Multiple imputation by chained equations, with the target among the predictors.

Each gap takes the value of a row that a regression finds alike (predictive mean matching), so it is one
that can occur. The regression and its donors come from a bootstrap sample, which carries their uncertainty.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Column, Dataset
from regreport.design.encode import encode
from regreport.design.matrix import Design
from regreport.design.terms import Part, Term
from regreport.explain.rows import (
    canonical_order,
    changed,
    gaps,
    group_count,
    means_by,
    spaced,
    sums_by,
    target_columns,
    weights_of,
    with_columns,
)
from regreport.explain.screen import Screen

MIN_DONORS = 5
NEIGHBOURS = 5
MAX_DONORS = 20_000
MAX_PREDICTORS = 40  # parameters, in the model of one column
ROWS_PER_PREDICTOR = 4
DIMENSIONS = 4  # in which the rows of a label are matched
FIRST_SWEEPS, LATER_SWEEPS = 5, 2
RIDGE = 1e-6


def imputable(data: Dataset, names: Sequence[str]) -> list[str]:
    """The columns whose gaps hide a value, and that have enough known values to learn it from."""
    found = []
    for name in names:
        lacking = gaps(data, name)
        if lacking.any() and not data.summary.specs[name].gap_means_none:
            known = data.columns[name].values[~lacking]
            found += [name] if len(known) >= MIN_DONORS and np.ptp(known) else []
    return found


@dataclass(frozen=True)
class GroupSums:
    """A group's other rows say much about a gap: their target, and their values of the column."""

    name: str
    target: Floats  # (groups, k) means
    centre: float
    sums: Floats  # (groups, 2): the known values less `centre`, and how many there are

    @classmethod
    def of(cls, data: Dataset, name: str, log_target: bool) -> "GroupSums":
        assert data.groups is not None
        known, count = ~gaps(data, name), group_count(data)
        values = data.columns[name].values[known]
        sums = sums_by(data.groups[known], np.column_stack([values - values.mean(), known[known]]), count)
        return cls(name, means_by(data.groups, target_columns(data, log_target), count), values.mean(), sums)

    def means(self, rows: Dataset, known: bool) -> Floats:
        sums, counts = self.sums[rows.groups].T
        own = rows.columns[self.name].values - self.centre
        return np.column_stack(
            [self.target[rows.groups], (sums - known * own) / np.maximum(counts - known, 1)]
        )


@dataclass(frozen=True)
class Predictors:
    """What a column's gaps are predicted from."""

    design: Design
    log_target: bool
    partners: int  # the first columns of the design, with which the column's effect changes
    groups: GroupSums | None

    def matrix(self, data: Dataset, rows: Ints, known: bool) -> Floats:
        some = data.take(rows)
        others, target = (
            self.design.matrix(some.columns, slice(None), len(rows)),
            target_columns(some, self.log_target),
        )
        pieces = [others, target, others[:, 1 : 1 + self.partners] * target[:, -1:]]
        if some.sizes is not None:
            pieces += [np.log1p(some.target.values), np.log(some.sizes.clip(min=1e-300))]
        if some.times is not None:
            pieces.append(some.times)
        if self.groups is not None:
            pieces.append(self.groups.means(some, known))
        return np.column_stack(pieces)


@dataclass(frozen=True)
class Donors:
    """One draw of a column's model."""

    predictors: Predictors
    slopes: Floats  # (predictors, dimensions)
    places: Floats  # (donors, dimensions), in order of the first
    values: Any  # (donors,)
    jitter: float  # breaks ties between rows that are predicted alike

    def fill(self, data: Dataset, name: str, rows: Ints, rng: np.random.Generator) -> Dataset:
        places = self.predictors.matrix(data, rows, known=False) @ self.slopes
        places += self.jitter * rng.random(places.shape)
        count = min(NEIGHBOURS, len(self.values))
        which = rng.integers(count, size=len(rows))
        if places.shape[1] == 1:
            first = (
                np.searchsorted(self.places[:, 0], places[:, 0])
                - (count + rng.integers(2, size=len(rows))) // 2
            )
            chosen = first.clip(0, len(self.values) - count) + which
        else:
            from scipy.spatial import KDTree

            chosen = KDTree(self.places).query(places, count)[1][np.arange(len(rows)), which]
        return _with_values(data, name, rows, self.values[chosen])


def _with_values(data: Dataset, name: str, rows: Ints, values: Any) -> Dataset:
    column = data.columns[name]
    filled = column.values.copy()
    filled[rows] = values
    return with_columns(data, [replace(column, values=filled)])


def _draw(data: Dataset, name: str, predictors: Predictors, known: Ints, rng: np.random.Generator) -> Donors:
    shares = weights_of(data)[known]
    chances = None if data.weights is None else shares / shares.sum()
    count = int(min(shares.sum(), MAX_DONORS)) if data.summary.frequency else len(known)
    rows = rng.choice(known, count, p=chances)
    raw, column = predictors.matrix(data, rows, known=True), data.columns[name].take(rows)
    units = np.ptp(raw, axis=0)
    units[units == 0] = np.inf
    matrix = (raw - raw.mean(axis=0)) / units
    gram, outcomes = matrix.T @ matrix, _outcomes(column)
    gram[np.diag_indices(len(gram))] *= 1 + RIDGE
    slopes = np.linalg.solve(gram + 1e-9 * np.eye(len(gram)), matrix.T @ outcomes)
    if outcomes.shape[1] > 1:  # the directions in which the levels' chances differ most
        axes = np.linalg.eigh(slopes.T @ gram @ slopes)[1][:, ::-1][
            :, : min(DIMENSIONS, outcomes.shape[1] - 1)
        ]
        slopes = slopes @ (axes * np.sign(axes[0] + 1e-300))
    slopes /= units[:, None]
    places = raw @ slopes
    jitter = 1e-7 * float(np.ptp(places[:, 0])) or 1.0
    places += jitter * rng.random(places.shape)
    order = np.argsort(places[:, 0])
    return Donors(predictors, slopes, places[order], column.values[order], jitter)


def _outcomes(column: Column) -> Floats:
    """(rows, k): a number, or indicators of the levels, the commonest first."""
    if column.levels is None:
        centred = column.values - column.values.mean()
        return centred[:, None] / (np.abs(centred).max() or 1.0)
    levels, first, counts = np.unique(column.values, return_index=True, return_counts=True)
    return (column.values[:, None] == levels[np.lexsort([first, -counts])]).astype(float)


def _predictors(
    data: Dataset,
    filled: Dataset,
    name: str,
    used: Sequence[str],
    terms: Sequence[Term],
    screen: Screen,
    log_target: bool,
) -> Predictors:
    """The model's other columns. If they are many, those that go with this one or with the target."""
    pairs = [term for term in terms if any(part.column == name for part in term.parts)]
    partners = list(dict.fromkeys(p.column for term in pairs for p in term.parts if p.column != name))
    others = [other for other in used if other != name]
    lacking = gaps(data, name)
    room = min(MAX_PREDICTORS, (~lacking).sum() / ROWS_PER_PREDICTOR)
    if sum(screen.df[screen.place[other]] for other in others) > room:
        barred = {name} | screen.place.keys() - set(used)
        kept = [other for other in data.summary.kept if other in others]
        own = screen.forward(screen.block(name), 0.05, room / 2, kept, barred)[0]
        others = [*kept, *own, *screen.forward(screen.target, 0.05, room / 2, [*kept, *own], barred)[0]]
    first = [Term((Part(partner),)) for partner in partners]
    shaped = [term for term in terms if len(term.parts) == 1 and term.parts[0].column in others]
    design = encode(
        list(dict.fromkeys([*first, *(Term((Part(o),)) for o in others), *shaped])), filled.columns
    )
    means = None if data.groups is None else GroupSums.of(data, name, log_target)
    return Predictors(design, log_target, int((design.owner[1:] < len(first)).sum()), means)


def completions(
    data: Dataset,
    names: Sequence[str],
    used: Sequence[str],
    terms: Sequence[Term],
    screen: Screen,
    log_target: bool,
    count: int,
    seed: int,
) -> Iterator[Dataset]:
    """`count` copies of the table with the gaps of `names` filled in."""
    rng, order = np.random.default_rng(seed), canonical_order(data, used)
    lacking = {name: gaps(data, name)[order] for name in names}
    holes = {name: order[lacking[name]] for name in names}
    known = {name: (rows := order[~lacking[name]])[spaced(len(rows), MAX_DONORS)] for name in names}
    filled = data
    for name in names:
        start = data.columns[name].values[rng.choice(known[name], len(holes[name]))]
        filled = _with_values(filled, name, holes[name], start)
    predictors = {name: _predictors(data, filled, name, used, terms, screen, log_target) for name in names}
    for index in range(count):
        donors = {}
        for _ in range(1 if len(names) == 1 else LATER_SWEEPS if index else FIRST_SWEEPS):
            for name in names:
                donors[name] = _draw(filled, name, predictors[name], known[name], rng)
                filled = donors[name].fill(filled, name, holes[name], rng)
        yield changed(data, partial(_fill_batch, donors, (seed, index)), filled)


def _fill_batch(donors: Mapping[str, Donors], seed: tuple[int, int], batch: Dataset) -> Dataset:
    """Rows of a long table that are not in hand. Each pass draws the same values for them."""
    rng = np.random.default_rng([*seed, *batch.row_numbers[:1].tolist()])
    holes = {name: rows for name in donors if len(rows := np.flatnonzero(gaps(batch, name)))}
    for name, rows in holes.items():
        batch = _with_values(batch, name, rows, rng.choice(donors[name].values, len(rows)))
    for _ in range(1 if len(holes) == 1 else FIRST_SWEEPS):
        for name, rows in holes.items():
            batch = donors[name].fill(batch, name, rows, rng)
    return batch
