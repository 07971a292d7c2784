"""A report's plots, drawn from the Results alone.

Each plot is a function that lays marks and labels out on a `Sheet`, and matplotlib draws the sheet. The
layout is settled beforehand because matplotlib's own layout engines cost several times what drawing does.
"""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from regreport.errors import RegreportError
from regreport.render.matplotlib_loader import load_matplotlib
from regreport.render.plots.answer import page_one
from regreport.render.plots.catalogue import DRAWN_BY, Size, all_sizes, phone_size, sizes
from regreport.report.results import Results
from regreport.settings import Presentation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regreport.render.plots.sheet import Sheet

__all__ = ["figure", "figures", "image", "page_one", "pdf_pages", "phone_image", "sizes"]


def figure(report: Results, name: str, presentation: Presentation) -> "Figure":
    """The plot as a Figure with ordinary Axes, which pyplot does not know of and rcParams do not style."""
    return _module("artists").with_axes(drawing(report, name, presentation))


def figures(report: Results, presentation: Presentation) -> "dict[str, Figure]":
    """Every plot, also those that the written report leaves out."""
    return _module("artists").Gallery(
        {name: figure(report, name, presentation) for name in all_sizes(report)}
    )


def image(report: Results, name: str, presentation: Presentation, form: Literal["svg", "png"]) -> bytes:
    """The plot as a file that needs no font. The same report gives the same bytes."""
    return _module("files").image(drawing(report, name, presentation), form)


def phone_image(report: Results, presentation: Presentation) -> bytes:
    """Page one's plot as an SVG, laid out for a narrow screen."""
    sheet = drawing(report, page_one(report) or "", presentation, phone_size(report))
    return _module("files").image(sheet, "svg")


def pdf_pages(report: Results, names: Sequence[str], presentation: Presentation) -> bytes:
    """A PDF with one of these plots on each page."""
    return _module("files").pdf([drawing(report, name, presentation) for name in names])


def drawing(report: Results, name: str, presentation: Presentation, size: Size | None = None) -> "Sheet":
    available = all_sizes(report)
    if name not in available:
        raise RegreportError(f"This report has no plot named {name!r}. It has: {', '.join(available)}.")
    width, height = size or available[name]
    say = _module("words").Words(report, presentation)
    blank = _module("sheet").Sheet(width * 72, height * 72, say.region, say.names)
    getattr(_module(DRAWN_BY[name]), name)(blank, report, say)
    return blank


def _module(name: str) -> ModuleType:
    """The modules that draw are loaded on use, since matplotlib is slow to import."""
    load_matplotlib()
    return import_module(f"{__name__}.{name}")
