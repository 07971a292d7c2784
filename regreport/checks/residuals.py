"""Residuals in one shape for every family."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.describe.bins import SAMPLE_ROWS
from regreport.design.row_sample import sample_rows
from regreport.inference.fitted import FinalFit

LEAST_VARIANCE = 1e-12  # of an outcome that the model calls certain


@dataclass(frozen=True)
class Residuals:
    """Those of a numeric target, in units of its residual deviation, or of one class against the rest."""

    fitted: FinalFit
    outcome: int | None  # the class's code
    values: Floats  # (rows,)
    variances: Floats | None  # (rows,) for a class; a numeric target's are all 1
    index: Floats  # (rows,) the fitted value, or the class's log-odds

    @cached_property
    def sample(self) -> Ints:
        return sample_rows(len(self.values), SAMPLE_ROWS)

    @cached_property
    def root(self) -> Floats:
        """C, with C @ C.T the inverse of X'WX, where W holds the variances."""
        if self.variances is None or len(self.fitted.coefficients) == 1:
            return self.fitted.root
        design, data = self.fitted.design, self.fitted.data
        information = np.zeros((design.width, design.width))
        for rows, block in design.blocks(data.columns, len(data)):
            block *= np.sqrt(self.variances[rows, None])
            information += block.T @ block
        information[np.diag_indices(design.width)] *= 1 + 1e-11  # rounding must not make it indefinite
        return np.linalg.inv(np.linalg.cholesky(information).T)

    @property
    def unit(self) -> float:
        """Turns `values` back into the target's units."""
        return self.fitted.scale**0.5

    @property
    def label(self) -> str | None:
        return None if self.outcome is None else self.fitted.data.summary.classes[self.outcome]

    @property
    def deviance(self) -> float:
        """What a gain in chi-squared is a share of."""
        if self.outcome is None:
            return float(self.fitted.df_resid)
        return max(-2 * float(np.log(np.maximum(1 - np.abs(self.values), LEAST_VARIANCE)).sum()), 1e-9)


def residuals_of(fitted: FinalFit, outcome: int | None = None) -> Residuals:
    if outcome is None:
        return Residuals(
            fitted, None, fitted.residuals / (fitted.scale**0.5 or 1.0), None, fitted.linear[:, 0]
        )
    chance = np.clip(fitted.means[:, outcome], LEAST_VARIANCE, 1 - LEAST_VARIANCE)
    index = fitted.linear[:, 0] if len(fitted.coefficients) == 1 else np.log(chance / (1 - chance))
    return Residuals(fitted, outcome, (fitted.response == outcome) - chance, chance * (1 - chance), index)


def all_residuals(fitted: FinalFit) -> list[Residuals]:
    if fitted.family.least_squares:
        return [residuals_of(fitted)]
    classes = len(fitted.coefficients) + 1
    return [residuals_of(fitted, code) for code in range(1 if classes == 2 else 0, classes)]
