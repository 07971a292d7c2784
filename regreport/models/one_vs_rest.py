"""One logistic regression for each class against the rest, on every term."""

from dataclasses import replace

import numpy as np

from regreport.models.cross_validation import CrossValidation, FoldFits


def one_vs_rest(cv: CrossValidation) -> FoldFits:
    finals = cv.finals
    finals.searcher.require_full_model()
    loss = finals.table.likelihood(finals.weights, curved=False)
    which, everything = np.arange(len(finals)), np.ones((len(finals), finals.width), dtype=bool)
    outcomes = [1 - loss.outcomes.sum(axis=0), *loss.outcomes]
    weights = [replace(loss, outcomes=outcome[None]).estimate(which, everything) for outcome in outcomes]
    fit = cv.fit(np.stack(weights, axis=1), finals.space.offered, "shrinkage")
    return replace(fit, link="one_vs_rest")
