"""Models against each other."""

import numpy as np

from regreport.render import numbers
from regreport.render.plots import marks
from regreport.render.plots.axis import Axis, floats, levels, span
from regreport.render.plots.layout import Entry, chart, key, widest
from regreport.render.plots.lettering import shorten
from regreport.render.plots.sheet import RIGHT, Label, Sheet
from regreport.render.plots.style import ACCENT, INK, MUTED, SECOND, SMALL
from regreport.render.plots.words import Words
from regreport.report import Report

FAR_WORSE = 1.6  # times the error of guessing: past this, a candidate would squash the others together


def error_title(report: Report, say: Words) -> str:
    return say("error_classes") if report.data.classes else say("error_linear", target=report.data.target)


def criterion_by_size(sheet: Sheet, report: Report, say: Words) -> None:
    """Each criterion above its own minimum, closing in on the sizes that compete."""
    counts = floats([len(subset.terms) for subset in report.best_by_size])
    gaps, entries = {}, []
    for name, colour in (("aic", SECOND), ("bic", ACCENT)):
        values = floats([getattr(subset, name) for subset in report.best_by_size])
        if np.isfinite(values).any():
            gaps[colour] = values - np.nanmin(values)
            size = int(counts[np.nanargmin(values)])
            entries.append(Entry(say("lowest_at", criterion=say(name), size=size), "line", colour))
    known = np.concatenate([[0], *(gap[np.isfinite(gap)] for gap in gaps.values())])
    ceiling = max([30.0, *(1.5 * gap[np.isfinite(gap)][-1] for gap in gaps.values())])
    y = span([0, min(known.max(), ceiling)], title=say("criterion"), pad=0.06)
    on = chart(sheet, span(counts, title=say("terms"), style="whole"), y, key(sheet, entries))
    for colour, gap in gaps.items():
        on.line(counts, gap, colour)
        if len(counts) <= 30:
            on.dots(counts, gap, colour, 2.8)
    for size, (colour, gap) in zip((7.5, 5.0), gaps.items(), strict=False):
        marks.ring(on, counts[np.nanargmin(gap)], 0, colour, size)


def candidates(sheet: Sheet, report: Report, say: Words) -> None:
    measure = "log_loss" if report.data.classes else "rmse"
    errors = {name: floats(c.cv.get(measure))[0] for name, c in report.candidates.items()}
    names = sorted(errors, key=lambda name: np.nan_to_num(errors[name], nan=np.inf))
    shown = [report.candidates[name] for name in names]
    held_out, spread = floats([errors[name] for name in names]), floats([c.cv_se for c in shown])
    apparent = floats([c.apparent.get(measure) for c in shown])
    limit = FAR_WORSE * np.fmax(floats(report.validation.baseline.get(measure))[0], held_out[0])
    near = ~(held_out > limit)
    x = span(
        held_out[near],
        np.clip([(held_out - spread)[near], (held_out + spread)[near]], 0, np.nan_to_num(limit, nan=np.inf)),
        apparent[~(apparent > limit)],
        title=say("lower_is_better", error=error_title(report, say)),
    )
    entries = [Entry(say("apparent"), "ring", MUTED), Entry(say("held_out_se"), "dots", ACCENT)]
    notes = [_standing(name, report, say) for name in names]
    values = [numbers.num(error, 4) for error in held_out]
    note_at = sheet.width - 1 - widest(notes, bold=True)
    cell = key(sheet, entries)._replace(right=note_at - 10 - widest(values, bold=True))
    on = chart(sheet, x, levels([say.candidate(name) for name in names], downward=True), cell)
    marks.row_guides(on, len(names))
    marks.rule(on, x=held_out[0])
    marks.ring(on, apparent, np.arange(len(names)), MUTED, 4.4)
    for row, (name, candidate) in enumerate(zip(names, shown, strict=True)):
        chosen = name == report.recommended
        colour = SECOND if chosen else ACCENT if candidate.tied else MUTED
        error, reach = held_out[row], spread[row]
        if near[row]:
            marks.intervals(on, row, error, error - reach, error + reach, colour)
        else:
            _arrow(on, x, row)
        y = on.at(None, row)[1]
        sheet.labels.append(Label(values[row], note_at - 6, y, RIGHT, colour=INK, bold=chosen))
        sheet.labels.append(Label(notes[row], note_at, y, colour=colour, bold=chosen))


def _standing(name: str, report: Report, say: Words) -> str:
    if name == report.recommended:
        word = "recommended"
    elif name == report.validation.best:
        word = "best"
    elif report.candidates[name].tied:
        word = "tied"
    else:
        return ""
    return shorten(say(word), 90, SMALL, bold=True)


def _arrow(on: marks.Chart, x: Axis, row: int) -> None:
    """Points off the chart's right edge."""
    back = x.high - 6 * (x.high - x.low) / on.box.width
    on.area([back, x.high, back], [row - 0.3, row, row + 0.3], MUTED)
