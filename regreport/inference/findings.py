"""Cautions about the analysis as a whole."""

from dataclasses import replace
from functools import partial

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.plan import Plan, make_plan
from regreport.errors import CannotRun
from regreport.families import family_of
from regreport.inference.coefficients import coefficient_table
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.inference.term_tests import on_design
from regreport.report.findings import CompleteCases, Finding
from regreport.report.model import Model
from regreport.report.plots import Number
from regreport.sampling.samples import Samples
from regreport.search.likelihood_scorer import fit_cost
from regreport.settings import Settings
from regreport.solvers.likelihood import RUNAWAY_STEP, Likelihood
from regreport.solvers.penalties import Subset
from regreport.solvers.quadratic import PERFECT_FIT, Solution
from regreport.validation.compare import compare
from regreport.validation.leaks import possible_exposure, possible_leaks

ROWS_PER_PARAMETER = 10
SPARE_ROWS = 10
NARROWING_WORK = 1e9  # see fit_cost
MIN_HALF = 10  # rows; a search on fewer finds nothing, however real the terms


def absurd_findings(every_row: Plan, settings: Settings, rows: Ints, columns: list[str]) -> list[Finding]:
    """The comparison runs again with those rows."""
    if not columns:
        return []
    with_them = compare(every_row, settings, briefly=True).validation.headline
    return [Finding("absurd_rows", columns, with_them, every_row.data.row_numbers[rows].tolist())]


def leak_findings(plan: Plan, settings: Settings) -> list[Finding]:
    """The comparison runs again without the suspects."""
    leaks, exposure = possible_leaks(plan.data), possible_exposure(plan.data)
    sizes = [] if exposure is None else [Finding("possible_exposure", [exposure])]
    leaks = {name: share for name, share in leaks.items() if name != exposure}
    terms = [term for term in plan.plain.terms if not any(part.column in leaks for part in term.parts)]
    if not leaks or not terms:  # if every column does it, the target is simply easy
        return sizes
    rest = replace(plan.data, columns={name: c for name, c in plan.data.columns.items() if name not in leaks})
    settings = replace_record(settings, keep=(), focus=None, model=None)
    without = compare(
        make_plan(rest, terms, settings, family_of(rest.summary).outputs), settings, briefly=True
    ).validation.headline
    return sizes + [
        Finding("possible_leak", [name], {"share": share, **without}) for name, share in leaks.items()
    ]


def separation_findings(whole: Samples, shown: FinalFit, all_in: FinalFit | None) -> list[Finding]:
    """The shown model's cause comes first; the all-in model's follows if it names other terms."""
    found = [_separation(whole, shown, in_model=True)] if shown.separated else []
    if all_in is not None and all_in is not shown and all_in.separated:
        other = _separation(whole, all_in, in_model=False)
        if not found or not set(other.columns) <= set(found[0].columns):
            found.append(other)
    return found


def _separation(whole: Samples, fitted: FinalFit, in_model: bool) -> Finding:
    """Names the terms that separate alone, or else a set from which none can be spared, if that is cheap."""
    whole = on_design(whole, fitted.data, fitted.design)

    def fits(models: Bools, start: Floats | None = None) -> Solution:
        masks = whole.space.parameters(models, whole.table.outputs)
        return whole.exact.minimise(np.zeros(len(models), dtype=np.int64), Subset(masks), start)

    inside = np.ones(whole.space.terms, dtype=bool)
    singles = np.eye(len(inside), dtype=bool)
    alone = fits(singles).separated
    limit = fits(inside[None])
    further = (fits(inside[None], limit.beta).beta - limit.beta).reshape(whole.table.outputs, -1)
    certain = np.abs(further @ whole.table.matrix.T).max(axis=0) > RUNAWAY_STEP
    if alone.any():
        inside = alone
    elif isinstance(whole.exact, Likelihood) and fit_cost(whole.exact) * len(singles) < NARROWING_WORK:
        for single in singles[::-1]:
            if fits((inside & ~single)[None]).separated[0]:
                inside &= ~single
    complete = limit.deviance[0] == 0
    values: dict[str, Number] = {
        "complete": float(complete),
        "rows": int((certain | complete).sum()),
        "in_model": float(in_model),
    }
    return Finding("separation", [fitted.design.names[term] for term in np.flatnonzero(inside)], values)


