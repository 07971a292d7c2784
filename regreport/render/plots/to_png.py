"""A sheet as a PNG, painted by matplotlib's Agg renderer."""

import io

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from regreport.render.plots import lettering
from regreport.render.plots.sheet import Box, Label, Layer, Sheet

DPI = 200
SCALE = DPI / 72


def to_png(sheet: Sheet) -> bytes:
    size = round(sheet.width * SCALE), round(sheet.height * SCALE)
    renderer = RendererAgg(*size, DPI)
    np.asarray(renderer.buffer_rgba()).fill(255)
    for clip, layers in sheet.strata():
        for layer in layers:
            _paint(renderer, layer, clip)
    for label in sheet.all_labels():
        _write(renderer, label)
    # Without an alpha channel, WeasyPrint copies the compressed pixels into the PDF as they are.
    pixels = Image.frombytes("RGB", size, renderer.buffer_rgba(), "raw", "RGBX")
    pixels.save(saved := io.BytesIO(), "png", dpi=(DPI, DPI), compress_level=2)
    return saved.getvalue()


def path_of(layer: Layer) -> Path:
    """A line's or an area's pieces as one path."""
    points = layer.points()
    codes = np.full(len(points), Path.LINETO, dtype=Path.code_type)
    known = np.isfinite(layer.x) & np.isfinite(layer.y)
    codes[~np.r_[False, known[:-1]][known]] = Path.MOVETO
    path = Path(points, codes)
    path.should_simplify = False
    return path


def _paint(renderer: RendererAgg, layer: Layer, clip: Box | None) -> None:
    path = path_of(layer)
    if not len(path):
        return
    pen = renderer.new_gc()
    pen.set_clip_rectangle(Bbox.from_extents(*np.multiply(clip, SCALE)) if clip else None)
    colour = to_rgba(layer.colour, layer.alpha)
    to_pixels = Affine2D().scale(SCALE)
    pen.set_linewidth(layer.size if layer.kind == "line" else 0)
    pen.set_snap(None if layer.kind == "line" else False)
    if layer.kind == "line":
        pen.set_foreground(colour)
        pen.set_dashes(0, layer.dash or None)
        renderer.draw_path(pen, path, to_pixels)
    elif layer.kind == "area":
        renderer.draw_path(pen, path, to_pixels, colour)
    else:
        radius = Affine2D().scale(layer.size / 2 * SCALE)
        renderer.draw_markers(pen, Path.unit_circle(), radius, path, to_pixels, colour)


def _write(renderer: RendererAgg, label: Label) -> None:
    glyphs = [(lettering.outline(key), x, y) for key, x, y in lettering.shape(label.text, label.bold).glyphs]
    if not glyphs:
        return
    vertices = np.concatenate([glyph.vertices + np.array([x, y]) for glyph, x, y in glyphs])
    path = Path(vertices, np.concatenate([glyph.codes for glyph, _, _ in glyphs]))
    # A baseline on a whole pixel keeps small type sharp.
    x, y = np.round(np.multiply(label.origin, SCALE))
    onto = Affine2D().scale(label.size * SCALE / lettering.EM).rotate_deg(90 * label.upright).translate(x, y)
    pen = renderer.new_gc()
    pen.set_linewidth(0)
    pen.set_snap(False)
    renderer.draw_path(pen, path, onto, to_rgba(label.colour))
