"""Unpenalised fits on the plain terms: none of them, all of them, or those that a search selects."""

from dataclasses import replace

import numpy as np

from regreport.models.bench import Bench, Fit
from regreport.models.limits import prediction_limits
from regreport.search.stepwise import stepwise


def intercept_only(bench: Bench) -> Fit:
    nothing = np.zeros((len(bench.finals), bench.finals.space.terms), dtype=bool)
    return bench.fit(bench.finals.coefficients(nothing), nothing[0], "baseline")


def all_in(bench: Bench) -> Fit:
    bench.finals.searcher.require_full_model()
    everything = np.ones((len(bench.finals), bench.finals.space.terms), dtype=bool)
    return bench.fit(bench.finals.coefficients(everything), everything[0], "plain")


def searched(name: str, bench: Bench) -> Fit:
    inside = bench.finals.searcher.run(name).inside
    if bench.finals.approximate:  # the whole table's own search uses full fits
        inside = np.vstack([bench.whole_searcher.run(name).inside, inside[1:]])
    return bench.fit(bench.finals.coefficients(inside), inside[0], "plain")


def extended_bic(bench: Bench) -> Fit:
    """A candidate beside the searches, for tables on which they do not know when to stop."""
    searcher = bench.finals.searcher
    inside, _ = stepwise(searcher.scorer(searcher.space.keep), "bidirectional", searcher.rule("ebic"))
    return bench.fit(bench.finals.coefficients(inside), inside[0], "plain")


def log_target(bench: Bench) -> Fit:
    samples = bench.finals.of_response(1)
    inside = samples.searcher.run(f"bidirectional_{samples.table.sparing_rule}").inside
    fit = bench.fit(samples.coefficients(inside), inside[0], "curved", response=1)
    return replace(fit, limits=prediction_limits(samples))
