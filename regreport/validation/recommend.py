"""The simplest candidate that is not clearly worse than the best."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats, Ints

CLEARLY = 1.645  # paired standard errors: a one-sided test at 5%
ONE_SE = 1.0
NEGLIGIBLE = 0.005  # a share of the loss that is a tie however many rows there are
LARGE_GAIN = 0.75  # the share of the loss that is left
ROUNDING = 1e-10  # of the baseline's loss
KINDS = ("baseline", "plain", "curved", "shrinkage")


def mean_and_se(losses: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """The loss per row from (..., units) sums. Rows of one unit may be alike, so units are the draws."""
    mean = losses.sum(axis=-1) / rows.sum()
    units = np.count_nonzero(rows)
    squares = ((losses - mean[..., None] * rows) ** 2).sum(axis=-1)
    return mean, np.sqrt(squares * units / max(units - 1, 1)) / rows.sum()


def clearly_lower(losses: Floats, others: Floats, rows: Floats) -> bool:
    """A gain that one far row dominates is as uncertain as it is large, so roots judge a large one too."""
    gain, doubt = mean_and_se(others - losses, rows)
    root_gain, root_doubt = mean_and_se(np.sqrt(others * rows) - np.sqrt(losses * rows), rows)
    large = losses.sum() < LARGE_GAIN * others.sum()
    return bool(gain > CLEARLY * doubt or large and root_gain > CLEARLY * root_doubt)


@dataclass(frozen=True)
class Standings:
    """Candidate 0 is the intercept-only model."""

    loss: Floats
    se: Floats
    behind_se: Floats
    best: int
    tied: Bools

    @classmethod
    def of(cls, losses: Floats, rows: Floats, distinct: Bools, independent: bool = True) -> "Standings":
        """A `distinct` model must lead by one standard error; one that reweighs the same lines, clearly.

        Rows are not `independent` in groups or in time, and then only the units are separate draws.
        """
        with np.errstate(over="ignore", invalid="ignore"):  # a log model can extrapolate without bound
            loss, se = mean_and_se(losses, rows)
            best = int(loss.argmin())
            behind, behind_se = mean_and_se(losses - losses[best], rows)
        # One wild prediction makes a difference as uncertain as it is large, which must not pass for a tie.
        # So its doubt is held to twice the best model's own, or twice what normal errors would give.
        draws = rows.sum() if independent else np.count_nonzero(rows)
        most = 2 * min(se[best], loss[best] * np.sqrt(2 / draws))
        doubt = (ONE_SE if distinct[best] else CLEARLY) * np.fmin(behind_se, most)
        tied = behind <= np.maximum(doubt, NEGLIGIBLE * loss[best] + ROUNDING * loss[0])
        # A penalised model cannot tie where one with a lower loss does not.
        tied |= loss <= loss[tied & ~distinct].max(initial=-np.inf)
        return cls(loss, se, behind_se, best, tied)

    def choose(self, simplicity: Ints, among: Bools | None = None) -> int:
        """Once there is signal, a model that beats the intercept is preferred to it."""
        eligible = self.tied & (self.loss < self.loss[0])
        if among is not None and not (eligible := eligible & among).any():
            return int(np.where(among, self.loss, np.inf).argmin())
        if not eligible.any():
            return 0
        return int(np.where(eligible, simplicity, simplicity.max() + 1).argmin())
