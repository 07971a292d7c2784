"""A report's records with nothing left in them that is one row's own, for --no-points."""

from collections.abc import Sequence
from math import ceil, floor, isfinite
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from regreport.report.classification import Map
from regreport.report.data import ColumnSpec, Data, Decision
from regreport.report.effects import Difference, Effect, Explanation
from regreport.report.factor import Factor
from regreport.report.model import Equation
from regreport.report.plots import Curve, Groups, Number, Panel, bulk
from regreport.report.profile import ColumnProfile
from regreport.report.results import Results
from regreport.report.rounding import extent, outward, round_step, snap, snapped

FEWEST_ROWS = 5  # behind any group, bar or bin that is shown
BIN_ROWS, MOST_BINS = 10, 20
BINNED_PLOTS = ("binned_residuals", "check_calibration", "calibration")  # their points are not rows
HIDDEN = "…"
ABOUT_THE_FILE = ("separator", "sheet")  # lines of the ledger whose values are not cells
Compared = TypeVar("Compared", Difference, Effect)


def without_rows(record: Struct, field: str, report: Results) -> Struct:
    """`report` is as it was before any of its records changed."""
    match record:
        case Panel() if field in BINNED_PLOTS:
            return record if report.data.rows_used >= FEWEST_ROWS * len(record.x) else Panel(record.name)
        case Panel():
            return _panel(record, field)
        case Map():
            return _map(record)
        case ColumnProfile():
            return _profile(record)
        case ColumnSpec():
            return _spec(record, report)
        case Data():
            return replace(record, ledger=[_decision(decision, record) for decision in record.ledger])
        case Effect():
            return _effect(record)
        case Explanation(set_aside=aside, missable=missable):
            aside = aside and replace(aside, with_them=_ends(aside.with_them))
            return replace(record, set_aside=aside, missable=missable and _ends(missable))
        case Equation():
            return _equation(record)
        case Factor():
            return replace(record, floor=snap(record.floor, round_step(abs(record.floor), 10), floor))
    return record


def _panel(panel: Panel, field: str) -> Panel:
    curve = panel.curve
    if curve and field == "series" and panel.x:  # a prediction for each row
        means = _bins(curve.x, curve.y)
        curve = means and Curve(means.x, means.y)
    elif curve and field not in ("season_panel", "series"):
        curve = _on_round_places(curve, panel.x)
    groups = panel.groups and _groups(panel.groups)
    return replace(panel, x=[], y=[], marks=[], curve=curve, groups=groups, bins=_bins(panel.x, panel.y))


