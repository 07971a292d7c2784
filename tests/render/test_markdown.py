"""The Markdown, parsed again, says what the HTML says."""

from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from PIL import Image

from regreport.render.markdown import _line, markdown
from regreport.render.outline import Span, _tidied
from regreport.settings import Presentation
from tests.commands import example
from tests.converted import NAMES, cells_of, marked_up_report, shown
from tests.pages import words

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(dollarmath_plugin)
PROSE = ["h1", "h2", "h3", "p", "li", "caption", "figcaption", "pre"]


def read(text):
    soup = BeautifulSoup(GITHUB.render(text), "html.parser")
    for line_break in soup("br"):
        line_break.replace_with(" ")
    return soup


@pytest.mark.usefixtures("quick_plots")
@pytest.mark.parametrize("make", [marked_up_report, lambda: example("iris")], ids=["marked up", "classes"])
def test_every_sentence_heading_and_cell_is_that_of_the_html(make):
    html, result = shown(make()), read(markdown(make(), Presentation(), "images")[0])
    html.nav.decompose()

    def prose(soup):
        kinds = {"caption": "p", "figcaption": "p"}
        return [(kinds.get(each.name, each.name), words(each)) for each in soup(PROSE) if words(each)]

    assert prose(result) == prose(html)
    assert [cells_of(table) for table in result("table")] == [cells_of(table) for table in html("table")]
    for ours, theirs in zip(result("thead"), html("thead"), strict=True):
        right = [cell["style"] == "text-align:right" for cell in ours("th")]
        assert right == ["num" in cell.get("class", []) for cell in theirs("th")]


@pytest.mark.usefixtures("quick_plots")
def test_names_stay_text():
    text, _ = markdown(marked_up_report(), Presentation(), "images")
    result = read(text)
    cells = {words(cell) for cell in result("td")}
    assert set(NAMES[:-1]) <= cells
    assert not result.select("a, b, em, s, ol, hr, blockquote, .math")
    assert "{{" not in text  # Jekyll would run it
    assert "\x07" not in text


PIECES = st.sampled_from([*"ab1 .,()!#-+=>:*_`~|$\\[]<&;{@\u00a0", "www.", "<b>", "amp", "](", "**"])
MARKS = st.frozensets(st.sampled_from(["bold", "italic", "code"]))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.builds(Span, st.lists(PIECES, min_size=1, max_size=5).map("".join), MARKS, st.just(""))))
def test_any_text_keeps_its_characters_and_its_emphasis(spans):
    tags = {"strong": "bold", "em": "italic", "code": "code"}
    found = [
        (
            character,
            {tags.get(parent.name, parent.name) for parent in text.parents} - {"p", "span", "[document]"},
        )
        for text in read(_line(_tidied(spans))).strings
        for character in text
        if not character.isspace()
    ]
    assert found == [(each, span.marks) for span in spans for each in span.text if not each.isspace()]


def test_images_are_files_beside_it(tmp_path):
    report = example("mtcars")
    report.save(tmp_path / "my (1) #report.md", sections="summary")
    (image,) = read((tmp_path / "my (1) #report.md").read_text("utf-8"))("img")
    assert image["alt"] == " ".join(shown(report, sections=("summary",)).img["alt"].split())
    assert "#" not in image["src"]
    with Image.open(tmp_path / unquote(image["src"])) as picture:
        assert picture.format == "PNG"


def test_a_users_template_loses_no_text(tmp_path):
    (tmp_path / "body.html").write_text(
        'Loose <em>text</em><!-- no --><style>no</style><div><a href="https://example.org/a b">link</a>'
        '<ol><li>one<li>two</ol></div><img src="logo.png" alt="Logo">'
        '<table><thead><tr><th colspan="2">Both<tr><th>a<th class="num">b<tbody><tr><td>1<td>2</table>'
    )
    text, images = markdown(example("mtcars"), Presentation(templates=str(tmp_path)), "images")
    assert not images
    assert text.split("\n\n") == [
        "Loose *text*",
        "[link](https://example.org/a%20b)",
        "1. one\n2. two",
        "Logo",
        "| Both a | Both b |\n| :-- | --: |\n| 1 | 2 |\n",
    ]
