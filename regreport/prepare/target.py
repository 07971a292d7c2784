"""The target: whether a column can be one, its family and its classes."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Ints
from regreport.design.bases.basis import transformed
from regreport.design.dataset import Column
from regreport.design.terms import Part
from regreport.errors import RegreportError
from regreport.families.default import MAX_CLASSES, Choice, choose_family
from regreport.families.ranges import check_range
from regreport.prepare.cases import Cases
from regreport.prepare.event import likely_event
from regreport.prepare.levels import arranged, find_level, unused, with_levels, with_order
from regreport.prepare.roles import Roles
from regreport.prepare.screening import why_constant, why_identifier
from regreport.read.cells.labels import label_counts, numbers_as_labels
from regreport.read.cells.variable import Variable
from regreport.read.names import quoted
from regreport.report.data import ColumnSpec, Decision
from regreport.settings import FamilyName, Settings

MIN_CLASS_ROWS = 3


@dataclass(frozen=True)
class Target:
    column: Column
    spec: ColumnSpec
    family: FamilyName
    class_counts: list[int]
    few_values: int | None
    decisions: list[Decision]


def objection(variable: Variable, guessed: bool, event: str | None = None) -> str | None:
    """Why this column cannot be the target, as the end of a sentence. A guess is held to more."""
    known = variable.only(~variable.gaps) if not variable.gaps.all() else variable
    if reason := why_constant(known):
        if reason == "constant" and variable.gaps.any():
            return "has a single value, and a blank is not a class: fill the blanks in"
        return "has no values" if reason == "empty" else "has the same value in every row"
    if known.labels is not None:
        labels = np.count_nonzero(known.counts)
        if why_identifier(known) or labels > MAX_CLASSES and event is None:
            return f"holds {labels:,} different texts, not numbers or up to {MAX_CLASSES} recurring classes"
    elif guessed and known.spec.kind == "date":
        return "holds dates"
    elif guessed and why_identifier(known) in ("identifier", "saved_index"):
        return "is an identifier"
    return None


def check_domain(variable: Variable, part: Part, rows: Ints) -> None:
    """A formula may take a power, log or root only of numbers for which it is defined."""
    if variable.labels is not None:
        if part != Part(part.column):
            raise RegreportError(
                f"The formula has {quoted(part.name)}, but {quoted(part.column)} holds labels, not numbers. "
                "Use the column as it is."
            )
        return
    low = variable.extent[0]
    if part.transform == "log" and low <= 0 or part.transform == "sqrt" and low < 0:
        needs = "above zero" if part.transform == "log" else "of zero or more"
        raise RegreportError(
            f"The formula has {quoted(part.name)}, which needs values {needs}, but row "
            f"{rows[np.nanargmin(variable.values)]} holds {low:g}. Correct it, or use the plain column."
        )


def settle_target(variable: Variable, roles: Roles, cases: Cases, settings: Settings) -> Target:
    """`variable` holds just the cases that are used."""
    part = roles.target
    check_domain(variable, part, cases.rows)
    if variable.labels is not None:
        variable = with_order(variable, roles.order.get(variable.name))
    choice = choose_family(variable, part, settings, asked_order=variable.name in roles.order)
    told = [Decision("role", choice.reason, [variable.name], option="--family")] if choice.reason else []
    if choice.has_classes:
        spec, merging = _classes(variable, choice, roles, settings.event, cases)
        labels = variable if variable.labels is not None else numbers_as_labels(variable)
        column = with_levels(labels, spec)
        return Target(column, spec, choice.family, _class_counts(column, cases), None, told + merging)

    check_range(variable, choice, cases.rows, cases.sizes)
    numbers, spec = variable.values, variable.spec
    if part.transform == "sqrt":  # a log is left to the models, which then predict in the target's units
        numbers = transformed(numbers, part.transform)
        source = spec.source or spec.name
        spec = replace(spec, name=part.name, kind="number", unit="", source=source, transform=part.transform)
    spec = replace(spec, low=float(numbers.min()), high=float(numbers.max()), ceiling=choice.ceiling)
    return Target(Column(spec.name, numbers), spec, choice.family, [], choice.few_values, told)


def _classes(
    variable: Variable, choice: Choice, roles: Roles, event: str | None, cases: Cases
) -> tuple[ColumnSpec, list[Decision]]:
    if variable.labels is None:
        variable = numbers_as_labels(variable)
        variable.spec = replace(variable.spec, order=list(label_counts(variable)), ranked=True)
    spec, counts, labels = variable.spec, label_counts(variable), arranged(variable, roles)
    if choice.is_ranked:
        return replace(spec, levels=spec.order), []
    event = None if event is None else find_level(event, labels, "--event", "class")
    if len(labels) == 2:
        is_arranged = spec.name in roles.order or spec.name in roles.reference
        event = event or (labels[1] if is_arranged else likely_event(variable, cases.counts))
        return replace(spec, levels=sorted(labels, key=lambda label: label == event)), []
    if event is None or not choice.is_one_against_rest:
        return replace(spec, levels=labels), []
    rest, others = unused(f"not {event}", counts), [label for label in labels if label != event]
    spec = replace(spec, levels=[rest, event], order=[], ranked=False, pooled=others, other_level=rest)
    return spec, [Decision("merged", "event_against_rest", [spec.name], values=[event], option="--event")]


def _class_counts(column: Column, cases: Cases) -> list[int]:
    assert column.levels is not None
    counts = np.bincount(column.values, cases.counts, len(column.levels)).astype(np.int64)
    if counts.min() >= MIN_CLASS_ROWS:
        return counts.tolist()
    rare = int(counts.argmin())
    rows = np.unique(cases.rows[column.values == rare])
    remedy = (
        f"Correct or merge that label, or leave its rows out with --na {quoted(column.levels[rare])}."
        if len(counts) > 2
        else "Add rows of that class, or choose another target with --target."
    )
    raise RegreportError(
        f"The class {quoted(column.levels[rare])} of {quoted(column.name)} is too rare to validate a model: "
        f"it is only in row{'s' * (len(rows) > 1)} {', '.join(map(str, rows))}, and each class needs "
        f"{MIN_CLASS_ROWS} rows. {remedy}"
    )
