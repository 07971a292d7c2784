"""Coefficients with their intervals, one to a row."""

import numpy as np

from regreport.render.plots.axis import levels, span
from regreport.render.plots.catalogue import coefficient_labels, main_coefficients
from regreport.render.plots.layout import across_title, chart, widest
from regreport.render.plots.marks import intervals, row_guides, rule
from regreport.render.plots.sheet import CENTRE, Box, Label, Sheet
from regreport.render.plots.style import ACCENT, SMALL, class_colour
from regreport.render.plots.text import shorten
from regreport.render.plots.words import Words
from regreport.report.results import Results

LARGEST_LOG = 15  # of a ratio; separated classes can give any number


def coefficients(sheet: Sheet, report: Results, say: Words) -> None:
    """With several classes, one chart for each on a shared scale."""
    rows, data = coefficient_labels(report), report.data
    shown = [coefficient for coefficient in main_coefficients(report) if coefficient.label in rows]
    outcomes = [o for o in (None, *data.classes) if any(c.outcome == o for c in shown)]
    values = np.array([[c.standardized, c.standardized_low, c.standardized_high] for c in shown], float)
    terms = [say.term(row) for row in rows]
    names = [shorten(term, 0.36 * sheet.width, SMALL, among=terms) for term in terms]
    ratio = None if report.explained.log_target else report.traits.ratio
    title = say(f"coefficients_{ratio or 'linear'}")
    if report.explained.log_target:
        title = say("coefficients_log", target=say.column(data.target))
    if ratio:
        values = np.exp(values.clip(-LARGEST_LOG, LARGEST_LOG))
    neutral, several = float(bool(ratio)), report.traits.predicts == "class"
    start = widest(names)
    pitch = (sheet.width - start) / len(outcomes)
    for i, outcome in enumerate(outcomes):
        cell = Box(start + i * pitch if i else 0, 12, start + (i + 1) * pitch, sheet.height - 9 * several)
        y = levels([""] * len(rows) if i else names, downward=True)
        on = chart(sheet, span(values, [neutral], style="log" if ratio else "number"), y, cell)
        row_guides(on, len(rows))
        rule(on, x=neutral)
        own = [c.outcome == outcome for c in shown]
        at = [rows.index(c.label) for c in shown if c.outcome == outcome]
        colour = class_colour(data.classes.index(outcome)) if several and outcome else ACCENT
        estimate, low, high = values[own].T
        intervals(on, at, estimate, low, high, colour)
        if several:
            room = max(on.box.width / 2 - 15, 20)
            own_name, reference = (shorten(n, room, SMALL, True) for n in (outcome or "", data.classes[0]))
            heading = say.phrase("coefficients_against", outcome=own_name, reference=reference)
            middle = (on.box.left + on.box.right) / 2
            heading = shorten(heading, on.box.width, SMALL, bold=True)
            sheet.labels.append(Label(heading, middle, sheet.height - 6, CENTRE, bold=True))
    sheet.charts[0].x_title = across_title(title, sheet.box._replace(left=start), sheet.box)
