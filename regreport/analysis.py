"""The whole pipeline, from a table to its Results."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from typing import Any, TypeVar

from regreport.checks import run_checks
from regreport.describe.profile import profile
from regreport.design.encode import main_effects
from regreport.design.plan import Plan, make_plan
from regreport.errors import CannotRun
from regreport.explain import explain
from regreport.families import family_of, under
from regreport.inference import findings
from regreport.inference.absurd import absurd_rows
from regreport.inference.coefficients import coefficient_table
from regreport.inference.dispersion import widened
from regreport.inference.fitting import fit
from regreport.inference.shown import show
from regreport.models.workload import absorb_many_levels, require_affordable
from regreport.parallel import in_background, one_blas_thread
from regreport.prepare.pipeline import prepare
from regreport.read.long.cluster import connected
from regreport.report.privacy import protect
from regreport.report.results import SCHEMA_VERSION, Results
from regreport.search.summary import best_by_size, describe_searches
from regreport.settings import Settings
from regreport.validation.compare import compare
from regreport.validation.stability import stability

PACKAGES = ("regreport", "numpy", "scipy", "pandas", "statsmodels")
T = TypeVar("T")
Progress = Callable[[str], None]


def analyse(
    source: Any, settings: Settings, progress: Progress = lambda stage: None, scheduler: str | None = None
) -> Results:
    progress("reading")
    with connected(scheduler) as cluster, one_blas_thread:
        data, terms = prepare(source, settings, cluster)
        progress("preparing")
        data = absorb_many_levels(data, settings)
        terms = terms or main_effects(data.columns)
        require_affordable(data, terms)
        plan = make_plan(data, terms, settings, family_of(data.summary).outputs)
        return protect(_analyse(plan if settings.family else widened(plan), settings, progress))


def _analyse(every_row: Plan, settings: Settings, progress: Progress) -> Results:
    progress("searching")
    absurd, far_columns = absurd_rows(every_row, settings)
    plan = replace(every_row, data=every_row.data.without(absurd)) if far_columns else every_row
    compared = compare(plan, settings, lambda: progress("validating"))
    cv, not_run = compared.cv, dict(compared.not_run)
    table, chosen = cv.whole.table, compared.fits[compared.explained]

    progress("resampling")
    large, told = table.units.blocked, compared.fits[compared.told]
    resampled = in_background(
        lambda: (*stability(cv.whole, compared.explained, chosen), profile(every_row.data)), large
    )
    data = under(every_row.data, told.family.name)
    explained = in_background(
        lambda: explain(data, plan.plain, told.chosen_design.terms, told.log_target, settings), large
    )
    searches = describe_searches(cv.whole_searcher, plan.plain.names, table.misfit)
    by_size = _attempt(
        "best_by_size", lambda: best_by_size(cv.whole_searcher, plan.plain.names, table.misfit), not_run
    )
    shown = show(plan, compared)

    separated = in_background(
        lambda: findings.separation_findings(cv.whole, shown.fitted, shown.all_in), large
    )

    progress("checking")
    lda_log_loss = compared.candidates["lda"].cv["log_loss"] if compared.shown == "lda" else None
    checks = run_checks(shown.fitted, shown.held_out, lda_log_loss)
    if far_columns:  # this check is where a reader looks for those rows
        with_them = under(every_row.data, chosen.family.name)
        checks |= run_checks(fit(with_them, shown.fitted.design, chosen.log_target), None, only="influence")
    leaks = findings.leak_findings(plan, settings)

    progress("explaining")
    effects, explanation = explained()
    shares, resampling, columns = resampled()
    return Results(
        schema_version=SCHEMA_VERSION,
        versions={package: version(package) for package in PACKAGES},
        settings=settings,
        data=plan.data.summary,
        profile=columns,
        findings=[
            *findings.absurd_findings(every_row, settings, absurd, far_columns),
            *leaks,
            *separated(),
            *findings.size_findings(plan),
            *findings.model_findings(shown.explained, shares, plan.data.all_rows),
            *findings.fit_findings(shown.fitted),
            *plan.aliased,
        ],
        traits=table.family.traits,
        effects=effects,
        explanation=explanation,
        terms=plan.plain.names,
        searches=searches,
        best_by_size=by_size[0] if by_size else [],
        best_by_size_exact=bool(by_size and by_size[1]),
        candidates=compared.candidates,
        validation=compared.validation,
        recommended=compared.recommended,
        signal="found" if compared.signal else "none",
        noise_test=compared.noise_test,
        stability=shares,
        resampling=resampling,
        model=shown.model,
        companion=None if shown.model is shown.explained else shown.explained,
        all_in=coefficient_table(shown.all_in) if shown.all_in else {},
        complete_cases=_attempt(
            "complete_cases", lambda: findings.complete_cases(shown.fitted, shown.explained), not_run
        ),
        checks=checks,
        classification=shown.classification,
        not_run=not_run,
    )


def _attempt(part: str, work: Callable[[], T], not_run: dict[str, str]) -> T | None:
    try:
        return work()
    except CannotRun as refusal:
        not_run[part] = refusal.reason
        return None
