"""What `diff` finds. These records are also its JSON."""

from typing import Any, Literal

from msgspec import Struct

from regreport.report.plots import Number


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


class Side(Struct, frozen=True):
    """One of the two reports."""

    source: str
    sha256: str
    rows: int
    model: str
    explained: str  # the model whose terms and coefficients are compared
    log_target: bool


class Diff(Struct, frozen=True):
    """The changes from one report to another. `print` shows them as the command does."""

    material: bool
    old: Side
    new: Side
    question: list[Change]  # target, family and classes; if any differs, the models are not compared
    settings: list[Change]
    columns: list[Change]  # each one's kind, or None where it is not a predictor
    drift: list[Drift]
    conclusions: list[Change]  # model, signal
    findings: list[Change]  # by kind, with the columns named
    verdicts: list[Change]
    errors: list[Shift]
    terms: list[TermChange]
    coefficients: list[Shift]
    all_in: list[Shift]  # compared only where the models' own coefficients cannot decide

    def __str__(self) -> str:
        from regreport.changes.show import show

        return show(self, "terminal")

    def _repr_markdown_(self) -> str:
        from regreport.changes.show import show

        return show(self, ".md")
