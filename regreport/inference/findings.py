"""Cautions about the analysis as a whole."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Bools
from regreport.design.plan import Plan, make_plan
from regreport.errors import CannotRun
from regreport.inference.coefficients import coefficient_table
from regreport.inference.fitted import Fitted, fit
from regreport.inference.leaks import possible_leaks
from regreport.losses.penalties import Subset
from regreport.losses.quadratic import PERFECT_FIT
from regreport.records.findings import CompleteCases, Finding
from regreport.records.model import Model
from regreport.resampling.compare import compare
from regreport.resampling.samples import Samples
from regreport.settings import Settings

ROWS_PER_PARAMETER = 10
SPARE_ROWS = 10


def leak_findings(plan: Plan, settings: Settings) -> list[Finding]:
    """The whole comparison runs again without the suspects."""
    leaks = possible_leaks(plan.data)
    terms = [term for term in plan.plain.terms if not any(part.column in leaks for part in term.parts)]
    if not leaks or not terms:  # if every column does it, the target is simply easy
        return []
    rest = replace(plan.data, columns={name: c for name, c in plan.data.columns.items() if name not in leaks})
    settings = replace_record(settings, keep=(), model=None)
    without = compare(make_plan(rest, terms, settings), settings).validation.headline
    return [Finding("possible_leak", [name], {"share": share, **without}) for name, share in leaks.items()]


def separation_findings(whole: Samples, suspects: list[Fitted]) -> list[Finding]:
    """Names the terms that separate alone, or else a set from which none can be spared."""
    names = next((fitted.design.names for fitted in suspects if fitted.firth), None)
    if names is None:
        return []
    every = whole.table.design.names
    whole = whole.with_curves if max(map(every.index, names)) >= whole.space.terms else whole

    def fits(models: Bools) -> tuple[Bools, Bools]:
        masks = whole.space.parameters(models, whole.table.outputs)
        _, deviance, separated = whole.exact.minimise(np.zeros(len(models), dtype=np.int64), Subset(masks))
        return separated, deviance < 0.01

    inside = np.isin(every[: whole.space.terms], names)
    singles = np.eye(len(inside), dtype=bool)[inside]
    alone, _ = fits(singles)
    complete = fits(inside[None])[1][0]
    if alone.any():
        inside[inside] = alone
    else:
        for single in singles[::-1]:
            if fits((inside & ~single)[None])[0][0]:
                inside &= ~single
    return [
        Finding("separation", [every[term] for term in np.flatnonzero(inside)], {"complete": float(complete)})
    ]


def size_findings(plan: Plan) -> list[Finding]:
    summary, rows = plan.data.summary, len(plan.data)
    slopes = plan.plain.width - 1
    parameters = plan.plain.width * max(len(summary.classes) - 1, 1)
    if parameters >= rows:
        return [Finding("more_columns_than_rows", values={"parameters": parameters, "rows": rows})]
    per_parameter = min(summary.class_counts or [rows]) / slopes
    return (
        [Finding("few_rows", values={"per_parameter": per_parameter})]
        if per_parameter < ROWS_PER_PARAMETER
        else []
    )


def model_findings(model: Model, stability: dict[str, float]) -> list[Finding]:
    findings = []
    if (model.fit.get("r2") or 0) > 1 - PERFECT_FIT:
        findings.append(Finding("perfect_fit", model.terms))
    shaky = [term for term in model.terms if stability.get(term, 1) < 0.5]
    if shaky and model.name != "all_in":  # which selects nothing
        findings.append(Finding("unstable", shaky))
    return findings


def complete_cases(fitted: Fitted, model: Model) -> CompleteCases | None:
    """None if the model's columns have no gaps. Raises CannotRun if too few rows are complete."""
    data = fitted.data
    gaps = np.zeros(len(data), dtype=bool)
    for name in {part.column for term in fitted.design.terms for part in term.parts}:
        column, level = data.columns[name], data.summary.specs[name].missing_level
        if column.levels is None:
            gaps |= np.isnan(column.values)
        elif level in column.levels:
            gaps |= column.values == column.levels.index(level)
    if not gaps.any():
        return None
    remaining = data.target.values[~gaps]
    too_few = len(remaining) < fitted.weights.size + SPARE_ROWS
    if too_few or len(np.unique(remaining[:100_000])) < max(len(data.summary.classes), 2):
        raise CannotRun("no_complete_rows")
    table = coefficient_table(fit(data, fitted.design, fitted.log_target, np.flatnonzero(gaps)))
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
    return CompleteCases(len(remaining), table, shifts[shifted], shifted)