def size_findings(plan: Plan) -> list[Finding]:
    summary, rows = plan.data.summary, plan.data.all_rows
    slopes = plan.plain.width - 1
    parameters = plan.plain.width * family_of(summary).outputs
    if parameters >= rows:
        return [Finding("more_columns_than_rows", values={"parameters": parameters, "rows": rows})]
    family, data = family_of(summary), plan.data
    variance_is_known = not (family.estimates_dispersion or family.first_extra(family.observed(data)).size)
    if data.sizes is not None and variance_is_known:  # each event of a summed row is a case of its own
        rows = max(rows, int(data.target.values.sum()))
    per_parameter = min(summary.class_counts or [rows]) / slopes
    return (
        [Finding("few_rows", values={"per_parameter": per_parameter})]
        if per_parameter < ROWS_PER_PARAMETER
        else []
    )


def model_findings(model: Model, stability: dict[str, float], rows: int) -> list[Finding]:
    findings = []
    if (model.fit.get("r2") or 0) > 1 - PERFECT_FIT:
        findings.append(Finding("perfect_fit", model.terms))
    shaky = [term for term in model.terms if stability.get(term, 1) < 0.5]
    halves_tell = rows // 2 >= max(MIN_HALF, 2 * len(model.coefficients))
    if shaky and halves_tell and model.name != "all_in":  # which selects nothing
        findings.append(Finding("unstable", shaky))
    return findings


def fit_findings(fitted: FinalFit) -> list[Finding]:
    return [] if fitted.converged else [Finding("not_converged", fitted.design.names)]


def complete_cases(fitted: FinalFit, model: Model) -> CompleteCases | None:
    """None if the model's columns have no gaps. Raises CannotRun if too few rows are complete."""
    data = fitted.data
    marks = partial(_has_gap, sorted({part.column for term in fitted.design.terms for part in term.parts}))
    gaps = marks(data)
    if not gaps.any():
        return None
    remaining = data.target.values[~gaps]
    too_few = len(remaining) < fitted.coefficients.size + SPARE_ROWS
    if too_few or len(np.unique(remaining[:100_000])) < max(len(data.summary.classes), 2):
        raise CannotRun("no_complete_rows")
    refit = fit(data, fitted.design, fitted.log_target, marks)
    table = coefficient_table(refit)
    # Without its reference level, a factor's coefficients would compare with another level.
    lost = {
        name
        for name, column in data.columns.items()
        if column.levels and not (column.values[~gaps] == 0).any()
    }
    moved = {term.name for term in fitted.design.terms if any(part.column in lost for part in term.parts)}
    table = {key: row for key, row in table.items() if not moved or row.term not in (None, *moved)}
    shifts = {
        key: abs(own.estimate - other) / own.std_error
        for key, own in table.items()
        if own.term and own.std_error and own.estimate is not None
        if (other := model.coefficients[key].estimate) is not None
    }
    if not shifts:
        raise CannotRun("no_complete_rows")
    shifted = max(shifts, key=shifts.__getitem__)
    return CompleteCases(refit.rows, table, shifts[shifted], shifted)


def _has_gap(names: list[str], batch: Dataset) -> Bools:
    gaps = np.zeros(len(batch), dtype=bool)
    for name in names:
        column, level = batch.columns[name], batch.summary.specs[name].missing_level
        if column.levels is None:
            gaps |= np.isnan(column.values)
        elif level in column.levels:
            gaps |= column.values == column.levels.index(level)
    return gaps
