"""How the claims of page one moved between two reports of one target."""

from math import hypot, log1p
from statistics import NormalDist
from typing import NamedTuple

from msgspec.structs import replace

from regreport.changes import thresholds
from regreport.changes.records import Claim, EffectChange, Unjudged
from regreport.render.labels import described, reading
from regreport.report.effects import Effect
from regreport.report.results import Results

WIDTH = 2 * NormalDist().inv_cdf(0.975)  # of an interval, in standard errors


class Estimate(NamedTuple):
    """On the scale where effects add up: for percentages, the log of the ratio."""

    value: float
    error: float


def effects(old: Results, new: Results) -> list[EffectChange]:
    """One entry for each column that either report names or keeps."""
    before, after = ({effect.column: effect for effect in report.effects} for report in (old, new))
    stated = [e.column for r in (new, old) for e in r.effects if e.named or e.column in r.data.kept]
    changes = []
    for column in dict.fromkeys(stated):
        a, b = before.get(column), after.get(column)
        if a and b:
            a, b = _on_one_pair(a, b)
            b = _reversed(b) if (b.end, b.start) == (a.start, a.end) else b
        size, material, unjudged = None, False, _obstacle(column, old, new, a, b)
        if not unjudged:
            size, material, unjudged = _judged(a, b) if a and b else (None, _certain(a or b), None)
        changes.append(EffectChange(column, _claim(a, old), _claim(b, new), size, material, unjudged))
    return changes


def _claim(effect: Effect | None, report: Results) -> Claim | None:
    if effect is None:
        return None
    start, end = (reading(value, described(effect.column, report)) for value in (effect.start, effect.end))
    return Claim(effect.named, effect.unit, start, end, effect.estimate, effect.low, effect.high)


def _obstacle(column: str, old: Results, new: Results, a: Effect | None, b: Effect | None) -> Unjudged | None:
    if (old.explanation.adjustment == "selected") != (new.explanation.adjustment == "selected"):
        return "method"
    twins = [
        next(({e.column, *e.moves_with} for e in r.effects if column in (e.column, *e.moves_with)), {column})
        for r in (old, new)
    ]
    if twins[0] != twins[1] or (len(twins[0]) > 1 and not (a and b)):
        return "twins"
    return "outcome" if a and b and a.outcome != b.outcome else None


def _certain(effect: Effect | None) -> bool:
    """The other report has no estimate, so only a link beyond doubt counts as gained or lost."""
    return bool(effect and effect.p_value is not None and effect.p_value < thresholds.CERTAIN_TERM)


def _on_one_pair(a: Effect, b: Effect) -> tuple[Effect, Effect]:
    """Each report picks the two levels that differ most clearly; but it has estimates for others too."""
    if {a.start, a.end} != {b.start, b.end}:
        if restated := _restated(b, a):
            return a, restated
        if restated := _restated(a, b):
            return restated, b
    return a, b


def _reversed(effect: Effect) -> Effect:
    """The same comparison the other way round, so that it does not read as a change of sign."""

    def back(change: float | None) -> float | None:
        if change is None or effect.unit != "percent":
            return change and -change
        return 100 * (100 / (100 + change) - 1) if change > -100 else None

    ends = {"estimate": back(effect.estimate), "low": back(effect.high), "high": back(effect.low)}
    return replace(effect, start=effect.end, end=effect.start, **ends)


def _restated(effect: Effect, like: Effect) -> Effect | None:
    for d in (level.adjusted for level in effect.levels):
        if d and {d.start, d.end} == {like.start, like.end}:
            return replace(effect, start=d.start, end=d.end, estimate=d.estimate, low=d.low, high=d.high)
    return None


def _judged(a: Effect, b: Effect) -> tuple[float | None, bool, Unjudged | None]:
    x, y, stretch = _estimate(a), _estimate(b), _stretch(a, b)
    if x is None or y is None:
        return None, False, "no_error"
    if stretch is None:
        return None, False, "values"
    y = Estimate(y.value * stretch, y.error * abs(stretch))
    if a.unit != b.unit:  # only the direction survives a logarithm
        low, high = sorted([x.value / x.error, y.value / y.error])
        return None, min(-low, high) >= thresholds.NOISE, "scale"
    change = y.value - x.value
    size = change / hypot(x.error, y.error)
    large = abs(change) >= thresholds.COEFFICIENT * max(abs(x.value), abs(y.value))
    return size, large and abs(size) >= thresholds.NOISE, None


def _estimate(effect: Effect) -> Estimate | None:
    if effect.estimate is None or effect.low is None or effect.high is None or effect.low >= effect.high:
        return None
    figures = [effect.estimate, effect.low, effect.high]
    if effect.unit == "percent":
        if min(figures) <= -100:
            return None
        figures = [log1p(figure / 100) for figure in figures]
    return Estimate(figures[0], (figures[2] - figures[1]) / WIDTH)


def _stretch(a: Effect, b: Effect) -> float | None:
    """What turns the effect between b's two values into one between a's, if anything does."""
    if {a.start, a.end} == {b.start, b.end}:
        return 1.0 if a.start == b.start else -1.0
    ends = [value for value in (a.start, a.end, b.start, b.end) if not isinstance(value, str)]
    if len(ends) < 4 or a.start == a.end or b.start == b.end:
        return None
    span, other_span = ends[1] - ends[0], ends[3] - ends[2]
    if a.shape == b.shape == "line" and a.unit != "points":
        return span / other_span
    # A curve, or a probability, is nearly straight between values that have moved only a little.
    if max(abs(ends[2] - ends[0]), abs(ends[3] - ends[1])) > thresholds.SAME_VALUES * abs(span):
        return None
    if "turn" in (a.shape, b.shape):  # two arms that nearly cancel make it hang on the exact values
        return None
    return 1.0 if "step" in (a.shape, b.shape) else span / other_span
