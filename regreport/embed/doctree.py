"""A report as docutils nodes, for the Sphinx builders that take no HTML: LaTeX, EPUB, text and the rest."""

from base64 import b64encode
from collections.abc import Iterator

from docutils import nodes

from regreport.render.outline import (
    HEADINGS,
    Block,
    Figure,
    Items,
    Paragraph,
    Row,
    Span,
    Table,
    outline,
    stacked,
    text_of,
)
from regreport.report.results import Results
from regreport.settings import Presentation

INLINE = {
    "code": nodes.literal,
    "sup": nodes.superscript,
    "sub": nodes.subscript,
    "italic": nodes.emphasis,
    "bold": nodes.strong,
}


def doctree(report: Results, presentation: Presentation) -> list[nodes.Node]:
    return [node for block in stacked(outline(report, presentation)) for node in _block(block)]


def _block(block: Block) -> Iterator[nodes.Node]:
    """Headings are rubrics and captions are paragraphs: the host keeps its contents and its numbering."""
    match block:
        case Paragraph("pre", spans):
            yield nodes.literal_block(text_of(spans), text_of(spans), language="text")
        case Paragraph(kind, spans) if kind in HEADINGS:
            yield nodes.rubric("", text_of(spans))
        case Paragraph(_, spans):
            yield _paragraph(spans)
        case Items(numbered, items):
            children = [nodes.list_item("", _paragraph(item)) for item in items]
            yield (nodes.enumerated_list if numbered else nodes.bullet_list)("", *children)
        case Figure(_, png, alt, (width, _), caption):
            address = f"data:image/png;base64,{b64encode(png).decode()}"
            share = f"{min(100, round(100 * width / 6.7))}%"
            image = nodes.image(uri=address, alt=alt, width=share, candidates={"?": address})
            yield nodes.paragraph("", "", image)
            yield _paragraph(caption)
        case Table():
            yield _paragraph(block.caption)
            yield _table(block)


def _paragraph(spans: list[Span]) -> nodes.paragraph:
    paragraph = nodes.paragraph()
    for span in spans:
        node: nodes.Node = nodes.Text(span.text)
        for mark, element in INLINE.items():
            if mark in span.marks:
                node = element("", "", node)
        paragraph += node
    return paragraph


def _table(table: Table) -> nodes.table:
    group = nodes.tgroup(cols=table.columns)
    group.extend(nodes.colspec(colwidth=max(1, round(percent))) for percent in table.percents)
    if head := [_row(row) for row in table.rows if row.kind == "head"]:
        group += nodes.thead("", *head)
    group += nodes.tbody("", *(_row(row) for row in table.rows if row.kind != "head"))
    return nodes.table("", group, classes=["colwidths-given"])


def _row(row: Row) -> nodes.row:
    entries = []
    for cell in row.cells:
        entry = nodes.entry(
            "", _paragraph(cell.spans), classes=["text-right"] if "num" in cell.classes else []
        )
        if cell.columns > 1:
            entry["morecols"] = cell.columns - 1
        entries.append(entry)
    return nodes.row("", *entries)
