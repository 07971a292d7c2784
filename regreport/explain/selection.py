"""Which columns to adjust for, when the rows are too few to adjust for all."""

from collections.abc import Collection, Sequence

import numpy as np

from regreport.design.dataset import Dataset
from regreport.explain.rows import cases
from regreport.explain.screen import Screen

ROWS_PER_PARAMETER = 10
# With this many rows a parameter, adjusting for everything costs little if the model is small,
# or if so many rows are left that its tests are as sharp as ever.
TOLERABLE_ROWS, SMALL_MODEL, SPARE_ROWS = 3, 7, 500
MAX_EXAMINED = 40
SHORTLIST = 20


def is_crowded(data: Dataset, width: int) -> bool:
    """Whether a model with `width` columns has too few rows. Of two classes, the rarer one sets the limit."""
    counts = sorted(data.summary.class_counts)
    rows = 2 * sum(counts[:-1]) / (len(counts) - 1) if counts else cases(data)
    rows = min(rows, cases(data)) - sum(len(column.levels or ()) - 1 for column in data.absorbed.values())
    tolerable = rows >= TOLERABLE_ROWS * width and (width <= SMALL_MODEL or rows - width >= SPARE_ROWS)
    return width > 2 and rows < ROWS_PER_PARAMETER * width and not tolerable


class DoubleSelection:
    """Belloni, Chernozhukov and Hansen (2014): adjust for what predicts the target or the column itself.

    A fluke among the target's predictors shrinks the residuals and flatters every test, so that search is
    strict. A fluke among the column's predictors only widens its interval, so that one is lenient.
    """

    def __init__(self, screen: Screen, always: Sequence[str]) -> None:
        self.screen = screen
        count = len(screen.names)
        self._lenient = min(0.15, 1.5 / count if count > screen.cases / 2 else 6 / count)
        chosen, self._p_values = screen.forward(
            screen.target, min(0.05, 0.2 / count), screen.cases / 4, always
        )
        self.for_target = [*always, *chosen]

    def examined(self) -> list[str]:
        """The columns that get an estimate. Among very many, the others show no sign of a link."""
        screen = self.screen
        if len(screen.names) <= MAX_EXAMINED:
            return screen.by_strength
        nearest = [
            screen.names[place] for place in np.argsort(self._p_values, kind="stable")[: SHORTLIST // 2]
        ]
        names = screen.in_order({*self.for_target, *nearest, *screen.by_strength[: SHORTLIST // 2]})
        return [name for name in names if name in self.for_target or self._fits([name])]

    def _fits(self, names: Collection[str]) -> bool:
        return self.screen.width({*self.for_target, *names}) < self.screen.cases - 2

    def columns_for(self, members: Sequence[str]) -> set[str]:
        """The columns of the model that estimates the effect of `members`, the first of which leads."""
        screen = self.screen
        given = [name for name in self.for_target if name not in members]
        room = screen.cases / 2 - self.screen.width({*given, *members})
        chosen, _ = screen.forward(screen.block(members[0]), self._lenient, room, given, members)
        return {*members, *given, *chosen}
