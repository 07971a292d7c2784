"""Models against each other."""

import numpy as np

from regreport.render import arrange, numbers
from regreport.render.plots import marks
from regreport.render.plots.axis import Axis, floats, levels, span
from regreport.render.plots.layout import Entry, chart, key, widest
from regreport.render.plots.sheet import RIGHT, Chart, Label, Sheet
from regreport.render.plots.style import ACCENT, INK, MUTED, SECOND, SMALL
from regreport.render.plots.text import shorten
from regreport.render.plots.words import Words
from regreport.report.results import Results

FAR_WORSE = 1.6  # times the error of guessing: past this, a candidate would squash the others together


def error_title(report: Results, say: Words) -> str:
    return say(f"error_{report.traits.metric}", target=say.column(report.data.target))


def lowest_by_size(report: Results, criterion: str) -> dict[int, float]:
    """The lowest value that any search met. A closest fit may owe its place to wide, costly terms."""
    met = [(len(model.terms), getattr(model, criterion)) for model in report.best_by_size]
    for name, search in report.searches.items():
        size = len(search.terms)
        met.append((size, getattr(search, criterion)))
        for step in reversed(search.steps if name.endswith(criterion) else []):
            met.append((size, step.criterion))
            size += 1 if step.action == "drop" else -1
    lowest: dict[int, float] = {}
    for size, value in met:
        if value is not None:
            lowest[size] = min(value, lowest.get(size, value))
    return lowest


def criterion_by_size(sheet: Sheet, report: Results, say: Words) -> None:
    """Each criterion above its own minimum, closing in on the sizes that compete."""
    lowest = {name: lowest_by_size(report, name) for name in ("aic", "bic")}
    sizes = sorted(
        {len(model.terms) for model in report.best_by_size} | {len(s.terms) for s in report.searches.values()}
    )
    counts = floats(sizes)
    gaps, entries = {}, []
    for name, colour in (("aic", SECOND), ("bic", ACCENT)):
        values = floats([lowest[name].get(size) for size in sizes])
        if np.isfinite(values).any():
            gaps[colour] = values - np.nanmin(values)
            size = int(counts[np.nanargmin(values)])
            entries.append(Entry(say("lowest_at", criterion=say(name), size=size), "line", colour))
    known = np.concatenate([[0], *(gap[np.isfinite(gap)] for gap in gaps.values())])
    # Poor models can be thousands behind. They run off the top, but each criterion's best four stay in view.
    ceiling = max([30.0, *(1.2 * np.sort(gap[np.isfinite(gap)])[:4].max() for gap in gaps.values())])
    y = span([0, min(known.max(), ceiling)], title=say("criterion"), pad=0.06)
    on = chart(sheet, span(counts, title=say("terms"), style="whole"), y, key(sheet, entries))
    for colour, gap in gaps.items():
        on.line(counts, gap, colour)
        if len(counts) <= 30:
            on.dots(counts, gap, colour, 2.8)
    for diameter, (colour, gap) in zip((7.5, 5.0), gaps.items(), strict=False):
        marks.ring(on, counts[np.nanargmin(gap)], 0, colour, diameter)


def candidates(sheet: Sheet, report: Results, say: Words) -> None:
    measure, rows = report.traits.metric, arrange.candidate_rows(report)
    names = [row[0] for row in rows]
    shown = [report.candidates[name] for name in names]
    held_out, spread = floats([c.cv.get(measure) for c in shown]), floats([c.cv_se for c in shown])
    apparent = floats([c.apparent.get(measure) for c in shown])
    limit = FAR_WORSE * np.fmax(floats(report.validation.baseline.get(measure))[0], held_out[0])
    near = ~(held_out > limit)
    x = span(
        held_out[near],
        np.clip([(held_out - spread)[near], (held_out + spread)[near]], 0, np.nan_to_num(limit, nan=np.inf)),
        apparent[~(apparent > limit)],
        title=say.phrase("lower_is_better", error=error_title(report, say)),
    )
    entries = [Entry(say("apparent"), "ring", MUTED), Entry(say("held_out_se"), "dots", ACCENT)]
    notes = [_standing(row, report, say) for row in rows]
    decimals = len(numbers.num(held_out[0], 4).partition(".")[2])
    plain = near & (held_out < 1e9) & (held_out[0] >= 1e-4)
    values = [
        numbers.fixed(e, decimals) if p else numbers.num(e) for e, p in zip(held_out, plain, strict=True)
    ]
    note_at = sheet.width - 1 - widest(notes, bold=True)
    cell = key(sheet, entries)._replace(right=note_at - 10 - widest(values, bold=True))
    on = chart(sheet, x, levels([_row_name(row, say) for row in rows], downward=True), cell)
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


def _row_name(names: list[str], say: Words) -> str:
    first = say.candidate(names[0])
    return say.phrase("and_others", candidate=first, count=str(len(names) - 1)) if len(names) > 1 else first


def _standing(names: list[str], report: Results, say: Words) -> str:
    if report.recommended in names:
        word = "recommended"
    elif report.validation.best in names:
        word = "best"
    elif report.candidates[names[0]].tied:
        word = "tied"
    else:
        return ""
    return shorten(say(word), 90, SMALL, bold=True)


def _arrow(on: Chart, x: Axis, row: int) -> None:
    """Points off the chart's right edge."""
    back = x.high - 6 * (x.high - x.low) / on.box.width
    on.area([back, x.high, back], [row - 0.3, row, row + 0.3], MUTED)
