"""The report's HTML body as plain blocks, from which Word, Markdown and docutils are written."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from lxml.html import HtmlElement, fragment_fromstring

from regreport.render import html, plots
from regreport.report.results import Results
from regreport.settings import Presentation

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CLASSED_PARAGRAPHS = ("byline", "lead", "note", "equation", "steps")
CONTAINERS = ("div", "section", "header", "footer", "article", "aside", "blockquote", "nav", "figure", "dl")
BLOCK_TAGS = {*HEADINGS, *CONTAINERS, "p", "pre", "ul", "ol", "dt", "dd", "table", "figcaption", "img", "hr"}
UNSHOWN = ("style", "script", "svg")
MARKS = {"strong": "bold", "b": "bold", "var": "bold", "em": "italic", "i": "italic"}
MARKS |= {tag: tag for tag in ("code", "sup", "sub")}
WHITESPACE = re.compile(r"[ \t\r\n]+")  # not the no-break space
PLOT = "plot:"


class Span(NamedTuple):
    text: str  # a newline is a line break
    marks: frozenset[str] = frozenset()  # values of MARKS, and the classes of the elements around it
    link: str = ""


class Paragraph(NamedTuple):
    kind: str  # one of HEADINGS or CLASSED_PARAGRAPHS, or p, pre or contents
    spans: list[Span]
    anchor: str = ""


class Items(NamedTuple):
    numbered: bool
    items: list[list[Span]]


class Cell(NamedTuple):
    spans: list[Span]
    classes: frozenset[str]
    columns: int
    percent: float | None  # of the table's width


class Row(NamedTuple):
    cells: list[Cell]
    kind: str  # head, group, chosen or body


class Table(NamedTuple):
    caption: list[Span]
    rows: list[Row]
    type_scale: float  # below 1 if the numbers would not otherwise fit on a page
    share: float = 1  # of the line

    @property
    def columns(self) -> int:
        return max(sum(cell.columns for cell in row.cells) for row in self.rows)

    @property
    def full_row(self) -> list[Cell]:
        """The first row with the most cells, which tells each column's width and alignment."""
        return max((row.cells for row in self.rows), key=len)

    @property
    def percents(self) -> list[float]:
        """The columns' widths: as the template gives them, or else by the longest text of each."""
        columns, shares = self.columns, [cell.percent or 0.0 for cell in self.full_row]
        if len(shares) < columns or not all(shares):
            full = [row.cells for row in self.rows if len(row.cells) == columns]
            lengths = [[len(text_of(cells[i].spans)) for cells in full] for i in range(columns)]
            shares = [4 + min(max(column, default=0), 80) for column in lengths]
        return [100 * share / sum(shares) for share in shares]


class Figure(NamedTuple):
    name: str
    png: bytes
    alt: str
    inches: tuple[float, float]
    caption: list[Span]


class SideBySide(NamedTuple):
    parts: "list[list[Block]]"


class PageBreak(NamedTuple):
    pass


Block = Paragraph | Items | Table | Figure | SideBySide | PageBreak


def outline(report: Results, presentation: Presentation) -> list[Block]:
    # `scale` tells the templates that the page has a fixed width, to which wide tables must shrink.
    body = html.body(report, presentation, lambda name: PLOT + name)
    return list(_Reader(report, presentation).inside(fragment_fromstring(body, create_parent="div")))


