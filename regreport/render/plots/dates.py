"""Calendar ticks for a date, which a report holds as a number of years, such as 2021.5."""

import numpy as np

from regreport.report.years import to_moments, to_years

LONGEST = 3.5  # years; past this, whole years are ticks enough


def date_ticks(low: float, high: float) -> list[dict[float, str]]:
    """Sets of days and of months within the range, from many to few."""
    if high - low > LONGEST or not 1 <= low < high < 9999:
        return []
    sets = []
    for unit, steps in (("D", (1, 2, 7, 14)), ("M", (1, 2, 3, 6))):
        first, last = to_moments([low, high]).astype(f"datetime64[{unit}]")
        moments = np.arange(first, last + 1)
        for step in steps:
            ticks = moments[moments.astype(int) % step == 0]
            places = to_years(ticks.astype("datetime64[D]")).tolist()
            sets.append({at: str(tick) for at, tick in zip(places, ticks, strict=True) if at >= low})
    return [ticks for ticks in sets if ticks]
