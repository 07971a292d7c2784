"""Fitting charts and their labels into a sheet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from regreport.render.plots.axis import Axis, floats
from regreport.render.plots.catalogue import TALL
from regreport.render.plots.panels import NAME_ROOM, Row
from regreport.render.plots.sheet import CENTRE, RIGHT, Box, Chart, Label, Layer, Sheet
from regreport.render.plots.style import MUTED, SMALL, TEXT, TINY, WHITE
from regreport.render.plots.text import shorten, width, wrap

TITLE_ROOM = 12.0
KEY_ROW = 11.0


def chart(sheet: Sheet, x: Axis, y: Axis, cell: Box | None = None, size: float = SMALL) -> Chart:
    """A chart that fills the cell, less the room that its labels need."""
    cell = cell or sheet.box
    bottom = cell.bottom + size + 5 + (TITLE_ROOM if x.title else 0)
    top = cell.top - 5
    y.choose_ticks(top - bottom, size, across=False)
    if y.style == "levels":
        _fit_names(y, 0.4 * cell.width, size)
    left = cell.left + widest(list(y.ticks.values()), size) + 5 + (TITLE_ROOM if y.title else 0)
    made = _within(sheet, x, y, Box(left, bottom, cell.right - 3, top), cell, size)
    made.x_title = across_title(x.title, made.box, cell)
    made.y_title = upright_title(y.title, made.box, cell)
    return made


def _within(
    sheet: Sheet, x: Axis, y: Axis, box: Box, cell: Box, size: float, room_on_end: bool = False
) -> Chart:
    """Adds the chart, without any label along the bottom that would spill out of the cell."""
    x.choose_ticks(box.width, size, across=True)
    if x.style == "levels":
        slot = box.width / (x.high - x.low) - 2
        x.upright = room_on_end and slot < min(widest(list(x.ticks.values()), size), NAME_ROOM - 2)
        _fit_names(x, NAME_ROOM if x.upright else slot, size)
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


def _fit_names(axis: Axis, room: float, size: float) -> None:
    names = list(axis.ticks.values())
    axis.ticks = {at: shorten(name, room, size, among=names) for at, name in axis.ticks.items()}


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


def small_multiples(
    sheet: Sheet, xs: list[Axis], y: Axis, places: tuple[list[Row], int], notes: Sequence[str] = ()
) -> list[Chart]:
    """One chart for each x axis, headed by its title and a note, on a shared y axis."""
    (rows, across), extra = places, 72 * TALL
    height = (sheet.height - extra * sum(row.tall for row in rows)) / len(rows)
    y.choose_ticks(height - 29, TINY, across=False)
    start = TITLE_ROOM + widest(list(y.ticks.values()), TINY) + 6
    pitch = (sheet.width - start) / across
    charts, top = {}, sheet.height
    for row in rows:
        headings = {}
        for i, span in row.places:
            room = span * pitch - 13 - (width(notes[i], TINY) if notes else 0)
            headings[i] = wrap(xs[i].title, room, SMALL, True, sheet.names)
        lines, left = max(map(len, headings.values())), start
        for i, span in row.places:
            cell = Box(left - 5, top - height, left + span * pitch - 5, top)
            box = Box(left, cell.bottom + 16, cell.right - 5, top - 5 - 8 * lines)
            # Only the first of a row is numbered, but all share its grid lines.
            own = y if left == start else replace(y, ticks=dict.fromkeys(y.ticks, ""))
            charts[i] = _within(sheet, xs[i], own, box, cell, TINY, row.tall)
            for up, line in enumerate(reversed(headings[i])):
                sheet.labels.append(Label(line, box.left, box.top + 6 + 8 * up, bold=True))
            sheet.labels.append(Label(notes[i] if notes else "", box.right, box.top + 6, RIGHT, TINY, MUTED))
            left += span * pitch
        top -= height + extra * row.tall
    charts[0].y_title = upright_title(y.title, sheet.box, sheet.box)
    return [charts[i] for i in range(len(xs))]


def columns_of(box: Box, count: int) -> list[Box]:
    """Cells side by side."""
    pitch = (box.width + 10) / count
    return [
        box._replace(left=box.left + i * pitch, right=box.left + (i + 1) * pitch - 10) for i in range(count)
    ]


class Entry(NamedTuple):
    """One item of a key."""

    text: str
    kind: Literal["line", "area", "dots", "ring"]
    colour: str
    dash: tuple[float, ...] = ()


def key(sheet: Sheet, entries: Sequence[Entry], cell: Box | None = None) -> Box:
    """Writes a key along the top of the cell, and returns the room that is left under it."""
    cell = cell or sheet.box
    x, y = cell.left + 2, cell.top - 6
    for entry in entries:
        text = shorten(entry.text, max(cell.width / 2 - 22, 110), SMALL, among=[e.text for e in entries])
        sample = 5.0 if entry.kind in ("dots", "ring") else 11.0
        needed = sample + 3 + width(text, SMALL)
        if x + needed > cell.right - 1:
            x, y = cell.left + 2, y - KEY_ROW
        sheet.layers += _sample(entry, x, y)
        sheet.labels.append(Label(text, x + sample + 3, y))
        x += needed + 9
    return cell._replace(top=y - 4)


def _sample(entry: Entry, x: float, y: float) -> list[Layer]:
    if entry.kind == "line":
        return [Layer("line", floats([x, x + 11]), floats([y, y]), entry.colour, 1.3, dash=entry.dash)]
    if entry.kind == "area":
        return [Layer("area", x + floats([0, 11, 11, 0]), y + floats([-3, -3, 3, 3]), entry.colour)]
    dot = Layer("dots", floats(x + 2.5), floats(y), entry.colour, 4.8)
    return [dot, replace(dot, colour=WHITE, size=3.0)] if entry.kind == "ring" else [dot]
