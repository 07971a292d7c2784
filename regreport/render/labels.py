"""Names and values in the data's own terms."""

import re
from collections.abc import Collection, Container, Iterable
from math import floor, isclose, log10
from os.path import commonprefix
from unicodedata import category

from msgspec.structs import replace

from regreport.render.numbers import MINUS, SUPERSCRIPTS, about
from regreport.report.data import ColumnSpec
from regreport.report.effects import Difference, Effect, Subgroup, Unit
from regreport.report.results import Results
from regreport.report.years import look_like_years, to_moments
from regreport.settings import Language

POWER = re.compile(r"(?:^|(?<=:))I\((.+?)\*\*(\d+)\)(?=$|:)")


def term(label: str, columns: Container[str] = ()) -> str:
    """`I(x**2)` as x², unless that is a column's own name."""
    if label in columns:
        return label
    return POWER.sub(lambda power: power[1] + power[2].translate(SUPERSCRIPTS), label)


def shown(column: str, report: Results, most: int | None = None) -> str:
    """What the reader calls a column. Cut to `most` characters, it still differs from every other's name."""
    name = _label(column, report)
    if name == column and len(name) <= (most or len(name)):
        return name
    others = [_label(other, report) for other in report.data.specs if other != column]
    if name in others:
        name = f"{name} ({column})"
    return shorten(name, most, others) if most else name


def _label(column: str, report: Results) -> str:
    spec = report.data.specs.get(column)
    return report.settings.label.get(column) or (spec and spec.label) or column


def shown_term(label: str, report: Results, most: int | None = None) -> str:
    """A term or a coefficient, such as `log(x):kind[b]`, with each column under its shown name."""
    if label in report.data.specs:
        return shown(label, report, most)
    named = _columns_in(label, report)
    return named.sub(lambda found: shown(found[1], report, most) if found[1] else found[0], term(label))


def columns_of(terms: Iterable[str], report: Results) -> list[str]:
    """The columns that these terms or coefficients are made of, each once."""
    columns = []
    for label in terms:
        found = [] if label in report.data.specs else _columns_in(label, report).findall(term(label))
        columns += list(filter(None, found)) or [label]
    return list(dict.fromkeys(columns))


def _columns_in(label: str, report: Results) -> re.Pattern[str]:
    """Matches a column's name as its group, or else a level in brackets, so that no name is seen in that."""
    held = sorted((column for column in report.data.specs if column in label), key=len, reverse=True)
    names = "|".join(map(re.escape, held))
    return re.compile(rf"(?<![^(:/*+ -])({names})(?![^):\[,/*+ ⁰¹²³⁴⁵⁶⁷⁸⁹-])|\[.*?\](?=$|:)")


def shown_value(value: float | str | None, column: str, report: Results, most: int = 48) -> str:
    """One value of a column. A level that is cut to `most` characters still differs from the others."""
    spec = described(column, report)
    if isinstance(value, str):
        return shorten(value, most, spec.levels or report.data.classes)
    return reading(value, spec)


def described(column: str, report: Results) -> ColumnSpec:
    """The column's spec, with the unit that the reader asked for. `amount` and `reading` take this."""
    spec = report.data.specs[column]
    return replace(spec, unit=report.settings.unit.get(column, spec.unit))


def level_order(levels: Iterable[str], column: str, report: Results) -> list[str]:
    """In the order asked for, or else the column's natural one. Levels outside it follow, as they came."""
    spec = report.data.specs.get(column)
    order = report.settings.order.get(column) or (spec.order if spec else ())
    places = {level: place for place, level in enumerate(order)}
    return sorted(levels, key=lambda level: places.get(level, len(places)))


