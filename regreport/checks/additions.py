"""What extra columns would add to a fit, from their cross products alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from regreport.arrays import Floats
from regreport.solvers.sweep import sweep

RANK_TOLERANCE = 1e-9  # a column with less than this share of its size left adds nothing


class Gain(NamedTuple):
    """A partial F test, or for classes a score test."""

    statistic: float
    p_value: float
    share: float  # of the unexplained variation, less what chance would give


@dataclass(frozen=True)
class Additions:
    """Column 0 is the residual, and the others are on offer."""

    gram: Floats  # their cross products, once the model's columns are taken out
    sizes: Floats  # their sums of squares before that
    deviance: float
    df: int
    least_squares: bool

    def after(self, columns: Sequence[int]) -> "Additions":
        """With these columns in the model too."""
        gram, index = self.gram.copy(), np.array([c for c in columns if self.sizes[c] > 0], dtype=np.int64)
        rank = int(sweep(gram, index, 1.0, RANK_TOLERANCE * self.sizes[index]).sum()) if index.size else 0
        fall = float(self.gram[0, 0] - gram[0, 0])
        return Additions(gram, self.sizes, self.deviance - fall, self.df - rank, self.least_squares)

    def gain(self, columns: Sequence[int], given: Sequence[int] = ()) -> Gain | None:
        before = self.after(given) if given else self
        after = before.after(columns)
        explained, df = before.deviance - after.deviance, before.df - after.df
        if not df or after.df < 1 or before.deviance <= RANK_TOLERANCE * self.deviance:
            return None
        if not self.least_squares:
            share = min(max(explained - df, 0.0) / before.deviance, 1.0)
            return Gain(explained, float(chdtrc(df, explained)), share)
        variance = max(after.deviance, 1e-15 * before.deviance) / after.df
        statistic = explained / df / variance
        share = float(np.clip((explained - df * variance) / before.deviance, 0.0, 1.0))
        return Gain(statistic, float(fdtrc(df, after.df, statistic)), share)
