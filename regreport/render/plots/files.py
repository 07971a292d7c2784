"""Sheets as files, written by matplotlib."""

import re
from collections.abc import Sequence
from io import BytesIO
from typing import Literal

from matplotlib.backends.backend_pdf import PdfPages

from regreport.render import fonts
from regreport.render.plots.artists import flat, own_style
from regreport.render.plots.sheet import Sheet

DOTS_PER_INCH = 200
UNDATED = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "png": {"Software": None}}
# matplotlib spends six decimals and a style on each dot, which is two thirds of an HTML report's size.
DOTS = re.compile(rb'(?: *<use xlink:href="#m\w+" [^>]*( style="[^"]*")/>\n)+')
SURPLUS = re.compile(rb'(?<=\.\d\d)\d+| style="[^"]*"|\n? +(?=<)')


def image(sheet: Sheet, form: Literal["svg", "png"]) -> bytes:
    with own_style():
        flat(sheet).savefig(file := BytesIO(), format=form, dpi=DOTS_PER_INCH, metadata=UNDATED[form])
    return DOTS.sub(_compact, file.getvalue()) if form == "svg" else file.getvalue()


def _compact(dots: re.Match[bytes]) -> bytes:
    return b"<g%s>%s</g>" % (dots[1], SURPLUS.sub(b"", dots[0]))


def pdf(sheets: Sequence[Sheet]) -> bytes:
    """A page for each sheet, with its text as text."""
    faces, _ = fonts.fallbacks("".join(label.text for sheet in sheets for label in sheet.all_labels()))
    # Viewers draw Type 42 text best, but it cannot hold the PostScript outlines of most CJK fonts.
    # Type 3 can, but some viewers space it raggedly, so it serves only for searching.
    font_type = 42 if all(face.path.suffix == ".ttf" for face in faces) else 3
    with own_style(**{"pdf.fonttype": font_type}), PdfPages(file := BytesIO()) as pages:
        for sheet in sheets:
            pages.savefig(flat(sheet, outlined=font_type == 3), transparent=True)
    return file.getvalue()