def _bins(x: Sequence[Number], y: Sequence[Number]) -> Curve | None:
    """Runs of neighbours along x, which never part points that are level on it."""
    points = np.array([x, y], dtype=float).T
    points = points[np.isfinite(points).all(axis=1)]
    points = points[np.argsort(points[:, 0], kind="stable")]
    if len(points) < FEWEST_ROWS:
        return None
    size, cuts = max(BIN_ROWS, len(points) // MOST_BINS), [0]
    for start in (np.flatnonzero(np.diff(points[:, 0])) + 1).tolist():
        if start - cuts[-1] >= size and len(points) - start >= BIN_ROWS:
            cuts.append(start)
    runs = np.split(points, cuts[1:])
    across, middle = np.array([run.mean(axis=0) for run in runs]).T
    spread = np.array([run[:, 1].std(ddof=1) for run in runs])
    heights = [side.tolist() for side in (middle, middle - spread, middle + spread)]
    step = round_step(extent(*heights), 250)
    return Curve(
        snapped(across.tolist(), round_step(np.ptp(across), 250)), *(snapped(h, step) for h in heights)
    )


def _on_round_places(curve: Curve, points: Sequence[Number]) -> Curve | None:
    """A curve runs from the lowest row to the highest, and may have a point at each row between."""
    x = np.array(curve.x, dtype=float)
    if not len(x) or np.isnan(x).any():
        return None
    whole = not (x % 1).any()
    if len(x) == 2 and whole and (curve.low or len(set(points)) == 2):  # a column of two values
        return curve
    low, high = bulk(points or curve.x)
    low, high = max(low, x.min()), min(high, x.max())
    ends = max(round_step(high - low, 25), whole * 1.0)
    step = max(round_step(high - low, 100), whole * 1.0)
    if not step:
        return None
    first, last = snap(low, ends, ceil), snap(high, ends, floor)
    grid: list[Any] = snapped(np.arange(first, last + step / 2, step).tolist(), step)
    order, height = np.argsort(x, kind="stable"), round_step(extent(curve.y, curve.low, curve.high), 2500)

    def resampled(side: list[Number]) -> list[Number]:
        values = np.interp(grid, x[order], np.array(side, dtype=float)[order]) if side else np.empty(0)
        return [snap(value, height) if isfinite(value) else None for value in values.tolist()]

    return Curve(grid, *map(resampled, (curve.y, curve.low, curve.high))) if len(grid) > 1 else None


def _groups(groups: Groups) -> Groups:
    """A median or a quartile is often one row's value, so they are rounded."""
    kept = [i for i, count in enumerate(groups.counts) if count >= FEWEST_ROWS]
    sides = [[side[i] for i in kept if side] for side in (groups.middle, groups.low, groups.high)]
    step = round_step(extent(*sides), 100)
    names, counts = [groups.levels[i] for i in kept], [groups.counts[i] for i in kept]
    return Groups(names, counts, *(snapped(side, step) for side in sides))


def _map(plane: Map) -> Map:
    """Each point stands for a run of one class's rows."""
    means: list[Any] = []
    for code in sorted(set(plane.classes)):
        own = [i for i, other in enumerate(plane.classes) if other == code]
        if bins := _bins([plane.x[i] for i in own], [plane.y[i] for i in own]):
            means += [(x, y, code) for x, y in zip(bins.x, bins.y, strict=True)]
    x, y, classes = ([mean[i] for mean in means] for i in range(3))
    grid_x, grid_y = (_evenly(places, 100) for places in (plane.grid_x, plane.grid_y))
    return replace(plane, x=x, y=y, classes=classes, grid_x=grid_x, grid_y=grid_y)


def _evenly(places: list[float], parts: float) -> list[float]:
    """Evenly spaced places, between ends that are rounded, since they follow from the extreme rows."""
    step = round_step(extent(places), parts)
    return np.linspace(snap(places[0], step), snap(places[-1], step), len(places)).tolist() if places else []


def _profile(column: ColumnProfile) -> ColumnProfile:
    quartiles = column.quantiles[1:4]
    quantiles = [None, *snapped(quartiles, round_step(extent(quartiles), 40)), None] if quartiles else []
    if not column.edges:
        return replace(column, quantiles=quantiles)
    counts = [count * (count >= FEWEST_ROWS) for count in column.counts]
    shown = [i for i, count in enumerate(counts) if count]
    first, last = (shown[0], shown[-1] + 1) if shown else (0, 0)
    edges = _evenly(column.edges[first : last + 1], 2 * (last - first)) if shown else []
    return replace(column, quantiles=quantiles, edges=edges, counts=counts[first:last])


def _spec(spec: ColumnSpec, report: Results) -> ColumnSpec:
    rows = report.model.equation.level_rows.get(spec.name)
    levels = _few_together(spec.levels, rows, HIDDEN) if rows else spec.levels
    hidden = {*spec.pooled, *spec.levels} - {*levels}
    order = [name for name in spec.order if name not in hidden]
    spec = replace(spec, levels=levels, pooled=[], order=order)
    if spec.low is None or spec.high is None:
        return spec
    low, high = outward(spec.low, spec.high)
    return replace(spec, low=low, high=high)


def _few_together(values: list[Any], rows: list[float], together: Any) -> list[Any]:
    """The values of the levels with enough rows, then one for all the others if between them they have."""
    kept = [value for value, count in zip(values, rows, strict=True) if count >= FEWEST_ROWS]
    others = sum(count for count in rows if count < FEWEST_ROWS)
    return [*kept, together] if others >= FEWEST_ROWS or not kept else kept


def _equation(equation: Equation) -> Equation:
    """`predict` then takes a small absorbed level for a new one. Their spread stays, for its interval."""
    levels, level_rows = {}, {}
    for name, effects in equation.levels.items():
        rows = equation.level_rows[name]
        weights = np.array(rows) * (np.array(rows) < FEWEST_ROWS)
        spread = np.sqrt(weights @ np.square(effects) / (weights.sum() or 1))
        levels[name] = _few_together(effects, rows, float(spread))
        level_rows[name] = _few_together(rows, rows, float(weights.sum()))
    limits = equation.limits and outward(*equation.limits)
    return replace(equation, limits=limits, levels=levels, level_rows=level_rows)


def _decision(decision: Decision, data: Data) -> Decision:
    if decision.reason in ABOUT_THE_FILE:
        return decision
    if decision.reason == "encoding":
        return replace(decision, values=decision.values[:1])
    known = {*data.specs, *data.excluded, *data.classes}
    known.update(
        level for name in decision.columns if name in data.specs for level in data.specs[name].levels
    )
    return replace(decision, values=list(dict.fromkeys(v if v in known else HIDDEN for v in decision.values)))


def _effect(effect: Effect) -> Effect:
    places = [group.value for group in effect.by if not isinstance(group.value, str)]
    step = round_step(extent(places), 40)
    effect = replace(effect, by=[replace(group, value=_value(group.value, step)) for group in effect.by])
    if effect.levels:
        levels = [level for level in effect.levels if level.rows >= FEWEST_ROWS]
        return replace(effect, levels=levels if levels[:1] == effect.levels[:1] else [])
    step = _step(effect)
    return replace(
        _ends(effect),
        raw=effect.raw and _ends(effect.raw),
        arms=[_ends(arm, step) for arm in effect.arms],
        turning_point=effect.turning_point and snap(effect.turning_point, step),
    )


def _ends(compared: Compared, step: float = 0.0) -> Compared:
    """The values compared are quantiles, and so often a row's own. They move too little to matter."""
    step = step or _step(compared)
    return replace(compared, start=_value(compared.start, step), end=_value(compared.end, step))


def _step(compared: Difference | Effect) -> float:
    ends = [end for end in (compared.start, compared.end) if not isinstance(end, str)]
    return round_step(extent(ends), 100)


def _value(value: float | str, step: float) -> float | str:
    return value if isinstance(value, str) else snap(value, step)
