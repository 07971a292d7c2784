"""What a plot holds, so that its caption mentions nothing else. Imports no matplotlib."""

from typing import NamedTuple

from regreport.render.plots import answer
from regreport.render.plots.catalogue import coefficient_labels, cook_contours, panels_of
from regreport.report.plots import Panel, bulk
from regreport.report.results import Results


class Drawn(NamedTuple):
    column: str  # that page one's plot is about
    points: bool
    sampled: bool
    far: bool  # points beyond the axes, shown at their edge
    bins: bool
    curve: bool
    band: bool
    bars: bool
    marks: bool
    contours: bool
    twins: bool  # columns that move with the one shown
    omits: bool  # some of the coefficients
    grey: bool  # effects that the report does not claim


def drawn(plot: str, report: Results) -> Drawn:
    panels = panels_of(report, plot)
    plane = getattr(report.classification, plot, None) if plot in ("boundary", "discriminant") else None
    sides = [side for panel in panels for side in _limited(plot, panel, report) if side]
    lead, columns = answer.leading(report), {panel.name for panel in panels}
    coefficients = report.explained.coefficients.values()
    return Drawn(
        column=panels[0].name if plot == "line" else lead.column if lead else "",
        points=any(panel.x for panel in panels),
        sampled=any(panel.sampled and (panel.x or panel.bins) for panel in panels)
        or (plane is not None and len(plane.x) < report.data.rows_used and not report.settings.no_points),
        far=any(bulk(side) != (min(side), max(side)) for side in sides),
        bins=any(panel.bins for panel in panels) or (plane is not None and report.settings.no_points),
        curve=any(panel.curve for panel in panels),
        band=any(panel.curve and panel.curve.low for panel in panels),
        bars=any(panel.groups and panel.groups.low for panel in panels),
        marks=any(panel.marks for panel in panels),
        contours=plot == "leverage" and bool(cook_contours(report)),
        twins=any(effect.moves_with for effect in report.effects if effect.column in columns),
        omits=plot == "coefficients"
        and len(coefficient_labels(report)) < len({c.label for c in coefficients if c.term}),
        grey=plot == "effects" and not all(answer.claimed(e, report) for e, _ in answer.effect_rows(report)),
    )


def _limited(plot: str, panel: Panel, report: Results) -> list[list[float]]:
    """The coordinates whose axes show only their bulk. Some plots are there to show what is far."""
    logged = plot == "line" and f"log({panel.name})" in report.explained.terms
    whole = plot in ("binned_residuals", "check_calibration", "series") or logged
    sides = [] if whole else [panel.y] if plot in ("leverage", "qq") else [panel.x, panel.y]
    return [[value for value in side if value is not None] for side in sides]
