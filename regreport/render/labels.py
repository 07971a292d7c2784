"""Names and values in the data's own terms."""

import re
from collections.abc import Container
from datetime import date, timedelta
from math import floor, log10

from regreport.render.numbers import MINUS, SUPERSCRIPTS, about
from regreport.report.data import ColumnSpec

POWER = re.compile(r"(?:^|(?<=:))I\((.+?)\*\*(\d+)\)(?=$|:)")


def term(label: str, columns: Container[str] = ()) -> str:
    """`I(x**2)` as x², unless that is a column's own name."""
    if label in columns:
        return label
    return POWER.sub(lambda power: power[1] + power[2].translate(SUPERSCRIPTS), label)


def shorten(text: str, most: int = 48) -> str:
    """Cut from the middle, because long names often differ only at their ends."""
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[1 - (most + 2) // 3 :]}"


def amount(value: float | None, spec: ColumnSpec) -> str:
    """A difference or an error in a column's units."""
    return with_unit(about(value), spec.unit) if value is not None else about(None)


def reading(value: float | str | None, spec: ColumnSpec) -> str:
    """One value of a column: a label, a date, a year or a number with its unit."""
    if isinstance(value, str):
        return value
    if value is None or spec.low is None or spec.high is None:
        return amount(value, spec)
    if spec.kind == "date":
        return _date(value, spec.high - spec.low)
    magnitude = floor(log10(abs(value) or 1))
    # Values that are far from zero and close together need more digits to be told apart.
    distinct = 2 + magnitude - floor(log10(spec.high - spec.low or 1))
    figure = about(value, min(15, max(3, distinct, magnitude + 1 if magnitude < 6 else 4)))
    years = not spec.unit and 1500 <= spec.low <= spec.high <= 2250
    return figure.replace(",", "") if years else with_unit(figure, spec.unit)


def _date(years: float, spread: float) -> str:
    year = min(max(floor(years), 1), 9998)
    start = date(year, 1, 1)
    days = (date(year + 1, 1, 1) - start).days
    day = start + timedelta(days=int(min(max(years - year, 0), 1) * days + 1e-6))
    return day.isoformat()[: 7 if spread > 5 else 10]


def with_unit(figure: str, unit: str) -> str:
    if unit in ("", "%"):
        return figure + unit
    if unit[-1].isalpha():
        return f"{figure}\u00a0{unit}"
    return MINUS * figure.startswith(MINUS) + unit + figure.removeprefix(MINUS)
