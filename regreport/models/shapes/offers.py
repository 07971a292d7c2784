"""The whole terms that are worth an exact test, and how many like them the search has tried."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.bases import BASES
from regreport.design.bases.basis import transformed
from regreport.design.terms import Part, Term
from regreport.models.shapes.axes import Axis
from regreport.models.shapes.pieces import Pieces
from regreport.models.shapes.problem import State
from regreport.models.shapes.screen import Patterns, Screen, Side
from regreport.report.factor import Transform

SHORTLIST = 5  # numbers, pairs and plain terms, in each round
LEAST_SCORE = 2.5
KNOT_COUNTS = (3, 4, 5, 7, 10)
ROWS_PER_KNOT = 12
MOST_LABELS, ROWS_PER_LABEL = 53, 8
WIDEST_PAIR, WIDEST_PLAIN = 30, 60
FEWEST_ROWS, LEAST_SHARE = 8, 0.01  # on each side of a step or a hinge
TREND_SHARE = 0.1  # in time, where the last piece is all that a forecast has
LONG_TAIL = 1.5  # skewness past which a curve is drawn over the log or the root
HARMONICS = (1.0, 2.0, 3.0, 5.0)
MANY_WEEKS = 40
# What the best of all places is worth in separate tries, which neighbouring places are not.
PLACES = {"step": 30, "hinge": 6}
FORMS = 4  # the same for a number's curves, steps and labels


@dataclass(frozen=True)
class Offers:
    pieces: Pieces
    screen: Screen
    places: Mapping[str, Floats]
    least_rows: int  # of a number that is offered as a label
    with_pairs: bool
    in_time: bool  # training sets are the earlier rows, so each needs knots of its own for time
    _orders: dict[str, Ints] = field(default_factory=dict)
    _curves: dict[str, list[Part]] = field(default_factory=dict)

    @cached_property
    def trends(self) -> set[str]:
        return {axis.part.column for axis in self.screen.axes if axis.trend}

    def terms(self, model: list[Term], state: State, training: Bools) -> Iterator[Term]:
        axes, patterns = self.screen.axes, self.screen.of(state)
        inside = {term.parts[0] for term in model if len(term.parts) == 1}
        labelled = {part.column for part in inside if BASES[part.basis].holds_line}
        free = np.array([axis.part.column not in labelled for axis in axes])
        absent = np.array([axis.part not in inside and axis.part.season is None for axis in axes])
        for index in _best(patterns.bands["line"] * absent * free, 0.5):
            if axes[index].knots is not None or axes[index].size <= WIDEST_PLAIN:
                yield Term((axes[index].part,))
        yield from (Term((part,)) for axis in axes if axis.part.season for part in self._seasons(axis))
        bends = np.max(
            [patterns.steps[0] - 2, *(s for band, s in patterns.bands.items() if band != "line")], 0
        )
        for index in _best(bends * free * self.screen.numeric, LEAST_SCORE):
            yield from (Term((part,)) for part in self._shapes(axes[index], state, training))
        least = LEAST_SCORE + np.log(len(axes))
        for score, first, second in patterns.pairs(SHORTLIST) if self.with_pairs else ():
            if score > least:
                yield from self._pairs(first, second, inside, patterns)

    def tries(self, term: Term) -> float:
        count = len(self.screen.axes)
        if len(term.parts) == 1:
            return FORMS * self.screen.numeric.sum() * PLACES.get(term.parts[0].basis, 1)
        return count * (count - 1) * float(np.prod([10 if p.basis == "step" else 1 for p in term.parts]))

    def _seasons(self, axis: Axis) -> list[Part]:
        """Dates that fall on many days of the year may follow waves, which need fewer coefficients."""
        waves = [Part(axis.part.column, basis="wave", knots=(count,)) for count in HARMONICS]
        if axis.part.season != "month" or axis.size < 12:
            return [axis.part]
        weeks = np.unique((self.pieces.data.columns[axis.part.column].values % 1 * 52).round())
        return [axis.part, *waves] if len(weeks) > MANY_WEEKS else [axis.part]

    def _shapes(self, axis: Axis, state: State, training: Bools) -> Iterator[Part]:
        name, values = axis.part.column, self.places[axis.part.column]
        if name not in self._orders:
            self._orders[name] = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
            self._curves[name] = self._smooth(axis, values[self._orders[name]])
        rows = self._orders[name][training[self._orders[name]]]
        if len(rows) < 2 * FEWEST_ROWS:
            return
        yield from self._smooth(axis, values[rows]) if self.in_time and axis.trend else self._curves[name]
        if axis.size > 2:
            share = TREND_SHARE if axis.trend else LEAST_SHARE
            yield from _breaks(name, values[rows], state.residuals[:, rows], state.weights[rows], share)

    def _smooth(self, axis: Axis, ordered: Floats) -> list[Part]:
        name, distinct, parts = axis.part.column, np.unique(ordered), []
        values = self.pieces.data.columns[name].values
        lowest = np.nanmin(values)
        transform: Transform = "none"
        if len(distinct) > 4 and lowest >= 0 and ordered[-1] > 3 * ordered[0] and not axis.trend:
            parts.append(Part(name, "log" if min(lowest, ordered[0]) else "sqrt"))
            deviations = (ordered - ordered.mean()) / ordered[-1]
            if (deviations**3).mean() > LONG_TAIL * (deviations**2).mean() ** 1.5:
                transform = parts[0].transform
        for count in KNOT_COUNTS:
            if count < len(distinct) and count * ROWS_PER_KNOT <= max(len(ordered), 4 * ROWS_PER_KNOT):
                knots = _knots(transformed(ordered, transform), transformed(distinct, transform), count)
                parts.append(Part(name, transform, basis="spline", knots=knots))
        if not axis.trend and not self.pieces.has_gaps(name) and _may_be_labels(values, self.least_rows):
            parts.append(Part(name, basis="label"))
        # A column may already be called log(x).
        return [
            part for part in parts if part.line.name == name or part.line.name not in self.pieces.data.columns
        ]

    def _pairs(self, first: int, second: int, inside: set[Part], patterns: Patterns) -> Iterator[Term]:
        axes = self.screen.axes[first], self.screen.axes[second]
        options = [_as_in_model(axis, inside) for axis in axes]
        if any(axis.knots is not None and axis.size > 2 for axis in axes):
            for own, side in zip(options, patterns.corner(first, second)[1:], strict=True):
                own += self._step(side) if own[0].basis != "label" else []
        for parts in product(*options):
            # To stay readable, a curve may differ only between subgroups, and a season only by another.
            curved = any(part.basis == "spline" for part in parts)
            grouped = any(axis.knots is None or axis.size == 2 for axis in axes)
            itself = parts[0].column == parts[1].column and not (parts[0].season and parts[1].season)
            width = self.pieces.width(parts[0]) * self.pieces.width(parts[1])
            if width <= WIDEST_PAIR and not itself and (grouped or not curved):
                yield Term(parts)

    def _step(self, side: Side) -> list[Part]:
        axis = self.screen.axes[side.axis]
        if axis.knots is None or axis.size == 2:
            return []
        beyond = self.places[axis.part.column][self.screen.cells[side.axis] > side.place]
        return [Part(axis.part.column, basis="step", knots=(float(np.nanmin(beyond)),))]


def _may_be_labels(values: Floats, least_rows: int) -> bool:
    if (values % 1).any():
        return False
    counts = np.unique(values, return_counts=True)[1]
    return 2 < len(counts) <= min(MOST_LABELS, len(values) / ROWS_PER_LABEL) and counts.min() >= least_rows


def _best(scores: Floats, least: float) -> list[int]:
    return [
        index for index in np.argsort(-scores, kind="stable")[:SHORTLIST].tolist() if scores[index] > least
    ]


def _as_in_model(axis: Axis, inside: set[Part]) -> list[Part]:
    """The column as it is, unless labels have replaced it, and in each of the shapes that the model has."""
    own = sorted(p for p in inside if p.column == axis.part.column and p.season == axis.part.season)
    return [part for part in own if part.basis == "label"] or list(dict.fromkeys([axis.part, *own]))


def _knots(ordered: Floats, distinct: Floats, count: int) -> tuple[float, ...]:
    """The two ends, and evenly spaced ranks between: of the distinct values, if many rows are tied.

    A few rows far beyond all others are left outside, where the curve cannot bend to fit them alone.
    """
    low, high = ordered[[FEWEST_ROWS - 1, -FEWEST_ROWS]]
    near = distinct[(distinct >= 2 * low - high) & (distinct <= 2 * high - low)]
    if len(near) > count:
        ordered, distinct = ordered[(ordered >= near[0]) & (ordered <= near[-1])], near
    for values in (ordered, distinct):
        knots = values[np.rint(np.linspace(0, len(values) - 1, count)).astype(np.int64)]
        if np.diff(knots).all():
            break
    return tuple(knots.tolist())


def _breaks(name: str, ordered: Floats, residuals: Floats, weights: Floats, share: float) -> Iterator[Part]:
    """The step and the hinge that add most to a straight line, from running sums over the ordered rows."""
    least = max(FEWEST_ROWS, int(share * len(ordered)))
    starts = np.flatnonzero(np.diff(ordered)) + 1
    starts = starts[(starts >= least) & (starts <= len(ordered) - least)]
    if not starts.size:
        return
    x = (ordered - np.average(ordered, weights=weights)) / (ordered[-1] - ordered[0])
    total, spread = weights.sum(), weights @ x**2
    left = residuals - weights * (
        residuals.sum(axis=1)[:, None] / total + (residuals @ x)[:, None] * x / spread
    )
    count, first, second, sums, moments = (
        terms[..., ::-1].cumsum(axis=-1)[..., ::-1][..., starts]
        for terms in (weights, weights * x, weights * x**2, left, left * x)
    )
    foot = x[starts - 1]
    rise, tilt = first - foot * count, second - foot * first
    # Each function's pull on the residuals, its square, and its products with 1 and with x.
    for basis, places, pull, square, mean, slope in (
        ("step", ordered[starts], sums, count, count, first),
        ("hinge", ordered[starts - 1], moments - foot * sums, tilt - foot * rise, rise, tilt),
    ):
        own = square - mean**2 / total - slope**2 / spread
        gains = (pull**2).sum(axis=0) / np.where(own > 1e-9 * square, own, np.inf)
        if gains.any():
            yield Part(name, basis=basis, knots=(float(places[gains.argmax()]),))  # type: ignore[arg-type]
