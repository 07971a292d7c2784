"""Dates in their usual spellings, as a number of years such as 2021.5."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats, Ints
from regreport.read.cells.arrow import among, matches, rewrite
from regreport.report.years import to_years

# English, then German, French and Spanish.
_MONTHS = (
    "jan january januar janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär mrz märz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, start=1) for name in names.split()}
_CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]\.?m\.?)?"
_ZONE = r" ?(?:z|utc|[a-z]{1,3}t)?(?:[-+]\d\d?(?::?\d\d)?)?"  # ignored: seasons follow the local clock
_SPAN = r"(?:(?P<days>-?\d{1,6}) days?,? \+?)?(?P<minus>-?)" + _CLOCK.replace("{1,2}", "{1,7}", 1)
CLOCK_START = r"^(-?\d+ days?,? \+?)?-?\d+:\d\d|^-?PT\d+H"
_ISO_SPAN = r"^(-?)pt(\d+)h(\d\d)m([\d.]+)s$"  # as OpenDocument stores 24 hours or more
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_YEAR, _SHORT_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_DAY, _MONTH, _NAME = (
    r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?",
    r"(?P<month>\d{1,2})",
    r"(?P<name>[a-zäéû]{3,10})\.?",
)
# `first` and `middle` are the day and the month, in an order that the text does not give.
_SPELLINGS = (
    rf"{_YEAR}(?:[-/]|\. ?){_MONTH}(?:[-/]|\. ?){_DAY}",
    rf"(?P<first>\d{{1,2}})[-/](?P<middle>\d{{1,2}})[-/]{_SHORT_YEAR}",
    rf"(?P<day>\d{{1,2}})\. ?{_MONTH}\. ?{_YEAR}",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    rf"{_DAY}(?:[-/ ]| of | de )?{_NAME}(?:[-/ ]|, | de )?{_SHORT_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_SHORT_YEAR}",
    rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    rf"{_YEAR} ?[年년] ?{_MONTH} ?[月월](?: ?{_DAY} ?[日일号])?",
    rf"{_NAME}(?:[-/ ]|, ){_SHORT_YEAR}",
    r"(?P<year>(?:1[6-9]|2[01])\d\d)[-/m](?P<month>\d\d)",
    rf"{_MONTH}[-/](?P<year>(?:19|20)\d\d)",
    rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
)
_MAY_BE_DATE = r"\d\d\D.*\d|\d\D.*\d\d|[a-zäéû]{3}\D+\d\d"
SERIAL_DAYS = (25569, 54789)  # 1970 to 2050
CENTURY_PIVOT = 69  # as POSIX has it, 68 is 2068 and 69 is 1969
TORN_YEARS = 10  # dates this near each other on both sides of the pivot belong together


@dataclass(frozen=True)
class Dates:
    """What each text is worth with the day first and with the month first; NaN where it is no date."""

    dmy: Floats
    mdy: Floats
    short: Bools  # the year has two digits

    def under(self, order: str) -> Floats:
        return self.dmy if order == "dmy" else self.mdy

    @property
    def found(self) -> Bools:
        return ~(np.isnan(self.dmy) & np.isnan(self.mdy))

    @property
    def ambiguous(self) -> Bools:
        return (self.dmy < self.mdy) | (self.dmy > self.mdy)

    def only(self, order: str) -> Bools:
        """The texts that are dates in this order alone."""
        return self.found & np.isnan(self.mdy if order == "dmy" else self.dmy)


def read_dates(texts: pa.Array) -> Dates:
    dates = Dates(np.full(len(texts), np.nan), np.full(len(texts), np.nan), np.zeros(len(texts), dtype=bool))
    texts = pc.utf8_lower(rewrite(texts, r"[^ -~]|  ", _plain_characters))
    waiting = np.flatnonzero(matches(texts, _MAY_BE_DATE))
    for spelling in _SPELLINGS:
        if not len(waiting):
            break
        parts = pc.extract_regex(
            texts.take(waiting), rf"^{_WEEKDAY}{spelling}(?:(?:[t:]|,? ){_CLOCK}{_ZONE})?$"
        )
        found = parts.is_valid().to_numpy(zero_copy_only=False)
        if found.any():
            fields = _fields(parts.filter(found))
            dates.short[waiting[found]] = matches(fields["year"], r"^\d\d$")
            if "first" in fields:
                dates.dmy[waiting[found]] = _years(
                    fields | {"day": fields["first"], "month": fields["middle"]}
                )
                dates.mdy[waiting[found]] = _years(
                    fields | {"day": fields["middle"], "month": fields["first"]}
                )
            else:
                dates.dmy[waiting[found]] = dates.mdy[waiting[found]] = _years(fields)
            waiting = waiting[~found]
    return dates


def in_one_century(values: Floats, short: Bools, trained: tuple[Any, Any] | None) -> Floats:
    """Births from '45 to '99 must not be torn apart at the pivot. The widest gap parts the centuries."""
    known = np.sort(values[short & ~np.isnan(values)])
    if not len(known):
        return values
    if trained:
        limit = (trained[0] + trained[1]) / 2 + 50
    elif known[0] + 100 - known[-1] < TORN_YEARS:
        limit = known[np.argmax(np.diff(known, append=known[0] + 100))]
    else:
        return values
    return np.where(short & (values >= 2000) & (values > limit), values - 100, values)


def numbered_dates(numbers: Floats) -> Floats | None:
    """Dates written as 20240131, 01.2024 or a spreadsheet's day count, 45322; None for other numbers."""
    known = ~np.isnan(numbers)
    values, result = numbers[known], np.full(len(numbers), np.nan)
    if ((values >= SERIAL_DAYS[0]) & (values <= SERIAL_DAYS[1])).all():
        result[known] = to_years(
            np.datetime64("1899-12-30") + np.round(values * 86400).astype("timedelta64[s]")
        )
    elif ((values >= 19000101) & (values <= 20991231)).all():
        packed = values.astype(int)
        result[known] = _calendar(packed // 10_000, packed // 100 % 100, packed % 100, np.zeros(len(packed)))
    elif ((values >= 1) & (values < 13)).all():
        month, year = np.divmod(np.rint(values * 10_000).astype(int), 10_000)
        if ((year >= 1900) & (year <= 2099)).all():
            result[known] = _calendar(year, month, np.ones_like(month), np.zeros(len(month)))
    return None if np.isnan(result[known]).any() else result


def read_clock_times(texts: pa.Array) -> Floats:
    """Hours since midnight, or of a duration such as 120:30 or 2 days 04:00:00; NaN for any other text."""
    texts = pc.replace_substring_regex(pc.utf8_lower(texts), _ISO_SPAN, r"\1\2:\3:\4")
    parts = pc.extract_regex(texts, f"^{_SPAN}$")
    fields = _fields(parts)
    valid = parts.is_valid().to_numpy(zero_copy_only=False) & (_number(fields["minute"]) < 60)
    hours = np.where(among(fields["minus"], ["-"]), -1, 1) * _seconds(fields) / 3600
    return np.where(valid, 24 * _number(fields["days"]) + hours, np.nan)


def _plain_characters(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _fields(parts: pa.StructArray) -> dict[str, pa.Array]:
    return {field.name: part.fill_null("") for field, part in zip(parts.type, parts.flatten(), strict=True)}


def _number(texts: pa.Array, default: int = 0) -> Any:
    return pc.if_else(pc.equal(texts, ""), str(default), texts).cast(pa.float64()).to_numpy()


def _years(fields: dict[str, pa.Array]) -> Floats:
    year = _number(fields["year"]).astype(int)
    year += np.where(matches(fields["year"], r"^\d\d$"), np.where(year < CENTURY_PIVOT, 2000, 1900), 0)
    if "name" in fields:
        place = pc.index_in(fields["name"], pa.array(_MONTH_NUMBERS.keys(), fields["name"].type))
        month = np.array([*_MONTH_NUMBERS.values(), 0])[place.fill_null(-1).to_numpy()]
    elif "quarter" in fields:
        month = 3 * _number(fields["quarter"]).astype(int) - 2
    else:
        month = _number(fields["month"]).astype(int)
    day = _number(fields["day"], 1).astype(int) if "day" in fields else 1
    return _calendar(year, month, day, _seconds(fields))


def _calendar(year: Ints, month: Ints, day: Ints | int, seconds: Floats) -> Floats:
    """NaN for a day that does not exist."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months) & (year >= 1000)
    return np.where(valid, to_years(days + np.round(seconds * 1e6).astype("timedelta64[us]")), np.nan)


def _seconds(fields: dict[str, pa.Array]) -> Floats:
    hour = _number(fields["hour"])
    hour = np.where(among(fields["half"], [""]), hour, hour % 12 + 12 * matches(fields["half"], "^p"))
    return hour * 3600 + _number(fields["minute"]) * 60 + _number(fields["second"])
