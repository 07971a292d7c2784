"""One logistic regression for each class against the rest, on every term."""

from dataclasses import replace

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.families.family import Observed
from regreport.families.softmax import Logistic
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.submodels import COSTLY_STEP, NEAR_ENOUGH


def one_vs_rest(cv: CrossValidation) -> FoldFits:
    outer = cv.outer_samples
    cv.whole_searcher.require_full_model()
    loss = outer.table.likelihood(outer.weights, curved=False)
    which, everything = np.arange(len(outer)), np.ones((len(outer), outer.width), dtype=bool)
    outcomes = [1 - loss.observed.values.sum(axis=0), *loss.observed.values]
    each = [replace(loss, family=Logistic(2), observed=Observed(outcome[None])) for outcome in outcomes]
    coefficients = np.stack([_estimate(own, which, everything) for own in each], axis=1)
    fit = cv.fit(coefficients, outer.space.offered, "shrinkage")
    return replace(fit, link="one_vs_rest")


def _estimate(loss: Likelihood, which: Ints, masks: Bools) -> Floats:
    if loss.newton_work > COSTLY_STEP:
        return loss.steadied(which, masks, NEAR_ENOUGH).beta
    return loss.estimate(which, masks)
