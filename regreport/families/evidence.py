"""Whether a target's name and values show it to be a count or a share."""

import numpy as np

from regreport.arrays import Floats
from regreport.read.cells.variable import Variable
from regreport.read.mentions import mentions

SMALL = 20  # the median of a count that only its values show
NAMED_SMALL = 100  # above this even a count is as well served by least squares
MIN_EVIDENCE = 20  # rows, for the values alone to decide
_COUNT = (
    r"n|num|number|counts?|#|visits|claims|cases|deaths|events|accidents|incidents|crashes|injuries|defects"
    r"|errors|failures|complaints|calls|orders|purchases|clicks|goals|children|kids|births|arrests|awards"
    r"|articles|citations|patents|admissions|absences|seizures|species|eggs|trips|tickets|anzahl|nombre"
    r"|.*[次人件个個][数數]"
)
_SCORE = (
    r"ratings?|scores?|scale|grades?|marks?|points|stars|rank|level|stage|class|index|satisfaction|nps|pain"
    r"|quality|likert|anxiety|depression|stress|happiness|.*([评評得]分|分[数數]|成[绩績]|[满滿]意度|等[级級])"
)
_MEASURE = (
    r"age|years?|yrs|months?|hours?|minutes|seconds|time|duration|tenure|experience|education|price|cost|amount"
    r"|income|salary|wage|balance|temp|temperature|weight|height|length"
    r"|distance|speed|dose|conc|concentration|.*(年[龄齡]|年[资資]|[价價]格)"
)
_PERCENT = r"%|percent|percentage|pct|perc|prozent|.*百分[比率]"
_SHARE = r"share|proportion|prop|fraction|frac|anteil|turnout|occupancy|prevalence|.*([占佔]比|比例)"
_RATE = r"rate|ratio|probability|prob|coverage|cover|.*率"
_UNBOUNDED = (
    r"change|growth|returns?|increase|gain|inflation|interest|yield|margin|diff|price|per|.*(增[长長]|利率)"
)


def is_count(target: Variable) -> bool:
    values, (low, high) = target.values, target.extent
    if target.spec.unit or low < 0 or (values != np.rint(values)).any():
        return False
    if mentions(target.name, f"{_SCORE}|{_PERCENT}|{_SHARE}"):
        return False
    if mentions(target.name, _COUNT):
        return bool(np.median(values) <= NAMED_SMALL)
    if mentions(target.name, _MEASURE) or low > 0 or len(values) < MIN_EVIDENCE or np.median(values) > SMALL:
        return False
    # A count has a long thin upper tail. A rating stops at the top of its scale, and an amount leaps from 0.
    mean, spread = values.mean(), values.std()
    is_skewed = np.mean(((values - mean) / spread) ** 3) > 0.5 / np.sqrt(mean)
    at_top, below_top = (values == high).sum(), (values == high - 1).sum()
    thins_out = at_top <= max(2, 0.015 * len(values), 0.4 * below_top)
    is_small = np.median(values[values > 0]) <= 2 * SMALL
    # A bounded scale varies less than a Poisson count, whose variance is its mean, give or take chance.
    is_spread = spread**2 / mean > min(0.85, 1 - 2.5 * np.sqrt(2 / len(values)))
    return bool(is_skewed and thins_out and is_small and is_spread)


def share_ceiling(target: Variable) -> float | None:
    """1 for shares and 100 for percentages; None for other numbers."""
    name, unit, (low, high) = target.name, target.spec.unit, target.extent
    if low < 0 or high > 100 or unit not in ("", "%") or mentions(name, _UNBOUNDED):
        return None
    if unit == "%":
        return 100.0
    ceiling = 1.0 if high <= 1 else 100.0
    if mentions(name, _PERCENT) or mentions(name, _SHARE) and (high <= 1 or high > 10):
        return ceiling
    if mentions(name, _RATE) and high <= 1:
        return ceiling
    is_other = mentions(name, _MEASURE) or high > 1 and mentions(name, f"{_SCORE}|{_COUNT}|heart|pulse")
    return ceiling if not is_other and _meets_ceiling(target.values / ceiling, ceiling == 1) else None


def _meets_ceiling(shares: Floats, is_unit: bool) -> bool:
    """Whether values crowd up to the ceiling and stop there. Few measures happen to fill just 0 to 1."""
    if len(shares) < MIN_EVIDENCE:
        return False
    if is_unit:
        return bool(shares.max() >= 0.9 and np.ptp(shares) >= 0.3)
    return bool(np.mean(shares > 0.95) >= 0.08 and shares.max() >= 0.99 and shares.min() < 0.7)