def shorten(text: str, most: int = 48, among: Collection[str] = ()) -> str:
    """Cut from the middle, unless that is where it differs from one of `among`."""
    cut = _cut(text, most)
    alike = [other for other in among if cut != text != other and _cut(other, most) == cut]
    if not alike:
        return cut
    parted = [len(commonprefix([text, other])) for other in alike]
    start = max(text.rfind(" ", 0, min(parted)) + 1, min(parted) - most // 4)
    end = max(max(parted) + 1, start + most * 2 // 3)
    return f"{text[: min(start, most // 3)]}…{text[start:end]}{'…' * (end < len(text))}"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[1 - (most + 2) // 3 :]}"


def amount(value: float | None, spec: ColumnSpec) -> str:
    """A difference or an error in a column's units."""
    return with_unit(about(value), spec.unit) if value is not None else about(None)


def effect_size(
    value: float | None, unit: Unit, spec: ColumnSpec | None = None, sign: bool = False, extra: int = 0
) -> str:
    """As sentences, tables and figures all write it. Points come without their word, which is translated."""
    if value is None:
        return about(None)
    figure = about(value, extra + (3 if unit == "target" or abs(value) >= 100 else 2))
    own = spec.unit if spec and unit == "target" and spec.unit != "%" else ""
    return "+" * (sign and value > 0) + with_unit(figure, "%" if unit == "percent" else own)


def extra_digits(difference: Effect | Difference | Subgroup, unit: Unit) -> int:
    """Those that `effect_size` needs to keep the two limits apart, and a fall from reading as 100%."""
    low, high = difference.low, difference.high
    if low is None or high is None or isclose(low, high, rel_tol=1e-6):  # a perfect fit has no interval
        return 0

    def enough(extra: int) -> bool:
        ends = [effect_size(limit, unit, extra=extra) for limit in (low, high)]
        return ends[0] != ends[1] and not (ends[0] == f"{MINUS}100%" and low > -100)

    return next(filter(enough, range(5)), 0)


def multiples(difference: Effect | Difference | Subgroup, unit: Unit) -> list[str]:
    """The estimate and its limits as "times as high", for a clear rise of 100% or more. Otherwise nothing."""
    estimate, low, high = difference.estimate, difference.low, difference.high
    if unit != "percent" or estimate is None or low is None or high is None or estimate < 100 or low <= 0:
        return []
    written = ([about(1 + size / 100, digits) for size in (estimate, low, high)] for digits in range(2, 8))
    return next((figures for figures in written if figures[1] != figures[2]), [about(1 + estimate / 100)] * 3)


def interval(difference: Effect | Difference | Subgroup) -> tuple[float | None, float | None]:
    """The limits. One of a lower magnitude is cut to the other's decimal places, but never to zero."""
    low, high = difference.low, difference.high
    if not low or not high:
        return low, high
    largest = floor(log10(max(abs(low), abs(high))))

    def cut(limit: float) -> float:
        own = floor(log10(abs(limit)))
        close = high - low < 10.0 ** (largest - 1)
        return limit if own == largest or close else round(limit, max(2 - largest, -own))

    return cut(low), cut(high)


def roughly(value: float, spec: ColumnSpec) -> float:
    """A place that the data give only loosely, such as a turning point, to a tenth of the range or finer."""
    if spec.kind == "date" or spec.low is None or spec.high is None:
        return value
    return round(value, -floor(log10((spec.high - spec.low or 1) / 10)))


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
    years = not spec.unit and look_like_years(spec.low, spec.high)
    return figure.replace(",", "") if years else with_unit(figure, spec.unit)


def _date(years: float, spread: float) -> str:
    return str(to_moments(min(max(years, 1), 9998)))[: 7 if spread > 5 else 10]


def calendar_name(value: float, season: str, lang: Language) -> str:
    """A month or a weekday, which count from 1, or an hour."""
    if season == "hour":
        return f"{value:02.0f}:00"
    from babel.dates import get_day_names, get_month_names

    locale = lang.replace("-", "_")
    if season == "month":
        return get_month_names(locale=locale)[round(value)]
    return get_day_names(locale=locale)[round(value) - 1]


def with_unit(figure: str, unit: str) -> str:
    """A currency sign goes before the figure, and any other unit after it."""
    if unit in ("", "%"):
        return figure + unit
    if category(unit[-1]) != "Sc":
        return f"{figure}\u00a0{unit}"
    return MINUS * figure.startswith(MINUS) + unit + figure.removeprefix(MINUS)
