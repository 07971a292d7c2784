"""Where residuals still hold a pattern: along one axis, or over a pair of them.

Scores are about -2 log p. They rest on sums by knot, and only make a shortlist.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.models.shapes.axes import MOST_KNOTS, Axis
from regreport.models.shapes.pairs import PairScreen, score_of
from regreport.models.shapes.problem import State

Band = Literal["line", "slow", "quick", "fine", "levels"]
WAVES: dict[Band, slice] = {
    "line": slice(0, 1),
    "slow": slice(1, 4),
    "quick": slice(4, 15),
    "fine": slice(15, None),
}
TINY = 1e-30


class Side(NamedTuple):
    """One level of an axis; or a number above, or up to, one of its knots."""

    axis: int
    place: int = 0
    above: bool = False


@dataclass(frozen=True)
class Screen:
    axes: list[Axis]
    outputs: int

    def of(self, state: State) -> "Patterns":
        # Half by the model and half by the rows themselves, so that one wild row is not a pattern.
        expected = state.weights * (state.squares.sum() / state.weights.sum())
        return Patterns(self, state.residuals, (expected + state.squares) / 2 + TINY)

    @cached_property
    def size(self) -> int:
        return min(max(axis.size for axis in self.axes), MOST_KNOTS)

    @cached_property
    def numeric(self) -> Bools:
        return np.array([axis.knots is not None for axis in self.axes])

    @cached_property
    def cells(self) -> Ints:
        """(axes, rows): each row's nearest knot, or its level's rank by size. A blank joins the commonest."""
        cells = np.empty((len(self.axes), len(self.axes[0].piece)), dtype=np.int64)
        for own, axis in zip(cells, self.axes, strict=True):
            if axis.knots is None:
                own[:] = np.append(np.argsort(axis.commonest).clip(max=self.size - 1), 0)[axis.piece]
            else:
                own[:] = np.where(axis.piece == axis.size, axis.commonest[0], axis.piece)
                own += 0 if axis.along is None else axis.along > 0.5
        return cells

    @cached_property
    def waves(self) -> Floats:
        """(axes, waves, size), padded with zeros."""
        waves = np.zeros((len(self.axes), self.size, self.size))
        for own, axis in zip(waves, self.axes, strict=True):
            if axis.knots is not None:
                own[: len(axis.waves), : axis.size] = axis.waves[:, :-1]
        return waves

    @cached_property
    def pairs(self) -> PairScreen:
        return PairScreen.of(self.axes, self.outputs)


@dataclass(frozen=True)
class Patterns:
    screen: Screen
    residuals: Floats  # (outputs, rows)
    variances: Floats  # (rows,)

    @cached_property
    def bands(self) -> dict[Band, Floats]:
        """Each axis's score for each kind of function."""
        (sums, variances), waves = self._by_cell, self.screen.waves
        spread = (waves**2 @ variances[:, :, None])[:, :, 0]
        each = ((waves @ sums.transpose(1, 2, 0)) ** 2).sum(axis=2) / (spread + TINY)
        scores = {
            band: score_of(each[:, own].sum(axis=1), (spread[:, own] > 0).sum(axis=1) * len(sums))
            for band, own in WAVES.items()
        }
        filled = variances > 1e-9 * variances.max()
        by_level = ((sums**2).sum(axis=0) / (variances + TINY)).sum(axis=1)
        scores["levels"] = score_of(by_level, filled.sum(axis=1) * len(sums))
        scores["line"] = np.where(self.screen.numeric, scores["line"], scores["levels"])
        scores["levels"] *= [
            axis.knots is not None and axis.along is None and axis.size > 2 for axis in self.screen.axes
        ]
        return scores

    @cached_property
    def steps(self) -> tuple[Floats, Ints]:
        """Each number's sharpest jump between neighbouring stretches, and the knot that it follows."""
        sums, variances = (np.insert(cells.cumsum(axis=-1), 0, 0, axis=-1) for cells in self._by_cell)
        size = self.screen.size
        cuts, reach = np.arange(1, size), np.array([[max(1, axis.size // 8)] for axis in self.screen.axes])
        own, low, high = np.arange(len(reach))[:, None], (cuts - reach).clip(0), (cuts + reach).clip(0, size)
        before, after = variances[:, 1:-1] - variances[own, low], variances[own, high] - variances[:, 1:-1]
        jumps = (sums[..., 1:-1] - sums[:, own, low]) * after - (
            sums[:, own, high] - sums[..., 1:-1]
        ) * before
        sizes = (jumps**2).sum(axis=0) / (before * after * (before + after) + TINY)
        sizes *= np.minimum(before, after) > 1e-9 * variances[:, -1:]
        sizes *= [[axis.knots is not None and axis.size > 2] for axis in self.screen.axes]
        return score_of(sizes.max(axis=1), len(sums)), sizes.argmax(axis=1)

    def pairs(self, most: int, least: float) -> list[tuple[float, int, int]]:
        """The best scores above `least`, each with its two axes."""
        return sorted(self.screen.pairs.best(self.residuals, self.variances, most, least), reverse=True)[
            :most
        ]

    def corner(self, first: int, second: int) -> tuple[float, Side, Side]:
        """The corner of a pair's table whose rows differ most from the others."""
        axes, size = self.screen.axes, self.screen.size
        shape = min(axes[first].size, size), min(axes[second].size, size)
        cells = self.screen.cells[first] * shape[1] + self.screen.cells[second]
        table = np.array(
            [np.bincount(cells, v, shape[0] * shape[1]) for v in (self.variances, *self.residuals)]
        )
        (left, left_sides), (right, right_sides) = (_sides(i, axes[i], size) for i in (first, second))
        corners = left @ table.reshape(-1, *shape) @ right.T
        total = self.variances.sum()
        spread = corners[0] * (1 - corners[0] / total) + 2 * total / len(cells)
        sizes = (corners[1:] ** 2).sum(axis=0) / spread
        row, column = divmod(int(sizes.argmax()), sizes.shape[1])
        return float(score_of(sizes[row, column], len(self.residuals))), left_sides(row), right_sides(column)

    @cached_property
    def _by_cell(self) -> tuple[Floats, Floats]:
        """(outputs, axes, size) sums of residuals, and their (axes, size) variances."""
        cells, size = self.screen.cells, self.screen.size
        sums = np.array(
            [[np.bincount(own, v, size) for own in cells] for v in (self.variances, *self.residuals)]
        )
        return sums[1:], sums[0]


def _sides(index: int, axis: Axis, size: int) -> tuple[Floats, Callable[[int], Side]]:
    """(sides, cells) memberships, and what names one of them."""
    if axis.knots is None:
        count = min(axis.size, size)
        return np.eye(count)[: count - (axis.size > size)], lambda side: Side(
            index, int(axis.commonest[side])
        )
    up_to = np.tri(axis.size - 1, axis.size)
    return np.vstack([up_to, 1 - up_to]), lambda side: Side(index, side % len(up_to), side >= len(up_to))
