"""The month, weekday and hour of a date, and smooth waves over the year."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.bases.basis import Basis, with_gaps
from regreport.design.bases.labels import as_labels
from regreport.design.dataset import Column
from regreport.report.factor import Factor, Season
from regreport.report.years import to_moments

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# Each is a count of NumPy's unit since 1970, which began on a Thursday: unit, cycle, shift, first value.
CYCLES = {"month": ("M", 12, 0, 1), "weekday": ("D", 7, 3, 1), "hour": ("h", 24, 0, 0)}


def part_of_date(season: Season, years: Floats) -> Floats:
    """Months and weekdays count from 1, January and Monday; hours from 0. NaN for a blank."""
    unit, cycle, shift, first = CYCLES[season]
    elapsed = to_moments(years).astype(f"datetime64[{unit}]").astype(np.int64)
    return np.where(np.isnan(years), np.nan, (elapsed + shift) % cycle + first)


def _wave(factor: Factor, years: Floats) -> Floats:
    angle = 2 * np.pi * ((factor.code + 1) // 2) * (years % 1)
    return np.sin(angle) if factor.code % 2 else np.cos(angle)


def _learn_waves(factor: Factor, column: Column) -> list[Factor]:
    """The term's one knot is the number of harmonics."""
    return [replace(factor, code=code + 1, knots=()) for code in range(2 * int(factor.knots[0]))]


def _wave_label(factor: Factor, column: Column) -> str:
    return f"{factor.column}[yearly {'sin' if factor.code % 2 else 'cos'} {(factor.code + 1) // 2}]"


MONTH = as_labels("month", "season", partial(part_of_date, "month"), lambda month: MONTHS[int(month) - 1])
WEEKDAY = as_labels("weekday", "season", partial(part_of_date, "weekday"), lambda day: WEEKDAYS[int(day) - 1])
HOUR = as_labels("hour", "season", partial(part_of_date, "hour"), lambda hour: f"{hour:02.0f}:00")
WAVES = Basis(
    "season", lambda factor: f"season({factor.column})", _learn_waves, with_gaps(_wave), _wave_label
)
