"""A report as a Word document: its package, page, styles and properties."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from docx import Document
from docx.document import Document as WordDocument
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Twips
from lxml.etree import XMLSyntaxError

from regreport.errors import RegreportError
from regreport.render.docx_body import TEXT_WIDTH, Body
from regreport.render.docx_text import field, paragraph, run
from regreport.render.environment import environment, explaining_faults
from regreport.render.outline import Paragraph, outline, text_of
from regreport.render.text import printable
from regreport.report.results import Results
from regreport.settings import Presentation

STYLES = "word/styles.xml"
LONGEST_PROPERTY = 255
LONGEST_FOOTER = 100
# Without this, Word opens the file in its compatibility mode.
CURRENT_WORD = (
    '<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word"'
    ' w:val="15"/></w:compat>'
)


def docx(report: Results, presentation: Presentation) -> bytes:
    blocks = outline(report, presentation)
    titles = (text_of(block.spans) for block in blocks if isinstance(block, Paragraph) and block.kind == "h1")
    title = next(titles, "")

    document = Document()
    _set_styles(document, presentation)
    _refill(document.settings.element, CURRENT_WORD)
    body = Body(document.part)
    document.element.body[:0] = _elements(body.blocks(blocks))
    _refill(document.part.numbering_part.element, body.numbering())
    _set_page(document, title)
    _set_properties(document, title, report.settings.author or "")
    document.core_properties.language = presentation.lang
    return _bytes(document)


def _elements(xml: str) -> list[BaseOxmlElement]:
    return list(parse_xml(f"<w:body {nsdecls('w', 'r')}>{xml}</w:body>"))


def _refill(parent: BaseOxmlElement, xml: str) -> None:
    parent[:] = _elements(xml)


def _set_styles(document: WordDocument, presentation: Presentation) -> None:
    with explaining_faults(presentation):
        styles = environment(presentation).get_template(STYLES).render()
    try:
        _refill(document.styles.element, styles)
    except XMLSyntaxError as error:
        raise RegreportError(
            f"{STYLES} in {presentation.templates} is not well-formed XML: {error.msg}. "
            "Correct it, or remove it."
        ) from None


def _set_page(document: WordDocument, title: str) -> None:
    """The PDF's page: A4, with the title and the page number at its foot."""
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Twips((Mm(210).twips - TEXT_WIDTH) // 2)
    page.top_margin, page.bottom_margin, page.footer_distance = Mm(18), Mm(20), Mm(10)
    short = title if len(title) <= LONGEST_FOOTER else title[:LONGEST_FOOTER] + "…"
    number = field("PAGE", run("1")) + run(" / ") + field("NUMPAGES", run("1"))
    _refill(page.footer.part.element, paragraph("Footer", run(short) + "<w:r><w:tab/></w:r>" + number))


def _set_properties(document: WordDocument, title: str, author: str) -> None:
    """Leave nothing of python-docx's blank document: not its author, its dates or its thumbnail."""
    properties = document.core_properties
    properties._element[:] = []
    properties.title = title[:LONGEST_PROPERTY]
    properties.author = printable(author).translate({0xFFFE: None, 0xFFFF: None})[:LONGEST_PROPERTY]
    unwanted = (
        RELATIONSHIP_TYPE.THUMBNAIL,
        RELATIONSHIP_TYPE.EXTENDED_PROPERTIES,
        RELATIONSHIP_TYPE.CUSTOM_XML,
    )
    for links in (document.part.package.rels, document.part.rels):
        for key, link in list(links.items()):
            if link.reltype in unwanted or link.reltype.endswith("/stylesWithEffects"):
                del links[key]


def _bytes(document: WordDocument) -> bytes:
    """Packed again, because python-docx stamps each part with the time."""
    stamped, undated = BytesIO(), BytesIO()
    document.save(stamped)
    with ZipFile(stamped) as source, ZipFile(undated, "w") as target:
        for name in source.namelist():
            entry = ZipInfo(name)
            entry.create_system = 0  # the same on every system
            target.writestr(entry, source.read(name), ZIP_STORED if name.endswith(".png") else ZIP_DEFLATED)
    return undated.getvalue()
