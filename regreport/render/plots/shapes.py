"""The adjusted target along a column: curves, steps, subgroups and seasons."""

import numpy as np
from msgspec.structs import replace

from regreport.render import labels
from regreport.render.plots import answer, marks
from regreport.render.plots.axis import floats, levels
from regreport.render.plots.catalogue import panels_of
from regreport.render.plots.layout import Entry, chart, columns_of, key, widest
from regreport.render.plots.panels import arranged, stepped
from regreport.render.plots.scales import note_levels, panel_grid, predicted_axis, x_axis, ys_of
from regreport.render.plots.sheet import Box, Sheet
from regreport.render.plots.style import ACCENT, SECOND, SMALL, TINY, class_colour
from regreport.render.plots.tags import tag
from regreport.render.plots.words import Words
from regreport.report.effects import Effect
from regreport.report.plots import Curve, Groups, Panel
from regreport.report.results import Results


def curve(sheet: Sheet, report: Results, say: Words) -> None:
    """The leading effect alone, with its turn or step marked."""
    effect = answer.leading(report)
    assert effect is not None
    if effect.season_panel:
        _season(sheet, sheet.box, effect, report, say)
        return
    (panel,) = panels_of(report, "curve")
    y = predicted_axis(report, say, ys_of(panel), outcome=effect.outcome)
    on = chart(sheet, x_axis(panel, report, say), y)
    marks.contents(on, panel)
    for phrase, at in (("turns_at", answer.turn(effect, report)), ("steps_at", effect.step_at)):
        if at is not None and not panel.groups:
            marks.rule(on, x=at, colour=SECOND)
            text = say(phrase, value=say.reading(at, effect.column))
            tag(sheet, on, text, [at] * 3, np.linspace(y.high, y.low, 13)[[1, -2, 6]], SECOND)


def effect_panels(sheet: Sheet, report: Results, say: Words) -> None:
    effects, panels = answer.with_panels(report), panels_of(report, "effect_panels")
    y = predicted_axis(report, say, *map(ys_of, panels), outcome=effects[0].outcome)
    several = len({effect.outcome for effect in effects}) > 1
    if several:
        y.title = say("chance_of_class" + "_or_higher" * (report.traits.predicts == "rank"))
    for on, panel, effect in zip(panel_grid(sheet, panels, y, report, say), panels, effects, strict=True):
        outcome = effect.outcome if several else None
        colour = class_colour(report.data.classes.index(outcome)) if outcome else ACCENT
        marks.contents(on, panel, colour)
        if outcome:
            corners = [on.x.low, on.x.high] * 2, np.repeat(np.linspace(y.high, y.low, 11)[[1, -2]], 2)
            tag(sheet, on, outcome, *corners, colour, TINY)


def subgroups(sheet: Sheet, report: Results, say: Words) -> None:
    """A chart for each effect that depends on another column, and a colour for each value of that."""
    effects = answer.with_subgroups(report)
    for cell, effect in zip(columns_of(sheet.box, len(effects)), effects, strict=True):
        first, *others = (arranged(stepped(panel, effect), report) for panel in effect.by_panels)
        panels = [first, *(_in_step(panel, first) for panel in others)]
        entries = [
            Entry(say.subgroup(group), "dots" if first.groups else "line", class_colour(i))
            for i, group in enumerate(effect.by)
        ]
        y = predicted_axis(report, say, *map(ys_of, panels), outcome=effect.outcome)
        on = chart(sheet, x_axis(first, report, say), y, key(sheet, entries, cell))
        for i, panel in enumerate(panels):
            marks.contents(on, panel, class_colour(i), 0.4 * ((i + 0.5) / len(panels) - 0.5))
        note_levels(sheet, on, first, report, say)


def _in_step(panel: Panel, first: Panel) -> Panel:
    """With its levels in the same places as the first panel's."""
    if not panel.groups or not first.groups or {*panel.groups.levels} != {*first.groups.levels}:
        return panel
    groups, order = panel.groups, [panel.groups.levels.index(level) for level in first.groups.levels]
    middle, low, high = (floats(part)[order].tolist() for part in (groups.middle, groups.low, groups.high))
    return replace(panel, groups=Groups(first.groups.levels, first.groups.counts, middle, low, high))


def seasons(sheet: Sheet, report: Results, say: Words) -> None:
    effects = answer.with_seasons(report)
    for cell, effect in zip(columns_of(sheet.box, len(effects)), effects, strict=True):
        _season(sheet, cell, effect, report, say)


def _season(sheet: Sheet, cell: Box, effect: Effect, report: Results, say: Words) -> None:
    """Through one cycle, with its peak and trough named. Where room is short, a time scale skips ticks."""
    assert effect.season and effect.season_panel
    cycle = effect.season_panel.curve or Curve([], [])
    places = floats(cycle.x)
    names = [labels.calendar_name(place, effect.season, say.lang) for place in places.tolist()]
    if say.lang == "en" and effect.season != "hour":
        names = [name[:3] for name in names]
    skip = int(np.ceil(len(names) * (widest(names) + 4) / (cell.width - 50)))
    x = levels([""] * len(names), say(f"by_{effect.season}", name=say.column(effect.column)))
    on = chart(
        sheet, x, predicted_axis(report, say, ys_of(effect.season_panel), outcome=effect.outcome), cell
    )
    on.x.ticks = {float(i): names[i] for i in range(0, len(names), skip)}
    slots = np.arange(len(places))
    marks.curve(on, replace(cycle, x=slots.tolist()), alpha=0.25)
    on.dots(slots, cycle.y, size=3.0)
    for phrase, place in (("trough", effect.peak.start), ("peak", effect.peak.end)) if effect.peak else ():
        at = int(np.argmin(np.abs(places - float(place))))
        on.dots(at, cycle.y[at], SECOND, 4.5)
        tag(sheet, on, say(phrase, name=names[at]), at, cycle.y[at], SECOND, SMALL)
