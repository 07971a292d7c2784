"""A sheet as a matplotlib Figure."""

import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox

from regreport.render import fonts
from regreport.render.plots.sheet import CENTRE, LEFT, RIGHT, Chart, Label, Layer, Sheet
from regreport.render.plots.style import FRAME, GRID, WHITE
from regreport.render.plots.text import font, plain

ALIGNMENTS = {LEFT: "left", CENTRE: "center", RIGHT: "right"}
# Hinting would widen text past the room that it was measured for. The salt makes an SVG's ids repeatable.
SETTINGS = {"text.hinting": "no_hinting", "text.parse_math": False, "svg.hashsalt": "regreport"}
OUTLINED: list[dict[str, Any]] = [{"alpha": 0}, {"path_effects": [Normal()]}]
_styling = threading.RLock()


@contextmanager
def own_style(**settings: Any) -> Iterator[None]:
    """rcParams belong to the whole process, so one thread at a time sets the user's aside."""
    with _styling, matplotlib.style.context(["default", SETTINGS | settings]):
        yield


class Plot(Figure):
    """A Figure that keeps its style wherever it is drawn, and shows in a notebook without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        with own_style():
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(file := BytesIO(), format="png", dpi=240)
        return file.getvalue(), {"width": round(120 * self.get_figwidth())}


class Gallery(dict[str, Plot]):
    """Figures by name, which a notebook shows together."""

    def _repr_html_(self) -> str:
        pictures = {escape(name): plot._repr_png_() for name, plot in self.items()}
        return "".join(
            f'<p><code>{name}</code><br><img alt="{name}" width="{size["width"]}" '
            f'src="data:image/png;base64,{b64encode(png).decode()}"></p>'
            for name, (png, size) in pictures.items()
        )


def with_axes(sheet: Sheet) -> Plot:
    """With ordinary Axes in the data's units, for a user to show or change."""
    with own_style():
        figure = Plot((sheet.width / 72, sheet.height / 72), dpi=150, facecolor=WHITE)
        FigureCanvasAgg(figure)
        on_sheet = _begin(figure, sheet)
        for chart in sheet.charts:
            _add_axes(figure, sheet, chart, on_sheet)
        for layer in sheet.layers:
            figure.add_artist(_artist(layer)).set_transform(on_sheet)
        for label in sheet.labels:
            if label.text:
                figure.text(*label.anchor, plain(label.text), transform=on_sheet, **_type(label, sheet))
    return figure


def flat(sheet: Sheet, outlined: bool = False) -> Figure:
    """The same picture without Axes, whose making would take most of the time. Call it under `own_style`.

    `outlined` draws the labels as shapes, over invisible text that a search can find.
    """
    figure = Figure((sheet.width / 72, sheet.height / 72), facecolor=WHITE)
    on_sheet = _begin(figure, sheet)
    for clip, layers in sheet.strata():
        for layer in layers:
            artist = figure.add_artist(_artist(layer))
            artist.set_transform(on_sheet)
            artist.set_clip_box(clip and TransformedBbox(Bbox.from_extents(*clip), on_sheet))
    for label in sheet.all_labels():
        for look in OUTLINED if outlined else [{}]:
            text = Text(*label.anchor, plain(label.text), **(_type(label, sheet) | look))
            figure.add_artist(text).set_transform(on_sheet)
    return figure


def _begin(figure: Figure, sheet: Sheet) -> Transform:
    fonts.warn_of_missing("".join(label.text for label in sheet.all_labels()))
    return Affine2D().scale(1 / sheet.width, 1 / sheet.height) + figure.transFigure


def _add_axes(figure: Figure, sheet: Sheet, chart: Chart, on_sheet: Transform) -> None:
    box, (across, up) = chart.box, sheet.box[2:]
    axes = figure.add_axes((box.left / across, box.bottom / up, box.width / across, box.height / up))
    scales = ["log" if axis.logarithmic else "linear" for axis in (chart.x, chart.y)]
    axes.set(xscale=scales[0], yscale=scales[1], axisbelow=True)
    for side, spine in axes.spines.items():
        spine.set(visible=chart.framed and side in ("left", "bottom"), color=FRAME, linewidth=0.6)
    for drawn, axis, title in ((axes.xaxis, chart.x, chart.x_title), (axes.yaxis, chart.y, chart.y_title)):
        texts = [plain(text) for text in axis.ticks.values()]
        face = font("".join(texts), chart.tick_size, False, sheet.region)
        drawn.set_tick_params(length=0, pad=3, labelrotation=90 * axis.upright)
        drawn.set_minor_locator(NullLocator())
        drawn.set_ticks(list(axis.ticks), texts, font=face, color=axis.colour)
        if axis.style != "levels":
            drawn.grid(color=GRID, linewidth=0.5)
        if title and title.text:
            drawn.set_label_text(plain(title.text), **_type(title, sheet))
            drawn.set_label_coords(*title.anchor, on_sheet)
    x_ends, y_ends = ((axis.low, axis.high)[:: -1 if axis.falling else 1] for axis in (chart.x, chart.y))
    axes.set(xlim=x_ends, ylim=y_ends)
    for layer in chart.layers:
        axes.add_artist(_artist(layer))


def _artist(layer: Layer) -> Artist:
    """All on one level, which keeps their order."""
    shared: dict[str, Any] = {"color": layer.colour, "alpha": layer.alpha, "zorder": 2}
    if layer.kind == "area":
        rings = [Path(np.vstack([piece, piece[:1]]), closed=True) for piece in layer.pieces()]
        return PathPatch(Path.make_compound_path(*rings), linewidth=0, snap=False, **shared)
    if layer.kind == "dots":
        shared |= {
            "linestyle": "none",
            "marker": layer.marker,
            "markersize": layer.size,
            "markeredgewidth": 0,
        }
    else:
        dashes = [length / layer.size for length in layer.dash]  # matplotlib scales them by the width
        shared |= {"linewidth": layer.size, "linestyle": (0, dashes) if dashes else "-"}
    return Line2D(layer.x, layer.y, solid_capstyle="butt", **shared)


def _type(label: Label, sheet: Sheet) -> dict[str, Any]:
    return {
        "fontproperties": font(plain(label.text), label.size, label.bold, sheet.region),
        "fontfeatures": ["-liga"],  # a search of the PDF would miss a word that has a ligature
        "color": label.colour,
        "horizontalalignment": ALIGNMENTS[label.align],
        "verticalalignment": "baseline",
        "rotation": 90 * label.upright,
        "rotation_mode": "anchor",
    }
