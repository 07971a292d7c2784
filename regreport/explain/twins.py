"""Columns that move together. Changing one while its twins stay fixed would describe no real row."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.explain.rows import Distribution, gaps, spaced, standardised, target_columns
from regreport.explain.screen import Screen
from regreport.explain.structure import Structure

# Squared rank correlations:
TWINS = 0.9**2
KEPT_TWINS = 0.95**2  # the reader asked about this very column, so it is held apart for longer
INSEPARABLE = 0.97**2
RELATIVES = (0.8**2, 0.65**2, 0.5**2)  # tested together only if none of them can be named alone
NESTED = 0.9999
CLEAR = 16.0  # a squared t value
NEAR_SHARE = 0.15  # of the rows, whose labels stand for those at one value of a number


class Twins:
    def __init__(self, screen: Screen, structure: Structure) -> None:
        self.screen, self.structure, self.data = screen, structure, structure.data

    def sets(self, names: Sequence[str], kept: Sequence[str]) -> list[list[str]]:
        """Each column of `names` in one set, after the column that leads it. A kept column always leads."""
        found, taken = [], set(kept)
        for name in dict.fromkeys([*kept, *names]):
            if name in taken and name not in kept:
                continue
            members = [
                name,
                *self._close(
                    name, KEPT_TWINS if name in kept else TWINS, taken - set(kept) if name in kept else taken
                ),
            ]
            if name not in kept:
                for member in members[1:]:
                    members += self._close(member, TWINS, taken | set(members))
                members = self.led(members)
            taken.update(members)
            found.append(members)
        return found

    def relatives(self, name: str, among: Collection[str], least: float) -> list[str]:
        screen = self.screen
        shares = screen.shared(screen.block(name)) / np.minimum(screen.df, screen.df[screen.place[name]])
        close = [other for other in among if other != name and shares[screen.place[other]] >= least]
        return [other for other in screen.in_order(close) if self._compared_alike(name, other)]

    def led(self, members: Sequence[str]) -> list[str]:
        """Of twin numbers, the one that goes most directly with the target, in their own units, leads."""
        if len(members) == 1 or any(self.data.columns[name].levels for name in members):
            return list(members)
        rows = self.screen.rows
        values = np.column_stack([self.data.columns[name].values[rows] for name in members])
        values = np.where(np.isnan(values), np.nanmedian(values, axis=0), values)
        target = target_columns(self.data.take(rows))
        directness = ((_tamed(target).T @ _tamed(values)) ** 2).sum(axis=0).round(9)
        return [members[place] for place in np.argsort(-directness, kind="stable")]

    def _close(self, name: str, least: float, taken: Collection[str]) -> list[str]:
        screen, own = self.screen, self.screen.df[self.screen.place[name]]
        shared = screen.shared(screen.block(name))
        shares = shared / np.maximum(screen.df, own)
        nested = (shared / np.minimum(screen.df, own) >= NESTED) & (
            2 * np.maximum(screen.df, own) < screen.cases
        )
        close = [screen.names[place] for place in np.flatnonzero(nested | (shares >= least))]
        found = []
        for other in screen.in_order({*close} - {name, *taken}) if len(close) > 1 else ():
            place = screen.place[other]
            by_chance = chdtrc(1, -(screen.cases - 2) * np.log1p(-min(shares[place], 1 - 1e-12))) * len(
                shares
            )
            if nested[place] or (by_chance < 0.01 and not self._pull_apart(name, other)):
                found += [other] if self._compared_alike(name, other) else []
        return found

    def _compared_alike(self, first: str, second: str) -> bool:
        """Two series that merely rise together are not twins."""
        structure, both = self.structure, (first, second)
        if self.data.groups is None and self.data.times is None:
            return True
        if structure.time in both:
            return False
        comparisons = {structure.comparison(name) for name in both}
        if any(self.data.columns[name].levels for name in both):
            return len(comparisons) == 1
        moves = (
            standardised(np.column_stack([structure.compared(n, how) for n in both])) for how in comparisons
        )
        return all((pair[:, 0] @ pair[:, 1]) ** 2 >= RELATIVES[1] for pair in moves)

    def _pull_apart(self, first: str, second: str) -> bool:
        """Whether the target clearly follows their difference, which moving them together would hide."""
        a, b, target = self.screen.block(first), self.screen.block(second), self.screen.target
        if a.shape[1] > 1 or b.shape[1] > 1:
            return self._is_kept_pair(first)
        alike = float(a[:, 0] @ b[:, 0])
        both = standardised(np.column_stack([a + np.sign(alike) * b, a - np.sign(alike) * b]))
        common, apart = ((target.T @ both) ** 2).sum(axis=0) / (target**2).sum()
        clear = apart * self.screen.cases > CLEAR * (1 - common - apart)
        # One of two twins alone puts (1 - r) / (1 + r) as much in their difference as in their sum.
        opposed = apart * (1 + abs(alike)) > 4 * common * (1 - abs(alike))
        return self._is_kept_pair(first) or clear and (apart > common or opposed and alike**2 < INSEPARABLE)

    def _is_kept_pair(self, name: str) -> bool:
        """A treatment is compared with its confounders held fixed, however close they are."""
        return name in self.data.summary.kept and len(np.unique(self.data.columns[name].values)) == 2


def _tamed(values: Floats) -> Floats:
    low, high = np.quantile(values, [0.01, 0.99], axis=0)
    return standardised(np.where(low < high, values.clip(low, high), values))


class Together:
    """Where the twins are, in the data, when the column that leads them has a given value."""

    def __init__(self, data: Dataset, members: Sequence[str], rows: int, discrete: Collection[str]) -> None:
        """`rows` are averaged over. The `discrete` numbers have no effect between their values."""
        self.data, self.leader, self.twins, self.rows = data, members[0], members[1:], rows
        self.discrete = discrete

    def __call__(self, values: Any) -> dict[str, Any]:
        return {self.leader: values} | {name: self._follow(name, values) for name in self.twins}

    def _follow(self, name: str, values: Any) -> Any:
        leader, twin = self.data.columns[self.leader], self.data.columns[name]
        if leader.levels is None and twin.levels is None and name not in self.discrete:
            return self._expected(name, values)
        known = np.flatnonzero(~gaps(self.data, self.leader)) if leader.levels is None else slice(None)
        own, others, drawn = leader.values[known], twin.values[known], []
        for value in values:
            distances = np.abs(own - value)
            reach = (
                0
                if leader.levels or (distances == 0).mean() >= NEAR_SHARE / 3
                else np.quantile(distances, NEAR_SHARE)
            )
            near = np.sort(others[distances <= max(reach, distances.min())])
            drawn.append(near[((np.arange(self.rows) * 0.6180339887498949 % 1) * len(near)).astype(np.int64)])
        return np.array(drawn)

    def _expected(self, name: str, values: Floats) -> Floats:
        """By regression on the leader and on the twin's value of equal rank, which follows any bend."""
        known = np.flatnonzero(~gaps(self.data, self.leader) & ~gaps(self.data, name))
        if len(known) < 3:
            known = np.arange(len(self.data))
        x, y = (
            self.data.columns[column].values[known[spaced(len(known), 20_000)]]
            for column in (self.leader, name)
        )
        x, y = (np.where(np.isnan(v), np.nanmean(v), v) for v in (x, y))
        leader, twin = Distribution(x), Distribution(y)
        everywhere = np.append(x, values)
        shares = leader.share_below(everywhere)
        rising = (shares[: len(x)] - 0.5) @ twin.share_below(y) > 0
        matrix = standardised(np.column_stack([everywhere, twin.quantiles(shares if rising else 1 - shares)]))
        matrix = np.column_stack([np.ones(len(matrix)), matrix])
        usual = np.ones(len(x), dtype=bool)
        for _ in range(2):  # the second fit leaves out mistyped values
            fitted = (
                matrix @ np.linalg.lstsq(matrix[: len(x)][usual], y[usual] - y.mean(), rcond=1e-8)[0]
                + y.mean()
            )
            misses = np.abs(y - fitted[: len(x)])
            usual = misses <= 5 * np.quantile(misses, 0.9)
        return fitted[len(x) :].clip(twin.values[0], twin.values[-1])
