"""Cells that give only a limit, such as <0.5 or 90+.

Dropping them would cut off one end of the column. Each stands for the mean of that end instead, which
leaves a straight line's slope unbiased if the column's distribution is right (Richardson and Ciampi, 2003).
"""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats, Ints
from regreport.read.cells.arrow import among, matches
from regreport.read.cells.numbers import read_numbers
from regreport.read.cells.variable import FEW_VALUES, Texts
from regreport.report.data import ColumnSpec

_BELOW = (
    r"(?i)^(<=?|[≤≦＜]|(less than|under|below|up to) )\s*"
    r"|\s*((or|and) (less|under|fewer|below)|以下|未[滿満满])$"
)
_ABOVE = (
    r"(?i)^(>=?|[≥≧＞]|(more than|greater than|over|above) )\s*"
    r"|\s*(\+|(or|and) (more|over|older|above)|以上)$"
)
_UNDETECTED = (
    r"(?i)^(< ?(ll?o[dq]|[mr]?dl|rl)|b[dq]l|blo?q|below (lo[dq]|detection.*)"
    r"|(not |non-?|un)detect(ed|able)?)$"
)
FITTED_ROWS = 2000
_SHARES = (np.arange(500) + 0.5) / 500


def stand_ins(column: Texts, values: Floats, mark: str, given: Bools, trained: ColumnSpec | None) -> Floats:
    """A number for each text that is a limit, and NaN for the others. `given` texts are gaps."""
    result = np.full(len(values), np.nan)
    measured = np.isfinite(values) & ~given
    open_texts = np.isnan(values) & ~given
    if not trained and (measured.sum() < 3 or not open_texts.any()):
        return result
    limits, below = _limits(column, open_texts, mark, trained.low if trained else values[measured].min())
    censored = np.isfinite(limits)
    if trained:
        known = [trained.beyond.get(text, np.nan) for text in column.texts.filter(censored).to_pylist()]
        result[censored] = known
        # For a limit that training never saw there is just the laboratories' rule of half the limit.
        return np.where(np.isnan(result), np.where(below & (limits > 0), limits / 2, limits), result)
    # Among 0, 1 and 2, a recurring "3+" is one more level.
    recur = column.counts[censored].max(initial=0) > 2 and column.cells(measured) >= 2 * measured.sum()
    if censored.any() and not (recur and measured.sum() <= FEW_VALUES):
        used = measured | censored
        sides = np.where(censored, np.where(below, -1, 1), 0)
        result[censored] = _tail_means(np.fmax(values, limits)[used], sides[used], column.counts[used])
    return result


def _limits(column: Texts, chosen: Bools, mark: str, least: float | None) -> tuple[Floats, Bools]:
    """Each text's limit or NaN, and whether the value is below it. An unstated limit is the `least` value."""
    texts, limits = column.texts, np.full(len(chosen), np.nan)
    below = matches(texts, _BELOW)
    stated = chosen & (below ^ matches(texts, _ABOVE))
    if stated.any():
        figures = pc.replace_substring_regex(texts.filter(stated), f"{_BELOW}|{_ABOVE}", "")
        readings = read_numbers(figures)
        limits[stated] = np.where(matches(readings.units, "^[kKmM]$"), np.nan, readings.under(mark))
    undetected = matches(texts, _UNDETECTED)
    if undetected.any() or (below & np.isfinite(limits)).any():  # elsewhere ND is "no data"
        undetected |= among(texts, ["ND", "N.D.", "n.d.", "nd"])
        limits[chosen & undetected] = least
    return limits, below | undetected


def _tail_means(values: Floats, sides: np.ndarray, counts: np.ndarray) -> Floats:
    """For the values whose side is -1 or 1, under the likeliest of a few distributions."""
    from scipy import stats

    order = np.lexsort((sides, values))
    spread = (np.arange(min(counts.sum(), FITTED_ROWS)) + 0.5) * max(1, counts.sum() / FITTED_ROWS)
    rows = order[np.searchsorted(np.cumsum(counts[order]), spread)]
    shapes = [(stats.norm, False), (stats.uniform, False)]
    if values.min() > 0:
        shapes += [(stats.norm, True), (stats.gumbel_l, True)]  # log-normal and Weibull
    with np.errstate(all="ignore"):
        fits = [_fit(shape, logged, values, sides, rows) for shape, logged in shapes]
    means = max(fits, key=lambda fit: fit[0])[1]
    return np.where(np.isfinite(means), means, values[sides != 0])


def _fit(shape: Any, logged: bool, values: Floats, sides: np.ndarray, rows: Ints) -> tuple[float, Any]:
    """The log-likelihood of the sampled `rows`, and the mean beyond each limit."""
    from scipy import stats

    scaled = np.log(values) if logged else values
    low, width = scaled.min(), np.ptp(scaled)
    z = (scaled - low) / width
    if not np.isfinite(z).all():
        return -np.inf, np.nan
    exact, left, right = (z[rows][sides[rows] == side] for side in (0, -1, 1))
    fitted = shape(*shape.fit(stats.CensoredData(exact, left=left, right=right), loc=-0.5, scale=2))
    likelihood = fitted.logpdf(exact).sum() + fitted.logcdf(left).sum() + fitted.logsf(right).sum()
    likelihood -= len(exact) * np.log(width) + logged * scaled[rows][sides[rows] == 0].sum()
    limits = z[sides != 0, None]
    # A column with no negative value has none below its limit either.
    floor = fitted.cdf(-low / width) if low >= 0 and not logged else 0
    lower, upper = (
        fitted.ppf(floor + _SHARES * (fitted.cdf(limits) - floor)),
        fitted.isf(_SHARES * fitted.sf(limits)),
    )
    tails = low + width * np.where(sides[sides != 0, None] < 0, lower, upper)
    return float(np.nan_to_num(likelihood, nan=-np.inf)), (np.exp(tails) if logged else tails).mean(axis=1)
