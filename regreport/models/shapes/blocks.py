"""The additive model's blocks: sets of functions whose coefficients share one variance."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.models.shapes.axes import Axis
from regreport.models.shapes.pairs import pair_heights
from regreport.models.shapes.screen import WAVES, Band, Side

MOST_LEVELS = 150  # rarer ones share the average
PAIR_WIDTH = 24
CELLS, ROWS_PER_CELL = (48, 7 * 24), 10  # of a pair of labels
KEPT_CELLS = 2e7


class Block(NamedTuple):
    kind: Band | Literal["gap", "step", "pair", "corner"]
    sides: tuple[Side, ...]  # only a step and a corner use more of them than the axis


class Functions(NamedTuple):
    axis: Axis
    heights: Floats  # (functions, axis.size + 1)


@dataclass(frozen=True)
class Blocks:
    """Computed once for all the folds. Each block's functions have a total variance near 1."""

    data: Dataset
    axes: list[Axis]
    _functions: dict[Block, tuple[Functions, ...]] = field(default_factory=dict)
    _values: dict[Block, Floats] = field(default_factory=dict)
    _coarse: dict[tuple[int, int], Axis] = field(default_factory=dict)

    def functions(self, block: Block) -> tuple[Functions, ...]:
        """One set for each side. A block's columns are all their products."""
        if block not in self._functions:
            self._functions[block] = self._make(block)
        return self._functions[block]

    def width(self, block: Block) -> int:
        first, *second = self.functions(block)
        return len(first.heights) * (len(second[0].heights) if second else 1)

    def values(self, block: Block) -> Floats:
        """(width, rows)"""
        if (values := self._values.get(block)) is None:
            values, *second = (axis.values(heights) for axis, heights in self.functions(block))
            if second:
                values = (values[:, None] * second[0]).reshape(-1, values.shape[1])
            if len(self._values) * PAIR_WIDTH * values.shape[1] < KEPT_CELLS or not second:
                self._values[block] = values
        return values

    def _make(self, block: Block) -> tuple[Functions, ...]:
        if block.kind == "pair":
            first, second = (side.axis for side in block.sides)
            return self._in_pair(first, second), self._in_pair(second, first)
        if block.kind in ("step", "corner"):
            sides = [self._side(side, centred=block.kind == "step") for side in block.sides]
            deviation = np.prod([axis.values(heights) for axis, heights in sides], axis=0).std() or 1.0
            return Functions(sides[0].axis, sides[0].heights / deviation), *sides[1:]
        axis = self.axes[block.sides[0].axis]
        if block.kind == "gap":
            blank = np.mean(axis.piece == axis.size)
            heights = (np.eye(1, axis.size + 1, axis.size) - blank) / np.sqrt(blank * (1 - blank))
        elif axis.knots is None or block.kind == "levels":
            heights = _of_unit_size(axis, axis.indicators(MOST_LEVELS))
        else:
            own = WAVES[block.kind]
            heights = _fading(axis.waves[own], np.arange(len(axis.waves))[own].clip(2, WAVES["fine"].start))
        return (Functions(axis, heights),)

    def _side(self, side: Side, centred: bool) -> Functions:
        axis, places = self.axes[side.axis], np.arange(self.axes[side.axis].size)
        inside = places == side.place if axis.knots is None else (places > side.place) == side.above
        heights = axis.centred(inside[None].astype(float))
        return Functions(axis, heights if centred else heights + inside @ axis.shares)

    def _in_pair(self, index: int, partner: int) -> Functions:
        """A number gets more functions beside few levels, as for each hour on working days and on others."""
        axis, other = self.axes[index], self.axes[partner]
        beside = other.size - 1 if other.knots is None or other.size == 2 else PAIR_WIDTH
        if axis.knots is None:
            cells = int(np.clip(len(self.data) // ROWS_PER_CELL, *CELLS))
            count = max(8, cells // beside) if other.knots is None else PAIR_WIDTH
            return Functions(axis, _of_unit_size(axis, axis.indicators(count)))
        count = int(np.clip(PAIR_WIDTH // beside, 2, 12)) if other.knots is None or other.size == 2 else 4
        if (index, count) not in self._coarse:
            self._coarse[index, count] = axis.coarse(2 * count + 1, self.data.columns[axis.part.column])
        heights = pair_heights(self._coarse[index, count], count)
        return Functions(self._coarse[index, count], _fading(heights, np.arange(1, len(heights) + 1)))


def _fading(heights: Floats, orders: Ints) -> Floats:
    """Quicker waves are expected to be smaller, as they are in a random walk."""
    sizes = 1 / orders
    return heights * (sizes / np.sqrt(sizes @ sizes))[:, None]


def _of_unit_size(axis: Axis, heights: Floats) -> Floats:
    return heights / np.sqrt((heights[:, :-1] ** 2).sum(axis=0) @ axis.shares)
