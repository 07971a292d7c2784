"""The Word document, opened again, says what the HTML says in Word's own structures."""

import time
from io import BytesIO
from zipfile import ZipFile

import pytest
from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH

from regreport import RegreportError
from regreport.render.docx import docx
from regreport.settings import Presentation
from tests.commands import example
from tests.converted import marked_up_report, shown
from tests.pages import words

pytestmark = pytest.mark.usefixtures("quick_plots")
EACH_REPORT = pytest.mark.parametrize(
    "make", [marked_up_report, lambda: example("iris")], ids=["marked up", "classes"]
)


def opened(report, **presentation):
    return Document(BytesIO(docx(report, Presentation(**presentation))))


def text(element):
    pieces = [each.text if each.tag.endswith("}t") else " " for each in element.xpath(".//w:t | .//w:br")]
    return " ".join("".join(piece or "" for piece in pieces).split())


@EACH_REPORT
def test_every_sentence_is_that_of_the_html(make):
    blocks = shown(make())(["h1", "h2", "h3", "p", "li", "caption", "figcaption", "pre", "th", "td"])
    written = [text(each) for each in opened(make()).element.xpath("//w:p")]
    assert list(filter(None, written)) == list(filter(None, map(words, blocks)))


@EACH_REPORT
def test_headings_are_styles_outside_tables_where_the_navigation_pane_finds_them(make):
    styles = {"Title": "h1", "Heading 1": "h2", "Heading 2": "h3"}
    found = [(styles.get(each.style.name), text(each._p)) for each in opened(make()).paragraphs]
    expected = [(each.name, words(each)) for each in shown(make())(["h1", "h2", "h3"])]
    assert [heading for heading in found if heading[0]] == expected


def test_tables_repeat_their_headings_and_align_their_numbers():
    report = example("iris")
    tables = [table for table in opened(report).tables if table.style.name == "Report Table"]
    assert len(tables) > 5
    for table, source in zip(tables, shown(report)("table"), strict=True):
        for row, source_row in zip(table._tbl.tr_lst, source("tr"), strict=True):
            assert bool(row.xpath("w:trPr/w:tblHeader")) == (source_row.parent.name == "thead")
            assert sum(cell.grid_span for cell in row.tc_lst) == len(table.columns)
            right = [cell.p_lst[0].alignment == WD_ALIGN_PARAGRAPH.RIGHT for cell in row.tc_lst]
            assert right == ["num" in cell.get("class", []) for cell in source_row(["th", "td"])]


def test_verdicts_keep_their_colours():
    report = example("mtcars")
    card = opened(report, sections=("summary",)).tables[0]
    styles = [row.cells[1].paragraphs[0].runs[0].style.name.lower() for row in card.rows[1:]]
    assert styles == [f"verdict {check.verdict}".replace("_", " ") for check in report.checks.values()]


def test_pictures_have_alt_text_and_numbered_captions_and_fit_the_page():
    report = example("mtcars")
    document, html = opened(report), shown(report)
    page = document.sections[0]
    assert document.element.xpath("//wp:docPr/@descr") == [" ".join(i["alt"].split()) for i in html("img")]
    assert len(set(document.element.xpath("//wp:docPr/@id"))) == len(html("img"))
    room = page.page_width - page.left_margin - page.right_margin
    assert all(0 < picture.width <= room for picture in document.inline_shapes)
    for sequence, tag in (("Figure", "figcaption"), ("Table", "caption")):
        numbers = document.element.xpath(f"//w:fldSimple[contains(@w:instr, 'SEQ {sequence}')]//w:t/text()")
        assert numbers == [str(number + 1) for number in range(len(html(tag)))]


def test_styles_and_links_lead_somewhere_and_pages_are_numbered():
    document = opened(example("mtcars"))
    defined = set(document.styles.element.xpath("w:style/@w:styleId"))
    assert set(document.element.xpath("(//w:pStyle | //w:rStyle | //w:tblStyle)/@w:val")) <= defined
    assert set(document.styles.element.xpath("(//w:basedOn | //w:next)/@w:val")) <= defined
    assert not "".join(document.styles.element.xpath("//text()")).strip()  # Word refuses stray text
    links = set(document.element.xpath("//w:hyperlink/@w:anchor"))
    assert {"data", "model"} <= links <= set(document.element.xpath("//w:bookmarkStart/@w:name"))
    assert " PAGE " in document.sections[0].footer.part.element.xpath("//w:fldSimple/@w:instr")


def test_properties_are_the_reports_own():
    properties = opened(marked_up_report(), sections=("summary",)).core_properties
    assert (properties.title, properties.author.split()) == ("``` {{ t }} #", ["A", "&", "<B>"])
    assert (properties.created, properties.modified, properties.last_modified_by) == (None, None, "")
    with ZipFile(BytesIO(docx(example("mtcars"), Presentation(sections=("summary",))))) as package:
        assert not [name for name in package.namelist() if b"python-docx" in package.read(name)]


def test_the_same_report_gives_the_same_bytes_on_another_day(monkeypatch):
    report, presentation = example("mtcars"), Presentation(sections=("summary",))
    first, tomorrow = docx(report, presentation), time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert docx(report, presentation) == first


def test_styles_can_be_overridden_and_a_broken_override_is_explained(tmp_path):
    styles = tmp_path / "word" / "styles.xml"
    styles.parent.mkdir()
    styles.write_text(
        '{% filter replace("Calibri", "Arial") %}{% include "default/word/styles.xml" %}{% endfilter %}'
    )
    document = opened(example("mtcars"), sections=("summary",), templates=str(tmp_path))
    assert document.styles.element.xpath("w:docDefaults//w:rFonts/@w:ascii") == ["Arial"]

    broken = tmp_path / "broken" / "word"
    broken.mkdir(parents=True)
    (broken / "styles.xml").write_text("<w:style>")
    with pytest.raises(RegreportError, match=r"word/styles\.xml.*not well-formed"):
        opened(example("mtcars"), sections=("summary",), templates=str(broken.parent))
