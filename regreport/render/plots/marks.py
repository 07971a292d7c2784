"""The marks that many plots share, drawn from the Results's records."""

from typing import Any

import numpy as np

from regreport.render.plots.axis import floats
from regreport.render.plots.sheet import Chart, Layer, Sheet, outlines
from regreport.render.plots.style import ACCENT, DASHED, GRID, MUTED, PALE, SECOND, TINY, WHITE
from regreport.render.plots.tags import tag
from regreport.report.plots import Curve, Panel

EDGE = 3.0  # points inside the frame, where a point that lies beyond it is shown


def band(on: Chart, x: Any, low: Any, high: Any, colour: str = ACCENT, alpha: float = 0.18) -> None:
    """Shades between two curves, leaving out the stretches where either is unknown."""
    if not len(low) or not len(high):
        return
    x, low, high = floats(x), floats(low), floats(high)
    rows = np.where(np.isfinite(x + low + high), np.arange(len(x)), np.nan)
    for piece in Layer("line", rows, rows, colour).pieces():
        run = piece[:, 0].astype(int)
        on.area(np.r_[x[run], x[run][::-1]], np.r_[low[run], high[run][::-1]], colour, alpha)


def curve(
    on: Chart, drawn: Curve | None, colour: str = ACCENT, alpha: float = 0.18, size: float = 1.3
) -> None:
    if drawn:
        band(on, drawn.x, drawn.low, drawn.high, colour, alpha)
        on.line(drawn.x, drawn.y, colour, size)


def cloud(on: Chart, panel: Panel) -> None:
    """Rows as dots, smaller and fainter the more crowded they are; or the bins that stand for them."""
    if bins := panel.bins:
        whiskers(on, bins.x, bins.low, bins.high, PALE, 0.8)
        on.dots(bins.x, bins.y, MUTED, 3.0)
    crowding = len(panel.x) / (on.box.width * on.box.height) * 100
    size, alpha = (float(np.interp(crowding, [0.1, 1, 6], v)) for v in ([3.4, 2.5, 1.7], [0.75, 0.5, 0.35]))
    _points(on, panel.x, panel.y, MUTED, round(size, 1), round(alpha, 2))


def _points(on: Chart, x: Any, y: Any, colour: str, size: float, alpha: float = 1.0) -> tuple[Any, Any]:
    """A point beyond the axes is a triangle at their edge that points to it. Returns where each is drawn."""
    x, y = floats(x), floats(y)
    beyond = {"<": x < on.x.low, ">": x > on.x.high, "v": y < on.y.low, "^": y > on.y.high}
    inside = ~np.any(list(beyond.values()), axis=0)
    on.dots(x[inside], y[inside], colour, size, alpha)
    if not inside.all():
        sides = ((x, on.x, on.box.width), (y, on.y, on.box.height))
        insets = [(values, axis, EDGE * (axis.high - axis.low) / length) for values, axis, length in sides]
        x, y = (np.where(inside, v, v.clip(a.low + inset, a.high - inset)) for v, a, inset in insets)
        for marker, own in beyond.items():
            on.add(Layer("dots", x[own], y[own], colour, 4.5, marker=marker))
    return x, y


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
    x, y = _points(on, [mark.x for mark in panel.marks], [mark.y for mark in panel.marks], SECOND, 3.4)
    for i, mark in enumerate(panel.marks):
        tag(sheet, on, str(mark.row), x[i], y[i], SECOND, TINY)


def contents(on: Chart, panel: Panel, colour: str = ACCENT, shift: float = 0.0) -> None:
    """Whatever the panel holds, on an axis from `scales.x_axis`. `shift` moves groups aside for others."""
    cloud(on, panel)
    if panel.x or on.box.width > 200:
        curve(on, panel.curve, colour, 0.18 if panel.x else 0.25)
    else:  # a fine line leaves a narrow band in sight
        curve(on, panel.curve, colour, 0.3, 0.8)
    if groups := panel.groups:
        slots = np.arange(len(groups.levels)) + shift
        slot = on.box.width / max(len(slots), 1)
        if groups.low and groups.high:
            ends, at, cap = [*groups.low, *groups.high], np.tile(slots, 2), min(3 / slot, 0.3)
            whiskers(on, slots, groups.low, groups.high, colour, 0.9)
            on.line(*outlines([at - cap, at + cap], [ends, ends]), colour, 0.6)
        on.dots(slots, groups.middle, colour, round(float(np.clip(slot * 0.5, 1.5, 3.2)), 1))


def row_guides(on: Chart, rows: int, shift: float = 0.0) -> None:
    """Faint lines that lead the eye from each row's name to its marks."""
    on.line(*outlines([on.x.low, on.x.high], [np.arange(rows) + shift] * 2), GRID, 0.5)


def intervals(
    on: Chart, rows: Any, middle: Any, low: Any, high: Any, colour: str = ACCENT, size: float = 4.2
) -> None:
    on.line(*outlines([low, high], [rows, rows]), colour, size * 0.3)
    on.dots(middle, rows, colour, size)
