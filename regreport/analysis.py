"""The whole pipeline, from a table to a Report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from regreport.checks import run_checks
from regreport.data.prepare import prepare
from regreport.design.encode import main_effects
from regreport.design.plan import Plan, make_plan
from regreport.errors import CannotRun
from regreport.inference import findings
from regreport.inference.classification import classification
from regreport.inference.coefficients import coefficient_table, keyed
from regreport.inference.fitted import fit
from regreport.inference.model import chosen_design, ordinary_model, penalised_model
from regreport.profile import profile
from regreport.records.selection import Subset
from regreport.report import SCHEMA_VERSION, Report
from regreport.resampling.compare import compare
from regreport.resampling.errors import held_out_probabilities
from regreport.resampling.stability import stability
from regreport.search.searcher import FIRST_SAMPLE
from regreport.search.summary import best_by_size, describe_searches
from regreport.settings import Settings

PACKAGES = ("regreport", "numpy", "scipy", "pandas", "statsmodels")
Progress = Callable[[str], None]


def analyse(source: Any, settings: Settings, progress: Progress = lambda stage: None) -> Report:
    progress("reading")
    data, terms = prepare(source, settings)
    # Threaded sums round differently, and a report must not depend on the number of cores.
    with threadpool_limits(1, "blas"):
        return _analyse(make_plan(data, terms or main_effects(data.columns), settings), settings, progress)


def _analyse(plan: Plan, settings: Settings, progress: Progress) -> Report:
    data = plan.data
    progress("searching")
    compared = compare(plan, settings, lambda: progress("validating"))
    bench, not_run = compared.bench, dict(compared.not_run)
    whole, table = bench.finals.only(FIRST_SAMPLE), bench.samples.table
    variance = table.responses[0].scale ** 2 if table.responses else 1.0
    searches = describe_searches(bench.whole_searcher, plan.plain.names, variance)
    by_size: list[Subset] = []
    by_size_exact, all_in, complete_cases = False, None, None
    with _optional("best_by_size", not_run):
        by_size, by_size_exact = best_by_size(bench.whole_searcher, plan.plain.names, variance)

    shown = settings.model or compared.recommended
    name = compared.interpretable if compared.fits[shown].kind == "shrinkage" else shown
    chosen = compared.fits[name]
    fitted = fit(data, chosen_design(whole, chosen), chosen.link == "log")
    if "all_in" in compared.fits:
        all_in = fitted if fitted.design == plan.plain else fit(data, plan.plain, fitted.log_target)
    explained = ordinary_model(name, chosen, fitted, whole, all_in.scale if all_in else None)
    model = (
        explained
        if name == shown
        else penalised_model(shown, compared.fits[shown], whole, compared.candidates[shown])
    )
    with _optional("complete_cases", not_run):
        complete_cases = findings.complete_cases(fitted, explained)

    progress("resampling")
    positions = {key: index for index, key in enumerate(keyed(plan.design, data.summary, table.outputs))}
    shares, resampling = stability(
        whole, name, chosen, {key: positions[key] for key in explained.coefficients}
    )
    cautions = [
        *findings.leak_findings(plan, settings),
        *findings.separation_findings(whole, [all_in, fitted] if all_in else [fitted]),
        *findings.size_findings(plan),
        *findings.model_findings(explained, shares),
        *plan.aliased,
    ]

    progress("checking")
    held_out = decisions = None
    if not table.responses:
        held_out = held_out_probabilities(bench, chosen)
        shown_chances = held_out if name == shown else held_out_probabilities(bench, compared.fits[shown])
        scores = compared.candidates[shown].cv
        decisions = classification(bench, shown_chances, scores, model.equation, "lda" in compared.fits)
    return Report(
        schema_version=SCHEMA_VERSION,
        versions={package: version(package) for package in PACKAGES},
        settings=settings,
        data=data.summary,
        profile=profile(data),
        findings=cautions,
        terms=plan.plain.names,
        searches=searches,
        best_by_size=by_size,
        best_by_size_exact=by_size_exact,
        candidates=compared.candidates,
        validation=compared.validation,
        recommended=compared.recommended,
        signal="found" if compared.signal else "none",
        noise_test=compared.noise_test,
        stability=shares,
        resampling=resampling,
        model=model,
        companion=None if name == shown else explained,
        all_in=coefficient_table(all_in) if all_in else {},
        complete_cases=complete_cases,
        checks=run_checks(
            fitted, held_out, compared.candidates[shown].cv["log_loss"] if shown == "lda" else None
        ),
        classification=decisions,
        not_run=not_run,
    )


@contextmanager
def _optional(part: str, not_run: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except CannotRun as refusal:
        not_run[part] = refusal.reason
