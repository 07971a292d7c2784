"""Stata, SPSS and SAS store dates and durations as plain numbers. Only the display format tells."""

import re

import numpy as np
import pyarrow as pa

from regreport.arrays import Floats
from regreport.read.cells.arrow import Cells
from regreport.read.formats.frames import durations

DAY = 86400  # seconds
_EPOCH = np.datetime64("1960-01-01", "ms")  # of Stata and SAS
_SPSS_EPOCH = np.datetime64("1582-10-14", "ms")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6, "y": 12}
_SPSS_TIME = "[MD]?TIME"
_SPSS_DATE = "[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS"
_SAS_TIME = "TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601(TM|TX|TZ|LZ)|NLTIM(E|AP)"
_SAS_DATETIME = (
    "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|([BE]|IS)8601(DN|DT|DX|DZ|LX)"
    "|NLDATM[A-Z]*|[A-Z]{3}DFDT"
)
_SAS_DATE = (
    "DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|MINGUO|NENGO|HDATE|HEBDATE"
    "|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]"
    "|([BE]|IS)8601DA|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_CYCLES = {
    "WKDAY": "Sunday Monday Tuesday Wednesday Thursday Friday Saturday",
    "MONTH": "January February March April May June July August September October November December",
}


def temporal_cells(numbers: Floats, display: str, kind: str) -> Cells | None:
    """The column as moments or durations; None if its format is neither. `kind` is the file's ending."""
    if kind == "dta":
        return _stata(numbers, display)
    name, is_spss = _name(display), kind in ("sav", "por")
    # TOD shows the time of day of a whole moment too.
    if re.fullmatch(_SPSS_TIME if is_spss else _SAS_TIME, name):
        return durations(numbers % DAY if name in ("TOD", "TIMEAMPM") else numbers)
    if is_spss:
        return _moments(_SPSS_EPOCH, numbers) if re.fullmatch(_SPSS_DATE, name) else None
    if re.fullmatch(_SAS_DATETIME, name):
        return _moments(_EPOCH, numbers)
    return _moments(_EPOCH, numbers * DAY) if re.fullmatch(_SAS_DATE, name) else None


def cycle_labels(display: str, kind: str) -> dict[int, str]:
    """SPSS has formats that show 1 as Sunday or as January."""
    return dict(enumerate(_CYCLES.get(_name(display), "").split(), start=1)) if kind in ("sav", "por") else {}


def _name(display: str) -> str:
    return display.upper().rstrip("0123456789.")


def _stata(numbers: Floats, display: str) -> Cells | None:
    """%tb counts the days of a calendar that the file does not hold, so it stays a number, as does %tg."""
    found = re.fullmatch(r"%-?(?:t([cCdwmqhy])|d)(.*)", display)
    if found is None:
        return None
    unit, details = found[1] or "d", found[2]
    if unit in "cC":  # %tC also counts leap seconds, which are under half a minute in all
        shows_time_alone = details and not re.search(r"(?i:cc|yy|jjj|mon|nn|dd|da|ww)", details)
        if shows_time_alone and not (np.abs(numbers) > 365_000 * DAY).any():
            return durations(numbers / 1000)
        return _moments(_EPOCH, numbers / 1000)
    if unit == "d":
        return _moments(_EPOCH, numbers * DAY)
    if unit == "w":  # every year has 52 weeks, and the last is longer
        years, weeks = np.divmod(np.floor(numbers), 52)
        return _moments(_month_starts(12 * years), weeks * 7 * DAY)
    months = np.floor(numbers - 1960 * (unit == "y")) * _STATA_MONTHS[unit]
    return _moments(_month_starts(months), np.zeros(len(numbers)))


def _month_starts(months: Floats) -> np.ndarray:
    return _EPOCH.astype("datetime64[M]") + months.astype("timedelta64[M]")


def _moments(start: np.ndarray | np.datetime64, seconds: Floats) -> Cells:
    return pa.chunked_array([start + np.rint(seconds * 1000).astype("timedelta64[ms]")])
