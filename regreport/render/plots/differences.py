"""Differences with their intervals, as a table with a chart in its middle."""

from typing import NamedTuple

import numpy as np

from regreport.render import arrange, labels, numbers
from regreport.render.plots import answer
from regreport.render.plots.axis import floats, levels, span
from regreport.render.plots.catalogue import ROW
from regreport.render.plots.layout import across_title, chart, widest
from regreport.render.plots.marks import bars, intervals, row_guides, whiskers
from regreport.render.plots.scales import measure
from regreport.render.plots.sheet import RIGHT, Box, Chart, Label, Sheet
from regreport.render.plots.style import ACCENT, INK, MUTED, PALE, SMALL, class_colour
from regreport.render.plots.text import shorten, width, wrap
from regreport.render.plots.words import Words
from regreport.report.effects import Difference, Effect, Subgroup, Value
from regreport.report.results import Results

ROW_TEXT = 8.5
GAP = 9.0
NARROW = 300  # points; on a narrower sheet a row's words stand above its interval


class Line(NamedTuple):
    """One row of the table."""

    name: str
    change: str
    size: Effect | Difference | Subgroup
    colour: str


def effects(sheet: Sheet, report: Results, say: Words) -> None:
    rows = answer.effect_rows(report)
    several = len({effect.outcome for effect, _ in rows}) > 1
    lines = []
    for i, (effect, part) in enumerate(rows):
        name, colour = say.column(effect.column), ACCENT
        if several and effect.outcome:
            name = say("effect_on_class", name=name, outcome=effect.outcome)
            colour = class_colour(report.data.classes.index(effect.outcome))
        repeated = i > 0 and rows[i - 1][0] is effect and sheet.width > NARROW
        colour = colour if answer.claimed(effect, report) else PALE
        lines.append(Line("" if repeated else name, _change(effect, part, report, say), part, colour))
    first = rows[0][0]
    title = say("effects_classes") if several else _title(first, report, say)
    _table(sheet, sheet.box, lines, first, title, report, say)


def _change(effect: Effect, part: Effect | Difference | Subgroup, report: Results, say: Words) -> str:
    ends = effect if isinstance(part, Subgroup) else part
    if effect.season and part is effect.peak:
        start, end = (labels.calendar_name(float(v), effect.season, say.lang) for v in (ends.start, ends.end))
    else:
        values = [
            answer.turn(effect, report) if v == effect.turning_point else v for v in (ends.start, ends.end)
        ]
        start, end = (_value(value, effect, report, say, 22) for value in values)
    change = say.phrase("effect_from_to", start=start, end=end)
    if isinstance(part, Subgroup):
        return say.phrase("effect_where", change=change, subgroup=say.subgroup(part))
    return change


def _value(value: Value | None, effect: Effect, report: Results, say: Words, most: int = 48) -> str:
    if arrange.is_switch(effect, report):
        return say("with" if value == effect.end else "without")
    return say.reading(value, effect.column, most)


def _title(effect: Effect, report: Results, say: Words) -> str:
    what = measure(report, say, "itself", effect.outcome)
    return say.phrase(f"effects_{effect.unit}", measure=what)


def groups(sheet: Sheet, report: Results, say: Words) -> None:
    """Each group's own average as a bar, and under them the differences, as they stand and adjusted."""
    effect, shown = answer.leading(report), answer.compared_groups(report)
    assert effect is not None
    names = [_value(level.value, effect, report, say) for level in shown]
    lines = [
        Line(say(key), _change(effect, size, report, say), size, ACCENT)
        for key, size in answer.group_differences(report)
    ]
    split = sheet.height - 18 - 72 * ROW * len(shown)
    order = [names.index(name) for name in labels.level_order(names, effect.column, report)]
    heading = say.phrase(
        "groups_head",
        measure=measure(report, say, "average", effect.outcome),
        name=say.short(say.column(effect.column)),
    )
    sheet.labels.append(
        Label(
            shorten(heading, sheet.width - 2, ROW_TEXT, True), 1, sheet.height - 6, size=ROW_TEXT, bold=True
        )
    )

    means = floats([shown[i].mean for i in order])
    values = [_mean(mean, report, say) for mean in means.tolist()]
    counts = [say("group_rows", count=numbers.count(shown[i].rows)) for i in order]
    texts = [shorten(names[i], 0.25 * sheet.width, ROW_TEXT, among=names) for i in order]
    count_at = sheet.width - 1 - widest(counts)
    box = Box(
        widest(texts, ROW_TEXT) + GAP,
        split + 7,
        count_at - widest(values, ROW_TEXT, True) - 2 * GAP,
        sheet.height - 14,
    )
    on = Chart(box, span(means, [0], pad=0), levels([""] * len(shown), downward=True), framed=False)
    sheet.charts.append(on)
    for row, mean in enumerate(means.tolist()):
        bars(on, 0, row - 0.34, mean, row + 0.34, ACCENT)
        x, y = on.at(max(mean, 0), row)
        sheet.labels += [
            Label(texts[row], 1, y, size=ROW_TEXT),
            Label(values[row], x + 4, y, size=ROW_TEXT, bold=True),
            Label(counts[row], sheet.width - 1, y, RIGHT, colour=MUTED),
        ]
    if lines:
        cell = sheet.box._replace(top=split - 2)
        _table(sheet, cell, lines, effect, _title(effect, report, say), report, say)


