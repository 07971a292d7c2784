"""One logistic regression for each class against the rest, on every term."""

from dataclasses import replace

import numpy as np

from regreport.models.bench import Bench, Fit


def one_vs_rest(bench: Bench) -> Fit:
    finals = bench.finals
    finals.searcher.require_full_model()
    loss = finals.table.likelihood(finals.weights, curved=False)
    which, everything = np.arange(len(finals)), np.ones((len(finals), finals.width), dtype=bool)
    outcomes = [1 - loss.outcomes.sum(axis=0), *loss.outcomes]
    weights = [replace(loss, outcomes=outcome[None]).estimate(which, everything) for outcome in outcomes]
    fit = bench.fit(np.stack(weights, axis=1), finals.space.offered, "shrinkage")
    return replace(fit, link="one_vs_rest")
