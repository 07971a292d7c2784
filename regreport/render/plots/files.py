"""Sheets as files, written by matplotlib."""

from collections.abc import Sequence
from io import BytesIO
from typing import Literal

from matplotlib.backends.backend_pdf import PdfPages

from regreport.render import fonts
from regreport.render.plots.figure import flat, own_style
from regreport.render.plots.sheet import Sheet

DOTS_PER_INCH = 200
UNDATED = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "png": {"Software": None}}


def image(sheet: Sheet, form: Literal["svg", "png"]) -> bytes:
    with own_style():
        flat(sheet).savefig(file := BytesIO(), format=form, dpi=DOTS_PER_INCH, metadata=UNDATED[form])
    return file.getvalue()


def pdf(sheets: Sequence[Sheet]) -> bytes:
    """A page for each sheet, with its text as text."""
    faces = fonts.fallbacks("".join(label.text for sheet in sheets for label in sheet.all_labels()))[0]
    # Type 42 text is copied most faithfully, but cannot hold the PostScript outlines of most CJK fonts.
    font_type = 42 if all(face.path.suffix == ".ttf" for face in faces) else 3
    with own_style(**{"pdf.fonttype": font_type}), PdfPages(file := BytesIO()) as pages:
        for sheet in sheets:
            pages.savefig(flat(sheet), transparent=True)
    return file.getvalue()
