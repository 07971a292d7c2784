"""What each row counts for in a summary or a test."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset


@dataclass(frozen=True)
class Weights:
    """Frequencies, or sampling weights scaled to add up to Kish's effective number of rows.

    A sum of `counted` independent errors has the variance that the sum of their `squared` variances gives.
    """

    counts: Floats | None = None  # (rows,); None where each row counts once
    sampled: bool = False

    @classmethod
    def of(cls, data: Dataset) -> "Weights":
        """A long table's sample has weights of its own where it favours rare rows."""
        are_frequencies = data.summary.frequency and not data.summary.weights
        return cls(data.weights) if are_frequencies else cls.as_sample(data.weights)

    @classmethod
    def as_sample(cls, weights: Floats | None) -> "Weights":
        return (
            cls() if weights is None else cls(weights * (weights.sum() / (weights @ weights)), sampled=True)
        )

    def take(self, rows: np.ndarray | slice) -> "Weights":
        return self if self.counts is None else Weights(self.counts[rows], self.sampled)

    def counted(self, values: Floats) -> Floats:
        return values if self.counts is None else values * self.counts

    def squared(self, variances: Floats) -> Floats:
        return self.counted(self.counted(variances) if self.sampled else variances)

    def cases(self, rows: int) -> float:
        """What that many rows, which must be all of them, stand for."""
        return float(rows if self.counts is None else self.counts.sum())

    def worth(self, codes: np.ndarray, count: int) -> Floats:
        """(count,): times a bin's weighted sums, gives those of as many plain rows as it is worth."""
        if self.counts is None or not self.sampled:
            return np.ones(count)
        squares = np.bincount(codes, self.counts**2, count)
        return np.bincount(codes, self.counts, count) / np.maximum(squares, 1e-300)

    def quantiles(self, values: Floats, shares: Floats) -> Floats:
        """Those of the expanded rows (R's type 7); with sampling weights, a row sits amid its own share."""
        if self.counts is None:
            return np.quantile(values, shares)
        order = np.argsort(values)
        ordered, ends = values[order], self.counts[order].cumsum()
        if self.sampled:
            distinct, first = np.unique(ordered, return_index=True)
            rows = np.diff(first, append=len(ordered))
            # Tied rows share their weight equally, so that their order does not matter.
            each = np.repeat(np.add.reduceat(self.counts[order], first) / rows, rows)
            middles = each.cumsum() - each / 2
            return np.interp(middles[0] + shares * np.ptp(middles), middles, np.repeat(distinct, rows))
        rank, part = np.divmod(shares * (ends[-1] - 1), 1)
        low, high = ordered[np.searchsorted(ends, [rank, rank + 1], "right").clip(max=len(ends) - 1)]
        return low + part * (high - low)


EQUAL = Weights()
