"""From probabilities to decisions."""

import numpy as np
from contourpy import contour_generator

from regreport.render import numbers
from regreport.render.plots import marks
from regreport.render.plots.axis import floats, shares, span
from regreport.render.plots.catalogue import check_panels
from regreport.render.plots.layout import Entry, chart, key
from regreport.render.plots.sheet import Chart, Sheet
from regreport.render.plots.style import ACCENT, INK, MUTED, OKABE_ITO, PALE, SECOND, class_colour, tint
from regreport.render.plots.tags import tag
from regreport.render.plots.text import shorten
from regreport.render.plots.words import Words
from regreport.report.classification import Classification, Map
from regreport.report.plots import Panel
from regreport.report.results import Results


def _results(report: Results) -> Classification:
    assert report.classification is not None
    return report.classification


def roc(sheet: Sheet, report: Results, say: Words) -> None:
    results, classes = _results(report), report.data.classes
    if len(classes) == 2:
        on = chart(sheet, shares(say("false_alarm_rate")), shares(say("recall")))
        marks.diagonal(on)
        if event := results.per_class.get(classes[1]):
            marks.curve(on, event.roc)
        (cleared, false_alarms), (missed, found) = results.confusion
        _operating_point(sheet, on, _share(false_alarms, cleared), _share(found, missed), results, say)
        tag(sheet, on, say("auc", value=numbers.fixed(results.auc, 3)), 0.75, 0.1)
        return
    shown = {name: results.per_class[name] for name in classes if name in results.per_class}
    texts = {
        name: say("class_auc", outcome=shorten(name, 70, among=classes), value=numbers.fixed(result.auc, 2))
        for name, result in shown.items()
    }
    cell = key(sheet, _class_entries(report, say, texts))
    on = chart(sheet, shares(say("false_alarm_rate")), shares(say("recall")), cell)
    marks.diagonal(on)
    for name, result in reversed(shown.items()):
        marks.curve(on, result.roc, class_colour(classes.index(name)))


def precision_recall(sheet: Sheet, report: Results, say: Words) -> None:
    results = _results(report)
    on = chart(sheet, shares(say("recall")), shares(say("precision")))
    (cleared, false_alarms), (missed, found) = results.confusion
    rate = _share(missed + found, cleared + false_alarms)
    marks.rule(on, y=rate)
    marks.curve(on, results.precision_recall)
    _operating_point(sheet, on, _share(found, missed), _share(found, false_alarms), results, say)
    tag(sheet, on, say("guessing"), np.linspace(0.1, 0.9, 5), [rate] * 5, MUTED)


def _share(part: int, rest: int) -> float:
    return part / (part + rest) if part + rest else np.nan


def _operating_point(
    sheet: Sheet, on: Chart, x: float, y: float, results: Classification, say: Words
) -> None:
    on.dots(x, y, SECOND, 5)
    tag(sheet, on, say("threshold_in_use", value=numbers.percent(results.threshold)), x, y, SECOND)


def calibration(sheet: Sheet, report: Results, say: Words) -> None:
    _calibration(sheet, _results(report).calibration, report, say)


def check_calibration(sheet: Sheet, report: Results, say: Words) -> None:
    _calibration(sheet, check_panels(report)["check_calibration"], report, say)


def _calibration(sheet: Sheet, panel: Panel, report: Results, say: Words) -> None:
    title = say("predicted_chance_any")
    if len(report.data.classes) == 2:
        title = say("predicted_chance", outcome=say.outcome())
    bins = panel.curve
    x = span(panel.x, [0], title=title, style="percent")
    heights = [*panel.y, *panel.x, *(bins.high if bins else []), 0]
    on = chart(sheet, x, span(heights, title=say("observed_share"), style="percent"))
    marks.diagonal(on)
    if bins and bins.low and bins.high:
        marks.whiskers(on, bins.x, bins.low, bins.high, size=0.8)
    on.dots(panel.x, panel.y, size=3.8)


def tradeoff(sheet: Sheet, report: Results, say: Words) -> None:
    results = _results(report)
    errors = results.tradeoff
    assert errors is not None
    on = chart(sheet, shares(say("threshold")), shares(say("error_rate")))
    at = floats(errors.thresholds)
    lines = {"missed": (floats(errors.missed), SECOND), "false_alarms": (floats(errors.false_alarms), ACCENT)}
    for rates, colour in lines.values():
        on.line(at, rates, colour)
    if results.threshold is not None:
        marks.rule(on, x=results.threshold)
        text = say("threshold_in_use", value=numbers.percent(results.threshold))
        tag(sheet, on, text, [results.threshold] * 4, [0.96, 0.8, 0.6, 0.4])
    every = slice(len(at) // 12, None, max(len(at) // 8, 1))
    for name, (rates, colour) in lines.items():
        tag(sheet, on, say(name), at[every], rates[every], colour)


def boundary(sheet: Sheet, report: Results, say: Words) -> None:
    """Each class's region is where the model would name it, at the threshold in use."""
    results = _results(report)
    plane = results.boundary
    assert plane is not None
    x = span(plane.grid_x or plane.x, title=say.title(plane.x_name), pad=0)
    y = span(plane.grid_y or plane.y, title=say.title(plane.y_name), pad=0)
    on = chart(sheet, x, y, key(sheet, _class_entries(report, say)))
    scores = floats(plane.grid)
    if len(scores) == 2 and results.threshold is not None:
        scores = np.stack([np.full_like(scores[1], results.threshold), scores[1]])
    edges: list = []
    for position in range(len(scores) if plane.grid else 0):
        lead = scores[position] - np.delete(scores, position, axis=0).max(axis=0)
        tracer = contour_generator(
            plane.grid_x, plane.grid_y, lead, fill_type="OuterOffset", line_type="Separate"
        )
        rings = [r for p, ends in zip(*tracer.filled(0, 2), strict=True) for r in np.split(p, ends[1:-1])]
        on.area(*_joined(rings), tint(class_colour(position), 0.1))
        edges += tracer.lines(0)
    _rows_by_class(on, plane)
    on.line(*_joined(edges), INK, 0.9)


def _joined(pieces: list) -> tuple[np.ndarray, np.ndarray]:
    points = np.vstack([np.empty((0, 2)), *(np.vstack([piece, [np.nan, np.nan]]) for piece in pieces)])
    return points[:, 0], points[:, 1]


def discriminant(sheet: Sheet, report: Results, say: Words) -> None:
    plane = _results(report).discriminant
    assert plane is not None
    x, y = (
        span(plane.x, title=say("discriminant", number=1)),
        span(plane.y, title=say("discriminant", number=2)),
    )
    _rows_by_class(chart(sheet, x, y, key(sheet, _class_entries(report, say))), plane)


def _rows_by_class(on: Chart, plane: Map) -> None:
    """The commonest class first, so that it does not bury a rare one."""
    classes = np.asarray(plane.classes, dtype=int)
    size = float(np.interp(len(classes), [100, 600], [3.4, 2.4]))
    for position in np.argsort(-np.bincount(classes), kind="stable"):
        own = classes == position
        on.dots(floats(plane.x)[own], floats(plane.y)[own], class_colour(position), round(size, 1), 0.7)


def _class_entries(report: Results, say: Words, texts: dict[str, str] | None = None) -> list[Entry]:
    classes = report.data.classes
    entries = [
        Entry(texts.get(name, name) if texts else name, "line" if texts else "dots", colour)
        for name, colour in zip(classes, OKABE_ITO, strict=False)
    ]
    if len(classes) > len(entries):
        entries.append(Entry(say("others", count=len(classes) - len(entries)), entries[0].kind, PALE))
    return entries
