"""Curved terms where they help: a BIC search with powers up to a degree that validation picks."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Bools, Ints
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.limits import prediction_limits
from regreport.models.tuning import trace
from regreport.sampling.samples import Samples
from regreport.search.stepwise import stepwise

WORTH_A_DEGREE = 0.005  # the share of held-out loss that a higher degree must save
MAX_UNSEARCHED = 150


def curved_search(samples: Samples, degree: int) -> Bools:
    """A U-shape has no straight-line effect to enter on, so a first pass lets powers enter alone."""
    space = replace(samples.space, offered=_powers(samples) <= degree)
    rule = samples.searcher.rule(samples.table.sparse_criterion)
    loose = replace(space, needs=np.zeros_like(space.needs))
    inside, _ = stepwise(samples.searcher.scorer(space.keep, loose), "forward", rule)
    start = inside | space.needed(inside)
    start[1 + start @ space.widths >= samples.loss.rows / samples.table.outputs] = space.keep
    return stepwise(samples.searcher.scorer(start, space), "bidirectional", rule)[0]


def polynomial(cv: CrossValidation, response: int = 0) -> FoldFits:
    samples, tests = (part.with_curves.of_response(response) for part in (cv.samples, cv.tests))
    powers, count = _powers(samples), len(samples)
    degrees = np.arange(1, powers.max() + 1)
    models = np.array([curved_search(samples, degree) for degree in degrees])
    path = (samples.coefficients(inside, exact=False).reshape(count, -1) for inside in models)
    found = trace(cv, samples, tests, path, WORTH_A_DEGREE)

    outer = samples.only(slice(cv.folds.outer))
    inside = models[found.chosen, np.arange(len(outer))]
    fit = cv.fit(outer.coefficients(inside), inside[0], "curved", response)
    limits = prediction_limits(outer, np.asarray(inside[:, powers > 1].any(axis=1)))
    fit = replace(fit, degree=int(degrees[found.chosen[0]]), limits=limits)
    if fit.log_target:
        return fit  # its tuning errors are on the log scale, where they would mislead
    tuning = found.record("degree", degrees.astype(float))
    if samples.table.family.least_squares and samples.width <= min(
        MAX_UNSEARCHED, samples.loss.rows.min() - 1
    ):
        every = (samples.coefficients(np.tile(powers <= degree, (count, 1)))[:, 0] for degree in degrees)
        blunt = trace(cv, samples, tests, every).record("degree", degrees.astype(float))
        tuning = replace_record(
            tuning, unsearched_training=blunt.training, unsearched_held_out=blunt.held_out
        )
    return replace(fit, tuning=tuning)


def _powers(samples: Samples) -> Ints:
    return np.array([max(part.power for part in term.parts) for term in samples.table.design.terms])