def stacked(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks one below another, for a format that has neither columns nor pages."""
    for block in blocks:
        if isinstance(block, SideBySide):
            yield from stacked(chain(*block.parts))
        elif not isinstance(block, PageBreak) and not (
            isinstance(block, Paragraph) and block.kind == "contents"
        ):
            yield block


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


class _Reader(NamedTuple):
    report: Results
    presentation: Presentation

    def inside(self, parent: HtmlElement) -> Iterator[Block]:
        """Its blocks. Text that lies loose between them, as a user's template may leave it, is kept."""
        loose = [Span(_collapsed(parent.text))]
        for child in parent:
            if child.tag in BLOCK_TAGS:
                yield from _paragraph("p", _tidied(loose))
                yield from self.block(child)
                loose = []
            else:
                loose.extend(_inline(child, Span("")))
            loose.append(Span(_collapsed(child.tail)))
        yield from _paragraph("p", _tidied(loose))

    def block(self, element: HtmlElement) -> Iterator[Block]:
        tag, classes = element.tag, element.classes
        if tag == "nav":
            yield from _paragraph("contents", _spans(element))
        elif tag in HEADINGS:
            section = element.xpath("string(ancestor::section[1]/@id)") if tag == "h2" else ""
            yield from _paragraph(tag, _spans(element), element.get("id", section))
        elif tag == "pre":
            yield Paragraph("pre", [Span(element.text_content().strip("\n"))])
        elif tag in ("ul", "ol"):
            yield Items(tag == "ol", [_spans(item) for item in element.findall("li")])
        elif tag == "table":
            yield from _table(element)
        elif tag in ("figure", "img") and (images := list(element.iter("img"))):
            yield from self.figure(images[0], _spans(element.find("figcaption")))
        elif "pair" in classes:
            yield SideBySide([list(self.inside(part)) for part in element.findall("div")])
        elif tag in CONTAINERS:
            yield from self.inside(element)
            if "page-one" in classes:
                yield PageBreak()
        else:
            yield from _paragraph(next((k for k in CLASSED_PARAGRAPHS if k in classes), "p"), _spans(element))

    def figure(self, image: HtmlElement, caption: list[Span]) -> Iterator[Block]:
        source, alt = image.get("src", ""), _collapsed(image.get("alt")).strip()
        if source.startswith(PLOT):
            name = source.removeprefix(PLOT)
            png = plots.image(self.report, name, self.presentation, "png")
            yield Figure(name, png, alt, plots.sizes(self.report)[name], caption)
        else:  # a picture of the user's own: rendering fetches nothing, so its words stand in for it
            yield from _paragraph("note", caption or _tidied([Span(alt)]))


def _paragraph(kind: str, spans: list[Span], anchor: str = "") -> Iterator[Paragraph]:
    if spans:
        yield Paragraph(kind, spans, anchor)


def _table(table: HtmlElement) -> Iterator[Table]:
    rows = []
    for row in table.xpath("tr | */tr"):
        kind = next((kind for kind in ("group", "chosen") if kind in row.classes), "body")
        marks = frozenset() if kind == "body" else frozenset({"bold"})
        cells = [
            Cell(_spans(cell, marks), frozenset(cell.classes), int(cell.get("colspan", 1)), _percent(cell))
            for cell in row.iterchildren("th", "td")
        ]
        if cells:
            rows.append(Row(cells, "head" if row.getparent().tag == "thead" else kind))
    if rows:
        scale = re.search(r"font-size: ([\d.]+)em", "".join(table.xpath("tbody/@style")))
        yield Table(_spans(table.find("caption")), rows, float(scale[1]) if scale else 1)


def _percent(cell: HtmlElement) -> float | None:
    width = re.search(r"width: ([\d.]+)%", cell.get("style", ""))
    return float(width[1]) if width else None


def _spans(element: HtmlElement | None, marks: frozenset[str] = frozenset()) -> list[Span]:
    return [] if element is None else _tidied(_content(element, Span("", marks)))


def _content(element: HtmlElement, around: Span) -> Iterator[Span]:
    yield around._replace(text=_collapsed(element.text))
    for child in element:
        yield from _inline(child, around)
        yield around._replace(text=_collapsed(child.tail))


def _inline(element: HtmlElement, around: Span) -> Iterator[Span]:
    if element.tag == "br":
        yield Span("\n")
    elif isinstance(element.tag, str) and element.tag not in UNSHOWN:  # a comment's tag is no string
        marks = (
            around.marks | set(element.classes) | ({MARKS[element.tag]} if element.tag in MARKS else set())
        )
        yield from _content(element, Span("", marks, element.get("href", around.link)))
        if element.tag in BLOCK_TAGS or element.tag == "li":
            yield Span(" ")


def _collapsed(text: str | None) -> str:
    return WHITESPACE.sub(" ", text or "")


def _tidied(spans: Iterable[Span]) -> list[Span]:
    """Spaces as a browser shows them, and neighbours that look alike joined."""
    tidy: list[Span] = []
    for span in spans:
        if not tidy or tidy[-1].text[-1] in " \n":
            span = span._replace(text=span.text.lstrip(" " if tidy else " \n"))
        if tidy and tidy[-1][1:] == span[1:]:
            tidy[-1] = span._replace(text=tidy[-1].text + span.text)
        elif span.text:
            tidy.append(span)
    while tidy and not tidy[-1].text.strip(" \n"):
        tidy.pop()
    if tidy:
        tidy[-1] = tidy[-1]._replace(text=tidy[-1].text.rstrip(" \n"))
    return tidy
