"""Compare two reports."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import asdict

from regreport.changes import shifts, thresholds
from regreport.changes.drift import drift
from regreport.changes.effects import effects
from regreport.changes.records import Change, Diff, Side
from regreport.render.labels import shown_term
from regreport.report.results import Results


def compare(old: Results, new: Results, files: tuple[str | None, str | None] = (None, None)) -> Diff:
    def changes(
        facts: Callable[[Results], Mapping[str, Any]], material: Callable[[str, Any, Any], bool]
    ) -> list[Change]:
        a, b = facts(old), facts(new)
        pairs = {name: (a.get(name), b.get(name)) for name in {**a, **b}}
        return [Change(name, x, y, material(name, x, y)) for name, (x, y) in pairs.items() if x != y]

    used = _columns_used(old) | _columns_used(new)
    question = changes(_question, lambda *_: True)
    own, all_in = ([], []) if question else shifts.coefficients(old, new)
    parts: dict[str, list[Any]] = {
        "question": question,
        "effects": [] if question else effects(old, new),
        "settings": changes(_settings, lambda *_: False),  # what they cause is judged instead
        "columns": changes(_columns, lambda name, *_: name in used),
        "drift": drift(old, new, used | {old.data.target}),
        "conclusions": changes(_conclusions, lambda name, *_: name == "signal" and _clearly_none(old, new)),
        "findings": changes(_findings, lambda kind, a, b: _new_trouble(kind, a, b, new)),
        "verdicts": changes(_verdicts, lambda _, a, b: a == "ok" and b == "problem"),
        "errors": [] if question else shifts.errors(old, new),
        "terms": [] if question else shifts.terms(old, new),
        "coefficients": own,
        "all_in": all_in,
    }
    material = any(change.material for part in parts.values() for change in part)
    return Diff(
        material, _side(old, files[0]), _side(new, files[1]), **parts, names=_names(old) | _names(new)
    )


def _side(report: Results, file: str | None) -> Side:
    data, explained = report.data, report.explained
    models = report.model.name, explained.name, explained.log_target
    return Side(data.source, data.sha256, data.rows_used, *models, data.target, _event(report), file)


def _event(report: Results) -> str | None:
    return report.data.classes[1] if report.traits.predicts == "event" else None


def _names(report: Results) -> dict[str, str]:
    model = report.explained
    labels = [c.label for c in [*model.coefficients.values(), *report.all_in.values()]]
    shown = {key: shown_term(key, report) for key in [*report.data.specs, *model.terms, *labels]}
    return {key: name for key, name in shown.items() if name != key}


def _columns_used(report: Results) -> set[str]:
    """By the model, or by a claim on page one."""
    named = {name for e in report.effects if e.named for name in (e.column, *e.moves_with)}
    return named | {factor.column for product in report.explained.equation.columns for factor in product}


def _question(report: Results) -> dict[str, Any]:
    data, event = report.data, _event(report)
    return {
        "target": data.target,
        "family": data.family,
        "classes": (data.classes if event is None else sorted(data.classes)) or None,
        "event": event,
        "exposure": data.exposure,
        "trials": data.trials,
    }


def _settings(report: Results) -> dict[str, Any]:
    """Without those that `_question` covers: pinning what was guessed before is no change."""
    settings = asdict(report.settings) | {f"{name} version": v for name, v in report.versions.items()}
    return {name: value for name, value in settings.items() if name not in _question(report)}


def _columns(report: Results) -> dict[str, str]:
    return {name: report.data.specs[name].kind for name in report.data.predictors}


def _conclusions(report: Results) -> dict[str, str | None]:
    data = report.data
    return {"signal": report.signal, "model": report.model.name, "group": data.group, "time": data.time}


def _findings(report: Results) -> dict[str, list[str]]:
    columns: dict[str, set[str]] = {}
    for finding in report.findings:
        columns.setdefault(finding.kind, set()).update(finding.columns)
    return {kind: sorted(names) for kind, names in columns.items()}


def _verdicts(report: Results) -> dict[str, str]:
    return {name: check.verdict for name, check in report.checks.items()}


def _clearly_none(old: Results, new: Results) -> bool:
    """A p-value that sits at the test's level crosses it by chance."""
    test = (old if old.signal == "none" else new).noise_test
    return test.p_value >= thresholds.NO_SIGNAL * test.level


def _new_trouble(kind: str, before: list[str] | None, after: list[str] | None, new: Results) -> bool:
    if kind == "possible_leak":
        return bool(set(after or ()) - set(before or ()))
    # One row of a new level is enough to separate it, so only complete separation counts.
    complete = any(finding.kind == kind and finding.values.get("complete") for finding in new.findings)
    return kind == "separation" and before is None and complete
