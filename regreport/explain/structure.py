"""Groups and time: what each column is compared within, and the controls that this takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.absorb import Levels
from regreport.design.bases.season import part_of_date
from regreport.design.dataset import Column, Dataset, changed
from regreport.design.encode import encode
from regreport.design.matrix import Design
from regreport.design.terms import Part, Term
from regreport.explain.rows import (
    means_by,
    standardised,
    sums_by,
    weights_of,
    with_columns,
)
from regreport.report.factor import Season
from regreport.solvers.algebra import whiten

VARIES = 0.01  # the share of a column's variance that must lie within groups to estimate it there
MIN_REPEATS = 0.25  # the share of rows that must be a group's second or later
MAX_PERIODS = 60
MIN_TIMES_PER_LEVEL = 4
CYCLE_YEARS: dict[Season, float] = {"month": 1.0, "weekday": 7 / 365.25, "hour": 1 / 365.25}
CONTROL = "\0"  # starts the name of a column made here; no file's column has it


class Comparison(NamedTuple):
    within_groups: bool = False
    within_periods: bool = False


@dataclass(frozen=True)
class Structure:
    data: Dataset
    as_written: bool = False  # a formula gets no controls

    @cached_property
    def time(self) -> str | None:
        """The time column, if it is a predictor."""
        return self.data.summary.time if self.data.summary.time in self.data.columns else None

    @cached_property
    def _repeats(self) -> bool:
        groups = self.data.groups
        return groups is not None and len(np.unique(groups)) <= (1 - MIN_REPEATS) * len(groups)

    @cached_property
    def _period_starts(self) -> Floats | None:
        """In a panel, the first time of each period that has an effect of its own."""
        if self.data.times is None or not self._repeats:
            return None
        times = np.unique(self.data.times)
        if len(self.data) < 3 * len(times):
            return None
        return times[:: -(-len(times) // MAX_PERIODS)]

    @property
    def fullest(self) -> Comparison:
        """That of a column which varies in every way."""
        return Comparison(True, self._period_starts is not None)

    def _numbers(self, name: str) -> tuple[Ints, Floats]:
        """The rows where a column is known, and (rows, k) numbers that stand for it there."""
        column = self.data.columns[name]
        if column.levels is None:
            rows = np.flatnonzero(~np.isnan(column.values))
            return rows, standardised(column.values[rows, None])
        common = np.argsort(-np.bincount(column.values), kind="stable")[:12]
        return np.arange(len(self.data)), standardised((column.values[:, None] == common).astype(float))

    def _varies_within(self, name: str, codes: Ints, least: float = VARIES) -> bool:
        rows, values = self._numbers(name)
        rest = values - means_by(codes[rows], values)[codes[rows]]
        return bool((rest**2).sum() > least * (values**2).sum())

    def comparison(self, name: str) -> Comparison:
        data = self.data
        if self.as_written or data.groups is None or not self._repeats:
            return Comparison()
        if not self._varies_within(name, data.groups):
            return Comparison()
        if self._period_starts is None or data.times is None or name == self.time:
            return Comparison(True)
        # Age, say, is the time plus a constant of each person, and nothing of it would be left.
        rows, values = self._numbers(name)
        periods = np.unique(data.times[rows], return_inverse=True)[1]
        rest = values - means_by(data.groups[rows], values)[data.groups[rows]]
        inside = (rest**2).sum()
        for codes in [periods, data.groups[rows]] * 5:
            rest -= means_by(codes, rest)[codes]
        return Comparison(True, bool((rest**2).sum() > VARIES * inside))

    def compared(self, name: str, comparison: Comparison) -> Floats:
        """(rows,): the movements of a number that its effect rests on."""
        data, (within_groups, within_periods) = self.data, comparison
        values = data.columns[name].values.astype(float)
        values = standardised(np.where(np.isnan(values), np.nanmean(values), values)[:, None])
        if data.absorbed:
            levels = Levels(data.absorbed)
            values -= levels.spread(levels.effects(values, None))
        if data.groups is not None and within_groups:
            values -= means_by(data.groups, values)[data.groups]
        if data.times is not None and within_periods:
            periods = np.unique(data.times, return_inverse=True)[1]
            values -= means_by(periods, values)[periods]
        if self.series is not None and (data.groups is None or within_groups):
            order, starts = self.series
            return np.diff(values[order, 0])[~starts[1:]].round(12)
        return values[:, 0].round(12)

    @cached_property
    def series(self) -> tuple[Ints, Bools] | None:
        """The rows in order of group and time, and which of them start a group. None if times are shared."""
        data = self.data
        if data.times is None or data.rows is not None or data.weights is not None:
            return None
        groups = np.zeros(len(data), dtype=np.int64) if data.groups is None else data.groups
        order = np.lexsort([data.times, groups])
        starts = np.diff(groups[order], prepend=-1) != 0
        shared = (np.diff(data.times[order]) == 0) & ~starts[1:]
        return None if shared.any() else (order, starts)

    def seasons(self, terms: Sequence[Term]) -> list[Term]:
        """The cycles that a series covers often enough, unless a term or a column already holds them.

        Two columns that only share a season must not look linked, whether or not the season predicts.
        """
        name = self.time
        if self.as_written or name is None or self.data.summary.specs[name].kind != "date":
            return []
        years, held = self.data.columns[name].values, {part.season for term in terms for part in term.parts}
        times, found = np.unique(years), []
        for season, length in CYCLE_YEARS.items():
            frequent = np.median(np.diff(times)) < 0.55 * length and times[-1] - times[0] > 1.9 * length
            if season in held or not frequent:
                continue
            places, codes = np.unique(part_of_date(season, years), return_inverse=True)
            if len(places) < 2 or not all(self._varies_within(other, codes) for other in self.data.columns):
                continue
            if len(times) >= MIN_TIMES_PER_LEVEL * len(places):
                found.append(Term((Part(name, basis=season),)))
            elif season == "month" and len(places) > 4:
                found.append(Term((Part(name, basis="wave", knots=(1.0,)),)))
        return found

    def controlled(
        self, data: Dataset, terms: Sequence[Term], comparison: Comparison
    ) -> tuple[Dataset, list[Term]]:
        """The table and terms with a trend, a panel's periods, and each group's means of the terms.

        Beside its group means, a column is estimated as with an intercept for each group (Mundlak 1978),
        and in a logistic model without the bias that so many intercepts bring.
        """
        plain, before = set(data.columns), []
        if comparison.within_periods and self._period_starts is not None:
            data = changed(data, partial(_with_periods, self._period_starts))
            before = [Term((Part(CONTROL + "period"),))]
        if data.times is not None and self.time is None and not self.as_written:
            data = changed(data, _with_trend)
        if comparison.within_groups and data.groups is not None:
            design = encode([*before, *terms], data.columns)
            sums = data.total(partial(_group_sums, design, data.group_count))[0]
            means = sums / np.maximum(sums[:, :1], 1e-300)
            data = changed(data, partial(_with_means, _independent(means[sums[:, 0] > 0]), means))
        after = [Term((Part(name),)) for name in data.columns if name not in plain]
        return data, [*before, *terms, *(term for term in after if term not in before)]


def _with_trend(batch: Dataset) -> Dataset:
    assert batch.times is not None
    return with_columns(batch, [Column(CONTROL + "trend", batch.times)])


def _with_periods(starts: Floats, batch: Dataset) -> Dataset:
    assert batch.times is not None
    codes = np.searchsorted(starts[1:], batch.times, "right")
    return with_columns(batch, [Column(CONTROL + "period", codes, tuple(map(str, range(len(starts)))))])


def _group_sums(design: Design, count: int, batch: Dataset) -> tuple[Floats]:
    assert batch.groups is not None
    matrix = design.matrix(batch.columns, slice(None), len(batch))
    return (sums_by(batch.groups, matrix * weights_of(batch)[:, None], count),)


def _independent(means: Floats) -> list[int]:
    """The columns whose group means differ between groups, and do not follow from those of earlier ones."""
    centred = means - means.mean(axis=0)
    return np.flatnonzero(whiten(centred.T @ centred / len(means))[1]).tolist()


def _with_means(columns: Sequence[int], means: Floats, batch: Dataset) -> Dataset:
    return with_columns(batch, (Column(f"{CONTROL}{k}", means[batch.groups, k]) for k in columns))
