"""A sheet as a small SVG.

matplotlib's own writer spends an element on each dot and six decimals on each number, which makes a report's
plots several times larger. Here dots share a path and coordinates are whole twentieths of a point.
"""

from functools import lru_cache

import numpy as np
from matplotlib.path import Path

from regreport.arrays import Floats
from regreport.render.plots import lettering
from regreport.render.plots.sheet import Label, Layer, Sheet

UNITS = 20  # to the point
COATS = 4  # dots within one path do not darken each other, so translucent ones are dealt into several
COMMANDS = {Path.MOVETO: ("M", 1), Path.LINETO: ("L", 1), Path.CURVE3: ("Q", 2), Path.CURVE4: ("C", 3)}


def to_svg(sheet: Sheet) -> bytes:
    width, height = round(sheet.width * UNITS), round(sheet.height * UNITS)
    definitions, body = [], []
    for number, (clip, layers) in enumerate(sheet.strata()):
        marks = "".join(map(_layer, layers))
        if clip:
            x, y, across, up = (round(UNITS * v) for v in (clip.left, clip.bottom, clip.width, clip.height))
            shape = f'<rect x="{x}" y="{y}" width="{across}" height="{up}"/>'
            definitions.append(f'<clipPath id="c{number}">{shape}</clipPath>')
            marks = f'<g clip-path="url(#c{number})">{marks}</g>'
        body.append(marks)
    glyphs: dict[str, int] = {}
    body += [_label(label, glyphs) for label in sheet.all_labels()]
    definitions += [f'<path id="g{number}" d="{_glyph(key)}"/>' for key, number in glyphs.items()]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{sheet.width:g}pt" height="{sheet.height:g}pt" '
        f'viewBox="0 0 {width} {height}"><defs>{"".join(definitions)}</defs>'
        f'<rect width="{width}" height="{height}" fill="#fff"/>'
        f'<g transform="matrix(1 0 0 -1 0 {height})" stroke-linejoin="round">{"".join(body)}</g></svg>'
    ).encode()


def _layer(layer: Layer) -> str:
    pen = f'fill="none" stroke="{layer.colour}" stroke-width="{layer.size * UNITS:g}"'
    if layer.alpha < 1:
        pen += f' stroke-opacity="{layer.alpha:g}"'
    if layer.kind == "dots":  # a dot is a stroke of no length with round ends
        points = layer.points()
        coats = COATS if layer.alpha < 1 else 1
        paths = ["".join(f"M{x} {y}h0" for x, y in _whole(points[coat::coats])) for coat in range(coats)]
        return "".join(f'<path d="{path}" {pen} stroke-linecap="round"/>' for path in paths if path)
    path = "".join("M" + " ".join(f"{x} {y}" for x, y in _whole(piece)) for piece in layer.pieces())
    if layer.kind == "area":
        pen = f'fill="{layer.colour}" fill-opacity="{layer.alpha:g}"'
    elif layer.dash:
        pen += f' stroke-dasharray="{" ".join(f"{length * UNITS:g}" for length in layer.dash)}"'
    return f'<path d="{path}" {pen}/>' if path else ""


def _whole(points: Floats) -> list[list[int]]:
    return np.rint(points * UNITS).astype(int).tolist()


def _label(label: Label, glyphs: dict[str, int]) -> str:
    uses = "".join(
        f'<use href="#g{glyphs.setdefault(key, len(glyphs))}" x="{x:.0f}"'
        + (f' y="{y:.0f}"/>' if y else "/>")
        for key, x, y in lettering.shape(label.text, label.bold).glyphs
    )
    scale = f"{label.size * UNITS / lettering.EM:g}"
    turn = f"0 {scale} -{scale} 0" if label.upright else f"{scale} 0 0 {scale}"
    x, y = (round(UNITS * value) for value in label.origin)
    return f'<g transform="matrix({turn} {x} {y})" fill="{label.colour}">{uses}</g>'


@lru_cache(maxsize=4096)
def _glyph(key: str) -> str:
    outline = lettering.outline(key)
    points = np.rint(outline.vertices).astype(int).tolist()
    codes = np.asarray(outline.codes).tolist()
    parts, at = [], 0
    while at < len(codes):
        command, count = COMMANDS.get(codes[at], ("Z", 0))
        parts.append(command + " ".join(f"{x} {y}" for x, y in points[at : at + count]))
        at += max(count, 1)
    return "".join(parts)
