"""The last step of a run: a report holds what its pictures show, and no more.

Points that are exact, or in the rows' order, would let the table be rebuilt by laying plots side by side.
"""

import re
from collections.abc import Callable
from math import exp, log
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from regreport.errors import RegreportError
from regreport.report.classification import Map
from regreport.report.confidential import BINNED_PLOTS, FEWEST_ROWS, without_rows
from regreport.report.plots import Number, Panel, bulk
from regreport.report.results import Results
from regreport.report.rounding import round_step, snap

# An axis has at most this many places for a point: a step is about as wide as a dot, or less.
PLACES_IN_A_GRID, PLACES, PLACES_IN_A_SERIES = 100, 250, 2500
PLACED = ("spline", "ramp", "hinge", "step", "label")  # bases whose knots are taken from the rows
R = TypeVar("R", bound=Results)


def protect(report: R) -> R:
    report = _rebuilt(report, "", lambda record, field: _as_drawn(record, field, report))
    if report.settings.no_points:
        report = _rebuilt(report, "", lambda record, field: without_rows(record, field, report))
    return report


def withhold_afterwards(report: R) -> R:
    """`protect` for a report that was built without --no-points, if its model holds no row's value."""
    equations = [model.equation for model in (report.model, report.explained)]
    factors = [factor for equation in equations for product in equation.columns for factor in product]
    terms = report.explanation.terms + [term for model in report.candidates.values() for term in model.terms]
    placed = any(f.kind in PLACED for f in factors) or any(re.search(r"\b(step|hinge)\(", t) for t in terms)
    counts = [count for column in report.profile.columns if column.kind == "label" for count in column.counts]
    if placed or any(0 < count < FEWEST_ROWS for count in counts):
        cause = "curves or steps placed at single rows' values" if placed else "levels of only a few rows"
        raise RegreportError(
            f"This report's models have {cause}, which only a refit can hide. "
            "Give --no-points to `regreport build`."
        )
    return protect(report)


def _rebuilt(value: Any, field: str, change: Callable[[Struct, str], Struct]) -> Any:
    """With `change` made to each record, wherever it lies. `field` is the name under which it is kept."""
    if isinstance(value, Struct):
        return change(replace(value, **_rebuilt(asdict(value), field, change)), field)
    if isinstance(value, dict):
        return {key: _rebuilt(part, key, change) for key, part in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], Struct | list):
        return [_rebuilt(part, field, change) for part in value]
    return value


def _as_drawn(record: Struct, field: str, report: Results) -> Struct:
    if isinstance(record, Map):
        x, y = (map(_rounder(values, PLACES), values) for values in (record.x, record.y))
        rows = sorted(zip(record.classes, x, y, strict=True))
        return replace(
            record, **{name: [row[i] for row in rows] for i, name in enumerate(("classes", "x", "y"))}
        )
    if not isinstance(record, Panel) or not record.x or field in BINNED_PLOTS:
        return record
    places = PLACES_IN_A_GRID if field in ("panel", "panels") else PLACES
    model = report.explained
    logged = field == "line" and f"log({record.name})" in model.terms
    across = _rounder(record.x, PLACES_IN_A_SERIES if field == "series" else places, logged)
    up = _rounder(record.y, places, logged and model.log_target)
    points = [(across(x), up(y)) for x, y in zip(record.x, record.y, strict=True)]
    points.sort(key=lambda point: (point[0] or 0.0, point[1] or 0.0))
    curve = record.curve
    if curve and field == "series":  # it too has a point for each row, but must not look ragged
        finer = _rounder(record.y, PLACES_IN_A_SERIES)
        curve = replace(curve, x=list(map(across, curve.x)), y=list(map(finer, curve.y)))
    return replace(
        record,
        x=[x for x, _ in points],
        y=[y for _, y in points],
        curve=curve,
        marks=[replace(mark, x=across(mark.x), y=up(mark.y)) for mark in record.marks],
    )


def _rounder(values: list[Any], places: int, logged: bool = False) -> Callable[[Number], Any]:
    """Rounds to what the axis that holds these values can show."""
    if logged and all(value and value > 0 for value in values):
        in_logs = _rounder([log(value) for value in values], places)
        return lambda value: value and float(f"{exp(in_logs(log(value))):.4g}")
    low, high = bulk(values)
    step = round_step(high - low, places)
    return lambda value: None if value is None else snap(value, step)