def _mean(mean: float, report: Results, say: Words) -> str:
    data = report.data
    if data.classes or data.trials:
        return numbers.percent(mean)
    return numbers.about(mean) if data.exposure else say.reading(mean, data.target)


def _table(
    sheet: Sheet, cell: Box, lines: list[Line], first: Effect, title: str, report: Results, say: Words
) -> None:
    spec, narrow = labels.described(report.data.target, report), sheet.width < NARROW
    head = say("effects_head_change")
    sizes = [(line.size.estimate, *labels.interval(line.size)) for line in lines]
    extras = [labels.extra_digits(line.size, first.unit) for line in lines]
    written = [
        [labels.effect_size(value, first.unit, spec, True, extra) for value in size]
        for size, extra in zip(sizes, extras, strict=True)
    ]
    for row, line in enumerate(lines):
        if times := labels.multiples(line.size, first.unit):
            written[row] = [f"{times[0]}×", *times[1:]]
    values = [estimate for estimate, _, _ in written]
    ranges = [
        "" if None in size else say("effect_interval", low=low, high=high)
        for size, (_, low, high) in zip(sizes, written, strict=True)
    ]
    range_at = cell.right - 1 - widest(ranges, ROW_TEXT)
    right = range_at - 4 - widest(values, ROW_TEXT, True) - GAP / 2
    names = [
        _fitted(line.name, (0.45 if narrow else 0.23) * cell.width, True, sheet, narrow) for line in lines
    ]
    change_at = 1 + max(_reach(name, True) for name in names) + GAP
    room = (cell.right - 1 - change_at) if narrow else 0.25 * cell.width
    changes = [_fitted(line.change, room, False, sheet, narrow) for line in lines]
    left = (
        0 if narrow else change_at + max(*(_reach(change, False) for change in changes), width(head, SMALL))
    )

    ratio = first.unit == "percent"
    exact = floats([(line.size.estimate, line.size.low, line.size.high) for line in lines]).T
    estimates, lows, highs = np.maximum(1 + exact / 100, 1e-9) if ratio else exact
    x = span(estimates, lows, highs, [float(ratio)], title=title, style="ratio" if ratio else "number")
    middle = Box(left, cell.bottom, max(right, left + 60), cell.top - 8)
    on = chart(sheet, x, levels([""] * len(lines), downward=True), middle)
    on.framed = False
    on.x_title = across_title(title, on.box, cell)
    drop = 0.2 * narrow  # of a row, from its middle to its interval
    row_guides(on, len(lines), drop)
    rows, half = np.arange(len(lines)) + drop, 0.22 if narrow else 0.5  # there, it stops short of the words
    whiskers(on, float(ratio), rows - half, rows + half, MUTED, 0.8)

    sheet.labels.append(Label("" if narrow else head, change_at, cell.top - 6, colour=MUTED))
    sheet.labels.append(
        Label(say("effects_head_estimate"), cell.right - 1, cell.top - 6, RIGHT, colour=MUTED)
    )
    for row, line in enumerate(lines):
        intervals(on, [row + drop], estimates[row], lows[row], highs[row], line.colour, 6)
        above, level = on.at(None, row - drop)[1], on.at(None, row + drop)[1]
        ink = MUTED if line.colour == PALE else INK
        for texts, at, bold in ((names[row], 1.0, True), (changes[row], change_at, False)):
            size = ROW_TEXT if len(texts) == 1 else SMALL
            for i, text in enumerate(texts):
                y = above + size * ((len(texts) - 1) / 2 - i)
                sheet.labels.append(Label(text, at, y, size=size, colour=ink, bold=bold))
        sheet.labels.append(Label(values[row], range_at - 4, level, RIGHT, ROW_TEXT, ink, bold=True))
        sheet.labels.append(Label(ranges[row], range_at, level, size=ROW_TEXT, colour=MUTED))


def _fitted(text: str, room: float, bold: bool, sheet: Sheet, one_line: bool) -> list[str]:
    """One line in the rows' type, or two in smaller type."""
    lines = (
        [text]
        if one_line or width(text, ROW_TEXT, bold) <= room
        else wrap(text, room, SMALL, bold, sheet.names)
    )
    return lines if len(lines) > 1 else [shorten(text, room, ROW_TEXT, bold, sheet.names)]


def _reach(lines: list[str], bold: bool) -> float:
    return widest(lines, ROW_TEXT if len(lines) == 1 else SMALL, bold)
