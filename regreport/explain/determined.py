"""Which differences between a column's levels the rows determine.

Two columns may share a level, such as "no garage". The fit drops one of them, and which one must not matter.
A level with a row or two is set apart in the same way: it says more about those rows than about the column.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.explain.estimation import Adjusted
from regreport.explain.rows import level_counts, spaced
from regreport.explain.structure import CONTROL

MAX_ROWS = 20_000
INVOLVED = 1e-6
FEW_ROWS, FEW_SHARE = 5, 0.25  # a rare level has fewer rows than this, and than this share of the average


class Determined:
    def __init__(self, model: Adjusted) -> None:
        self.offered, self.design, self.data = model.offered, model.design, model.fitted.data
        self._alone: dict[str, list[int]] = {}
        for index, (first, *others) in enumerate(self.offered.products[1:], 1):
            if not others and first.kind in ("level", "value") and first.power == 1:
                self._alone.setdefault(first.column, []).append(index)

    @cached_property
    def _aliases(self) -> Floats:
        """(offered columns, k): the combinations of plain columns that are zero in every row."""
        offered, data, held = self.offered, self.data, set(self.design.keys)
        plain = (index for name, own in self._alone.items() if CONTROL not in name for index in own)
        dropped = np.array([index for index in plain if offered.keys[index] not in held], dtype=np.int64)
        if not dropped.size or data.absorbed:
            return np.zeros((offered.width, 0))
        rows, kept = spaced(len(data), MAX_ROWS), np.array([key in held for key in offered.keys])
        matrix = offered.matrix(data.columns, rows, len(rows))
        dropped = dropped[matrix[:, dropped].any(axis=0)]
        aliases = np.zeros((offered.width, len(dropped)))
        if dropped.size:
            gram = matrix.T @ matrix
            own = gram[np.ix_(kept, kept)]
            aliases[kept] = np.linalg.solve(
                own + 1e-13 * np.diag(np.diag(own) + 1), gram[np.ix_(kept, dropped)]
            )
            aliases[dropped, np.arange(len(dropped))] = -1.0
        return aliases * (np.abs(aliases) > INVOLVED)

    def _rare(self, name: str) -> Floats:
        """(offered columns, k): for each rare level, the change in coefficients that moves it alone."""
        if name not in self._alone or self.data.columns[name].levels is None:
            return np.zeros((self.offered.width, 0))
        counts, own = (
            level_counts(self.data, name, weighted=bool(self.data.summary.frequency)),
            self._alone[name],
        )
        enough = counts >= min(FEW_ROWS, FEW_SHARE * counts[counts > 0].mean())
        rare = np.flatnonzero(~enough & (counts > 0) & (enough.sum() >= 2))
        moves = np.zeros((self.offered.width, len(rare)))
        codes = np.array([self.offered.products[index][0].code for index in own])
        moves[own] = (codes[:, None] == rare) | ~np.isin(rare, codes)  # a reference has no column of its own
        return moves

    def _free(self, members: Collection[str]) -> tuple[list[int], Floats]:
        """The offered columns of `members`, and (those, k) changes in them that the rows cannot see."""
        own = [index for name in members for index in self._alone.get(name, ())]
        moves = np.hstack([self._aliases[own], *(self._rare(name)[own] for name in members)])
        return own, moves[:, moves.any(axis=0)]

    def tangled(self, members: Collection[str]) -> list[str]:
        """The other columns that share a combination with these."""
        own = [index for name in members for index in self._alone.get(name, ())]
        shared = self._aliases[:, self._aliases[own].any(axis=0)]
        return [
            name
            for name, held in self._alone.items()
            if shared[held].any() and name not in members and CONTROL not in name
        ]

    def levels(self, name: str, counts: Floats) -> Bools:
        """The largest set of a label's levels that can be compared with each other."""
        own, moves = self._free([name])
        if not moves.size:
            return counts > 0
        marks = np.zeros((len(counts), moves.shape[1]))
        marks[[self.offered.products[index][0].code for index in own]] = moves
        kinds = np.unique(marks.round(4) + 0.0, axis=0, return_inverse=True)[1].ravel()
        return (kinds == np.bincount(kinds, counts).argmax()) & (counts > 0)

    def combinations(self, members: Collection[str], columns: list[int]) -> Floats | None:
        """(k, columns): what can be tested among these columns of the design. None for everything."""
        own, moves = self._free(members)
        if not moves.size:
            return None
        by_key = {self.offered.keys[index]: row for index, row in zip(own, moves, strict=True)}
        keys = dict.fromkeys([*(self.design.keys[index] for index in columns), *by_key])
        axes, sizes, _ = np.linalg.svd([by_key.get(key, 0 * moves[0]) for key in keys])
        return axes[: len(columns), int((sizes > INVOLVED).sum()) :].T
