"""Error and coefficients along a tuning value."""

from dataclasses import replace
from functools import partial

import numpy as np

from regreport.render.plots import marks
from regreport.render.plots.axis import Axis, floats, span
from regreport.render.plots.catalogue import gradient_descent, tunings
from regreport.render.plots.layout import Entry, chart, key, widest
from regreport.render.plots.ranking import FAR_WORSE, error_title
from regreport.render.plots.sheet import Chart, Sheet
from regreport.render.plots.style import ACCENT, DASHED, FRAME, OKABE_ITO, SECOND, TINY
from regreport.render.plots.tags import margin_labels
from regreport.render.plots.words import Words
from regreport.report.comparison import Tuning
from regreport.report.results import Results

NAMED_PATHS = 6
COLOURS = (ACCENT, SECOND)


def _penalty_axis(name: str, tuning: Tuning, say: Words) -> Axis:
    """The penalty falls to the right, so that paths fan out towards their names."""
    axis = span(tuning.values, title=say("penalty", candidate=say.candidate(name)), style="log", pad=0.02)
    return replace(axis, falling=True)


def _path(name: str, sheet: Sheet, report: Results, say: Words) -> None:
    tuning = tunings(report)[name]
    paths = {label: floats(path) for label, path in tuning.paths.items()}
    chosen, freest = _chosen(tuning), int(np.argmin(tuning.values))
    ranked = sorted(paths, key=lambda label: tuple(-np.nan_to_num(np.abs(paths[label][[chosen, freest]]))))
    named = {label: say.term(label) for label in ranked[:NAMED_PATHS]}
    x = _penalty_axis(name, tuning, say)
    y = span(*paths.values(), [0], title=say("coefficients_linear"))
    margin = min(widest(list(named.values()), TINY), 62) + 9
    on = chart(sheet, x, y, sheet.box._replace(right=sheet.width - margin))
    for label in ranked[NAMED_PATHS:]:
        on.line(tuning.values, paths[label], FRAME, 0.7)
    colours = dict(zip(named, OKABE_ITO, strict=False))
    for label in reversed(named):
        on.line(tuning.values, paths[label], colours[label], 1.1)
    marks.rule(on, x=tuning.chosen)
    margin_labels(sheet, on, [(text, paths[label][freest], colours[label]) for label, text in named.items()])


def _error(name: str, sheet: Sheet, report: Results, say: Words) -> None:
    tuning = tunings(report)[name]
    x = _penalty_axis(name, tuning, say)
    entries = [*_both_errors(say), Entry(say("chosen"), "ring", ACCENT)]
    on = chart(sheet, x, _error_axis([tuning], report, say), key(sheet, entries))
    on.line(tuning.values, tuning.training, ACCENT, 0.9, DASHED)
    _held_out(on, tuning, ACCENT)


ridge_path, lasso_path = partial(_path, "ridge"), partial(_path, "lasso")
ridge_error, lasso_error = partial(_error, "ridge"), partial(_error, "lasso")


def components_error(sheet: Sheet, report: Results, say: Words) -> None:
    shown = tunings(report, "components")
    entries = [Entry(say.candidate(name), "line", c) for name, c in zip(shown, COLOURS, strict=False)]
    x = span(*(tuning.values for tuning in shown.values()), title=say("components"), style="whole")
    on = chart(sheet, x, _error_axis(list(shown.values()), report, say, training=False), key(sheet, entries))
    for tuning, colour in zip(shown.values(), COLOURS, strict=False):
        _held_out(on, tuning, colour, banded=False)  # two bands would hide each other


def explained_variance(sheet: Sheet, report: Results, say: Words) -> None:
    coloured = zip(tunings(report, "components").items(), COLOURS, strict=False)
    shown = [(name, tuning, colour) for (name, tuning), colour in coloured if tuning.explained]
    entries = [Entry(say.candidate(name), "line", colour) for name, _, colour in shown]
    x = span([0, max(t.values[-1] for _, t, _ in shown)], title=say("components"), style="whole")
    y = span([0, 1], title=say("explained"), style="percent")
    on = chart(sheet, x, y, key(sheet, entries))
    for _, tuning, colour in shown:
        on.line([0, *tuning.values], [0, *tuning.explained], colour)
        marks.ring(on, tuning.chosen, tuning.explained[_chosen(tuning)], colour, 5.5)


def degree(sheet: Sheet, report: Results, say: Words) -> None:
    tuned = tunings(report, "degree")
    tuning = tuned.get(report.model.name) or tuned.get(report.validation.best) or next(iter(tuned.values()))
    entries = _both_errors(say)
    if tuning.unsearched_held_out:
        entries.append(Entry(say("unsearched"), "line", SECOND))
    x = span(tuning.values, title=say("degree"), style="whole")
    on = chart(sheet, x, _error_axis([tuning], report, say), key(sheet, entries))
    for errors, dash in ((tuning.unsearched_training, DASHED), (tuning.unsearched_held_out, ())):
        on.line(tuning.values[: len(errors)], errors, SECOND, 0.9 if dash else 1.3, dash)
    on.line(tuning.values, tuning.training, ACCENT, 0.9, DASHED)
    _held_out(on, tuning, ACCENT)


def descent(sheet: Sheet, report: Results, say: Words) -> None:
    run = gradient_descent(report)
    assert run is not None
    x = span(run.steps, title=say("step"), style="whole")
    on = chart(sheet, x, span(run.loss, title=say("loss"), style="log"))
    on.line(run.steps, run.loss, SECOND if run.diverged else ACCENT)


def _both_errors(say: Words) -> list[Entry]:
    return [Entry(say("held_out"), "line", ACCENT), Entry(say("training"), "line", ACCENT, DASHED)]


def _chosen(tuning: Tuning) -> int:
    return int(np.argmin(np.abs(floats(tuning.values) - tuning.chosen)))


def _bounds(tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
    errors, spread = floats(tuning.held_out), floats(tuning.held_out_se or None)
    return errors - spread, errors + spread


def _error_axis(shown: list[Tuning], report: Results, say: Words, training: bool = True) -> Axis:
    """A model that is far worse than guessing runs off the top."""
    series = []
    for tuning in shown:
        series += [floats(tuning.held_out), *_bounds(tuning), floats(tuning.unsearched_held_out)]
        series += [floats(tuning.training), floats(tuning.unsearched_training)] * training
    guessing = report.validation.baseline.get(report.traits.metric) or np.inf
    lowest = span(*(tuning.held_out for tuning in shown), pad=0).low
    values = np.clip(np.concatenate(series), 0, FAR_WORSE * max(guessing, lowest))
    return span(values, title=error_title(report, say))


def _held_out(on: Chart, tuning: Tuning, colour: str, banded: bool = True) -> None:
    """The held-out error, with a standard error either side: all along it, or at the chosen value."""
    low, high = _bounds(tuning)
    nearest = _chosen(tuning)
    if banded:
        marks.band(on, tuning.values, low, high, colour, 0.13)
    else:
        marks.whiskers(on, tuning.chosen, low[nearest], high[nearest], colour, 0.8)
    on.line(tuning.values, tuning.held_out, colour)
    marks.ring(on, tuning.chosen, tuning.held_out[nearest], colour, 5.5)
