"""Estimates with their intervals, one to a row."""

from math import floor, log10

import numpy as np

from regreport.render import labels, numbers
from regreport.render.plots.axis import levels, span
from regreport.render.plots.catalogue import coefficient_labels, main_coefficients, main_effects
from regreport.render.plots.layout import across_title, chart, widest
from regreport.render.plots.text import shorten
from regreport.render.plots.marks import intervals, row_guides, rule
from regreport.render.plots.sheet import CENTRE, RIGHT, Box, Label, Sheet
from regreport.render.plots.style import ACCENT, INK, MUTED, SMALL, class_colour
from regreport.render.plots.words import Words
from regreport.report.model import Effect
from regreport.report.results import Results

ROW_TEXT = 8.5
GAP = 9.0


def effects(sheet: Sheet, report: Results, say: Words) -> None:
    """A table with a chart in its middle: the column, what changes, and what goes with that."""
    shown, data = main_effects(report), report.data
    several = data.family == "multinomial"
    room = sheet.width * 0.2
    names = [shorten(effect.column, room, ROW_TEXT, bold=True) for effect in shown]
    changes = [shorten(_change(effect, report, say, room), room * 1.3, ROW_TEXT) for effect in shown]
    values = [_signed(effect.estimate, effect, report) for effect in shown]
    ranges = [_interval(effect, report, say) for effect in shown]
    groups = [shorten(e.outcome or "", 72, ROW_TEXT, True) for e in shown if several]
    heads = [shorten(say(f"effects_head_{part}"), 90, SMALL) for part in ("change", "estimate", "class")]

    name_at = 1 + (max(widest(groups, ROW_TEXT, True), widest(heads[2:])) + GAP if several else 0)
    change_at = name_at + widest(names, ROW_TEXT, True) + GAP
    range_at = sheet.width - 1 - widest(ranges, ROW_TEXT)
    left = change_at + max(widest(changes, ROW_TEXT), widest(heads[:1]))
    right = range_at - 4 - widest(values, ROW_TEXT, True) - GAP / 2
    estimates, lows, highs = ([getattr(e, part) for e in shown] for part in ("estimate", "low", "high"))
    x = span(estimates, lows, highs, [0], title=_effects_title(shown[0], report, say))
    cell = Box(left, 0, max(right, left + 60), sheet.height - 8)
    on = chart(sheet, x, levels([""] * len(shown), downward=True), cell)
    on.framed = False
    on.x_title = across_title(x.title, on.box, sheet.box)
    row_guides(on, len(shown))
    on.line([0, 0], [on.y.low, on.y.high], MUTED, 0.8)

    sheet.labels.append(Label(heads[0], change_at, sheet.height - 6, colour=MUTED))
    sheet.labels.append(Label(heads[1], sheet.width - 1, sheet.height - 6, RIGHT, colour=MUTED))
    if several:
        sheet.labels.append(Label(heads[2], 1, sheet.height - 6, colour=MUTED))
    for row, effect in enumerate(shown):
        colour = class_colour(data.classes.index(effect.outcome)) if several and effect.outcome else ACCENT
        intervals(on, [row], [effect.estimate], [effect.low], [effect.high], colour, 6)
        y = on.at(None, row)[1]
        if several and (row == 0 or effect.outcome != shown[row - 1].outcome):
            sheet.labels.append(Label(groups[row], 1, y, size=ROW_TEXT, colour=colour, bold=True))
        sheet.labels += [
            Label(names[row], name_at, y, size=ROW_TEXT, bold=True),
            Label(changes[row], change_at, y, size=ROW_TEXT),
            Label(values[row], range_at - 4, y, RIGHT, ROW_TEXT, INK, bold=True),
            Label(ranges[row], range_at, y, size=ROW_TEXT, colour=MUTED),
        ]


def _change(effect: Effect, report: Results, say: Words, room: float) -> str:
    spec = report.data.specs[effect.column]
    start, end = (shorten(labels.reading(v, spec), room * 0.58, ROW_TEXT) for v in (effect.start, effect.end))
    return say("effect_from_to", start=start, end=end)


def _figure(value: float | None, effect: Effect, report: Results) -> str:
    """An estimate and its interval are rounded alike: to three digits of the largest of them."""
    largest = max(abs(part or 0) for part in (effect.estimate, effect.low, effect.high))
    decimals = 2 - floor(log10(largest or 1))
    if effect.unit == "target":
        return labels.amount(round(value or 0, decimals), report.data.specs[report.data.target])
    plain = 0.01 <= largest < 1000
    text = numbers.fixed(value, min(decimals, 1 + (largest < 1))) if plain else numbers.about(value, 2)
    return text + "%" * (effect.unit == "percent")


def _signed(value: float | None, effect: Effect, report: Results) -> str:
    return "+" * ((value or 0) > 0) + _figure(value, effect, report)


def _interval(effect: Effect, report: Results, say: Words) -> str:
    if effect.low is None or effect.high is None:
        return ""
    low, high = (_figure(value, effect, report) for value in (effect.low, effect.high))
    return say("effect_interval", low=low, high=high)


def _effects_title(first: Effect, report: Results, say: Words) -> str:
    data = report.data
    if data.family == "multinomial":
        return say("effects_classes", target=data.target)
    if data.family == "logistic":
        return say("effects_event", outcome=say.outcome(data))
    return say(f"effects_{first.unit}", target=data.target)


def coefficients(sheet: Sheet, report: Results, say: Words) -> None:
    """With several classes, one chart for each on a shared scale."""
    rows, data = coefficient_labels(report), report.data
    shown = [coefficient for coefficient in main_coefficients(report) if coefficient.label in rows]
    outcomes = [o for o in (None, *data.classes) if any(c.outcome == o for c in shown)]
    values = np.array([[c.standardized, c.standardized_low, c.standardized_high] for c in shown], float)
    names = [shorten(labels.term(row, data.specs), 0.36 * sheet.width, SMALL) for row in rows]
    title = say("coefficients_linear" if data.family == "linear" else "coefficients_classes")
    if report.explained.log_target:
        title = say("coefficients_log", target=data.target)
    several = data.family == "multinomial"
    start = widest(names)
    pitch = (sheet.width - start) / len(outcomes)
    for i, outcome in enumerate(outcomes):
        cell = Box(start + i * pitch if i else 0, 12, start + (i + 1) * pitch, sheet.height - 9 * several)
        y = levels([""] * len(rows) if i else names, downward=True)
        on = chart(sheet, span(values, [0]), y, cell)
        row_guides(on, len(rows))
        rule(on, x=0)
        own = [c.outcome == outcome for c in shown]
        at = [rows.index(c.label) for c in shown if c.outcome == outcome]
        colour = class_colour(data.classes.index(outcome)) if several and outcome else ACCENT
        estimate, low, high = values[own].T
        intervals(on, at, estimate, low, high, colour)
        if several:
            room = max(on.box.width / 2 - 15, 20)
            own_name, reference = (shorten(n, room, SMALL, True) for n in (outcome or "", data.classes[0]))
            heading = say("coefficients_against", outcome=own_name, reference=reference)
            middle = (on.box.left + on.box.right) / 2
            heading = shorten(heading, on.box.width, SMALL, bold=True)
            sheet.labels.append(Label(heading, middle, sheet.height - 6, CENTRE, bold=True))
    sheet.charts[0].x_title = across_title(title, sheet.box._replace(left=start), sheet.box)
