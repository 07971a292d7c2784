"""Find the date or period that puts the rows in a series, or in one series for each group."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.prepare.partition import Partition, partition
from regreport.prepare.scales import natural_order
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import Variable
from regreport.read.mentions import mentions
from regreport.read.names import words_of
from regreport.report.data import Decision
from regreport.report.years import look_like_years

MIN_MOMENTS = 12
MIN_PANEL_MOMENTS = 5
MIN_STEPS = 20  # of a plain count of days or periods
REGULAR_SHARE = 0.7  # of the steps are the usual one; working days have 0.8
CARRIED_OVER = 0.4  # the correlation of neighbouring rows that shows a series by itself
_YEAR = r"year|yr|jahr|année|annee|año|ano|anno|年|年份|年度"
_CALENDAR = rf"{_YEAR}|date|datum|fecha|month|quarter|qtr|week|period|日期|月份?|季度?"
_COUNTED = r"t|time|trend|day|hour|[时時][间間]"
_PARTS_OF_YEAR = {r"month|mon|mo|monat|mois|mes|月份?": 12, r"quarter|qtr|季度?": 4}
# Such a date belongs to the thing in its row, and says nothing of when the row was observed.
_OF_AN_EVENT = (
    r"birth|born|dob|built|hired?|joined|sale|sold|purchased?|order|signup|created|admission|admitted|listed"
    r"|released?|founded|start|end|model|.*(出生|成交|入[职職]).*"
)


def name_says_time(name: str) -> bool:
    return mentions(name, f"{_CALENDAR}|{_COUNTED}|timestamp|datetime")


def may_be_time(variable: Variable) -> bool:
    if variable.spec.kind != "number":
        return variable.spec.kind == "date"
    words = words_of(variable.name)
    is_named = name_says_time(variable.name) and (len(words) == 1 or look_like_years(*variable.extent))
    return is_named and not variable.spec.unit


def periods(variables: Collection[Variable]) -> list[Variable]:
    """The columns that may be time, dates first. A year and its month or quarter also count as one."""
    single = [variable for variable in variables if may_be_time(variable)]
    dates = [variable for variable in single if variable.spec.kind == "date"]
    numbers = [variable for variable in single if variable.spec.kind == "number"]
    numbers.sort(key=lambda variable: not _is_calendar(variable))
    years = [variable for variable in numbers if mentions(variable.name, _YEAR)]
    return [*dates, *(joined for year in years for joined in _with_part_of_year(year, variables)), *numbers]


def find_time(
    candidates: Collection[Variable], target: Variable, group: Variable | None, labels: Collection[Variable]
) -> Variable | None:
    """Without a group, one of the `labels` may tell a few parallel series apart."""
    known = ~target.gaps
    for variable in candidates:
        times = variable.values[known]
        if np.isnan(times).any():
            continue
        moments = np.sort(pd.unique(times))
        if len(moments) == len(times):
            if group is None and _is_series(variable, times, target.values[known]):
                return variable
        elif len(moments) >= (MIN_PANEL_MOMENTS if group else MIN_MOMENTS) and _is_calendar(variable):
            panels: Iterator[Partition | None] = map(partition, [group] if group else labels)
            is_period = _is_regular(moments) and not mentions(variable.name, _OF_AN_EVENT)
            if is_period and any(sets and sets.crosses(variable) for sets in panels):
                return variable
    return None


def _is_calendar(variable: Variable) -> bool:
    """As against the time since each row's own start, such as a chick's age in days."""
    is_year = look_like_years(*variable.extent) or mentions(variable.name, f"{_YEAR}|period")
    return variable.spec.kind == "date" or is_year


def _is_series(variable: Variable, times: Floats, outcomes: Floats) -> bool:
    if len(times) < (MIN_MOMENTS if _is_calendar(variable) else MIN_STEPS):
        return False
    steps, order = np.diff(times), np.argsort(times)
    is_sorted, is_regular = bool((steps > 0).all() or (steps < 0).all()), _is_regular(times[order])
    if not _is_calendar(variable):
        return is_sorted and is_regular
    return is_regular and not mentions(variable.name, _OF_AN_EVENT) or _carries_over(outcomes[order])


def _is_regular(moments: Floats) -> bool:
    steps = np.diff(moments)
    return bool(np.mean(np.abs(steps / np.median(steps) - 1) <= 0.12) >= REGULAR_SHARE)


def _carries_over(outcomes: Floats) -> bool:
    """Whether each row resembles the one before, beyond a steady trend. Ranks keep far rows from deciding."""
    ranks, places = pd.Series(outcomes).rank().to_numpy(), np.arange(len(outcomes))
    left = ranks - np.polyval(np.polyfit(places, ranks, 1), places)
    return bool(left[1:] @ left[:-1] > max(CARRIED_OVER, 3 / np.sqrt(len(left))) * (left @ left))


def _with_part_of_year(year: Variable, variables: Collection[Variable]) -> Iterator[Variable]:
    for part in variables:
        for pattern, parts in _PARTS_OF_YEAR.items():
            if mentions(part.name, pattern) and (numbers := _numbered(part, parts)) is not None:
                told = Decision("role", "found_time", [year.name, part.name], option="--no-time")
                yield Variable(year.spec, year.values + (numbers - 1) / parts, None, [told])


def _numbered(part: Variable, parts: int) -> Floats | None:
    """Months or quarters as numbers from 1."""
    if part.labels is None:
        return part.values if part.extent == (1, parts) else None
    order = natural_order(label_counts(part))[0]
    if len(order) != parts or len(part.labels) != parts:
        return None
    return np.array([*(order.index(label) + 1 for label in part.labels.to_pylist()), np.nan])[part.values]
