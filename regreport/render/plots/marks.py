"""The marks that many plots share, drawn from the Results's records."""

from typing import Any

import numpy as np

from regreport.render.plots.axis import Axis, Style, floats, levels, span
from regreport.render.plots.sheet import Chart, Layer, Sheet, outlines
from regreport.render.plots.style import ACCENT, DASHED, GRID, MUTED, SECOND, TINY, WHITE
from regreport.render.plots.tags import tag
from regreport.report.data import Data
from regreport.report.plots import Curve, Panel

MOST_NAMED_LEVELS = 5  # past this many, a small panel sorts its levels by value


def band(on: Chart, x: Any, low: Any, high: Any, colour: str = ACCENT, alpha: float = 0.18) -> None:
    """Shades between two curves, leaving out the stretches where either is unknown."""
    if not len(low) or not len(high):
        return
    x, low, high = floats(x), floats(low), floats(high)
    rows = np.where(np.isfinite(x + low + high), np.arange(len(x)), np.nan)
    for piece in Layer("line", rows, rows, colour).pieces():
        run = piece[:, 0].astype(int)
        on.area(np.r_[x[run], x[run][::-1]], np.r_[low[run], high[run][::-1]], colour, alpha)


def curve(on: Chart, drawn: Curve | None, colour: str = ACCENT, alpha: float = 0.18) -> None:
    if drawn:
        band(on, drawn.x, drawn.low, drawn.high, colour, alpha)
        on.line(drawn.x, drawn.y, colour)


def cloud(on: Chart, x: Any, y: Any, colour: str = MUTED) -> None:
    """Rows as dots, smaller and fainter the more crowded they are."""
    crowding = len(x) / (on.box.width * on.box.height) * 100
    size = float(np.interp(crowding, [0.1, 1, 6], [3.4, 2.5, 1.7]))
    on.dots(
        x, y, colour, round(size, 1), round(float(np.interp(crowding, [0.1, 1, 6], [0.75, 0.5, 0.35])), 2)
    )


def ring(on: Chart, x: Any, y: Any, colour: str = ACCENT, size: float = 4.5) -> None:
    on.dots(x, y, colour, size)
    on.dots(x, y, WHITE, size - 1.8)


def rule(on: Chart, x: float | None = None, y: float | None = None, colour: str = MUTED) -> None:
    """A dashed reference line right across the chart, at x or at y."""
    across = [on.x.low, on.x.high] if x is None else [x, x]
    up = [on.y.low, on.y.high] if y is None else [y, y]
    on.line(across, up, colour, 0.7, DASHED)


def diagonal(on: Chart) -> None:
    on.line([on.x.low, on.x.high], [on.x.low, on.x.high], MUTED, 0.7, DASHED)


def whiskers(on: Chart, x: Any, low: Any, high: Any, colour: str = ACCENT, size: float = 1.0) -> None:
    on.line(*outlines([x, x], [low, high]), colour, size)


def bars(on: Chart, left: Any, bottom: Any, right: Any, top: Any, colour: str = ACCENT) -> None:
    on.area(*outlines([left, right, right, left], [bottom, bottom, top, top]), colour)


def flag(sheet: Sheet, on: Chart, panel: Panel) -> None:
    """Picks out the marked rows, each with its row number."""
    on.dots([mark.x for mark in panel.marks], [mark.y for mark in panel.marks], SECOND, 3.4)
    for mark in panel.marks:
        tag(sheet, on, str(mark.row), mark.x, mark.y, SECOND, TINY)


def xs_of(panel: Panel) -> list[float | None]:
    return [*panel.x, *(panel.curve.x if panel.curve else []), *(mark.x for mark in panel.marks)]


def ys_of(panel: Panel) -> list[float | None]:
    """The heights that the y axis must hold."""
    values = [*panel.y, *(mark.y for mark in panel.marks)]
    if panel.curve:
        # Among points, a band that flares at the ends may run off the chart.
        values += panel.curve.y if panel.y else [*panel.curve.y, *panel.curve.low, *panel.curve.high]
    if panel.groups:
        values += [*panel.groups.middle, *panel.groups.low, *panel.groups.high]
    return values


def x_axis(panel: Panel, data: Data, title: str = "") -> Axis:
    """Titled with the panel's column, unless a title is given."""
    title = title or panel.name
    if panel.groups:
        return levels([panel.groups.levels[i] for i in _level_order(panel)], title)
    values = floats(xs_of(panel))
    style: Style = "whole" if np.all(floats(panel.x or values) % 1 == 0) else "number"
    if panel.name in data.specs and data.specs[panel.name].kind == "date":
        style = "date"
    return span(values, title=title, style=style, pad=0.4 if _two_values(panel) else 0.05)


def _two_values(panel: Panel) -> bool:
    """A column with two values has nothing between them for a band to describe."""
    return panel.curve is not None and len(panel.curve.x) == len(panel.curve.low) == 2


def contents(on: Chart, panel: Panel, colour: str = ACCENT) -> None:
    """Whatever the panel holds, on an axis from `x_axis`."""
    if not panel.groups:
        cloud(on, panel.x, panel.y)
        if panel.curve and _two_values(panel):
            whiskers(on, panel.curve.x, panel.curve.low, panel.curve.high, colour, 1.2)
            on.dots(panel.curve.x, panel.curve.y, colour)
        else:
            curve(on, panel.curve, colour)
        return
    order, groups = _level_order(panel), panel.groups
    slots = np.arange(len(order))
    slot = on.box.width / max(len(order), 1)
    if groups.low and groups.high:
        whiskers(on, slots, floats(groups.low)[order], floats(groups.high)[order], colour, min(1.2, slot / 4))
    on.dots(slots, floats(groups.middle)[order], colour, round(float(np.clip(slot * 0.7, 1.5, 4)), 1))


def _level_order(panel: Panel) -> list[int]:
    middles = floats(panel.groups.middle if panel.groups else [])
    crowded = len(middles) > MOST_NAMED_LEVELS
    return np.argsort(middles, kind="stable").tolist() if crowded else list(range(len(middles)))


def row_guides(on: Chart, rows: int) -> None:
    """Faint lines that lead the eye from each row's name to its marks."""
    on.line(*outlines([on.x.low, on.x.high], [np.arange(rows)] * 2), GRID, 0.5)


def intervals(
    on: Chart, rows: Any, middle: Any, low: Any, high: Any, colour: str = ACCENT, size: float = 4.2
) -> None:
    on.line(*outlines([low, high], [rows, rows]), colour, size * 0.3)
    on.dots(middle, rows, colour, size)
