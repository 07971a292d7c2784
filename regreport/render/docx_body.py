"""The blocks of a report as the body of a Word document."""

from collections.abc import Iterator, Sequence
from html import escape
from io import BytesIO
from itertools import count, takewhile

from docx.oxml.shape import CT_Inline
from docx.parts.document import DocumentPart
from docx.shared import Twips
from lxml.etree import tostring

from regreport.render import docx_table
from regreport.render.docx_text import KEEP_WITH_NEXT, caption, paragraph, runs
from regreport.render.outline import (
    HEADINGS,
    Block,
    Figure,
    Items,
    PageBreak,
    Paragraph,
    SideBySide,
    Span,
    Table,
    stacked,
)

# Lengths are in twips.
INCH = 1440
TEXT_WIDTH = round(6.7 * INCH)
GUTTER = 144  # the right margin of a cell in the style Side By Side
NARROW_TABLE = 0.6  # the share of the line for a table that was made for half of it
STYLES = {
    "h1": "Title",
    "h2": "Heading1",
    "h3": "Heading2",
    **dict.fromkeys(("h4", "h5", "h6"), "Heading3"),
    "byline": "Subtitle",
    "lead": "Lead",
    "note": "Note",
    "equation": "Equation",
    "steps": "SmallText",
    "pre": "CodeBlock",
    "contents": "Contents",
    "p": "BodyText",
}
# Word joins two tables that touch, and needs a paragraph at the end of a cell or a document.
SPACER = paragraph("Spacer", "")


class Body:
    """Writes blocks, and keeps what the document must know of them: pictures, lists and ids."""

    def __init__(self, part: DocumentPart) -> None:
        self.part = part
        self.new_id = count(1).__next__
        self.lists: list[bool] = []  # whether each is numbered

    def blocks(self, blocks: Sequence[Block], width: int = TEXT_WIDTH) -> str:
        blocks = [each for block in blocks for each in _editable(block)]
        written = []
        for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
            noted = isinstance(after, Paragraph) and after.kind == "note"  # so it shares a page with its note
            match block:
                case Paragraph():
                    placing = KEEP_WITH_NEXT * noted + "<w:pageBreakBefore/>" * isinstance(before, PageBreak)
                    written.append(self.paragraph(block, placing))
                case Items():
                    written.append(self.items(block))
                case Figure():
                    written.append(self.figure(block, width))
                case Table():
                    written.append(docx_table.table(block, width, noted) + ("" if noted else SPACER))
                case SideBySide(parts):
                    share = width // len(parts)
                    cells = [
                        docx_table.grid_cell(share, self.blocks(p, share - GUTTER) or SPACER) for p in parts
                    ]
                    row = docx_table.grid_row(cells)
                    written.append(docx_table.grid("SideBySide", [share] * len(parts), [row]) + SPACER)
        return "".join(written)

    def paragraph(self, block: Paragraph, placing: str) -> str:
        spans = block.spans
        if block.kind == "contents":
            spans = [span if span.text.strip() else Span("\u2003") for span in spans]
        content = runs(spans)
        if block.anchor:
            mark = f'w:id="{self.new_id()}"'
            content = (
                f'<w:bookmarkStart {mark} w:name="{escape(block.anchor)}"/>{content}<w:bookmarkEnd {mark}/>'
            )
        return paragraph(STYLES[block.kind], content, placing)

    def items(self, block: Items) -> str:
        self.lists.append(block.numbered)
        marker = f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{len(self.lists)}"/></w:numPr>'
        style = "ListNumber" if block.numbered else "ListBullet"
        return "".join(paragraph(style, runs(item), marker) for item in block.items)

    def numbering(self) -> str:
        """A definition for each list, so that each counts from one."""
        definitions = uses = ""
        for number, numbered in enumerate(self.lists, 1):
            form, marker = ("decimal", "%1.") if numbered else ("bullet", "•")
            definitions += (
                f'<w:abstractNum w:abstractNumId="{number}"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
                f'<w:numFmt w:val="{form}"/><w:lvlText w:val="{marker}"/>'
                '<w:pPr><w:ind w:left="260" w:hanging="260"/></w:pPr></w:lvl></w:abstractNum>'
            )
            uses += f'<w:num w:numId="{number}"><w:abstractNumId w:val="{number}"/></w:num>'
        return definitions + uses

    def figure(self, block: Figure, room: int) -> str:
        link, _ = self.part.get_or_add_image(BytesIO(block.png))
        scale = min(INCH, room / block.inches[0])
        width, height = (Twips(round(scale * inches)) for inches in block.inches)
        picture = CT_Inline.new_pic_inline(self.new_id(), link, f"{block.name}.png", width, height)
        picture.docPr.set("descr", block.alt)
        picture.attrib.update({f"dist{side}": "0" for side in "TBLR"})
        drawing = f"<w:r><w:drawing>{tostring(picture, encoding='unicode')}</w:drawing></w:r>"
        if not block.caption:
            return paragraph("Figure", drawing)
        return paragraph("Figure", drawing, KEEP_WITH_NEXT) + paragraph(
            "Caption", caption(block.caption, "Figure")
        )


def _editable(block: Block) -> Iterator[Block]:
    """Things side by side share a borderless table. Tables nested in it would be awkward to edit, and
    Word's navigation pane misses a heading in it, so those stay outside."""
    if not isinstance(block, SideBySide):
        yield block
    elif sum(map(bool, block.parts)) < 2 or any(isinstance(each, Table) for each in stacked([block])):
        for each in stacked([block]):
            yield each._replace(share=NARROW_TABLE) if isinstance(each, Table) else each
    else:
        first, *others = block.parts
        headings = list(takewhile(lambda each: isinstance(each, Paragraph) and each.kind in HEADINGS, first))
        yield from headings
        yield SideBySide([first[len(headings) :], *others])
