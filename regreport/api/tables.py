"""A report's tables as DataFrames."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from msgspec import Struct
from msgspec.structs import asdict

from regreport.report.data import Decision
from regreport.report.effects import Effect
from regreport.report.findings import Finding
from regreport.report.results import Results
from regreport.report.selection import Subset


def tables(report: Results) -> dict[str, pd.DataFrame]:
    """Every report has the same tables, except that `companion` and those about classes may not apply."""
    model = report.model
    found = {
        "coefficients": _named("coefficient", model.coefficients),
        "all_in": _named("coefficient", report.all_in),
        "terms": _terms(report),
        "effects": _effects(report.effects),
        "subgroups": _subgroups(report.effects),
        "levels": _levels(report.effects),
        "fit": _named("measure", {key: {"value": value} for key, value in model.fit.items()}),
        "candidates": _candidates(report),
        "searches": _named("search", report.searches, "terms", "aic", "bic", "exact"),
        "steps": _listed(
            [{"search": n} | asdict(step) for n, s in report.searches.items() for step in s.steps]
        ),
        "best_by_size": _listed(report.best_by_size, Subset),
        "checks": _named("check", report.checks, "verdict", "reason", "columns", "size"),
        "tests": _listed(
            [
                {"check": name, "test": key} | asdict(test)
                for name, check in report.checks.items()
                for key, test in check.tests.items()
            ]
        ),
        "findings": _listed(report.findings, Finding),
        "columns": _columns(report),
        "ledger": _listed(report.data.ledger, Decision),
    }
    if report.companion:
        found["companion"] = _named("coefficient", report.companion.coefficients)
    if report.classification:
        found["classes"] = _named(
            "class", report.classification.per_class, "count", "recall", "precision", "auc"
        )
        found["confusion"] = pd.DataFrame(
            report.classification.confusion,
            index=pd.Index(report.data.classes, name="observed"),
            columns=pd.Index(report.data.classes, name="predicted"),
        )
    return found


def _listed(records: list[Any], kind: type[Struct] | None = None) -> pd.DataFrame:
    """An undefined number becomes NaN, as pandas expects. `kind` gives an empty table its columns."""
    if kind and not records:
        return pd.DataFrame(columns=kind.__struct_fields__)
    rows = [asdict(record) if isinstance(record, Struct) else record for record in records]
    return pd.DataFrame([{k: float("nan") if v is None else v for k, v in row.items()} for row in rows])


def _named(index: str, records: Mapping[str, Any], *fields: str) -> pd.DataFrame:
    rows = [{field: getattr(record, field) for field in fields} or record for record in records.values()]
    return _listed(rows).set_axis(pd.Index(list(records), name=index))


def _effects(effects: list[Effect]) -> pd.DataFrame:
    """The adjusted effect, and beside it the raw one."""
    nested = ("raw", "by", "levels", "arms", "peak", "panel", "by_panels", "season_panel")
    fields = [field for field in Effect.__struct_fields__ if field not in nested]
    rows = [{field: getattr(e, field) for field in fields} | _interval(e.raw, "raw_") for e in effects]
    return _listed(rows).reindex(columns=[*fields, *_interval(None, "raw_")])


def _subgroups(effects: list[Effect]) -> pd.DataFrame:
    rows = [
        {"column": effect.column, "by": group.column, "value": group.value} | _interval(group)
        for effect in effects
        for group in effect.by
    ]
    return _listed(rows).reindex(columns=["column", "by", "value", *_interval(None)])


def _levels(effects: list[Effect]) -> pd.DataFrame:
    rows = [
        {"column": effect.column, "value": level.value, "rows": level.rows, "mean": level.mean}
        | _interval(level.adjusted)
        | _interval(level.raw, "raw_")
        for effect in effects
        for level in effect.levels
    ]
    columns = ["column", "value", "rows", "mean", *_interval(None), *_interval(None, "raw_")]
    return _listed(rows).reindex(columns=columns)


def _interval(record: Struct | None, prefix: str = "") -> dict[str, float | None]:
    return {prefix + field: getattr(record, field, None) for field in ("estimate", "low", "high")}


def _terms(report: Results) -> pd.DataFrame:
    model = report.explained
    vif = report.checks["multicollinearity"].vif if "multicollinearity" in report.checks else {}
    rows = {
        term: {"in_model": term in model.terms}
        | {
            field: getattr(model.term_tests.get(term), field, None)
            for field in ("df", "statistic", "p_value")
        }
        | {"stability": report.stability.get(term), "gvif": vif.get(term)}
        for term in [*model.terms, *report.terms]
    }
    return _named("term", rows)


def _candidates(report: Results) -> pd.DataFrame:
    rows = {
        name: {"kind": c.kind, "parameters": c.parameters, "recommended": name == report.recommended}
        | {f"cv_{key}": value for key, value in c.cv.items()}
        | {"cv_se": c.cv_se, "behind": c.behind, "behind_se": c.behind_se, "tied": c.tied}
        | {f"apparent_{key}": value for key, value in c.apparent.items()}
        | {"terms": c.terms}
        for name, c in report.candidates.items()
    }
    return _named("candidate", rows)


def _columns(report: Results) -> pd.DataFrame:
    profiles = {column.name: column for column in [report.profile.target, *report.profile.columns]}
    return _named("column", profiles, "kind", "gaps", "mean", "sd", "r2", "slope", "p_value")
