"""A sheet as a matplotlib Figure with ordinary Axes, in the data's units, for a user to show or change."""

from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Affine2D

from regreport.render.plots import lettering
from regreport.render.plots.sheet import CENTRE, LEFT, RIGHT, Chart, Label, Layer, Sheet, tick_colour
from regreport.render.plots.style import FRAME, GRID, WHITE
from regreport.render.plots.to_png import path_of

ALIGNMENTS = {LEFT: "left", CENTRE: "center", RIGHT: "right"}
# A Figure's text is fitted to the pixels when it is shown, which can widen it past the room it was given.
SNUG = 0.96


def to_figure(sheet: Sheet) -> Figure:
    # Artists read rcParams when they are made, so all are made here, under the defaults.
    with matplotlib.style.context("default"):
        figure = Figure((sheet.width / 72, sheet.height / 72), dpi=150, facecolor=WHITE)
        FigureCanvasAgg(figure)
        on_sheet = Affine2D().scale(1 / sheet.width, 1 / sheet.height) + figure.transFigure
        for chart in sheet.charts:
            _add_axes(figure, sheet, chart)
        for layer in sheet.layers:
            figure.add_artist(_artist(layer)).set_transform(on_sheet)
        for label in sheet.labels:
            if label.text:
                x, y = _anchor(label)
                figure.text(x / sheet.width, y / sheet.height, lettering.plain(label.text), **_type(label))
    return figure


def _add_axes(figure: Figure, sheet: Sheet, chart: Chart) -> None:
    box = chart.box
    axes: Axes = figure.add_axes(
        (
            box.left / sheet.width,
            box.bottom / sheet.height,
            box.width / sheet.width,
            box.height / sheet.height,
        )
    )
    scales = ["log" if axis.style == "log" else "linear" for axis in (chart.x, chart.y)]
    axes.set(xscale=scales[0], yscale=scales[1], axisbelow=True)
    for side, spine in axes.spines.items():
        spine.set(visible=chart.framed and side in ("left", "bottom"), color=FRAME, linewidth=0.6)
    for drawn, axis, title in ((axes.xaxis, chart.x, chart.x_title), (axes.yaxis, chart.y, chart.y_title)):
        texts = [lettering.plain(text) for text in axis.ticks.values()]
        font = _font("".join(texts), chart.tick_size, bold=False)
        drawn.set_tick_params(length=0, pad=3)
        drawn.set_minor_locator(NullLocator())
        drawn.set_ticks(list(axis.ticks), texts, font=font, color=tick_colour(axis), parse_math=False)
        if axis.style != "levels":
            drawn.grid(color=GRID, linewidth=0.5)
        if title and title.text:
            x, y = _anchor(title)
            drawn.set_label_text(lettering.plain(title.text), **_type(title))
            drawn.set_label_coords(x / sheet.width, y / sheet.height, figure.transFigure)
    x_ends, y_ends = ((axis.low, axis.high)[:: -1 if axis.falling else 1] for axis in (chart.x, chart.y))
    axes.set(xlim=x_ends, ylim=y_ends)
    for layer in chart.layers:
        if len(layer.points()):
            axes.add_artist(_artist(layer)).set_zorder(2)  # one level for all keeps their order


def _artist(layer: Layer) -> Artist:
    if layer.kind == "area":
        return PathPatch(path_of(layer), facecolor=layer.colour, alpha=layer.alpha, linewidth=0)
    line = Line2D(layer.x, layer.y, color=layer.colour, alpha=layer.alpha, solid_capstyle="butt")
    if layer.kind == "dots":
        line.set(linestyle="none", marker="o", markersize=layer.size, markeredgewidth=0)
    else:
        dashes = [length / layer.size for length in layer.dash]  # matplotlib scales them by the width
        line.set(linewidth=layer.size, linestyle=(0, dashes) if dashes else "solid")
    return line


def _anchor(label: Label) -> tuple[float, float]:
    x, y = label.origin
    return (x, label.y) if label.upright else (label.x, y)


def _type(label: Label) -> dict[str, Any]:
    return {
        "font": _font(lettering.plain(label.text), label.size, label.bold),
        "color": label.colour,
        "horizontalalignment": ALIGNMENTS[label.align],
        "verticalalignment": "baseline",
        "rotation": 90 * label.upright,
        "rotation_mode": "anchor",
        "parse_math": False,
    }


def _font(text: str, size: float, bold: bool) -> FontProperties:
    files = lettering.font_files(text, bold)
    if len(files) == 1:
        return FontProperties(fname=files[0], size=SNUG * size)
    # matplotlib falls back from one font to the next only among families that it knows by name.
    return FontProperties(
        family=[_family(file) for file in lettering.font_files(text, False)], size=SNUG * size
    )


@cache
def _family(file: Path) -> str:
    fontManager.addfont(file)
    return get_font(str(file)).family_name
