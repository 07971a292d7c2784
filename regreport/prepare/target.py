"""The target: whether a column can be one, its family and its classes."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Ints
from regreport.design.dataset import Column
from regreport.design.matrix import transformed
from regreport.design.terms import Part
from regreport.errors import RegreportError
from regreport.prepare.levels import unused, with_levels
from regreport.prepare.screening import why_constant, why_identifier
from regreport.read.cells.arrow import number_text
from regreport.read.cells.labels import label_counts, numbers_as_labels
from regreport.read.cells.variable import Variable
from regreport.read.names import clean_name, find, listed, quoted
from regreport.report.data import ColumnSpec, Decision
from regreport.settings import FamilyName, Settings

MAX_CLASSES = 30
MIN_CLASS_ROWS = 3
FEW_VALUES = 7
_EVENTS = ("yes", "true", "y")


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


def settle_target(variable: Variable, part: Part, rows: Ints, settings: Settings) -> Target:
    """`variable` holds just the rows that are used."""
    check_domain(variable, part, rows)
    family, name = settings.family, quoted(variable.name)
    if variable.labels is not None:
        if family == "linear":
            raise RegreportError(
                f"{name} holds labels, and --family linear needs numbers. Leave --family out."
            )
        return _classes(variable, sorted(label_counts(variable)), rows, settings)

    values = _few_values(variable.values, MAX_CLASSES)
    wants_classes = family != "linear" and (family is not None or values == 2 or settings.event is not None)
    if not wants_classes or part.transform != "none" and family is None:
        if settings.event is not None:
            raise RegreportError("--event names a class, and a linear model has none. Leave it out.")
        numbers = transformed(variable.values, part.transform)
        spec = replace(variable.spec, name=part.name, low=float(numbers.min()), high=float(numbers.max()))
        if part.transform != "none":
            spec = replace(spec, kind="number", unit="", source=part.column, transform=part.transform)
        few = values if values and values <= min(FEW_VALUES, len(numbers) // 3) else None
        return Target(Column(part.name, numbers), spec, "linear", [], few, [])
    if values is None or part.transform != "none":
        raise RegreportError(
            f"{quoted(part.name)} is a measurement, not one of a few classes (at most {MAX_CLASSES}). "
            "Leave out --family and --event to fit a linear model."
        )
    variable = numbers_as_labels(variable)
    labels = list(label_counts(variable))
    return _classes(variable, labels if values == 2 else sorted(labels), rows, settings)


def _few_values(values: np.ndarray, limit: int) -> int | None:
    """The number of different values, or None if it is above the limit. A short look usually tells."""
    if len(np.unique(values[:1000])) > limit:
        return None
    count = len(np.unique(values))
    return count if count <= limit else None


def _classes(variable: Variable, labels: list[str], rows: Ints, settings: Settings) -> Target:
    spec, decisions = replace(variable.spec, levels=labels), []
    event = None if settings.event is None else _find_event(settings.event, labels)
    if len(labels) == 2:
        coded_one = [v for line in variable.decisions if line.reason == "value_labels" for v in line.values]
        likely = [label for label in labels[::-1] if label.lower() in _EVENTS] + coded_one
        event = event or next((label for label in likely if label in labels), labels[1])
        spec = replace(spec, levels=sorted(labels, key=lambda label: label == event))
    elif event is not None and settings.family != "multinomial":
        rest = unused(f"not {event}", label_counts(variable))
        others = [label for label in labels if label != event]
        spec = replace(spec, levels=[rest, event], pooled=others, other_level=rest)
        decisions = [Decision("merged", "event_against_rest", [spec.name], values=[event], option="--event")]
    elif settings.family == "logistic":
        raise RegreportError(
            f"--family logistic needs two classes, and {quoted(spec.name)} has {len(labels)}: "
            f"{listed(labels)}. Set one against the rest with --event, or leave --family out."
        )
    column = with_levels(variable, spec)
    counts = np.bincount(column.values, minlength=len(spec.levels))
    if counts.min() < MIN_CLASS_ROWS:
        rare = int(counts.argmin())
        where = ", ".join(map(str, rows[column.values == rare]))
        remedy = (
            f"Correct or merge that label, or leave its rows out with --na {quoted(spec.levels[rare])}."
            if len(counts) > 2
            else "Add rows of that class, or choose another target with --target."
        )
        raise RegreportError(
            f"The class {quoted(spec.levels[rare])} of {quoted(spec.name)} is too rare to validate a model: "
            f"it is only in row{'s' * int(counts[rare] > 1)} {where}, and each class needs {MIN_CLASS_ROWS} "
            f"rows. {remedy}"
        )
    return Target(
        column, spec, "logistic" if len(counts) == 2 else "multinomial", counts.tolist(), None, decisions
    )


def _find_event(event: str, labels: list[str]) -> str:
    spellings = [clean_name(event)]
    if spellings[0].lstrip("-").replace(".", "", 1).isdecimal():
        spellings.append(number_text(float(spellings[0])))
    folded = {label.lower(): label for label in labels} | {label: label for label in labels}
    for spelling in (*spellings, spellings[0].lower()):
        if spelling in folded:
            return folded[spelling]
    return find(event, labels, "--event", "class")
