"""Calendar ticks for a date, which a report holds as a number of years, such as 2021.5."""

from calendar import isleap
from datetime import date
from math import floor

LONGEST = 3.5  # years; past this, whole years are ticks enough


def date_ticks(low: float, high: float) -> list[dict[float, str]]:
    """Sets of days and of months within the range, from many to few."""
    if high - low > LONGEST or not 1 <= low < high < 9999:
        return []
    first, last = date(floor(low), 1, 1), date(floor(high), 12, 31)
    days = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
    inside = {at: day for day in days if low <= (at := _years(day)) <= high}
    by_day = [
        {at: day.isoformat() for at, day in inside.items() if day.toordinal() % step == 1 % step}
        for step in (1, 2, 7, 14)
    ]
    by_month = [
        {
            at: day.isoformat()[:7]
            for at, day in inside.items()
            if day.day == 1 and (day.month - 1) % step == 0
        }
        for step in (1, 2, 3, 6)
    ]
    return [ticks for ticks in by_day + by_month if ticks]


def _years(day: date) -> float:
    return day.year + (day.timetuple().tm_yday - 1) / (365 + isleap(day.year))
