"""From the additive model's blocks to design columns: one for each curve, and a few for each pair."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.encode import learn
from regreport.design.terms import Part, Term
from regreport.models.shapes.additive import AdditiveFit
from regreport.models.shapes.axes import Axis
from regreport.models.shapes.blocks import Block, Blocks
from regreport.models.shapes.problem import Problem
from regreport.models.shapes.screen import Side
from regreport.models.shapes.union import Entry
from regreport.report.factor import Factor

DIGITS = 8  # of a curve's heights, which lie between -1 and 1
UNSEEN = 1e-12


@dataclass(frozen=True)
class Curves:
    blocks: Blocks
    table: Dataset  # every row in hand, from which the plain design learned its factors
    _learned: dict[Part, list[Factor]] = field(default_factory=dict)

    def entries(self, fit: AdditiveFit, problem: Problem) -> list[Entry]:
        axes = self.blocks.axes
        main: list[Floats] = [np.zeros((problem.outputs, axis.size + 1)) for axis in axes]
        entries = [Entry(None, (), problem.turn @ fit.intercept)]
        for block, turned in fit.coefficients.items():
            coefficients, index = problem.turn @ turned, block.sides[0].axis
            if block.kind == "corner":
                entries.append(self._corner(block, coefficients[:, 0]))
            elif block.kind == "pair":
                entries += self._surface(block, coefficients, main, problem.weights)
            else:
                heights: Floats = coefficients @ self.blocks.functions(block)[0].heights
                if block.kind == "line" and axes[index].trend:
                    entries.append(self._trend(axes[index], heights))
                main[index] += heights
        for axis, own in zip(axes, main, strict=True):
            heights = own[:, _seen(axis, problem.weights)]
            entries.append(Entry(None, (), heights[:, 0]))
            term = Term((_part(axis),))
            entries += [Entry(term, (f,), c) for f, c in self._columns(axis, heights - heights[:, :1])]
        return entries

    def _factors(self, axis: Axis) -> list[Factor]:
        if axis.part not in self._learned:
            rows = self.table if axis.part.basis == "value" else self.blocks.data
            self._learned[axis.part] = learn(axis.part, rows.columns[axis.part.column])
        return self._learned[axis.part]

    def _trend(self, axis: Axis, heights: Floats) -> Entry:
        """Takes the slope out of `heights`, as a plain column, which goes on beyond the data."""
        assert axis.knots is not None
        (factor,) = self._factors(axis)
        standard = (axis.knots - factor.centre) / factor.scale
        slopes = (heights[:, -2] - heights[:, 0]) / (standard[-1] - standard[0])
        heights[:, :-1] -= slopes[:, None] * standard
        return Entry(Term((axis.part,)), (factor,), slopes)

    def _columns(self, axis: Axis, heights: Floats) -> Iterator[tuple[Factor, Floats]]:
        """Factors, with their coefficients, that add up to these (outputs, size + 1) heights."""
        if axis.knots is None:
            for level in np.flatnonzero(np.abs(heights[:, :-1]).max(axis=0) > UNSEEN):
                yield self._factors(axis)[level], heights[:, level]
            return
        for own, output in zip(heights, np.eye(len(heights)), strict=True):
            if abs(peak := own[np.abs(own).argmax()]) > UNSEEN:
                *curve, blank = (own / peak + 0.0).round(DIGITS).tolist()
                yield _ramp(axis, slice(None), curve, blank), peak * output

    def _corner(self, block: Block, coefficients: Floats) -> Entry:
        functions = self.blocks.functions(block)
        size = np.prod([np.ptp(heights) for _, heights in functions])
        factors = tuple(self._side(side) for side in block.sides)
        return Entry(Term(tuple(_part(axis) for axis, _ in functions)), factors, coefficients * size)

    def _side(self, side: Side) -> Factor:
        axis = self.blocks.axes[side.axis]
        if axis.knots is None:
            return self._factors(axis)[side.place]
        above = float(axis.shares[side.place + 1 :].sum())
        heights = [1.0 - side.above, float(side.above)]
        return _ramp(axis, slice(side.place, side.place + 2), heights, above if side.above else 1 - above)

    def _surface(
        self, block: Block, coefficients: Floats, main: list[Floats], weights: Floats
    ) -> Iterator[Entry]:
        """One curve of the second axis for each level or knot of the first."""
        (first, left), (second, right) = self.blocks.functions(block)
        surface = left.T @ coefficients.reshape(-1, len(left), len(right)) @ right
        surface = surface[:, _seen(first, weights)][:, :, _seen(second, weights)]
        term, inner = (
            Term(tuple(_part(self.blocks.axes[side.axis]) for side in block.sides)),
            block.sides[1].axis,
        )
        if (first.knots is not None, first.size) > (second.knots is not None, second.size):
            first, second, surface, inner = second, first, surface.swapaxes(1, 2), block.sides[0].axis
        if first.knots is None:  # the rarest level's curve joins the main one, and those like it need none
            shared, knots = surface[:, first.commonest[-1]], self.blocks.axes[inner].knots
            main[inner] += shared if knots is None else _on_finer(second, knots, shared)
            surface = surface - shared[:, None]
        for place, factor in enumerate(self._factors(first) if first.knots is None else _peaks(first)):
            for other, own in self._columns(second, surface[:, place]):
                yield Entry(term, (factor, other), own)


def _part(axis: Axis) -> Part:
    if axis.knots is None:
        return axis.part
    return Part(axis.part.column, basis="ramp", knots=tuple(axis.knots[[0, -1]].tolist()))


def _seen(axis: Axis, weights: Floats) -> Ints:
    """The heights to use. Those beyond a fold's own rows are held flat, as they are beyond the table's."""
    places = np.arange(axis.size + 1)
    if axis.knots is not None and (reached := np.flatnonzero(axis.totals(weights)[:-1] > UNSEEN)).size:
        places[:-1] = places[:-1].clip(reached[0], reached[-1])
    return places


def _ramp(axis: Axis, own: slice, heights: list[float], blank: float) -> Factor:
    assert axis.knots is not None
    return Factor(
        axis.part.column, "ramp", fill=blank, knots=tuple(axis.knots[own].tolist()), heights=tuple(heights)
    )


def _peaks(axis: Axis) -> Iterator[Factor]:
    """Each is 1 at its own knot and 0 at the others."""
    for place, (heights, share) in enumerate(zip(np.eye(axis.size), axis.shares.tolist(), strict=True)):
        near = slice(max(place - 1, 0), place + 2)
        yield _ramp(axis, near, heights[near].tolist(), share)


def _on_finer(axis: Axis, knots: Floats, heights: Floats) -> Floats:
    assert axis.knots is not None
    return np.array([np.append(np.interp(knots, axis.knots, own[:-1]), own[-1]) for own in heights])
