"""What a plot consists of: charts of lines, areas and dots, and labels. Lengths are in points, y upward."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.render.plots.axis import Axis, floats
from regreport.render.plots.style import ACCENT, FRAME, GRID, INK, SMALL
from regreport.render.plots.text import width

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
BASELINE = 0.32  # how far a line's baseline lies below its middle, in type sizes


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.bottom <= other.bottom and other.top <= self.top


@dataclass(frozen=True)
class Layer:
    """Marks in one style. NaN ends a line or an area's outline, and starts the next."""

    kind: Literal["line", "area", "dots"]
    x: Floats
    y: Floats
    colour: str
    size: float = 0.0  # a line's width or a dot's diameter
    alpha: float = 1.0
    dash: tuple[float, ...] = ()
    marker: str = "o"  # matplotlib's name for the shape of the dots

    def pieces(self) -> list[Floats]:
        """The unbroken runs of points."""
        points = np.column_stack([self.x, self.y])
        known = np.concatenate([[False], np.isfinite(points).all(axis=1), [False]])
        return [points[start:end] for start, end in np.flatnonzero(np.diff(known)).reshape(-1, 2)]

    def points(self) -> Floats:
        return np.column_stack([self.x, self.y])[np.isfinite(self.x) & np.isfinite(self.y)]


@dataclass(frozen=True)
class Label:
    """One line of text. (x, y) is halfway up the line, and `align` of the way along it."""

    text: str
    x: float
    y: float
    align: float = LEFT
    size: float = SMALL
    colour: str = INK
    bold: bool = False
    upright: bool = False  # reads from bottom to top

    @property
    def anchor(self) -> tuple[float, float]:
        """The point on its baseline that is level with (x, y)."""
        down = BASELINE * self.size
        return (self.x + down, self.y) if self.upright else (self.x, self.y - down)

    @property
    def box(self) -> Box:
        length, half = width(self.text, self.size, self.bold), self.size / 2
        start, end = -self.align * length, (1 - self.align) * length
        if self.upright:
            return Box(self.x - half, self.y + start, self.x + half, self.y + end)
        return Box(self.x + start, self.y - half, self.x + end, self.y + half)


@dataclass
class Chart:
    """One pair of axes. Its layers are in the data's units; its labels are placed on the sheet."""

    box: Box
    x: Axis
    y: Axis
    tick_size: float = SMALL
    framed: bool = True
    layers: list[Layer] = field(default_factory=list)
    x_title: Label | None = None
    y_title: Label | None = None

    def place(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        """From the data's units to the sheet. Renderers misdraw what lies absurdly far outside."""
        across, up = self.x.share(x).clip(-50, 50), self.y.share(y).clip(-50, 50)
        return self.box.left + across * self.box.width, self.box.bottom + up * self.box.height

    def at(self, x: float | None, y: float | None) -> tuple[float, float]:
        across, up = self.place(x, y)
        return float(across[0]), float(up[0])

    def add(self, layer: Layer) -> None:
        if len(layer.points()):
            self.layers.append(layer)

    def line(
        self, x: Any, y: Any, colour: str = ACCENT, size: float = 1.3, dash: tuple[float, ...] = ()
    ) -> None:
        self.add(Layer("line", floats(x), floats(y), colour, size, dash=dash))

    def dots(self, x: Any, y: Any, colour: str = ACCENT, size: float = 4.0, alpha: float = 1.0) -> None:
        self.add(Layer("dots", floats(x), floats(y), colour, size, alpha))

    def area(self, x: Any, y: Any, colour: str = ACCENT, alpha: float = 1.0) -> None:
        self.add(Layer("area", floats(x), floats(y), colour, alpha=alpha))

    def placed_layers(self) -> Iterator[Layer]:
        for layer in self.layers:
            x, y = self.place(layer.x, layer.y)
            yield replace(layer, x=x, y=y)

    def tick_labels(self) -> Iterator[Label]:
        size = self.tick_size
        across, up = self.place(list(self.x.ticks), list(self.y.ticks))
        for x, text in zip(across.tolist(), self.x.ticks.values(), strict=True):
            if self.x.upright:
                yield Label(text, x, self.box.bottom - 3, RIGHT, size, self.x.colour, upright=True)
            else:
                yield Label(text, x, self.box.bottom - 3 - size / 2, CENTRE, size, self.x.colour)
        for y, text in zip(up.tolist(), self.y.ticks.values(), strict=True):
            yield Label(text, self.box.left - 3, y, RIGHT, size, self.y.colour)

    def backdrop(self) -> Iterator[Layer]:
        """Grid lines at the numbered ticks, and the frame."""
        left, bottom, right, top = self.box
        x, y = self.place(*([] if axis.style == "levels" else list(axis.ticks) for axis in (self.x, self.y)))
        lines = np.hstack([outlines([x, x], [bottom, top]), outlines([left, right], [y, y])])
        yield Layer("line", lines[0], lines[1], GRID, 0.5)
        if self.framed:
            yield Layer("line", floats([left, left, right]), floats([top, bottom, bottom]), FRAME, 0.6)


@dataclass
class Sheet:
    width: float
    height: float
    region: str  # whose forms the CJK characters take
    names: list[str]  # of the columns, which must stay distinct when they are cut
    charts: list[Chart] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)  # over the charts: a key's samples, leader lines
    labels: list[Label] = field(default_factory=list)

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def strata(self) -> Iterator[tuple[Box | None, list[Layer]]]:
        """Every layer in the sheet's units, from back to front, with the box that clips it."""
        backdrops = [layer for chart in self.charts for layer in chart.backdrop()]
        styles = [[layer for layer in backdrops if layer.colour == colour] for colour in (GRID, FRAME)]
        yield None, [_joined(layers) for layers in styles if layers]
        for chart in self.charts:
            yield chart.box, list(chart.placed_layers())
        yield None, self.layers

    def all_labels(self) -> list[Label]:
        ticks = [label for chart in self.charts for label in chart.tick_labels()]
        titles = [title for chart in self.charts for title in (chart.x_title, chart.y_title) if title]
        return [label for label in ticks + titles + self.labels if label.text]


def _joined(layers: list[Layer]) -> Layer:
    """Lines of one style as one layer, which is quicker to draw."""
    x, y = np.hstack([np.c_[[layer.x, layer.y], [np.nan] * 2] for layer in layers])
    return replace(layers[0], x=x, y=y)


def outlines(xs: list[Any], ys: list[Any]) -> tuple[Floats, Floats]:
    """Many shapes as one layer's x and y. Each item is one corner: of every shape, or shared by all."""
    corners = np.broadcast_arrays(*map(floats, [*xs, np.nan, *ys, np.nan]))
    half = len(corners) // 2
    return np.column_stack(corners[:half]).ravel(), np.column_stack(corners[half:]).ravel()
