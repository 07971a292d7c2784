"""Fitting charts and their labels into a sheet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from regreport.render.plots.axis import Axis, floats
from regreport.render.plots.catalogue import grid_shape
from regreport.render.plots.text import shorten, width
from regreport.render.plots.sheet import CENTRE, Box, Chart, Label, Layer, Sheet
from regreport.render.plots.style import MUTED, SMALL, TEXT, TINY, WHITE

TITLE_ROOM = 12.0
KEY_ROW = 11.0


def chart(sheet: Sheet, x: Axis, y: Axis, cell: Box | None = None, size: float = SMALL) -> Chart:
    """A chart that fills the cell, less the room that its labels need."""
    cell = cell or sheet.box
    bottom = cell.bottom + size + 5 + (TITLE_ROOM if x.title else 0)
    top = cell.top - 5
    y.choose_ticks(top - bottom, size, across=False)
    if y.style == "levels":
        y.ticks = {at: shorten(text, 0.4 * cell.width, size) for at, text in y.ticks.items()}
    left = cell.left + widest(list(y.ticks.values()), size) + 5 + (TITLE_ROOM if y.title else 0)
    made = _within(sheet, x, y, Box(left, bottom, cell.right - 3, top), cell, size)
    made.x_title = across_title(x.title, made.box, cell)
    made.y_title = upright_title(y.title, made.box, cell)
    return made


def _within(sheet: Sheet, x: Axis, y: Axis, box: Box, cell: Box, size: float) -> Chart:
    """Adds the chart, without any label along the bottom that would spill out of the cell."""
    x.choose_ticks(box.width, size, across=True)
    made = Chart(box, x, y, size)
    if x.style != "levels":
        spills = [0.0, 0.0]
        for label in list(made.tick_labels())[: len(x.ticks)]:
            spills = [
                max(spills[0], cell.left + 1 - label.box.left),
                max(spills[1], label.box.right - cell.right + 1),
            ]
        if any(spills):
            made.box = box._replace(left=box.left + 1.3 * spills[0], right=box.right - 1.3 * spills[1])
    sheet.charts.append(made)
    return made


def across_title(text: str, box: Box, cell: Box) -> Label:
    text, middle = _centred(text, (box.left + box.right) / 2, cell.left, cell.right)
    return Label(text, middle, cell.bottom + 6, CENTRE, TEXT)


def upright_title(text: str, box: Box, cell: Box) -> Label:
    text, middle = _centred(text, (box.bottom + box.top) / 2, cell.bottom, cell.top)
    return Label(text, cell.left + 5.5, middle, CENTRE, TEXT, upright=True)


def _centred(text: str, wanted: float, start: float, end: float) -> tuple[str, float]:
    text = shorten(text, end - start - 4)
    reach = width(text) / 2 + 2
    return text, min(max(wanted, start + reach), end - reach)


def widest(texts: Sequence[str], size: float = SMALL, bold: bool = False) -> float:
    return max((width(text, size, bold) for text in texts), default=0.0)


def small_multiples(sheet: Sheet, xs: list[Axis], y: Axis, notes: Sequence[str] = ()) -> list[Chart]:
    """One chart for each x axis, headed by its title and a note, on a shared y axis."""
    rows, across = grid_shape(len(xs))
    height = sheet.height / rows
    y.choose_ticks(height - 29, TINY, across=False)
    start = TITLE_ROOM + widest(list(y.ticks.values()), TINY) + 6
    pitch = (sheet.width - start) / across
    charts = []
    for i, x in enumerate(xs):
        left, top = start + pitch * (i % across), sheet.height - height * (i // across)
        cell = Box(left - 5, top - height, left + pitch - 5, top)
        box = Box(left, cell.bottom + 16, cell.right - 5, top - 13)
        if x.style == "levels":
            name_levels(x, box.width, TINY)
        # Only the first of a row is numbered, but all share its grid lines.
        own = replace(y, ticks=dict.fromkeys(y.ticks, "")) if i % across else y
        charts.append(_within(sheet, x, own, box, cell, TINY))
        note = shorten(notes[i], box.width / 2, TINY) if notes else ""
        heading = shorten(x.title, box.width - width(note, TINY) - 3, SMALL, bold=True)
        sheet.labels.append(Label(heading, box.left, top - 7, bold=True))
        sheet.labels.append(Label(note, box.right, top - 7, 1.0, TINY, MUTED))
    charts[0].y_title = upright_title(y.title, sheet.box, sheet.box)
    return charts


def name_levels(axis: Axis, length: float, size: float) -> None:
    """Names every level along the bottom if they stay legible, and otherwise only the first and last."""
    names = list(axis.ticks.values())
    slot = length / (axis.high - axis.low)
    if slot >= 24 or widest(names, size) <= slot - 2:
        axis.ticks = {at: shorten(name, slot - 2, size) for at, name in axis.ticks.items()}
        return
    first, last = (shorten(name, length / 2 - 4, size) for name in (names[0], names[-1]))
    inset = [max(width(name, size) / 2 - 2, slot / 2) / slot for name in (first, last)]
    axis.ticks = {axis.low + inset[0]: first, axis.high - inset[1]: last}


class Entry(NamedTuple):
    """One item of a key."""

    text: str
    kind: Literal["line", "area", "dots", "ring"]
    colour: str
    dash: tuple[float, ...] = ()


def key(sheet: Sheet, entries: Sequence[Entry]) -> Box:
    """Writes a key along the top of the sheet, and returns the room that is left under it."""
    x, y = 2.0, sheet.height - 6
    for entry in entries:
        text = shorten(entry.text, sheet.width / 2 - 22, SMALL)
        sample = 5.0 if entry.kind in ("dots", "ring") else 11.0
        needed = sample + 3 + width(text, SMALL)
        if x + needed > sheet.width - 1:
            x, y = 2.0, y - KEY_ROW
        sheet.layers += _sample(entry, x, y)
        sheet.labels.append(Label(text, x + sample + 3, y))
        x += needed + 9
    return sheet.box._replace(top=y - 4)


def _sample(entry: Entry, x: float, y: float) -> list[Layer]:
    if entry.kind == "line":
        return [Layer("line", floats([x, x + 11]), floats([y, y]), entry.colour, 1.3, dash=entry.dash)]
    if entry.kind == "area":
        return [Layer("area", x + floats([0, 11, 11, 0]), y + floats([-3, -3, 3, 3]), entry.colour)]
    dot = Layer("dots", floats(x + 2.5), floats(y), entry.colour, 4.8)
    return [dot, replace(dot, colour=WHITE, size=3.0)] if entry.kind == "ring" else [dot]
