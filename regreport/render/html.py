"""A report as HTML: one file, a fragment for another page, or the bare body that other formats convert."""

import re
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files
from itertools import count
from typing import Any

import msgspec

from regreport.errors import RegreportError
from regreport.render import equation, plots, sections, tables
from regreport.render.environment import environment, explaining_faults
from regreport.render.text import unspaced
from regreport.report.results import Results
from regreport.settings import Presentation

ImageSource = Callable[[str], str]  # a plot's name: its img's src


def page(report: Results, presentation: Presentation) -> str:
    return fill("page.html", report, presentation, font=_embedded_font, **_embedded(report, presentation))


def fragment(report: Results, presentation: Presentation) -> str:
    """Its ids start with a digest of its content, so that several fragments can share a page."""
    digest = sha256(msgspec.json.encode([report, chosen(report, presentation)])).hexdigest()
    sources = _embedded(report, presentation)
    return fill("fragment.html", report, presentation, prefix=f"regreport-{digest[:8]}-", **sources)


def body(report: Results, presentation: Presentation, image_source: ImageSource) -> str:
    """Semantic HTML with no style sheet."""
    return fill("body.html", report, presentation, image_source, sparklines=False, scale=1)


def chosen(report: Results, presentation: Presentation) -> list[str]:
    """The sections to write, always in the report's own order."""
    sections.check(presentation.sections)
    absent = () if report.classification else ("classification",)
    names = [name for name in sections.SECTIONS if name in (presentation.sections or sections.SECTIONS)]
    if all(name in absent for name in names):
        raise RegreportError("This report has no classification section. Choose others with --sections.")
    return [name for name in names if name not in absent]


def fill(
    template: str, report: Results, presentation: Presentation, image_source: ImageSource, **extra: Any
) -> str:
    context = {
        "report": report,
        "sections": chosen(report, presentation),
        "plots": plots.sizes(report),
        "image_source": image_source,
        "prefix": "",
        "sparklines": True,
        "figure_number": count(1).__next__,
        "table_number": count(1).__next__,
        "equation": equation.written,
        "main_plot": plots.page_one(report),
        "shape": tables.shape,
    }
    with explaining_faults(presentation):
        text = environment(presentation).get_template(template).render(context | extra)
    # WeasyPrint breaks a full line at its first word if only a trailing space does not fit.
    text = re.sub(r"\s+(?=</(?:p|li|td|caption|figcaption)>)", "", text)
    text = unspaced(text, presentation.lang)
    # A blank or indented line would end the HTML block, were a fragment pasted into Markdown.
    return re.sub(r"\n\s+", "\n", text).strip() + "\n"


def _embedded(report: Results, presentation: Presentation) -> dict[str, Any]:
    kind = "image/svg+xml"
    return {
        "image_source": lambda name: _data_url(kind, plots.image(report, name, presentation, "svg")),
        "phone_source": lambda: _data_url(kind, plots.phone_image(report, presentation)),
    }


def _embedded_font(name: str) -> str:
    return _data_url("font/woff2", (files("regreport.templates") / "fonts" / name).read_bytes())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
