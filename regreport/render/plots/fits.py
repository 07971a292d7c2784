"""What the model predicts, beside the rows themselves."""

from typing import Any

from msgspec.structs import replace

from regreport.render.plots import marks
from regreport.render.plots.axis import Axis, shares, span
from regreport.render.plots.catalogue import panels_of
from regreport.render.plots.layout import Entry, chart, key
from regreport.render.plots.scales import measure, x_axis, xs_of, ys_of
from regreport.render.plots.sheet import Sheet
from regreport.render.plots.style import ACCENT, MUTED, tint
from regreport.render.plots.words import Words
from regreport.report.results import Results

WIDE_BAND, NARROW_BAND = 0.1, 0.25


def line(sheet: Sheet, report: Results, say: Words) -> None:
    model, (panel,) = report.explained, panels_of(report, "line")
    outer = model.line_prediction.curve if model.line_prediction else None
    logged = f"log({panel.name})" in model.terms
    entries = [Entry(say("fit"), "line", ACCENT)]
    if panel.curve and panel.curve.low:
        entries.append(Entry(say("confidence_band"), "area", tint(ACCENT, NARROW_BAND + WIDE_BAND)))
    if outer:
        entries.append(Entry(say("prediction_band"), "area", tint(ACCENT, WIDE_BAND)))
    near = (
        []
        if not outer
        else [ys_of(replace(panel, curve=replace(outer, y=side))) for side in (outer.low, outer.high)]
    )
    heights = [ys_of(panel), *near]
    if report.data.classes:
        y = shares(measure(report, say, "predicted"))
    elif logged and model.log_target:
        y = _log_axis(say, report.data.target, panel.y, *heights)
    else:
        y = _observed_axis(report, say, panel.y * logged, *heights)
    x = _log_axis(say, panel.name, panel.x, xs_of(panel)) if logged else x_axis(panel, report, say)
    on = chart(sheet, x, y, key(sheet, entries))
    if outer:
        marks.band(on, outer.x, outer.low, outer.high, alpha=WIDE_BAND)
    marks.cloud(on, panel)
    marks.curve(on, panel.curve, alpha=NARROW_BAND)


def _log_axis(say: Words, column: str, *values: Any) -> Axis:
    return span(*values, title=say("on_log_scale", name=say.title(column)), style="log")


def _observed_axis(report: Results, say: Words, *heights: Any) -> Axis:
    data = report.data
    title = measure(report, say, "average" if data.classes else "itself")
    return span(*heights, title=title, style="percent" if data.classes or data.trials else "number")


def series(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "series")
    observed = [Entry(say("observed_series"), "line", MUTED)] * bool(panel.x)
    cell = key(sheet, [*observed, *[Entry(say("model"), "line", ACCENT)] * bool(panel.curve)])
    x = x_axis(panel, report, say, "" if panel.name else say("row_number"))
    on = chart(sheet, x, _observed_axis(report, say, panel.y, ys_of(panel)), cell)
    on.line(panel.x, panel.y, MUTED, 0.6)
    if len(panel.x) <= 200:
        marks.cloud(on, panel)
    marks.curve(on, panel.curve)


def observed(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "observed")
    x = span(xs_of(panel), title=say.of_target("predicted"))
    on = chart(sheet, x, span(ys_of(panel), xs_of(panel), title=say.of_target("observed")))
    if panel.curve:
        marks.band(on, panel.curve.x, panel.curve.low, panel.curve.high, alpha=0.13)
    marks.cloud(on, panel)
    on.line([x.low, x.high], [x.low, x.high])
    marks.flag(sheet, on, panel)
