"""A date is a number of years: its year, plus the share of that calendar year that has passed."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regreport.arrays import Floats

FIRST_YEAR, LAST_YEAR = 1500, 2250
_SECOND = np.timedelta64(1, "s")


def look_like_years(low: float, high: float) -> bool:
    """Whether plain numbers in this range may be calendar years."""
    return FIRST_YEAR <= low <= high <= LAST_YEAR


def to_years(moments: NDArray[np.datetime64]) -> Floats:
    """NaN for NaT."""
    year = moments.astype("datetime64[Y]")
    start, seconds = _span(year)
    return year.astype(float) + 1970 + (moments - start) / _SECOND / seconds


def to_moments(years: ArrayLike) -> NDArray[np.datetime64]:
    """The inverse of `to_years`, exact to the millisecond. NaT for NaN."""
    share, whole = np.modf(np.asarray(years, dtype=float))
    start, seconds = _span((whole - 1970).astype("datetime64[Y]"))
    return start + np.rint(share * seconds * 1000).astype("timedelta64[ms]")


def _span(year: Any) -> tuple[Any, Any]:
    """When each year starts, and its length in seconds."""
    start = year.astype("datetime64[D]")
    return start, ((year + 1).astype("datetime64[D]") - start) / _SECOND
