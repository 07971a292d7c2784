"""Columns that move together. Changing one while its twins stay fixed would describe no real row."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import chdtrc

from regreport.arrays import Floats
from regreport.explain.arithmetic import Arithmetic, filled
from regreport.explain.rows import gaps, standardised, target_columns
from regreport.explain.screen import Screen
from regreport.explain.structure import Structure

# Squared rank correlations:
TWINS = 0.9**2
KEPT_TWINS = 0.95**2  # the reader asked about this very column, so it is held apart for longer
INSEPARABLE = 0.97**2
RELATIVES = (0.85**2, 0.65**2, 0.5**2)  # tested together only if none of them can be named alone
NESTED = 0.9999
CLEAR = 16.0  # a squared t value


class Twins:
    def __init__(self, screen: Screen, structure: Structure) -> None:
        self.screen, self.structure, self.data = screen, structure, structure.data
        self._sample = self.data.take(screen.rows)
        self.arithmetic = Arithmetic(self._sample, screen.by_strength)

    def sets(self, names: Sequence[str], kept: Sequence[str]) -> list[list[str]]:
        """Each column of `names` in one set, after the column that leads it. A kept column always leads."""
        found = [[name, *self._close(name, KEPT_TWINS, ())] for name in kept]
        taken = {name for members in found for name in members}
        for name in (name for name in names if name not in taken):
            members = [name, *self._close(name, TWINS, taken)]
            for member in members[1:]:
                members += self._close(member, TWINS, taken | set(members))
            found.append(
                self.led(members) if len(members) > 1 else [name, *self.arithmetic.parts(name, taken, TWINS)]
            )
            taken.update(found[-1])
        return found

    def relatives(self, name: str, among: Collection[str], least: float) -> list[str]:
        screen = self.screen
        shares = screen.shared_where_known(name) / np.minimum(screen.df, screen.df[screen.place[name]])
        close = [other for other in among if other != name and shares[screen.place[other]] >= least]
        return [other for other in screen.in_order(close) if self._compared_alike(name, other)]

    def led(self, members: Sequence[str]) -> list[str]:
        """Of twin numbers, the one that goes most directly with the target, in their own units, leads."""
        if len(members) == 1 or any(self.data.columns[name].levels for name in members):
            return list(members)
        values, target = filled(self._sample, members), target_columns(self._sample)
        known = [1 - gaps(self._sample, name).mean() for name in members]
        directness = (((_tamed(target).T @ _tamed(values)) ** 2).sum(axis=0) / known).round(9)
        return [members[place] for place in np.argsort(-directness, kind="stable")]

    def _close(self, name: str, least: float, taken: Collection[str]) -> list[str]:
        screen, own = self.screen, self.screen.df[self.screen.place[name]]
        shared = screen.shared_where_known(name)
        shares = shared / np.maximum(screen.df, own)
        nested = (shared / np.minimum(screen.df, own) >= NESTED) & (
            2 * np.maximum(screen.df, own) < screen.cases
        )
        close = [screen.names[place] for place in np.flatnonzero(nested | (shares >= least))]
        found = []
        for other in screen.in_order({*close} - {name, *taken}) if len(close) > 1 else ():
            place = screen.place[other]
            by_chance = chdtrc(1, -(screen.cases - 2) * np.log1p(-min(shares[place], 1 - 1e-12)))
            if nested[place] or (by_chance * len(shares) < 0.01 and not self._pull_apart(name, other)):
                found += [other] if self._compared_alike(name, other) else []
        return found

    def _compared_alike(self, first: str, second: str) -> bool:
        """Two series that merely rise together are not twins."""
        structure, both = self.structure, (first, second)
        if self.data.groups is None and self.data.times is None and not self.data.absorbed:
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
        hidden = clear and (apart > common or (opposed and alike**2 < INSEPARABLE))
        return self._is_kept_pair(first) or (hidden and not self._differ_by_a_column(first, second))

    def _differ_by_a_column(self, first: str, second: str) -> bool:
        """If so, that column tells what their difference does."""
        others = (name for name in self.arithmetic.names if name not in (first, second))
        return any(self.arithmetic.giving_away(name, [[first, second]]) for name in others)

    def _is_kept_pair(self, name: str) -> bool:
        """A treatment is compared with its confounders held fixed, however close they are."""
        return name in self.data.summary.kept and len(np.unique(self.data.columns[name].values)) == 2


def _tamed(values: Floats) -> Floats:
    low, high = np.quantile(values, [0.01, 0.99], axis=0)
    return standardised(np.where(low < high, values.clip(low, high), values))
