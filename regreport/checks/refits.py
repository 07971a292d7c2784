"""The refits with which remedies are tried."""

import numpy as np

from regreport.arrays import Ints
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import NO_ROWS, fit

MAX_REFIT_WORK = 3e9  # rows times parameters squared, beyond which no remedy is tried


def error(fitted: FinalFit) -> float:
    """The residual standard deviation, the log loss or the mean deviance."""
    if fitted.family.least_squares:
        return fitted.scale**0.5
    if fitted.family.classes:
        return fitted.family.loss_per_deviance * fitted.deviance / fitted.weight_sum
    weights = fitted.scorer.cases.weights(fitted.data)
    losses = fitted.family.error_sums(fitted.response, fitted.means, fitted.data.sizes, weights)[0]
    return float(losses.sum() / weights.sum())


def is_costly(fitted: FinalFit) -> bool:
    return fitted.rows * fitted.coefficients.size**2 > MAX_REFIT_WORK


def refitted(
    fitted: FinalFit, design: Design | None = None, data: Dataset | None = None, without: Ints = NO_ROWS
) -> FinalFit:
    """With other terms or rows, from the coefficients that are known. It may raise CannotRun."""
    design, start = design or fitted.design, None
    if not fitted.separated:
        known = dict(zip(fitted.design.products, fitted.coefficients.T, strict=True))
        absent = np.zeros(len(fitted.coefficients))
        start = np.array([known.get(product, absent) for product in design.products]).T
    return fit(fitted.data if data is None else data, design, fitted.log_target, without, start)
