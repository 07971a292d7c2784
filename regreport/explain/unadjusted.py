"""The same comparisons adjusted for nothing, and each level's size and mean."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Dataset, only
from regreport.design.encode import encode
from regreport.design.terms import Part, Term
from regreport.errors import CannotRun
from regreport.explain.averages import Averages
from regreport.explain.estimation import unadjusted
from regreport.explain.rows import sums_by, weights_of
from regreport.explain.subject import MAX_LEVELS, Subject
from regreport.inference.fitting import NO_ROWS
from regreport.report.effects import Difference, Effect, Level


def with_unadjusted(effect: Effect, subject: Subject, ends: Any, order: Ints) -> Effect:
    data, name = only(subject.data, [subject.name]), subject.name
    if name not in data.summary.kept:  # a pass over a long table is too dear for a figure in the margin
        data = dataclasses.replace(data, rows=None)
    parts = [term.parts[0] for term in subject.terms if len(term.parts) == 1]
    terms = [Term((part,)) for part in parts if part.column == name and not part.season] or [
        Term((Part(name),))
    ]
    listed, design = _listed(subject, ends), encode(terms, data.columns)
    many = len(subject.column.levels or ()) > MAX_LEVELS
    if many:  # the levels that are not listed would only cost time
        design = design.with_columns([0, *listed[1:].tolist()])
    try:
        without = partial(_unlisted, name, listed) if many else NO_ROWS
        model = unadjusted(data, design, subject.averages.scale.log_target, without)
    except CannotRun:
        return effect
    averages = Averages(model, subject.averages.scale, order[:: -(-len(order) // 8)])
    values = np.array([*ends, *listed])
    raw = averages.at({name: values}, subject.outcome)
    whole = Difference(effect.start, effect.end, *averages.interval(raw.change(0, 1)).tolist())
    if not len(listed) or (subject.data.rows and not data.rows):
        return replace(effect, raw=whole)

    others, shown = np.arange(1, len(listed)), [subject.shown(value) for value in listed]
    intervals = (
        averages.interval(raw.change(2, 2 + others)).tolist(),
        subject.averages.interval(subject.at(listed).change(0, others)).tolist(),
    )
    differences = [[Difference(shown[0], shown[k], *each[k - 1]) for each in intervals] for k in others]
    rows, means = _sizes_and_means(
        data, name, listed, effect.outcome, ordered=model.fitted.family.traits.predicts == "rank"
    )
    levels = [
        Level(value, rows[k], means[k], *(differences[k - 1] if k else ())) for k, value in enumerate(shown)
    ]
    return replace(effect, raw=whole, levels=levels)


def _listed(subject: Subject, ends: Any) -> Any:
    """A label's commonest levels, or a number's two values. The reference comes first."""
    if subject.column.levels is None:
        distinct = subject.distribution.distinct
        return distinct if len(distinct) == 2 else distinct[:0]
    present = np.flatnonzero(subject.counts)
    commonest = present[np.argsort(-subject.counts[present], kind="stable")]
    return np.sort(list(dict.fromkeys([present[0], *ends, *commonest]))[:MAX_LEVELS])


def _unlisted(name: str, listed: Ints, batch: Dataset) -> Bools:
    return ~np.isin(batch.columns[name].values, listed)


def _sizes_and_means(
    data: Dataset, name: str, values: Any, outcome: str | None, ordered: bool
) -> tuple[list[int], list[float]]:
    classes = data.summary.classes
    first = None if outcome is None else classes.index(outcome)
    counted = () if first is None else range(first, len(classes) if ordered else first + 1)
    rows, totals, sizes = data.total(partial(_level_sums, name, values, list(counted)))[0].T
    return np.rint(rows).astype(int).tolist(), (totals / np.maximum(sizes, 1e-300)).tolist()


def _level_sums(name: str, values: Any, counted: Sequence[int], batch: Dataset) -> tuple[Floats]:
    """(values, 3): the rows, the weighted target, and the weights or sizes to divide it by."""
    own, weights = batch.columns[name].values, weights_of(batch)
    places = np.searchsorted(values, own).clip(max=len(values) - 1)
    target = np.isin(batch.target.values, counted) if counted else batch.target.values
    rows = weights if batch.summary.frequency else np.ones(len(batch))
    sums = np.column_stack(
        [rows, weights * target, weights if batch.sizes is None else weights * batch.sizes]
    )
    return (sums_by(places, sums * (values[places] == own)[:, None], len(values)),)
