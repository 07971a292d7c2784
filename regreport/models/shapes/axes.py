"""A column as a few knots or levels. Any function of the column is then its heights there."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.bases.season import part_of_date
from regreport.design.dataset import Column, Dataset
from regreport.design.terms import Part
from regreport.report.factor import Season
from regreport.report.years import to_moments

ROWS_PER_KNOT = 14
FEWEST_KNOTS, MOST_KNOTS = 24, 64
TAILS = np.array(
    [0.005, 0.015]
)  # of the rows; a straight line stops at the first, so far rows cannot tilt it
# The years that dates must span for a cycle to be told from a trend.
LEAST_SPAN: dict[Season, float] = {"month": 1.5, "weekday": 20 / 365, "hour": 3 / 365}


@dataclass(frozen=True, eq=False)
class Axis:
    """Heights are (functions, size + 1): one at each knot or level, and a last for the blank rows."""

    part: Part  # the column as it is, or a season of it
    size: int
    piece: Ints  # (rows,) the knot at or before each row, or its level; `size` for a blank
    knots: Floats | None = None  # None for levels
    along: Floats | None = None  # (rows,) the share of the way to the next knot; None if every value is one
    trend: bool = False  # it is time, whose line goes on beyond the data

    def values(self, heights: Floats) -> Floats:
        """(functions, rows)"""
        values = heights.take(self.piece, axis=1)
        if self.along is not None:
            rises = np.zeros_like(heights)
            np.subtract(heights[:, 1:], heights[:, :-1], out=rises[:, :-1])
            values += rises.take(self.piece, axis=1) * self.along
        return values

    def totals(self, weights: Floats | None = None) -> Floats:
        """(size + 1,): the rows' weights, each shared between its two knots."""
        totals = np.bincount(self.piece, weights, self.size + 1).astype(float)
        if self.along is not None:
            passed = np.bincount(self.piece, self.along * (1 if weights is None else weights), self.size + 1)
            totals -= passed
            totals[1:] += passed[:-1]
        return totals

    @cached_property
    def shares(self) -> Floats:
        """(size,), of the rows that are not blank."""
        known = self.totals()[:-1]
        return known / known.sum()

    @cached_property
    def commonest(self) -> Ints:
        return np.argsort(-self.shares, kind="stable")

    def centred(self, heights: Floats) -> Floats:
        """From (functions, size) to heights that average zero, which is then a blank's height too."""
        centred = np.zeros((len(heights), self.size + 1))
        centred[:, :-1] = heights - (heights @ self.shares)[:, None]
        return centred

    def indicators(self, most: int) -> Floats:
        """Of the commonest levels. One serves for two levels."""
        chosen = self.commonest[: 1 if self.size == 2 else most]
        return self.centred((chosen[:, None] == np.arange(self.size)).astype(float))

    @cached_property
    def line(self) -> Floats:
        """(size,) from 0 to 1: the number itself, flat in its far tails."""
        assert self.knots is not None
        reached = self.shares.cumsum()
        low, high = self.knots[np.searchsorted(reached, [TAILS[0], 1 - TAILS[0]])]
        if self.trend or low == high:
            low, high = self.knots[[0, -1]]
        return (self.knots.clip(low, high) - low) / (high - low)

    @cached_property
    def position(self) -> Floats:
        """(size,) from 0 to 1, half by value and half by rank: curves may bend most where rows are dense."""
        ranks = self.shares.cumsum() - self.shares / 2
        return (self.line + (ranks - ranks[0]) / (ranks[-1] - ranks[0])) / 2

    @cached_property
    def waves(self) -> Floats:
        """The line, then cosines of 1, 2, ... half turns over the column."""
        turns = np.arange(1, self.size if self.size > 2 else 0)[:, None]
        waves = self.centred(np.vstack([self.line, np.sqrt(2) * np.cos(np.pi * turns * self.position)]))
        waves[0] /= np.sqrt(waves[0, :-1] ** 2 @ self.shares)
        return waves

    def coarse(self, most: int, column: Column) -> "Axis":
        """The same number on fewer knots."""
        if self.knots is None or self.size <= most:
            return self
        inside = np.flatnonzero(np.diff(self.line))  # the flat tails need none
        within = np.arange(inside[0], inside[-1] + 2)
        wanted = np.linspace(self.position[within[0]], self.position[within[-1]], most)
        nearest = np.abs(self.position[within] - wanted[:, None]).argmin(axis=1)
        return _on_knots(column, self.knots[within[np.unique(nearest)]], self.trend)


def axes_of(data: Dataset, places: Mapping[str, Floats]) -> list[Axis]:
    """One for each column that varies, and one for each season that a date's spacing allows."""
    count = int(np.clip(len(data) // ROWS_PER_KNOT, FEWEST_KNOTS, MOST_KNOTS))
    axes = []
    for name, column in data.columns.items():
        if column.levels is not None:
            axes.append(Axis(Part(name), len(column.levels), column.values.astype(np.int64)))
            continue
        known = np.sort(places[name][~np.isnan(places[name])])
        if not len(known) or known[0] == known[-1]:
            continue
        dated = data.summary.specs[name].kind == "date"
        axes.append(_on_knots(column, _knots(known, count), trend=dated or name == data.summary.time))
        axes += [
            _season(column, season)
            for season in (_seasons(np.sort(column.values[~np.isnan(column.values)])) if dated else ())
        ]
    return [axis for axis in axes if np.count_nonzero(axis.shares) > 1]


def _knots(known: Floats, count: int) -> Floats:
    distinct = known[np.append(True, known[1:] > known[:-1])]
    if len(distinct) <= count:
        return distinct
    knots = np.unique(_at(known, np.concatenate([np.linspace(0, 1, count - 4), TAILS, 1 - TAILS])))
    if len(knots) < 0.6 * count:  # one value holds most of the rows
        knots = np.union1d(knots, _at(distinct, np.linspace(0, 1, count - len(knots))))
    return knots


def _at(ordered: Floats, shares: Floats) -> Floats:
    return ordered[np.rint(shares * (len(ordered) - 1)).astype(np.int64)]


def _on_knots(column: Column, knots: Floats, trend: bool) -> Axis:
    places = np.interp(column.values, knots, np.arange(len(knots), dtype=float))
    places[np.isnan(places)] = len(knots)
    piece = places.astype(np.int64)
    along = places - piece
    return Axis(Part(column.name), len(knots), piece, knots, along if along.any() else None, trend)


def _seasons(years: Floats) -> list[Season]:
    """`years` are in order. Dates a month or more apart fall on any weekday, which then means nothing."""
    days = np.unique(to_moments(years).astype("datetime64[D]")).astype(np.int64)
    monthly = len(days) > 1 and np.diff(days).min() >= 28
    spanned = (season for season, least in LEAST_SPAN.items() if years[-1] - years[0] >= least)
    return [season for season in spanned if season == "month" or not monthly]


def _season(column: Column, season: Season) -> Axis:
    values = part_of_date(season, column.values)
    seen = np.unique(values[~np.isnan(values)])
    return Axis(Part(column.name, basis=season), len(seen), np.searchsorted(seen, values))
