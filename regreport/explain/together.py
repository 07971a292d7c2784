"""Where twins are, in the data, when the column that leads them has a given value."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.explain.rows import Distribution, gaps, spaced, standardised

NEAR_SHARE = 0.15  # of the rows, whose labels stand for those at one value of a number
MAX_ROWS = 20_000
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, in no order


class Together:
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
            drawn.append(near[((np.arange(self.rows) * GOLDEN % 1) * len(near)).astype(np.int64)])
        return np.array(drawn)

    def _expected(self, name: str, values: Floats) -> Floats:
        """By regression on the leader and on the twin's value of equal rank, which follows any bend."""
        known = np.flatnonzero(~gaps(self.data, self.leader) & ~gaps(self.data, name))
        if len(known) < 3:
            known = np.arange(len(self.data))
        x, y = (
            self.data.columns[column].values[known[spaced(len(known), MAX_ROWS)]]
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
