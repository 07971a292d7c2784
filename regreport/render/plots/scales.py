"""Axes that suit the Results's panels, titled in the reader's names and units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regreport.render.plots.axis import Axis, Style, floats, levels, span
from regreport.render.plots.layout import small_multiples
from regreport.render.plots.panels import grid
from regreport.render.plots.sheet import Chart, Sheet
from regreport.render.plots.style import MUTED, TINY
from regreport.render.plots.tags import tag
from regreport.render.plots.words import Words
from regreport.report.plots import Number, Panel, bulk
from regreport.report.results import Results


def xs_of(panel: Panel) -> list[Number]:
    """The places that the x axis must hold. Far points are not among them."""
    along = [x for curve in (panel.curve, panel.bins) if curve for x in curve.x]
    return list(bulk(panel.x)) if panel.x else along


def ys_of(panel: Panel) -> list[Number]:
    """The heights that the y axis must hold. Far points are not among them."""
    values: list[Number] = list(bulk(panel.y)) if panel.y else []
    if curve := panel.curve:
        # Among points, a band that flares at the ends may run off the chart, as may a line to a far point.
        low, high = bulk(xs_of(panel))
        among_points = [y for x, y in zip(curve.x, curve.y, strict=True) if low <= (x or 0) <= high]
        values += among_points if panel.y else [*curve.y, *curve.low, *curve.high]
    if panel.bins:
        values += [*panel.bins.low, *panel.bins.high]
    if panel.groups:
        values += [*panel.groups.middle, *panel.groups.low, *panel.groups.high]
    return values


def x_axis(panel: Panel, report: Results, say: Words, title: str = "") -> Axis:
    """Titled with the panel's column, unless a title is given."""
    title, spec = title or say.title(panel.name), report.data.specs.get(panel.name)
    if panel.groups:
        return levels(panel.groups.levels, title)
    style: Style = "whole" if np.all(floats(panel.x or xs_of(panel)) % 1 == 0) else "number"
    return span(xs_of(panel), title=title, style="date" if spec and spec.kind == "date" else style)


def measure(report: Results, say: Words, kind: str, outcome: str | None = None) -> str:
    """The target "itself", "predicted" or on "average": an amount, a chance, a rate or a share."""
    data, predicts = report.data, report.traits.predicts
    if predicts != "number":
        phrase = "share" if kind == "average" else "chance"
        upward = predicts == "rank" and outcome not in (None, data.classes[-1])
        return say(phrase + "_or_higher" * upward, outcome=say.outcome(outcome))
    if size := data.exposure or data.trials:
        return say(
            "rate" if data.exposure else "of_trials", target=say.column(data.target), size=say.column(size)
        )
    return say.title(data.target) if kind == "itself" else say.of_target(kind)


def predicted_axis(report: Results, say: Words, *heights: Any, outcome: str | None = None) -> Axis:
    title = measure(report, say, "predicted", outcome)
    if report.data.classes or report.data.trials:
        return span(*heights, [0], title=title, style="percent")
    return span(*heights, title=title)


def panel_grid(
    sheet: Sheet, panels: list[Panel], y: Axis, report: Results, say: Words, notes: Sequence[str] = ()
) -> list[Chart]:
    """An empty chart for each panel. One that lacks some of its column's levels says so."""
    charts = small_multiples(sheet, [x_axis(panel, report, say) for panel in panels], y, grid(panels), notes)
    for on, panel in zip(charts, panels, strict=True):
        note_levels(sheet, on, panel, report, say)
    return charts


def note_levels(sheet: Sheet, on: Chart, panel: Panel, report: Results, say: Words) -> None:
    spec = report.data.specs.get(panel.name)
    if panel.groups and spec and (count := len(panel.groups.levels)) < len(spec.levels):
        text = say("some_levels", count=count, total=len(spec.levels))
        tag(sheet, on, text, on.x.low, on.y.high - 0.02 * (on.y.high - on.y.low), MUTED, TINY)
