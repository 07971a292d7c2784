"""The whole terms that are worth an exact test, and how many like them the search has tried."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.bases import BASES
from regreport.design.terms import Part, Term
from regreport.models.shapes.axes import Axis
from regreport.models.shapes.forms import FEWEST_ROWS, breaks, curves, labels
from regreport.models.shapes.pieces import Pieces
from regreport.models.shapes.problem import State
from regreport.models.shapes.screen import Patterns, Screen, Side

SHORTLIST = 5  # numbers, pairs and plain terms, in each round
LEAST_SCORE = 2.5
WIDEST_PAIR, WIDEST_PLAIN = 30, 60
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
    _smooth: dict[str, list[Part]] = field(default_factory=dict)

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
        for _, first, second in patterns.pairs(SHORTLIST, least) if self.with_pairs else ():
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
        name, columns = axis.part.column, self.pieces.data.columns
        places = self.places[name]
        if name not in self._orders:
            self._orders[name] = np.argsort(places, kind="stable")[: np.count_nonzero(~np.isnan(places))]
        rows = self._orders[name][training[self._orders[name]]]
        if len(rows) < 2 * FEWEST_ROWS:
            return
        if axis.trend and self.in_time:
            yield from curves(columns[name], places[rows], axis.trend)
        else:
            if name not in self._smooth:
                parts = curves(columns[name], places[self._orders[name]], axis.trend)
                parts += [] if axis.trend else labels(columns[name], self.least_rows)
                # Another column may already be called log(x).
                self._smooth[name] = [p for p in parts if p.transform == "none" or p.line.name not in columns]
            yield from self._smooth[name]
        if axis.size > 2:
            yield from breaks(name, places[rows], state.residuals[:, rows], state.weights[rows], axis.trend)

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


def _best(scores: Floats, least: float) -> list[int]:
    return [
        index for index in np.argsort(-scores, kind="stable")[:SHORTLIST].tolist() if scores[index] > least
    ]


def _as_in_model(axis: Axis, inside: set[Part]) -> list[Part]:
    """The column as it is, unless labels have replaced it, and in each of the shapes that the model has."""
    own = sorted(p for p in inside if p.column == axis.part.column and p.season == axis.part.season)
    return [part for part in own if part.basis == "label"] or list(dict.fromkeys([axis.part, *own]))
