"""Plots put into the frames of a typeset PDF."""

from collections.abc import Callable, Sequence
from io import BytesIO
from typing import NamedTuple


class Frame(NamedTuple):
    """Where a plot belongs, in points from its page's lower left corner."""

    plot: str
    page: int
    left: float
    bottom: float
    width: float
    height: float


class Pages(NamedTuple):
    file: bytes
    frames: list[Frame]


def stamp(pages: Callable[[], Pages], drawn: bytes, names: Sequence[str]) -> bytes:
    """`drawn` is a PDF with a page for each of `names`."""
    import pikepdf  # before the wait for the pages

    file, frames = pages()
    if not frames:
        return file
    with pikepdf.open(BytesIO(file)) as document, pikepdf.open(BytesIO(drawn)) as drawings:
        for number in sorted({frame.page for frame in frames}):
            page, placed = document.pages[number], []
            for frame in (frame for frame in frames if frame.page == number):
                form = document.copy_foreign(drawings.pages[names.index(frame.plot)].as_form_xobject())
                # Page.add_overlay would choose a random name, and the same report must give the same bytes.
                name = page.add_resource(form, pikepdf.Name.XObject, pikepdf.Name(f"/plot_{frame.plot}"))
                corners = (frame.left, frame.bottom, frame.left + frame.width, frame.bottom + frame.height)
                box = pikepdf.Rectangle(*corners)
                placed.append(page.calc_form_xobject_placement(form, name, box, allow_expand=True))
            # A screen reader gets the frame's alt text, so the drawing itself is marked as decoration.
            page.contents_add(b"q\n", prepend=True)
            page.contents_add(b"\nQ /Artifact BMC\n" + b"".join(placed) + b"EMC")
        document.save(
            saved := BytesIO(), deterministic_id=True, object_stream_mode=pikepdf.ObjectStreamMode.preserve
        )
    return saved.getvalue()
