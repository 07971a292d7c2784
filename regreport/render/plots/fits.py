"""What the model predicts."""

from typing import Any

import numpy as np

from regreport.render.plots import marks
from regreport.render.plots.axis import Axis, shares, span
from regreport.render.plots.catalogue import MOST_PANELS
from regreport.render.plots.layout import Entry, chart, key, small_multiples
from regreport.render.plots.sheet import Sheet
from regreport.render.plots.style import ACCENT, TINY, class_colour, tint
from regreport.render.plots.tags import tag
from regreport.render.plots.words import Words
from regreport.report.plots import Panel
from regreport.report.results import Results

WIDE_BAND, NARROW_BAND = 0.1, 0.25


def line(sheet: Sheet, report: Results, say: Words) -> None:
    data, model = report.data, report.explained
    panel = model.line or Panel()
    outer = model.line_prediction.curve if model.line_prediction else None
    logged = f"log({panel.name})" in model.terms
    entries = [Entry(say("fit"), "line", ACCENT)]
    if panel.curve and panel.curve.low:
        entries.append(Entry(say("confidence_band"), "area", tint(ACCENT, NARROW_BAND + WIDE_BAND)))
    if outer:
        entries.append(Entry(say("prediction_band"), "area", tint(ACCENT, WIDE_BAND)))
    if data.classes:
        y = shares(say("chance", outcome=say.outcome(data)))
    else:
        heights = marks.ys_of(panel), outer.low + outer.high if outer else []
        both_logged = logged and model.log_target
        y = _log_axis(say, data.target, *heights) if both_logged else span(*heights, title=data.target)
    x = _log_axis(say, panel.name, marks.xs_of(panel)) if logged else marks.x_axis(panel, data)
    on = chart(sheet, x, y, key(sheet, entries))
    if outer:
        marks.band(on, outer.x, outer.low, outer.high, alpha=WIDE_BAND)
    marks.cloud(on, panel.x, panel.y)
    marks.curve(on, panel.curve, alpha=NARROW_BAND)


def _log_axis(say: Words, name: str, *values: Any) -> Axis:
    return span(*values, title=say("on_log_scale", name=name), style="log")


def observed(sheet: Sheet, report: Results, say: Words) -> None:
    panel, target = report.explained.observed or Panel(), report.data.target
    x = span(marks.xs_of(panel), title=say("predicted", target=target))
    y = span(marks.ys_of(panel), marks.xs_of(panel), title=say("observed", target=target))
    on = chart(sheet, x, y)
    if panel.curve:
        marks.band(on, panel.curve.x, panel.curve.low, panel.curve.high, alpha=0.13)
    marks.cloud(on, panel.x, panel.y)
    on.line([x.low, x.high], [x.low, x.high])
    marks.flag(sheet, on, panel)


def effect_panels(sheet: Sheet, report: Results, say: Words) -> None:
    data, model = report.data, report.explained
    panels = model.effect_panels[:MOST_PANELS]
    heights = [marks.ys_of(panel) for panel in panels]
    if data.family == "linear":
        y = span(*heights, title=say("predicted", target=data.target))
    elif data.family == "logistic":
        y = span(*heights, [0], title=say("chance", outcome=say.outcome(data)), style="percent")
    else:
        y = span(*heights, [0], title=say("chance_of_class"), style="percent")
    outcomes = {effect.column: effect.outcome for effect in model.effects if data.family == "multinomial"}
    charts = small_multiples(sheet, [marks.x_axis(panel, data) for panel in panels], y)
    for on, panel in zip(charts, panels, strict=True):
        outcome = outcomes.get(panel.name)
        colour = class_colour(data.classes.index(outcome)) if outcome else ACCENT
        marks.contents(on, panel, colour)
        if outcome:
            corners = [on.x.low, on.x.high] * 2, np.repeat(np.linspace(y.high, y.low, 11)[[1, -2]], 2)
            tag(sheet, on, outcome, *corners, colour, TINY)
