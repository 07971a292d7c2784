"""Numbers that follow from others: a total from its parts, or a difference from two twins."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.explain.rows import standardised

MAX_NUMBERS, MIN_ROWS = 100, 30
MAX_PARTS = 3
MADE_UP, REAL_PART = 0.97, 0.15  # of a number's variance: by all its parts, and of the rest by each
GIVEN_AWAY, IDENTITY = 0.2, 0.01  # the share of a column's variance that another's twins leave to it


def filled(data: Dataset, names: Sequence[str]) -> Floats:
    """(rows, names), with a number's mean in its gaps."""
    values = np.column_stack([data.columns[name].values for name in names])
    return np.where(np.isnan(values), np.nanmean(values, axis=0), values)


class Arithmetic:
    """It works on correlations in the numbers' own units, since it is there that parts add up."""

    def __init__(self, data: Dataset, by_strength: Sequence[str]) -> None:
        names = [name for name in by_strength if data.columns[name].levels is None][:MAX_NUMBERS]
        applies = data.times is None and not data.absorbed and len(names) >= 3 and len(data) >= MIN_ROWS
        self.names = names if applies else []
        values = standardised(filled(data, names)) if applies else np.empty((0, 0))
        self._correlations = values.T @ values

    def parts(self, name: str, taken: Collection[str], twins: float) -> list[str]:
        """The two or three numbers that all but make up this one, as floors make up a house's area.

        None of them may have the squared correlation `twins` with another.
        """
        if name not in self.names:
            return []
        own, left, found = self.names.index(name), self._correlations, list[int]()
        free = np.array([other != name and other not in taken for other in self.names])
        for _ in range(MAX_PARTS):
            gains = free * left[own] ** 2 / np.diag(left).clip(min=1e-9)
            best = int(gains.argmax())
            if (
                gains[best] <= REAL_PART * left[own, own]
                or (self._correlations[best][found] ** 2 >= twins).any()
            ):
                break
            found.append(best)
            left = left - np.outer(left[best], left[best]) / max(left[best, best], 1e-9)
            if left[own, own] < 1 - MADE_UP:
                return [self.names[part] for part in found] if len(found) > 1 else []
        return []

    def giving_away(self, name: str, sets: Iterable[Sequence[str]], share: float = GIVEN_AWAY) -> set[str]:
        """The twins of other columns that could not stay fixed while this one changes.

        Age is a twin of experience, and what sets the two apart is the years at school.
        """
        if name not in self.names:
            return set()
        others = (one for one in sets if len(one) > 1 and one[0] in self.names and name not in one)
        return {
            twin
            for one in others
            if self._left(name, one) < share * self._left(name, one[:1])
            for twin in one[1:]
        }

    def _left(self, name: str, given: Sequence[str]) -> float:
        places = [self.names.index(other) for other in given if other in self.names]
        shared = self._correlations[places, self.names.index(name)]
        return float(1 - shared @ np.linalg.pinv(self._correlations[np.ix_(places, places)], 1e-10) @ shared)
