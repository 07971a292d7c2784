"""Unpenalised fits on the plain terms: none of them, all of them, or those that a search selects."""

from dataclasses import replace

import numpy as np

from regreport.arrays import Bools
from regreport.errors import CannotRun
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.limits import prediction_limits
from regreport.sampling.resampler import MAX_EXACT_WORK
from regreport.search.searcher import Searcher
from regreport.search.stepwise import stepwise
from regreport.search.summary import measure_models

SATURATED = 0.5  # coefficients for each row, past which a search of a wide table has only fitted noise
MEMORISED = 0.1  # the deviance that is left, for each coefficient
OVERSIZED = 2  # times the coefficients that BIC needs


def intercept_only(cv: CrossValidation) -> FoldFits:
    nothing = np.zeros((len(cv.outer_samples), cv.outer_samples.space.terms), dtype=bool)
    return cv.fit(cv.outer_samples.coefficients(nothing), nothing[0], "baseline")


def all_in(cv: CrossValidation) -> FoldFits:
    cv.whole_searcher.require_full_model()
    everything = np.ones((len(cv.outer_samples), cv.outer_samples.space.terms), dtype=bool)
    _screen(cv, "all_in", everything[:1])
    return cv.fit(cv.outer_samples.coefficients(everything), everything[0], "plain")


def searched(name: str, cv: CrossValidation) -> FoldFits:
    inside = cv.whole_searcher.run(name).inside
    outer = cv.outer_samples
    _screen(cv, name, inside)
    if cv.searches_whole_apart:
        inside = np.vstack([inside, outer.searcher.run(name).inside[1:]])
    return cv.fit(outer.coefficients(inside), inside[0], "plain")


def extended_bic(cv: CrossValidation) -> FoldFits:
    """A candidate beside the searches, for tables on which they do not know when to stop."""

    def search(searcher: Searcher) -> Bools:
        return stepwise(searcher.scorer(searcher.space.keep), "bidirectional", searcher.rule("ebic"))[0]

    inside = search(cv.outer_samples.searcher)
    if cv.outer_samples.approximate:
        inside[0] = search(cv.whole_searcher)[0]
    return cv.fit(cv.outer_samples.coefficients(inside), inside[0], "plain")


def log_target(cv: CrossValidation) -> FoldFits:
    samples = cv.outer_samples.of_response(1)
    inside = samples.searcher.run(f"bidirectional_{samples.table.sparse_criterion}").inside
    fit = cv.fit(samples.coefficients(inside), inside[0], "curved", response=1)
    return replace(fit, limits=prediction_limits(samples))


def _screen(cv: CrossValidation, name: str, inside: Bools) -> None:
    """Spares the folds a costly model that has memorised the whole table, unless the user asked for it."""
    whole, searcher = cv.whole, cv.whole_searcher
    if whole.settings.model == name or not cv.searches_whole_apart:
        return
    columns, rows = 1 + whole.space.widths @ inside[0], len(whole.table.data)
    if whole.table.wide and columns * cv.outputs > SATURATED * rows:
        raise CannotRun("no_chance")
    if whole.table.family.classes and rows * (columns * cv.outputs) ** 2 > MAX_EXACT_WORK:
        needed = 1 + whole.space.widths @ searcher.run("forward_bic").inside[0]
        if (
            columns > OVERSIZED * needed
            and measure_models(searcher, inside[:1])[0][0] < MEMORISED * columns * cv.outputs
        ):
            raise CannotRun("no_chance")
