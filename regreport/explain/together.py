"""Where twins are, in the data, when the column that leads them has a given value."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.terms import Part
from regreport.explain.rows import gaps, spaced, standardised

NEAR_SHARE = 0.15  # of the rows, whose labels stand for those at one value of a number
MAX_ROWS = 5000
POWERS = (1 / 3, 1 / 2, 2, 3)
CLEARLY_CLOSER = 0.9  # a curve's mean miss over the line's
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, in no order


class Together:
    def __init__(self, data: Dataset, members: Sequence[str], rows: Ints, parts: Collection[Part]) -> None:
        """`rows` are averaged over, and `parts` are the shapes of the model."""
        self.data, self.leader, self.twins, self.rows = data, members[0], members[1:], rows
        self.discrete = {part.column for part in parts if part.shape == "labels"}
        self.bent = {part.column for part in parts if part.shape != "line"}

    def __call__(self, values: Any) -> dict[str, Any]:
        return {self.leader: values} | {name: self._follow(name, values) for name in self.twins}

    def _follow(self, name: str, values: Any) -> Any:
        leader, twin = self.data.columns[self.leader], self.data.columns[name]
        if leader.levels is None and twin.levels is None and name not in self.discrete:
            return self._scattered(name, values) if name in self.bent else self._expected(name, values)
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
            drawn.append(near[((np.arange(len(self.rows)) * GOLDEN % 1) * len(near)).astype(np.int64)])
        return np.array(drawn)

    def _scattered(self, name: str, values: Floats) -> Floats:
        """(values, rows): each row keeps its own distance from the path, which may pass close by a step."""
        x, y = (self.data.columns[column].values[self.rows] for column in (self.leader, name))
        known = ~np.isnan(x) & ~np.isnan(y)
        path, own = np.split(self._expected(name, np.append(values, x[known])), [len(values)])
        relative = np.nanmin(self.data.columns[name].values) > 0
        scatter = np.zeros(len(y))
        if known.any():
            misses = y[known] / own - 1 if relative else y[known] - own
            misses = misses.clip(*np.quantile(misses, [0.05, 0.95]))
            scatter[known] = (1 + misses) / (1 + misses.mean()) - 1 if relative else misses - misses.mean()
        moved = np.outer(path, 1 + scatter) if relative else np.add.outer(path, scatter)
        return moved.clip(min=np.nanmin(self.data.columns[name].values))

    def _expected(self, name: str, values: Floats) -> Floats:
        """On a straight line, or on a smooth curve if that is clearly closer."""
        x, y = (self.data.columns[column].values for column in (self.leader, name))
        rows = spaced(len(x), MAX_ROWS)
        x, y = (np.where(np.isnan(v[rows]), np.nanmean(v), v[rows]) for v in (x, y))
        everywhere, centre = np.append(x, values), y.mean()
        lowest, span = everywhere.min(), np.ptp(everywhere)
        positive = (everywhere if 0 < lowest < 10 * span else everywhere - lowest + span / 100) / span
        bends = [np.log(positive), *(positive**power for power in POWERS)]
        paths = [
            _path(standardised(np.column_stack([positive, bend])), y - centre) for bend in [positive, *bends]
        ]
        misses = np.array([np.abs(path[: len(x)] - y + centre).mean() for path in paths])
        misses[0] *= CLEARLY_CLOSER
        return (paths[int(misses.argmin())][len(x) :] + centre).clip(y.min(), y.max())


def _path(matrix: Floats, known: Floats) -> Floats:
    """The fit of `known` on the first rows of `matrix`, at all its rows. Mistyped values are left out."""
    matrix, usual = np.column_stack([np.ones(len(matrix)), matrix]), np.ones(len(known), dtype=bool)
    for _ in range(2):
        fitted = matrix @ np.linalg.lstsq(matrix[: len(known)][usual], known[usual], rcond=1e-8)[0]
        misses = np.abs(known - fitted[: len(known)])
        usual = misses <= 5 * np.quantile(misses, 0.9)
    return fitted
