"""A sheet as the operators of a PDF form: sharp at any size, and quicker than painting pixels or parsing SVG.

The form is `sheet.width` by `sheet.height` points. `/A35 gs` asks for a graphics state with 35% opacity.
"""

from functools import lru_cache

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.path import Path

from regreport.render.plots import lettering
from regreport.render.plots.sheet import Label, Layer, Sheet

UNITS = 20  # to the point; whole numbers are shorter to write
OPERATORS = {Path.MOVETO: ("m", 1), Path.LINETO: ("l", 1), Path.CURVE3: ("c", 2), Path.CURVE4: ("c", 3)}


def to_pdf(sheet: Sheet) -> bytes:
    parts = [f"{1 / UNITS} 0 0 {1 / UNITS} 0 0 cm 1 j"]
    for clip, layers in sheet.strata():
        parts.append("q")
        if clip:
            corner_and_size = (clip.left, clip.bottom, clip.width, clip.height)
            parts.append(" ".join(str(round(UNITS * value)) for value in corner_and_size) + " re W n")
        parts += [*map(_layer, layers), "Q"]
    parts += map(_label, sheet.all_labels())
    return "\n".join(parts).encode()


def _layer(layer: Layer) -> str:
    colour = _colour(layer.colour)
    pen = f"/A{round(100 * layer.alpha)} gs {colour} rg {colour} RG {layer.size * UNITS:.1f} w"
    if layer.kind == "dots":  # a dot is a very short stroke with round ends
        points = np.rint(layer.points() * UNITS).astype(int).tolist()
        return f"q {pen} 1 J " + "".join(f"{x} {y} m {x + 1} {y} l S " for x, y in points) + "Q"
    path = []
    for piece in layer.pieces():
        (x, y), *rest = np.rint(piece * UNITS).astype(int).tolist()
        path += [f"{x} {y} m", *(f"{x} {y} l" for x, y in rest)]
    dash = " ".join(f"{length * UNITS:.1f}" for length in layer.dash)
    return f"q {pen} [{dash}] 0 d {' '.join(path)} {'f' if layer.kind == 'area' else 'S'} Q" if path else ""


def _label(label: Label) -> str:
    scale = f"{label.size * UNITS / lettering.EM:.4f}"
    turn = f"0 {scale} -{scale} 0" if label.upright else f"{scale} 0 0 {scale}"
    left, base = (round(UNITS * value) for value in label.origin)
    glyphs = "".join(
        f"q 1 0 0 1 {x:.0f} {y:.0f} cm {_glyph(key)} f Q "
        for key, x, y in lettering.shape(label.text, label.bold).glyphs
    )
    return f"q {_colour(label.colour)} rg {turn} {left} {base} cm {glyphs}Q"


@lru_cache(maxsize=256)
def _colour(name: str) -> str:
    return " ".join(f"{share:.3f}" for share in to_rgb(name))


@lru_cache(maxsize=4096)
def _glyph(key: str) -> str:
    outline = lettering.outline(key)
    points = np.asarray(outline.vertices) @ [1, 1j]
    codes = np.asarray(outline.codes).tolist()
    parts, at = [], 0
    while at < len(codes):
        operator, count = OPERATORS.get(codes[at], ("h", 0))
        own = points[at : at + count].tolist()
        if count == 2:  # PDF has only cubic curves, of which a quadratic one is a special case
            own = [(points[at - 1] + 2 * own[0]) / 3, (own[1] + 2 * own[0]) / 3, own[1]]
        parts.append("".join(f"{point.real:.0f} {point.imag:.0f} " for point in own) + operator)
        at += max(count, 1)
    return " ".join(parts)
