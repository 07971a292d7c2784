"""A report as a PDF. Layout needs only the plots' sizes, so they can be drawn elsewhere meanwhile."""

import gc
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from regreport.errors import RegreportError
from regreport.render import fonts, html, plots
from regreport.render.pdf_engine import engine, fetcher
from regreport.render.picture import Picture
from regreport.report.results import Results
from regreport.settings import Presentation

OWN_SYMBOLS = re.compile("[χ\u2010-\u2026⁰⁴-⁻−→≈≤≥▲○●✓✗]")
CROWDED = 2100  # characters on page one, from which it may well run over
SCALES = (1.0, 0.94, 0.88, 0.8, 0.7, 0.6)  # of page one's type and figure, tried in turn if it runs over


@dataclass(frozen=True)
class Layout:
    document: Any  # a weasyprint.Document
    pictures: dict[str, Picture]  # the plots that it shows, by name


def pdf(
    report: Results, presentation: Presentation, drawn: Callable[[], Mapping[str, bytes]] | None = None
) -> bytes:
    """`drawn` waits for the plots, if another process is drawing them."""
    laid_out = layout(report, presentation)
    return write(
        laid_out, drawn() if drawn else {name: draw(report, name, presentation) for name in laid_out.pictures}
    )


def draw(report: Results, name: str, presentation: Presentation) -> bytes:
    """A plot as `write` takes it. This needs no WeasyPrint."""
    from regreport.render.plots.to_pdf import to_pdf

    return to_pdf(plots.drawing(report, name, presentation))


def layout(report: Results, presentation: Presentation) -> Layout:
    with _typesetting():
        # Trying page one alone costs a tenth of the whole, so it is skipped where it will most likely fit.
        if not _crowded(report, presentation) and _page_one_fits(
            whole := _paginate(report, presentation, 1.0)
        ):
            return whole
        fitting = (s for s in SCALES if _page_one_fits(_paginate(report, presentation, s, only_summary=True)))
        return _paginate(report, presentation, next(fitting, SCALES[-1]))


def write(laid_out: Layout, images: Mapping[str, bytes]) -> bytes:
    """`images` has what `draw` gives for each of `laid_out.pictures`."""
    for name, picture in laid_out.pictures.items():
        picture.drawing = images[name]
    with _typesetting():
        return laid_out.document.write_pdf()


def _paginate(
    report: Results, presentation: Presentation, scale: float, only_summary: bool = False
) -> Layout:
    sizes = plots.sizes(report)
    pictures: dict[str, Picture] = {}

    def image_source(name: str) -> str:
        pictures[name] = Picture(name, sizes[name])
        return f"plot:{name}"

    text = html.fill("print.html", report, presentation, image_source, scale=scale, only_summary=only_summary)
    # Looking for a fallback font is slow, and the typeface has all of the templates' own symbols.
    if fallback := fonts.fallback_css(OWN_SYMBOLS.sub("", text)):
        text = text.replace("<style>", f"<style>{fallback}", 1)
    typeface = {f"font:{path.name}": path.read_bytes() for path in (fonts.REGULAR, fonts.SEMIBOLD)}
    document = (
        engine()
        .HTML(string=text, url_fetcher=fetcher(typeface))
        .render(cache={f"plot:{name}": picture for name, picture in pictures.items()})
    )
    return Layout(document, pictures)


def _crowded(report: Results, presentation: Presentation) -> bool:
    if "summary" not in html.chosen(report, presentation):
        return False
    summary = html.fill("body.html", report, presentation, str, only_summary=True)
    return len(Markup(summary).striptags()) > CROWDED


def _page_one_fits(laid_out: Layout) -> bool:
    return not any("end-of-page-one" in page.anchors for page in laid_out.document.pages[1:])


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
