"""Choosing a tuning value for the whole table and for each outer training set, by their inner folds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.models.cross_validation import CrossValidation
from regreport.report.comparison import Tuning
from regreport.sampling.samples import Samples
from regreport.solvers.coordinates import Coordinates
from regreport.solvers.first_order import Effort, penalised_fit
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.penalties import Lasso, Ridge
from regreport.solvers.submodels import NEAR_ENOUGH, ridge_fit

ALONG_A_PATH, AT_THE_END = Effort(1e-4, 1.5e8), Effort(1e-7, 3e8)
LAST_STEP = 1.0  # in a long table, a Newton step that promises less than this leaves next to nothing
PATIENCE = 4
COSTLY_PATH = 5e5  # samples * parameters ** 2, past which a path stops once its error has turned


@dataclass(frozen=True)
class Trace:
    """Fits along a tuning path, from the simplest on."""

    fits: Floats  # (values, outer, parameters), working coefficients
    chosen: Ints  # (outer,)
    training: Floats  # (values,) errors of the whole table
    held_out: Floats
    held_out_se: Floats

    @property
    def best(self) -> Floats:
        return self.fits[self.chosen, np.arange(len(self.chosen))]

    def record(self, parameter: Literal["penalty", "components", "degree"], values: Floats) -> Tuning:
        errors = (error.tolist() for error in (self.training, self.held_out, self.held_out_se))
        return Tuning(parameter, values[: len(self.fits)].tolist(), float(values[self.chosen[0]]), *errors)


def trace(
    cv: CrossValidation, samples: Samples, tests: Samples, path: Iterable[Floats], margin: float = 1e-9
) -> Trace:
    """`path` yields (samples, parameters) for each value. The simplest within `margin` of the best wins."""
    folds, fold_rows = cv.folds, tests.loss.rows
    costly = len(samples) * samples.loss.parameters**2 > COSTLY_PATH or not samples.table.family.least_squares
    fits, totals = [], []
    for beta in path:
        fits.append(beta[: folds.outer])
        totals.append(np.maximum(tests.loss.deviance(folds.trial_folds, beta[folds.trial_samples]), 0))
        errors = folds.pooled(np.array(totals), fold_rows)
        turned = (errors.argmin(axis=0) < len(fits) - PATIENCE) & (errors[-1] > 1.02 * errors.min(axis=0))
        if costly and turned.all():
            break
    chosen = (errors <= errors.min(axis=0) * (1 + margin) + 1e-12).argmax(axis=0)

    stack = np.array(fits)
    training = samples.loss.deviance(np.zeros(len(fits), dtype=np.int64), stack[:, 0]) / samples.loss.rows[0]
    by_fold = (np.array(totals) / fold_rows[folds.trial_folds])[:, folds.tunes[0]]
    held_out, spread = errors[:, 0], by_fold.std(axis=1) / np.sqrt(max(folds.count - 1, 1))
    family, response = samples.table.family, samples.table.responses[samples.response]
    error = family.tuning_error(held_out, response)
    doubt = spread * family.tuning_slope(held_out, response)
    return Trace(stack, chosen, family.tuning_error(training, response), error, doubt)


def refined(outer: Samples, basis: Coordinates, penalty: Ridge | Lasso, beta: Floats) -> Floats:
    """From the fits that tuning chose, which may be rough or of an expansion, to those of the exact loss."""
    which, loss = np.arange(len(outer)), outer.exact
    if outer.table.expands_all or not outer.approximate and not loss.goes_by_slope(penalty):
        return beta
    guide = loss.guide if isinstance(loss, Likelihood) else None
    if guide is not None and guide.trusts(which, guide.quadratic.deviance(which, basis.working(beta))).all():
        return beta
    if isinstance(loss, Likelihood) and not isinstance(outer.loss, Likelihood):
        if isinstance(penalty, Ridge) and loss.costly_curvature:
            return ridge_fit(loss.transformed(basis), which, penalty, beta, NEAR_ENOUGH).beta
        return loss.transformed(basis).minimise(which, penalty, beta, LAST_STEP).beta
    return penalised_fit(loss.transformed(basis), which, penalty, beta, AT_THE_END)
