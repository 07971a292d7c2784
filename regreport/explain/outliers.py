"""Rows so absurd that they might decide a conclusion alone."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats, Ints
from regreport.design.bases.basis import transformed
from regreport.design.dataset import Dataset
from regreport.design.terms import Term
from regreport.explain.averages import Averages
from regreport.explain.rows import target_columns
from regreport.report.effects import Difference, Effect, SetAside

MOST = 3  # more such rows are a part of the data, not an accident
FAR = 3.0  # times as far from the median as any other row
SHARE = 0.3  # of the sum of squares
MIN_OTHERS = 10  # rows off the median, to say what is usual
MIN_DEVIATIONS = 8.0
MAX_ROWS = 50_000
TIPPING = 0.25  # in half-intervals. A link that any row could tip over the line was not decided by these


def far_rows(values: Floats) -> Ints:
    """The few values that lie far beyond all the others."""
    none = np.empty(0, dtype=np.int64)
    if len(values) <= MIN_OTHERS + MOST:
        return none
    known = ~np.isnan(values)
    squares = np.where(known, values - np.nanmean(values), 0.0)
    squares = (squares / (np.abs(squares).max() or 1.0)) ** 2
    if squares.max() * MOST < SHARE * squares.sum():
        return none
    distances = np.where(known, np.abs(values - np.nanmedian(values)), 0.0)
    order = np.argsort(-distances, kind="stable")
    ranked = distances[order] / (distances.max() or 1.0)
    for count in range(MOST, 0, -1):
        others = ranked[count:][ranked[count:] > 0]
        if len(others) < MIN_OTHERS:
            continue
        if ranked[count - 1] > max(FAR * others[0], MIN_DEVIATIONS * np.sqrt(np.mean(others**2))):
            return order[:count]
    return none


def absurd_rows(data: Dataset, terms: Sequence[Term], averages: Averages) -> Ints:
    """Positions of rows with an absurd value, on the scale that the model uses, or an absurd error."""
    lines = dict.fromkeys(
        part.line for term in terms for part in term.parts if data.columns[part.column].levels is None
    )
    suspects = [transformed(data.columns[part.column].values, part.transform) for part in lines]
    fitted = averages.model.fitted
    if data.target.levels is None:
        suspects.append(target_columns(data, averages.scale.log_target)[:, 0])
        if len(data) <= MAX_ROWS:
            rows = fitted.scorer(fitted.data)
            suspects.append(rows.errors[0] / np.sqrt(rows.curvatures[0].clip(min=1e-300)))
    found = np.unique(np.concatenate([np.empty(0, dtype=np.int64), *map(far_rows, suspects)]))
    if data.summary.frequency and data.weights is not None:
        found = found[data.weights[found] <= 1]
    return found if len(found) <= max(MOST, len(data) // 200) else found[:0]


def without(data: Dataset, rows: Ints) -> Dataset:
    summary = replace(data.summary, rows_used=data.summary.rows_used - len(rows))
    return dataclasses.replace(data.without(rows), summary=summary)


def decided(with_them: Sequence[Effect], others: Sequence[Effect], numbers: Ints) -> SetAside | None:
    """The effect that the rows move most, if they tip a finding or move it beyond its interval."""
    before = {name: effect for effect in with_them for name in (effect.column, *effect.moves_with)}
    most, found = 1.0, None
    for new in others:
        old = before.get(new.column)
        if old is None or not (new.named or old.named or new is others[0]):
            continue
        moved = _moved(old, new) / (TIPPING if old.named != new.named else 1.0)
        if moved > most:
            most, found = moved, old
    if found is None:
        return None
    figure = Difference(found.start, found.end, found.estimate, found.low, found.high)
    return SetAside(numbers.tolist(), found.column, figure)


def _moved(old: Effect, new: Effect) -> float:
    """How far either end of the interval moves, in half-intervals."""
    ends = np.array([[old.low, old.high], [new.low, new.high]], dtype=float)
    if old.column != new.column or (
        isinstance(new.start, str) and (old.start, old.end) != (new.start, new.end)
    ):
        return 1.0  # different comparisons, which count only if one is named and the other not
    if not isinstance(new.start, str):  # the quartiles shift a little without the rows
        ends[0] *= (float(new.end) - new.start) / (float(old.end) - float(old.start))
    return float(np.abs(ends[0] - ends[1]).max() / max((ends[1, 1] - ends[1, 0]) / 2, 1e-300))
