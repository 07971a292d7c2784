"""A report's plots, drawn from the Results alone.

Each plot is a function that lays marks out on a `Sheet`. A sheet becomes a PNG or an SVG directly, or a
Figure with ordinary Axes for a user. Building Axes, ticks and Text objects is most of what matplotlib costs,
so the report's own images go without them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

from regreport.errors import RegreportError
from regreport.render.plots.catalogue import DRAWN_BY, sizes
from regreport.report.results import Results
from regreport.settings import Presentation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regreport.render.plots.sheet import Sheet

__all__ = ["figure", "image", "sizes"]


def figure(report: Results, name: str, presentation: Presentation) -> "Figure":
    """The plot as a Figure that pyplot does not know of, styled without rcParams."""
    from regreport.render.plots.to_figure import to_figure

    return to_figure(drawing(report, name, presentation))


def image(report: Results, name: str, presentation: Presentation, form: Literal["svg", "png"]) -> bytes:
    """The plot as a file that needs no font. The same report gives the same bytes."""
    if form == "svg":
        from regreport.render.plots.to_svg import to_svg

        return to_svg(drawing(report, name, presentation))
    from regreport.render.plots.to_png import to_png

    return to_png(drawing(report, name, presentation))


def drawing(report: Results, name: str, presentation: Presentation) -> "Sheet":
    from regreport.render.plots.sheet import Sheet
    from regreport.render.plots.words import words_of

    available = sizes(report)
    if name not in available:
        raise RegreportError(f"This report has no plot named {name!r}. It has: {', '.join(available)}.")
    width, height = available[name]
    blank = Sheet(width * 72, height * 72)
    draw = getattr(import_module(f"{__name__}.{DRAWN_BY[name]}"), name)
    draw(blank, report, words_of(presentation))
    return blank
