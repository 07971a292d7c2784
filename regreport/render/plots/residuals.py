"""The plots of the assumption checks."""

import numpy as np

from regreport.render import numbers
from regreport.render.plots import marks
from regreport.render.plots.axis import Axis, floats, levels, span
from regreport.render.plots.catalogue import cook_contours, inflation, panels_of
from regreport.render.plots.layout import chart
from regreport.render.plots.scales import panel_grid, x_axis, xs_of, ys_of
from regreport.render.plots.sheet import Chart, Label, Sheet, outlines
from regreport.render.plots.style import ACCENT, DASHED, MUTED, SECOND, TINY
from regreport.render.plots.tags import tag
from regreport.render.plots.words import Words
from regreport.report.plots import Panel
from regreport.report.results import Results

VIF_LIMITS = (5, 10)


def residuals_fitted(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "residuals_fitted")
    x = x_axis(panel, report, say, _fitted(report, say))
    _about_zero(sheet, panel, x, _residual(report, "linearity", say))


def residuals_order(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "residuals_order")
    x = x_axis(panel, report, say, "" if panel.name else say("row_number"))
    _about_zero(sheet, panel, x, _residual(report, "independence", say))


def _about_zero(sheet: Sheet, panel: Panel, x: Axis, y_title: str) -> None:
    on = chart(sheet, x, span(ys_of(panel), [0], title=y_title))
    marks.rule(on, y=0)
    marks.contents(on, panel)
    marks.flag(sheet, on, panel)


def residuals_predictors(sheet: Sheet, report: Results, say: Words) -> None:
    panels = panels_of(report, "residuals_predictors")
    y = span(*map(ys_of, panels), [0], title=_residual(report, "linearity", say))
    charts = panel_grid(sheet, panels, y, report, say)
    for on, panel in zip(charts, panels, strict=True):
        marks.rule(on, y=0)
        marks.contents(on, panel)


def scale_location(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "scale_location")
    y = span(ys_of(panel), [0], title=_on_scale("root_residual", report, say))
    on = chart(sheet, x_axis(panel, report, say, _fitted(report, say)), y)
    marks.rule(on, y=0.8222)  # the mean of the root of a standard normal's size
    marks.contents(on, panel)
    marks.flag(sheet, on, panel)


def qq(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "qq")
    phrase = "standardised_residual" if "normality" in report.checks else "quantile_residual"
    y = span(ys_of(panel), title=_on_scale(phrase, report, say))
    on = chart(sheet, span(panel.x, xs_of(panel), title=say("normal_quantile")), y)
    marks.curve(on, panel.curve)
    marks.cloud(on, panel)
    marks.flag(sheet, on, panel)


def leverage(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "leverage")
    x = span(panel.x, xs_of(panel), [0], title=say("leverage"))
    y = span(ys_of(panel), [-3, 3], title=_on_scale("standardised_residual", report, say), pad=0.08)
    on = chart(sheet, x, y)
    marks.rule(on, y=0)
    marks.cloud(on, panel)
    parameters = report.checks["influence"].size.get("parameters") or 0
    contours = {d: _cook_contour(on, d * parameters) for d in cook_contours(report)}
    marks.flag(sheet, on, panel)
    for distance, (h, r) in contours.items():
        text = say("cook", distance=numbers.about(distance))
        tag(sheet, on, text, np.r_[h[::4], h[::4]], np.r_[r[::4], -r[::4]], ACCENT, TINY)


def _cook_contour(on: Chart, product: float) -> tuple[np.ndarray, np.ndarray]:
    """Draws where Cook's distance times the number of parameters is `product`."""
    enters = product / (product + max(-on.y.low, on.y.high) ** 2)
    h = np.geomspace(enters, min(on.x.high, 1), 40)
    r = np.sqrt(product * (1 - h) / h)
    on.line(np.r_[h, np.nan, h], np.r_[r, np.nan, -r], ACCENT, 0.8, DASHED)
    return h, r


def vif(sheet: Sheet, report: Results, say: Words) -> None:
    shown = inflation(report)
    values, rows = floats(list(shown.values())), np.arange(len(shown))
    reach = max(values.max(), VIF_LIMITS[-1])
    x = Axis(0.93, reach**1.2, say("vif"), "log")
    on = chart(sheet, x, levels([say.term(term) for term in shown], downward=True))
    for limit in VIF_LIMITS:
        marks.rule(on, x=limit)
    for colour, own in ((ACCENT, values < VIF_LIMITS[0]), (SECOND, values >= VIF_LIMITS[0])):
        on.line(*outlines([1, values[own]], [rows[own]] * 2), colour, 1.2)
        on.dots(values[own], rows[own], colour)
    for row, value in enumerate(shown.values()):
        text = numbers.fixed(value, 1) if value < 100 else numbers.about(value, 2)
        sheet.labels.append(Label(text, sheet.width - 2, on.at(None, row)[1], 1.0, TINY, MUTED))


def binned_residuals(sheet: Sheet, report: Results, say: Words) -> None:
    (panel,) = panels_of(report, "binned_residuals")
    outcome = say.outcome(report.checks["binned_residuals"].outcome)
    bounds = panel.curve.low + panel.curve.high if panel.curve else []
    x = span(panel.x, xs_of(panel), title=say("predicted_chance", outcome=outcome), style="percent")
    on = chart(sheet, x, span(panel.y, bounds, [0], title=say("mean_residual")))
    outside = np.zeros(len(panel.y), bool)
    if panel.curve and len(bounds) == 2 * len(panel.y):
        marks.band(on, panel.curve.x, panel.curve.low, panel.curve.high)
        outside = (floats(panel.y) < floats(panel.curve.low)) | (floats(panel.y) > floats(panel.curve.high))
    marks.rule(on, y=0)
    for colour, own in ((ACCENT, ~outside), (SECOND, outside)):
        on.dots(floats(panel.x)[own], floats(panel.y)[own], colour, 3.4)


def _fitted(report: Results, say: Words) -> str:
    return (
        say("fitted_log", target=say.column(report.data.target))
        if report.explained.log_target
        else say.of_target("fitted")
    )


def _on_scale(phrase: str, report: Results, say: Words) -> str:
    return say(f"{phrase}_log" if report.explained.log_target else phrase)


def _residual(report: Results, check: str, say: Words) -> str:
    if report.traits.predicts == "class":
        return say("residual_class", outcome=report.checks[check].outcome or "")
    if report.data.classes:
        return say("mean_residual")
    return _on_scale("residual", report, say) if "normality" in report.checks else say("pearson_residual")
