"""Unpenalised fits on the plain terms: none of them, all of them, or those that a search selects."""

from dataclasses import replace

import numpy as np

from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.limits import prediction_limits
from regreport.search.stepwise import stepwise


def intercept_only(cv: CrossValidation) -> FoldFits:
    nothing = np.zeros((len(cv.outer_samples), cv.outer_samples.space.terms), dtype=bool)
    return cv.fit(cv.outer_samples.coefficients(nothing), nothing[0], "baseline")


def all_in(cv: CrossValidation) -> FoldFits:
    cv.outer_samples.searcher.require_full_model()
    everything = np.ones((len(cv.outer_samples), cv.outer_samples.space.terms), dtype=bool)
    return cv.fit(cv.outer_samples.coefficients(everything), everything[0], "plain")


def searched(name: str, cv: CrossValidation) -> FoldFits:
    inside = cv.outer_samples.searcher.run(name).inside
    if cv.outer_samples.approximate:  # the whole table's own search uses full fits
        inside = np.vstack([cv.whole_searcher.run(name).inside, inside[1:]])
    return cv.fit(cv.outer_samples.coefficients(inside), inside[0], "plain")


def extended_bic(cv: CrossValidation) -> FoldFits:
    """A candidate beside the searches, for tables on which they do not know when to stop."""
    searcher = cv.outer_samples.searcher
    inside, _ = stepwise(searcher.scorer(searcher.space.keep), "bidirectional", searcher.rule("ebic"))
    return cv.fit(cv.outer_samples.coefficients(inside), inside[0], "plain")


def log_target(cv: CrossValidation) -> FoldFits:
    samples = cv.outer_samples.of_response(1)
    inside = samples.searcher.run(f"bidirectional_{samples.table.sparse_criterion}").inside
    fit = cv.fit(samples.coefficients(inside), inside[0], "curved", response=1)
    return replace(fit, limits=prediction_limits(samples))
