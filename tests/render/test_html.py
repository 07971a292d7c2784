import re
import shlex

import pytest
from bs4 import BeautifulSoup
from msgspec.structs import replace

from regreport.errors import RegreportError
from regreport.render import arrange, plots
from regreport.render.html import fragment, page
from regreport.settings import Presentation
from tests.commands import example
from tests.pages import hostile_report, parsed, words

ANCHORS = ["summary", "data", "model", "checks", "selection", "comparison", "classification", "appendix"]


def soup_of(text):
    return BeautifulSoup(text, "html.parser")


def ids(text):
    return [element["id"] for element in soup_of(text).select("[id]")]


def test_the_page_has_the_documented_anchors_and_fetches_nothing():
    text = page(example("churn"), Presentation())
    checks = [f"check-{name}" for name in example("churn").checks]
    assert [name for name in ids(text) if name not in checks] == ANCHORS
    addresses = re.findall(r'(?:src="|href="|url\()([^")]*)', text)
    assert {address[1:] for address in addresses if not address.startswith("data:")} <= {*ANCHORS, *checks}
    assert all(f"#{name}" in addresses for name in [*ANCHORS, "check-linearity"])
    assert "<script" not in text


@pytest.mark.parametrize("name", ["mtcars", "houses", "churn", "iris"])
def test_every_plot_is_shown_once_with_its_words(name):
    soup = parsed(example(name))
    assert sorted(image["src"] for image in soup("img")) == sorted(plots.sizes(example(name)))
    assert all(
        len(figure.img["alt"]) > 30 and len(words(figure.figcaption)) > 40 for figure in soup("figure")
    )
    assert not re.search(r"\b(nan|None|inf)\b|\de[+-]\d\d\b| [,.;]\s", soup.get_text().replace("\n", " "))


def test_sections_come_in_the_reports_order():
    assert [s["id"] for s in parsed(example("mtcars"), sections=("checks", "data"))("section")] == [
        "data",
        "checks",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sections": ("cheks",)}, "Did you mean checks"),
        ({"sections": ("classification",)}, "no classification section"),
        ({"templates": "no-such-folder"}, "no-such-folder does not exist"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(RegreportError, match=message):
        page(example("mtcars"), Presentation(**options))


def test_fragments_can_share_a_page():
    picks = [("mtcars", ("summary",)), ("churn", ("summary",)), ("mtcars", ("summary", "appendix"))]
    texts = [fragment(example(name), Presentation(sections=sections)) for name, sections in picks]
    together = ids("".join(texts))
    assert len(together) == len(set(together)) == 4
    assert texts[0] == fragment(example("mtcars"), Presentation(sections=("summary",)))


def test_every_rule_of_a_fragment_is_under_its_root():
    css = soup_of(fragment(example("mtcars"), Presentation(sections=("appendix",)))).style.text
    heads = [head.strip() for head in re.findall(r"([^{}]+)\{", css)]
    selectors = [part.strip() for head in heads if not head.startswith("@media") for part in head.split(",")]
    assert len(selectors) > 50
    assert all(selector.startswith(".regreport") for selector in selectors)


def test_users_text_stays_text():
    text = page(hostile_report(), Presentation())
    soup = soup_of(text)
    assert not soup(["script", "b", "i", "u"]) and "\x07" not in text
    for section in ("data", "model", "selection", "appendix"):
        shown = words(soup.find(id=section))
        assert all(name in shown for name in ("<b>", "$a$", "{{ 7*7 }}", "</style><script>"))
    assert "<u>one</u> {{ two }}" in words(soup.find(id="summary"))
    assert soup.title.text == "</title><script>"


def test_a_folder_overrides_templates_and_styles(tmp_path):
    presentation = Presentation(templates=str(tmp_path), sections=("appendix",))
    assert "Checked by finance" not in page(example("mtcars"), presentation)
    for name, content in {
        "sections/appendix.html": '{% include "default/sections/appendix.html" %}<p>Checked by finance</p>',
        "style/custom.css": "{{ root }} h2 { color: teal }",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(content)
    text = page(example("mtcars"), presentation)
    assert all(
        part in text for part in ("Checked by finance", "To reproduce", ".regreport h2 { color: teal }")
    )


@pytest.mark.parametrize("fault", ["{% if %}", "{{ report.nothing }}", "{{ 1 / 0 }}"])
def test_a_broken_template_is_named_with_its_line(tmp_path, fault):
    (tmp_path / "body.html").write_text("fine\n" + fault)
    with pytest.raises(RegreportError, match=r"body\.html, line 2"):
        page(example("mtcars"), Presentation(templates=str(tmp_path)))


def test_mathjax_is_told_to_leave_dollar_amounts_alone():
    root = soup_of(fragment(example("mtcars"), Presentation(sections=("appendix",)))).div
    assert {"tex2jax_ignore", "mathjax_ignore"} <= set(root["class"])


def test_the_command_repeats_an_option_for_each_entry_of_a_table():
    report = example("mtcars")
    settings = replace(report.settings, order={"a=b": ("x", "y,z")}, label={"wt": "weight", "hp": "power"})
    assert shlex.split(arrange.command(replace(report, settings=settings)))[3:] == [
        *("--order", '"a=b"=x,"y,z"', "--seed", "1", "--label", "wt=weight", "--label", "hp=power"),
    ]


def test_the_command_is_safe_to_paste():
    report = example("mtcars")
    settings = replace(report.settings, target="$(y)", exclude=("a, b", "c"), interactions=True, seed=7)
    assert shlex.split(arrange.command(replace(report, settings=settings))) == [
        *("regreport", "build", "mtcars.csv", "--target", "$(y)"),
        *("--exclude", '"a, b",c', "--interactions", "--seed", "7"),
    ]
