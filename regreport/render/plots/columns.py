"""The table's columns, before any model."""

import numpy as np

from regreport.render import labels, numbers
from regreport.render.plots import marks
from regreport.render.plots.axis import Axis, floats, levels, span
from regreport.render.plots.catalogue import main_columns, panels_of
from regreport.render.plots.layout import chart, widest
from regreport.render.plots.scales import measure, panel_grid, ys_of
from regreport.render.plots.sheet import CENTRE, RIGHT, Box, Chart, Label, Sheet
from regreport.render.plots.style import ACCENT, INK, SECOND, TINY, WHITE, class_colour, tint
from regreport.render.plots.text import shorten
from regreport.render.plots.words import Words
from regreport.report.results import Results

MOST_BARS, MOST_CORRELATED = 12, 20
SHADES = 10


def target(sheet: Sheet, report: Results, say: Words) -> None:
    column = report.profile.target
    if report.data.classes:
        _class_counts(sheet, report, say)
        return
    edges = floats(column.edges)
    y = Axis(0, 1.05 * max(*column.counts, 1), say("rows"), "whole")
    on = chart(sheet, span(edges, title=say.title(column.name), pad=0.02), y)
    gap = 0.04 * np.diff(edges)
    marks.bars(on, edges[:-1] + gap, 0, edges[1:] - gap, column.counts)


def _class_counts(sheet: Sheet, report: Results, say: Words) -> None:
    names = labels.level_order(report.data.classes, report.data.target, report)
    places = [report.data.classes.index(name) for name in names]
    counts = [report.data.class_counts[place] for place in places]
    if len(names) > MOST_BARS:
        kept = MOST_BARS - 1
        names = [*names[:kept], say("others", count=len(names) - kept)]
        counts = [*counts[:kept], sum(counts[kept:])]
    x = Axis(0, 1.3 * max(counts), say("rows"), "whole")
    on = chart(sheet, x, levels(names, say.column(report.data.target), downward=True))
    half = min(0.35, 9 * len(names) / on.box.height)
    for row, count in enumerate(counts):
        marks.bars(on, 0, row - half, count, row + half, class_colour(places[row]))
        across, up = on.at(count, row)
        sheet.labels.append(Label(numbers.count(count), across + 3, up))


def columns(sheet: Sheet, report: Results, say: Words) -> None:
    panels = panels_of(report, "columns")
    title = measure(report, say, "average" if report.data.classes else "itself", report.profile.plotted_class)
    if report.data.classes or report.data.trials:
        y = span(*map(ys_of, panels), [0], title=title, style="percent")
    else:
        y = span(*map(ys_of, panels), title=title)
    notes = ["" if c.r2 is None else say("r2", value=numbers.fixed(c.r2, 2)) for c in main_columns(report)]
    for on, panel in zip(panel_grid(sheet, panels, y, report, say, notes), panels, strict=True):
        marks.contents(on, panel)


def correlations(sheet: Sheet, report: Results, say: Words) -> None:
    """The lower triangle, named along its diagonal so that no label stands on end."""
    names = report.profile.correlation_names
    kept = [*range(min(len(names), MOST_CORRELATED) - 1), len(names) - 1]  # the last is the target
    matrix = floats(report.profile.correlations)[np.ix_(kept, kept)]
    count = len(kept)
    shown = [shorten(say.column(names[i]), 0.3 * sheet.width, TINY, among=sheet.names) for i in kept]
    left = widest(shown[1:], TINY) + 5
    step = min((sheet.height - 24) / count, 30.0)
    reaches = [(sheet.width - left - widest([name], TINY) - 4) / i for i, name in enumerate(shown[:-1]) if i]
    wide = min([*reaches, (sheet.width - left - 2) / (count - 1), 1.6 * step])
    top = sheet.height - 10
    box = Box(left, top - step * count, left + wide * (count - 1), top)
    on = Chart(box, levels([""] * (count - 1)), levels(["", *shown[1:]], downward=True), TINY, framed=False)
    sheet.charts.append(on)
    for i, name in enumerate(shown[:-1]):
        edge, up = on.at(i - 0.5, i)
        sheet.labels.append(Label(name, edge + 2, up if step < 12 else up - step / 2 + 5, size=TINY))

    rows, across = np.tril_indices(count, -1)
    values = matrix[rows, across]
    shades = np.round(values * SHADES)
    for shade in np.unique(shades[np.isfinite(shades)]):
        x, y = across[shades == shade], rows[shades == shade]
        marks.bars(on, x - 0.47, y - 0.47, x + 0.47, y + 0.47, _shade(shade / SHADES))
    if wide >= 19 and step >= 9:
        for x, y, value in zip(across.tolist(), rows.tolist(), values, strict=True):
            colour = WHITE if value > 0.65 else INK
            sheet.labels.append(Label(numbers.fixed(value, 2), *on.at(x, y), CENTRE, TINY, colour))
    _scale(sheet, say)


def _shade(correlation: float) -> str:
    return tint(ACCENT if correlation > 0 else SECOND, abs(correlation)) if correlation else "#f6f7f9"


def _scale(sheet: Sheet, say: Words) -> None:
    """The colours' meaning, in the corner that the triangle leaves free."""
    box = Box(sheet.width - 68, sheet.height - 18, sheet.width - 6, sheet.height - 13)
    x = Axis(-1.1, 1.1, style="levels", ticks={v: numbers.fixed(v, 0) for v in (-1.0, 0.0, 1.0)})
    on = Chart(box, x, levels([""]), TINY, framed=False)
    for value in np.arange(-5, 6) / 5:
        marks.bars(on, value - 0.1, -0.5, value + 0.1, 0.5, _shade(value))
    sheet.charts.append(on)
    sheet.labels.append(
        Label(shorten(say("correlation"), box.width, TINY), box.right, box.top + 6, RIGHT, TINY)
    )
