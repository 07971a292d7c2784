"""The family of a run: the one that the options ask for, or else the one that suits the target."""

from dataclasses import dataclass

import numpy as np

from regreport.design.terms import Part
from regreport.errors import RegreportError
from regreport.families.evidence import is_count, share_ceiling
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import Variable
from regreport.read.names import listed, quoted
from regreport.settings import FamilyName, Settings

MAX_CLASSES = 30
FEW_VALUES = 7
COUNTS: tuple[FamilyName, ...] = ("poisson", "negative_binomial")
_CLASSES: tuple[FamilyName, ...] = ("ordinal", "logistic", "multinomial")


@dataclass(frozen=True)
class Choice:
    family: FamilyName
    reason: str | None = None  # the ledger's code, where the target's values decided
    ceiling: float | None = None  # see ColumnSpec
    few_values: int | None = None  # see Data.few_target_values

    @property
    def has_classes(self) -> bool:
        return self.family in _CLASSES

    @property
    def is_ranked(self) -> bool:
        return self.family == "ordinal"

    @property
    def is_one_against_rest(self) -> bool:
        return self.family == "logistic"


def choose_family(target: Variable, part: Part, settings: Settings, asked_order: bool) -> Choice:
    """`target` has no gaps, and `part` is what a formula does to it."""
    values = _count_values(target)
    family = _asked_for(settings, part, asked_order)
    if family == "binomial" and settings.trials is None:
        if values != 2:
            raise RegreportError("--family binomial needs the column of trials. Name it with --trials.")
        family = "logistic"  # as R calls it
    if family is None and (values == 2 or settings.event is not None):
        family = "logistic"
    if family is None:
        return _suited(target, values)
    if family in _CLASSES:
        return _for_classes(target, family, values, settings.event)
    if target.labels is not None:
        raise RegreportError(
            f"{quoted(target.name)} holds labels, and the {family.replace('_', ' ')} family needs numbers. "
            "Leave out the option that asks for that family, or choose another target."
        )
    if settings.event is not None:
        raise RegreportError(f"--event names a class, and a {family} model has none. Leave it out.")
    if family == "fractional":
        return Choice(family, ceiling=100.0 if target.spec.unit == "%" or target.extent[1] > 1 else 1.0)
    return Choice(family)


def _asked_for(settings: Settings, part: Part, asked_order: bool) -> FamilyName | None:
    """--family, or the family that another option implies."""
    implying: list[tuple[bool, str, tuple[FamilyName, ...]]] = [
        (settings.exposure is not None, "--exposure", COUNTS),
        (settings.trials is not None, "--trials", ("binomial",)),
        (part.transform != "none", f"The formula's {quoted(part.name)}", ("linear",)),
        (asked_order and settings.event is None, "--order on the target", _CLASSES),
    ]
    family, asked_by = settings.family, f"--family {settings.family}"
    for is_given, option, families in implying:
        if is_given and family is None:
            family, asked_by = families[0], option[0].lower() + option[1:]
        elif is_given and family not in families:
            raise RegreportError(
                f"{option} needs the {' or '.join(families)} family, so it cannot go with {asked_by}. "
                "Leave one of them out."
            )
    return family


def _for_classes(target: Variable, family: FamilyName, values: int | None, event: str | None) -> Choice:
    name = quoted(target.name)
    if values is None:
        raise RegreportError(
            f"{name} is a measurement, not one of a few classes (at most {MAX_CLASSES}). "
            "Leave out --family and --event to fit a linear model."
        )
    if values == 2:
        return Choice("logistic")
    if family == "logistic" and event is None:
        labels = "" if target.labels is None else f": {listed(sorted(label_counts(target)))}"
        raise RegreportError(
            f"--family logistic needs two classes, and {name} has {values}{labels}. "
            "Set one against the rest with --event, or leave --family out."
        )
    if family == "ordinal" and event is not None:
        raise RegreportError("--event sets one class against the rest, which is not ordinal. Leave one out.")
    if family == "ordinal" and target.labels is not None and not target.spec.order:
        raise RegreportError(
            f"--family ordinal needs the order of {name}, whose levels are {listed(label_counts(target))}. "
            "List them from least to most with --order NAME=a,b,c."
        )
    return Choice(family)


def _suited(target: Variable, values: int | None) -> Choice:
    if target.labels is not None:
        return Choice("ordinal", "ordered_target") if target.spec.ranked else Choice("multinomial")
    if target.spec.kind == "number" and (ceiling := share_ceiling(target)):
        return Choice("fractional", "share_target" if ceiling == 1 else "percent_target", ceiling)
    if target.spec.kind == "number" and is_count(target):
        return Choice("poisson", "count_target")
    is_few = values is not None and values <= min(FEW_VALUES, len(target.values) // 3)
    return Choice("linear", few_values=values if is_few else None)


def _count_values(target: Variable) -> int | None:
    """How many different values there are; None for more numbers than could be classes."""
    if target.labels is not None:
        return int(np.count_nonzero(target.counts))
    if len(np.unique(target.values[:1000])) > MAX_CLASSES:  # a short look usually tells
        return None
    count = len(np.unique(target.values))
    return count if count <= MAX_CLASSES else None
