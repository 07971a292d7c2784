"""What `diff` finds. These records are also its JSON."""

from typing import Any, Literal

from msgspec import Struct

from regreport.report.effects import Unit
from regreport.report.plots import Number

# Why two figures are not like for like. templates/review/diff.html puts each into words.
Unjudged = Literal["reference", "basis", "terms", "scale", "no_error", "method", "twins", "outcome", "values"]


class Change(Struct, frozen=True):
    """Something named that differs. `old` or `new` is None on the side that lacks it."""

    name: str
    old: Any
    new: Any
    material: bool = False


class Drift(Struct, frozen=True):
    """`size` is in deviations for a mean, a ratio for a spread, and otherwise a share of the rows."""

    column: str
    measure: Literal["mean", "spread", "levels", "gaps"]
    old: Number
    new: Number
    size: Number
    material: bool = False
    level: str | None = None  # the level whose share moved most; `old` and `new` are its shares


class TermChange(Struct, frozen=True):
    term: str
    entered: bool
    old_stability: Number
    new_stability: Number
    material: bool


class Shift(Struct, frozen=True):
    """`standard_errors` is None where the two estimates have no common scale, or no standard error."""

    name: str
    old: Number
    new: Number
    standard_errors: Number
    material: bool = False
    not_judged: Unjudged | None = None
    label: str | None = None  # a coefficient's name without its class; None for the intercept
    outcome: str | None = None


class Claim(Struct, frozen=True):
    """An effect as one report gives it, with the two values written as that report writes them."""

    named: bool
    unit: Unit
    start: str
    end: str
    estimate: Number
    low: Number
    high: Number


class EffectChange(Struct, frozen=True):
    """`old` or `new` is None in a report that has no effect for the column."""

    column: str
    old: Claim | None
    new: Claim | None
    standard_errors: Number
    material: bool
    not_judged: Unjudged | None


class Side(Struct, frozen=True):
    """One of the two reports."""

    source: str
    sha256: str
    rows: int
    model: str
    explained: str  # the model whose terms and coefficients are compared
    log_target: bool
    target: str
    event: str | None
    file: str | None  # the report's own JSON, where it was given as one


class Diff(Struct, frozen=True):
    """The changes from one report to another. `print` shows them as the command does."""

    material: bool
    old: Side
    new: Side
    question: list[Change]  # the target and how it is read; if that differs, the models are not compared
    effects: list[EffectChange]
    settings: list[Change]
    columns: list[Change]  # each one's kind, or None where it is not a predictor
    drift: list[Drift]
    conclusions: list[Change]  # model, signal, group, time
    findings: list[Change]  # by kind, with the columns named
    verdicts: list[Change]
    errors: list[Shift]
    terms: list[TermChange]
    coefficients: list[Shift]
    all_in: list[Shift]  # compared only where the models' own coefficients cannot decide
    names: dict[str, str]  # columns, terms and coefficients as the reports write them, where that differs

    def __str__(self) -> str:
        from regreport.changes.show import show

        return show(self, "terminal")

    def _repr_markdown_(self) -> str:
        from regreport.changes.show import show

        return show(self, ".md")
