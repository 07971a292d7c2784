"""What a basis is, and the pieces that several share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.dataset import Column
from regreport.report.factor import Factor

Shape = Literal["line", "curve", "step", "season", "labels"]
Evaluate = Callable[[Factor, Floats], Floats]


@dataclass(frozen=True)
class Basis:
    """A way to turn one column into design columns.

    `name` and `learn` are given a factor that holds only what a term says: column, transform, power, knots.
    """

    shape: Shape
    name: Callable[[Factor], str]  # of the term
    learn: Callable[[Factor, Column], list[Factor]]  # one for each design column, from the training rows
    evaluate: Evaluate  # (rows,) of the column as it is held, to a new (rows,) without gaps
    label: Callable[[Factor, Column], str]  # of one coefficient
    has_reference: bool = False  # its columns add up to 1, so a model drops the first
    needs_line: bool = False  # it is a departure from the column's straight line
    holds_line: bool = False  # the straight line adds nothing to it


def transformed(values: Floats, transform: str) -> Floats:
    """A value outside the transform's domain becomes a gap."""
    if transform == "none":
        return values
    with np.errstate(invalid="ignore"):
        return np.sqrt(values) if transform == "sqrt" else np.log(np.where(values > 0, values, np.nan))


def subject(factor: Factor) -> str:
    return factor.column if factor.transform == "none" else f"{factor.transform}({factor.column})"


def spelled(place: float) -> str:
    return f"{place:.0f}" if 1e5 <= abs(place) < 1e15 else f"{place + 0.0:.6g}"


def with_gaps(function: Evaluate) -> Evaluate:
    """From a function of transformed numbers, one that also takes blanks and numbers without a log."""

    def evaluate(factor: Factor, raw: Floats) -> Floats:
        numbers = transformed(raw, factor.transform)
        unknown = np.isnan(numbers)
        if not unknown.any():
            return function(factor, numbers)
        return np.where(
            np.isnan(raw), factor.fill, function(factor, np.where(unknown, factor.floor, numbers))
        )

    return evaluate


def known_numbers(factor: Factor, column: Column) -> Floats:
    numbers = transformed(column.values, factor.transform)
    gaps = np.isnan(numbers)
    return numbers[~gaps] if gaps.any() else numbers


def filled(factors: Iterable[Factor], known: Floats, function: Evaluate) -> list[Factor]:
    """A blank gets each column's mean, which predicts the average over the known values."""
    floor = float(known.min())
    return [replace(f, fill=float(function(f, known).mean()), floor=floor) for f in factors]


def deviation(numbers: Floats) -> float:
    """The standard deviation, or 1 for a constant."""
    deviations = numbers - numbers.mean()
    largest = float(max(deviations.max(), -deviations.min())) or 1.0
    deviations /= largest  # so that squaring cannot overflow
    return largest * float(np.sqrt(deviations @ deviations / len(numbers))) or 1.0
