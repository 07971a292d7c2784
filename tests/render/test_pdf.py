import builtins
import re
from functools import cache
from io import BytesIO

import pytest
from msgspec.structs import replace
from pypdf import PdfReader

from regreport.errors import NoPdfEngine, RegreportError
from regreport.render import html, pdf, plots
from regreport.report.findings import Finding
from regreport.settings import Presentation
from tests.commands import example
from tests.pages import HOSTILE, hostile_report


@cache
def cars():
    return PdfReader(BytesIO(pdf.pdf(example("mtcars"), Presentation())))


def text_of(page):
    return " ".join(page.extract_text().split())


def test_contents_and_bookmarks_point_at_the_sections():
    reader = cars()
    marks = {
        m.title: reader.get_destination_page_number(m) + 1 for m in reader.outline if not isinstance(m, list)
    }
    assert marks["Summary"] == 1 and marks["The data"] == 2
    for entry, heading in {
        "Model": "The model",
        "Comparison": "Models compared",
        "Appendix": "Appendix",
    }.items():
        assert re.search(rf"{entry} ?p\. ?{marks[heading]}\b", text_of(reader.pages[0]))
        assert heading in text_of(reader.pages[marks[heading] - 1])
    assert f"3 of {len(reader.pages)}" in text_of(reader.pages[2])
    assert 8 <= len(reader.pages) <= 12


def test_plots_are_vectors_whose_text_can_be_searched():
    forms = cars().pages[0]["/Resources"]["/XObject"]
    assert forms["/plot_effects"]["/Subtype"] == "/Form"
    assert not any(page.images for page in cars().pages)
    assert "Difference (likely range)" in text_of(cars().pages[0])
    assert "Normal quantile" in " ".join(map(text_of, cars().pages))


def test_a_plot_fills_its_frame_between_the_text_and_its_caption():
    (frame,) = pdf.typeset(example("mtcars"), Presentation(sections=("summary",))).frames
    width, height = plots.sizes(example("mtcars"))[frame.plot]
    assert (frame.width, frame.height) == pytest.approx((72 * width, 72 * height), abs=1)
    assert frame.left == pytest.approx((595.3 - frame.width) / 2, abs=1)  # centred on A4
    heights = {}
    cars().pages[0].extract_text(
        visitor_text=lambda text, cm, tm, *_: heights.setdefault(text[:8], cm[3] * tm[5] + cm[5])
    )
    assert 0 < frame.bottom - heights["Figure 1"] < 20


def test_it_is_tagged_with_its_language_and_alt_text():
    root = cars().root_object
    assert root["/Lang"] == "en" and root["/MarkInfo"]["/Marked"]

    def figures(element):
        children = [child.get_object() for child in element.get("/K", [])]
        own = [element["/Alt"]] if element.get("/S") == "/Figure" else []
        return own + [alt for child in children if isinstance(child, dict) for alt in figures(child)]

    assert any(alt.startswith("Normal quantile plot.") for alt in figures(root["/StructTreeRoot"]))


def test_the_same_report_gives_the_same_bytes():
    short = Presentation(sections=("summary",))
    assert pdf.pdf(example("mtcars"), short) == pdf.pdf(example("mtcars"), short)


def test_a_crowded_page_one_still_fits():
    report, names = hostile_report(), [name.strip() for name in HOSTILE[-2:]]
    crowded = replace(
        report,
        findings=[Finding("possible_leak", names, {"share": 0.99, "rmse": 1.0})] * 3,
        settings=replace(report.settings, title="A title that goes on " * 7, notes="Word " * 59),
    )
    alone = Presentation(sections=("summary",))
    assert len(pdf._paginate(crowded, alone, 1.0).pages) == 2
    assert len(pdf.layout(crowded, alone).pages) == 1


def test_long_names_stay_inside_their_cells_and_the_page():
    for page in pdf.layout(hostile_report(), Presentation()).pages:
        sheet = page._page_box
        right = sheet.content_box_x() + sheet.width
        for box in sheet.children[0].descendants():
            edge = box.position_x + box.margin_width() if box.element_tag in ("td", "th") else right
            if type(box).__name__ in ("TableCellBox", "BlockBox"):
                for part in box.descendants():
                    if hasattr(part, "text"):
                        assert part.position_x + part.width <= edge + 1, part.text


@pytest.mark.parametrize("markup", ['<img src="{}">', '<link rel="attachment" href="{}">'])
def test_a_template_cannot_load_a_file(tmp_path, markup):
    (private := tmp_path / "private.txt").write_text("not for the report")
    (tmp_path / "body.html").write_text(markup.format(private.as_uri()))
    with pytest.raises(RegreportError, match="loads nothing from files or the network"):
        pdf.pdf(example("mtcars"), Presentation(templates=str(tmp_path)))


@pytest.mark.parametrize(
    ("system", "advice"), [("linux", "apt install"), ("darwin", "brew"), ("win32", "MSYS2")]
)
def test_without_pango_the_message_says_what_to_install(monkeypatch, capsys, system, advice):
    report, real_import = example("mtcars"), builtins.__import__

    def without_pango(name, *arguments, **keywords):
        if name == "weasyprint":
            print("a banner")
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *arguments, **keywords)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    assert "Report card" in html.page(report, Presentation(sections=("summary",)))
    monkeypatch.setattr("sys.platform", system)
    with pytest.raises(NoPdfEngine, match=advice):
        pdf.pdf(report, Presentation())
    assert capsys.readouterr().out == ""


def test_no_page_is_half_empty_or_ends_in_a_heading():
    for page in pdf.layout(example("houses"), Presentation()).pages[1:-1]:
        sheet = page._page_box
        lines = [box for box in sheet.children[0].descendants() if type(box).__name__ == "LineBox"]
        lowest = max(lines, key=lambda line: line.position_y)
        assert lowest.element_tag not in ("h2", "h3", "caption", "th")
        assert lowest.position_y - sheet.content_box_y() > 0.55 * sheet.height
