"""How the columns go with the target and with each other, judged on ranks.

It only orders and chooses columns. No estimate or test comes from it.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from regreport.arrays import Floats
from regreport.design.dataset import Column, Dataset
from regreport.explain.rows import spaced, target_columns, weights_of

MAX_ROWS = 20_000
MAX_CELLS = 4_000_000
LINKED = 0.01  # the p-value at which a column, taken alone, surely goes with the target
LEAST_OVERLAP = 0.3
EXHAUSTED = 1e-8  # the share of a column's variance that is left when others account for it


class Screen:
    """Each column is a block of `matrix`, whose squared correlations with a vector add up to an R²."""

    def __init__(self, data: Dataset, names: Sequence[str]) -> None:
        width = sum(len(data.columns[name].levels or "1") for name in names)
        self.rows = spaced(len(data), int(np.clip(MAX_CELLS // width, 2000, MAX_ROWS)))
        sample = data.take(self.rows)
        weights = weights_of(sample)
        self._shares = weights / weights.sum()
        self.cases = float(weights.sum()) if data.summary.frequency else len(sample)
        numbers = [name for name in names if data.columns[name].levels is None]
        values = np.array([sample.columns[name].values for name in numbers]).reshape(-1, len(sample))
        blocks = dict(zip(numbers, self._numbers(values.T).T[..., None], strict=True))
        self._known = {
            name: known for name, known in zip(numbers, ~np.isnan(values), strict=True) if not known.all()
        }
        blocks |= {name: self._labels(sample.columns[name]) for name in names if name not in blocks}
        self.target = (
            self._labels(sample.target) if sample.target.levels else self._numbers(target_columns(sample))
        )

        self.names = list(names)
        self.place = {name: place for place, name in enumerate(names)}
        self.matrix = np.vstack([blocks[name].T for name in names]).T
        self._edges = np.cumsum([0, *(blocks[name].shape[1] for name in names)])
        self.df = np.maximum(np.diff(self._edges) - 1, 1)
        df = self.df * max(self.target.shape[1] - 1, 1)
        statistics = self.cases * self.shared(self.target)
        strength = (statistics - df) / np.sqrt(df)
        self.linked = {
            self.names[place] for place in np.flatnonzero(chdtrc(df, statistics) * len(names) < LINKED)
        }
        # Rounded, so that a column and its rescaling tie on any machine.
        self.by_strength = [self.names[place] for place in np.argsort(-strength.round(6), kind="stable")]

    def _numbers(self, values: Floats) -> Floats:
        ranks = pd.DataFrame(values).rank().to_numpy()
        ranks = np.nan_to_num(ranks - np.nanmean(ranks, axis=0))
        return self._unit(ranks - self._shares @ ranks)

    def _unit(self, centred: Floats) -> Floats:
        weighted = centred * np.sqrt(self._shares)[:, None]
        return weighted / np.maximum(np.linalg.norm(weighted, axis=0), 1e-300)

    def _labels(self, column: Column) -> Floats:
        """Every level has a column, so that no reference matters."""
        seen, codes = np.unique(column.values, return_inverse=True)
        shares = np.bincount(codes, self._shares)
        centred = (codes[:, None] == np.arange(len(seen))) - shares
        return centred * np.sqrt(self._shares[:, None] / np.maximum(shares, 1e-300))

    def block(self, name: str) -> Floats:
        place = self.place[name]
        return self.matrix[:, self._edges[place] : self._edges[place + 1]]

    def shared(self, block: Floats) -> Floats:
        """(columns,): the sum of the squared canonical correlations of each column with `block`."""
        return self._by_column(((block.T @ self.matrix) ** 2).sum(axis=0))

    def shared_where_known(self, name: str) -> Floats:
        """The same with a column, as if on the rows where both are known. Gaps would hide a twin."""
        own = self._known.get(name, np.ones(len(self.rows), dtype=bool))
        overlap = np.full(len(self.names), own.mean())
        for other, known in self._known.items():
            overlap[self.place[other]] = (own & known).mean() ** 2 / (own.mean() * known.mean())
        is_number = (self.df == 1) & (self.df[self.place[name]] == 1) & (overlap > LEAST_OVERLAP)
        shared = self.shared(self.block(name))
        return np.where(
            is_number & (overlap < 1), np.minimum(shared / overlap.clip(min=LEAST_OVERLAP), 0.999), shared
        )

    def _by_column(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._edges[:-1])

    def forward(
        self,
        block: Floats,
        level: float,
        room: float,
        given: Sequence[str] = (),
        barred: Collection[str] = (),
    ) -> tuple[list[str], Floats]:
        """The columns that forward selection adds to `given` to explain `block`, at the p-value `level`.

        They have at most `room` parameters. Also each other column's p-value beside those.
        """
        left, basis, chosen = block.copy(), np.empty((len(block), 0)), list[str]()
        whole = np.maximum((self.matrix**2).sum(axis=0), 1e-300)
        free = np.ones(len(whole))
        closed = np.array([name in barred for name in self.names])
        outputs, entering = max(block.shape[1] - 1, 1), list(given)
        while True:
            for name in entering:
                directions = _new_directions(self.block(name), basis)
                basis = np.hstack([basis, directions])
                free -= ((directions.T @ self.matrix) ** 2).sum(axis=0) / whole
                left -= directions @ (directions.T @ left)
                closed[self.place[name]] = True
            gains = ((left.T @ self.matrix) ** 2).sum(axis=0) / np.where(free > EXHAUSTED, free, np.inf)
            shares = self._by_column(gains) / max((left**2).sum(), EXHAUSTED)
            rows = max(self.cases - basis.shape[1] - 2, 1)
            statistic = -rows * outputs * np.log1p(-shares.clip(max=1 - 1e-12))
            df = self.df * outputs
            p_values = np.where(closed, 1.0, chdtrc(df, statistic))
            possible = (p_values < level) & (self.df <= room)
            if not possible.any():
                return chosen, p_values
            best = int(np.argmax(np.where(possible, (statistic - df) / np.sqrt(df), -np.inf)))
            entering, room = [self.names[best]], room - self.df[best]
            chosen += entering

    def width(self, names: Collection[str]) -> int:
        return int(sum(self.df[self.place[name]] for name in names))

    def in_order(self, names: Collection[str]) -> list[str]:
        return [name for name in self.by_strength if name in names]


def _new_directions(block: Floats, basis: Floats) -> Floats:
    """An orthonormal basis of what `block` adds to `basis`."""
    rest = block - basis @ (basis.T @ block)
    sizes, axes = np.linalg.eigh(rest.T @ rest)
    return rest @ (axes[:, sizes > EXHAUSTED] / np.sqrt(sizes[sizes > EXHAUSTED]))
