"""A report as a PDF. Its pages are typeset around empty frames, so the plots can be drawn meanwhile."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from regreport.errors import RegreportError
from regreport.render import fonts, html, plots
from regreport.render.pdf_engine import engine, fetcher
from regreport.render.stamping import Frame, Pages, stamp
from regreport.report.results import Results
from regreport.settings import Presentation

CROWDED = 2100  # characters on page one, from which it may well run over
SCALES = (1.0, 0.94, 0.88, 0.8, 0.7, 0.6)  # of page one's type and figure, tried in turn if it runs over
PLOT_SOURCE = re.compile(r"""src=["']plot:(\w+)["']""")
FRAME_ID = re.compile(r"plot-frame-\d+-(\w+)")
POINTS_PER_PIXEL = 0.75


def pdf(report: Results, presentation: Presentation, pages: Callable[[], Pages] | None = None) -> bytes:
    """`pages` waits for what `typeset` gives, if another process is running it."""
    names = list(dict.fromkeys(PLOT_SOURCE.findall(_filled(report, presentation, 1.0))))
    drawn = plots.pdf_pages(report, names, presentation)
    return stamp(pages or (lambda: typeset(report, presentation)), drawn, names)


def typeset(report: Results, presentation: Presentation) -> Pages:
    """The PDF without its plots, and where they belong."""
    document = layout(report, presentation)
    frames = []
    for number, page in enumerate(document.pages):
        for anchor, (left, top, right, bottom) in page.anchors.items():
            if named := FRAME_ID.fullmatch(anchor):
                box = (left, page.height - bottom, right - left, bottom - top)
                frames.append(Frame(named[1], number, *(POINTS_PER_PIXEL * length for length in box)))
    with _typesetting():
        return Pages(document.write_pdf(pdf_tags=True), frames)


def layout(report: Results, presentation: Presentation) -> Any:
    """A weasyprint.Document."""
    with _typesetting():
        # Trying page one alone costs a tenth of the whole, so it is skipped where it will most likely fit.
        if not _crowded(report, presentation) and _page_one_fits(
            whole := _paginate(report, presentation, 1.0)
        ):
            return whole
        fitting = (s for s in SCALES if _page_one_fits(_paginate(report, presentation, s, only_summary=True)))
        return _paginate(report, presentation, next(fitting, SCALES[-1]))


def _filled(report: Results, presentation: Presentation, scale: float, only_summary: bool = False) -> str:
    return html.fill(
        "print.html", report, presentation, "plot:{}".format, scale=scale, only_summary=only_summary
    )


def _paginate(report: Results, presentation: Presentation, scale: float, only_summary: bool = False) -> Any:
    sizes, numbers = plots.sizes(report), count()

    def frame(source: re.Match[str]) -> str:
        blank = '<svg xmlns="http://www.w3.org/2000/svg" width="{}in" height="{}in"/>'
        address = "data:image/svg+xml," + quote(blank.format(*sizes[source[1]]))
        return f'id="plot-frame-{next(numbers)}-{source[1]}" src="{address}"'

    text = PLOT_SOURCE.sub(frame, _filled(report, presentation, scale, only_summary))
    fonts.warn_of_missing(text)
    faces, _ = fonts.fallbacks(text, fonts.region_of(report, presentation.lang))
    families = ", ".join([*(f'"{face.family}"' for face in faces), "sans-serif"])
    text = text.replace("<style>", f"<style>html {{ --regreport-fallback: {families}; }}", 1)
    typeface = {f"font:{path.name}": path.read_bytes() for path in (fonts.REGULAR, fonts.SEMIBOLD)}
    return engine().HTML(string=text, url_fetcher=fetcher(typeface)).render()


def _crowded(report: Results, presentation: Presentation) -> bool:
    if "summary" not in html.chosen(report, presentation):
        return False
    summary = html.fill("body.html", report, presentation, str, only_summary=True)
    return len(Markup(summary).striptags()) > CROWDED


def _page_one_fits(document: Any) -> bool:
    return not any("end-of-page-one" in page.anchors for page in document.pages[1:])


@contextmanager
def _typesetting() -> Iterator[None]:
    refused = engine().urls.FatalURLFetchingError
    was_enabled = gc.isenabled()
    gc.disable()  # layout makes a great many objects that all stay alive, so looking for garbage is wasted
    try:
        yield
    except refused as error:
        raise RegreportError(
            f"{error}: a PDF loads nothing from files or the network. Put it in the template as a data: URL."
        ) from None
    finally:
        if was_enabled:
            gc.enable()
