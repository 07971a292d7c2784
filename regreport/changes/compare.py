"""Compare two reports."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import asdict

from regreport.changes import shifts, thresholds
from regreport.changes.drift import drift
from regreport.changes.records import Change, Diff, Side
from regreport.report.results import Results


def compare(old: Results, new: Results) -> Diff:
    def changes(
        facts: Callable[[Results], Mapping[str, Any]], material: Callable[[str, Any, Any], bool]
    ) -> list[Change]:
        a, b = facts(old), facts(new)
        pairs = {name: (a.get(name), b.get(name)) for name in {**a, **b}}
        return [Change(name, x, y, material(name, x, y)) for name, (x, y) in pairs.items() if x != y]

    used = shifts.columns_used(old.explained) | shifts.columns_used(new.explained)
    question = changes(_question, lambda *_: True)
    own, all_in = ([], []) if question else shifts.coefficients(old, new)
    parts: dict[str, list[Any]] = {
        "question": question,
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
    return Diff(material, _side(old), _side(new), **parts)


def _side(report: Results) -> Side:
    data, explained = report.data, report.explained
    return Side(
        data.source, data.sha256, data.rows_used, report.model.name, explained.name, explained.log_target
    )


def _question(report: Results) -> dict[str, Any]:
    return {
        "target": report.data.target,
        "family": report.data.family,
        "classes": report.data.classes or None,
    }


def _settings(report: Results) -> dict[str, Any]:
    """Without those that `_question` covers: pinning what was guessed before is no change."""
    settings = asdict(report.settings) | {f"{name} version": v for name, v in report.versions.items()}
    return {name: value for name, value in settings.items() if name not in ("target", "family", "event")}


def _columns(report: Results) -> dict[str, str]:
    return {name: report.data.specs[name].kind for name in report.data.predictors}


def _conclusions(report: Results) -> dict[str, str]:
    return {"signal": report.signal, "model": report.model.name}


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
