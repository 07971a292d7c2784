"""Labels on points and lines, placed so that none meets another."""

from itertools import product

import numpy as np

from regreport.render.plots.axis import floats
from regreport.render.plots.sheet import CENTRE, Box, Chart, Label, Layer, Sheet
from regreport.render.plots.style import INK, PALE, SMALL, TINY
from regreport.render.plots.text import shorten, width

# Where a tag may go, as steps from its point: beside it first, then above, below and diagonally.
DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (0.7, 0.7), (-0.7, 0.7), (0.7, -0.7), (-0.7, -0.7))
DISTANCES = (3.5, 10.0, 18.0, 28.0)


def tag(
    sheet: Sheet, on: Chart, text: str, x: object, y: object, colour: str = INK, size: float = SMALL
) -> None:
    """Labels a point, or the clearest of several, where it hides least and meets no other label.

    A leader line joins a label that had to move away. With no free place at all, it is left out.
    """
    text = shorten(text, on.box.width - 6, size)
    half = (width(text, size) / 2 + 1, size / 2 + 0.5)
    taken = [label.box for label in sheet.labels]
    places = []
    for point in np.column_stack(on.place(x, y)).tolist():
        if not on.box.holds(Box(*point, *point)):
            continue
        for distance, (order, (dx, dy)) in product(DISTANCES, enumerate(DIRECTIONS)):
            end = (point[0] + dx * distance, point[1] + dy * distance)
            middle = (end[0] + round(dx) * half[0], end[1] + round(dy) * half[1])
            box = Box(middle[0] - half[0], middle[1] - half[1], middle[0] + half[0], middle[1] + half[1])
            if on.box.holds(box) and not any(map(box.meets, taken)):
                leader = (point, end) if distance > DISTANCES[0] else None
                places.append((middle, distance / 5 + order / 50, leader))
    if not places:
        return
    middles, costs, leaders = zip(*places, strict=True)
    ink, centres = _ink(on).T, floats(middles).T[:, :, None]
    hidden = ((np.abs(ink[0] - centres[0]) < half[0] + 1) & (np.abs(ink[1] - centres[1]) < half[1] + 1)).sum(
        1
    )
    best = int(np.argmin(2 * hidden + costs))
    sheet.labels.append(Label(text, middles[best][0], middles[best][1], CENTRE, size, colour))
    if leaders[best]:
        across, up = floats(leaders[best]).T
        sheet.layers.append(Layer("line", across, up, PALE, 0.5))


def _ink(on: Chart) -> np.ndarray:
    """The chart's dots, and points every few steps along its lines and outlines."""
    points: list[np.ndarray] = [np.empty((0, 2))]
    for layer in on.placed_layers():
        if layer.kind == "dots":
            points.append(layer.points())
        for piece in layer.pieces() if layer.kind != "dots" else []:
            along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(piece, axis=0).T))])
            steps = np.linspace(0, along[-1], int(min(along[-1] / 3, 200)) + 2)
            points.append(np.column_stack([np.interp(steps, along, part) for part in piece.T]))
    return np.concatenate(points)


def margin_labels(sheet: Sheet, on: Chart, entries: list[tuple[str, float, str]]) -> None:
    """Names lines at their right ends, from (text, y, colour), moved apart as little as they need."""
    placed = sorted((on.at(None, y)[1], text, colour) for text, y, colour in entries)
    pitch = TINY + 1
    heights: list[float] = []
    for wanted, _, _ in placed:
        heights.append(max(wanted, heights[-1] + pitch if heights else on.box.bottom + 2))
    for i in reversed(range(len(heights))):
        heights[i] = min(heights[i], heights[i + 1] - pitch if i + 1 < len(heights) else on.box.top)
    start = on.box.right
    for height, (wanted, text, colour) in zip(heights, placed, strict=True):
        sheet.layers.append(
            Layer("line", floats([start + 1, start + 7]), floats([wanted, height]), colour, 0.4)
        )
        short = shorten(text, sheet.width - start - 10, TINY, among=[entry[0] for entry in entries])
        sheet.labels.append(Label(short, start + 9, height, 0, TINY))
