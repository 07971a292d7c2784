"""Every message of the templates is in every catalogue, with the same blanks and tags."""

import re
from functools import cache
from io import BytesIO
from typing import get_args
from zipfile import ZipFile

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po
from pypdf import PdfReader

import regreport
from regreport.changes.show import show
from regreport.render import fonts, plots
from regreport.render.plots.words import Words
from regreport.settings import Language, Presentation
from tests.commands import ROOT, example
from tests.pages import parsed, words

TEMPLATES = ROOT / "templates"
BLANK = re.compile(r"%\(\w+\)s|\{\w+\}|</?\w+>|--[a-z][a-z-]+")
pytestmark = pytest.mark.parametrize("lang", [lang for lang in get_args(Language) if lang != "en"])


@cache
def messages():
    """Each message's context and text; of one with a plural, the singular."""
    with (ROOT / ".ci/babel.cfg").open() as config:
        found = extract_from_dir(TEMPLATES, *parse_mapping_cfg(config))
    return {(context, text if isinstance(text, str) else text[0]) for _, _, text, _, context in found}


@cache
def catalogue(lang):
    with (TEMPLATES / f"locales/{lang.replace('-', '_')}.po").open("rb") as file:
        entries = [entry for entry in read_po(file) if entry.id]
    return {(entry.context, entry.id[0] if entry.pluralizable else entry.id): entry for entry in entries}


def forms(entry):
    """Each translation, with the English that it stands for."""
    return (
        [(entry.id[-1], text) for text in entry.string] if entry.pluralizable else [(entry.id, entry.string)]
    )


def test_the_catalogue_has_the_templates_messages_and_no_others(lang):
    assert len(messages()) > 300
    assert catalogue(lang).keys() == messages(), "run .ci/update-catalogues"


def test_every_message_is_translated(lang):
    entries = catalogue(lang).values()
    assert not [entry.id for entry in entries if entry.fuzzy or not all(text for _, text in forms(entry))]


def test_a_translation_has_the_same_blanks_tags_and_options(lang):
    for entry in catalogue(lang).values():
        for english, text in forms(entry):
            assert not text or set(BLANK.findall(text)) == set(BLANK.findall(english)), english
            assert "%" not in re.sub(r"%\(\w+\)s|%%", "", text), english


def test_chinese_has_spaces_only_beside_other_scripts(lang, tmp_path):
    (tmp_path / "body.html").write_text(
        "<p>當 <var>加班</var> 為 3 時。\n下一句</p><pre>甲 乙， 丙</pre>", "utf-8"
    )
    assert (
        parsed(example("mtcars"), lang=lang, templates=str(tmp_path)).text
        == "當加班為 3 時。下一句甲 乙， 丙\n"
    )


def test_each_format_declares_its_language(lang, tmp_path, quick_plots):
    for ending in ("html", "md", "docx"):
        example("mtcars").save(tmp_path / f"report.{ending}", lang=lang, sections=["appendix"])
    assert f'<html lang="{lang}">' in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "report.md").read_text("utf-8").startswith(f"---\nlang: {lang}\n")
    assert f'w:eastAsia="{lang}"' in ZipFile(tmp_path / "report.docx").read("word/styles.xml").decode()


@pytest.mark.parametrize("name", ["houses", "churn"])
def test_no_english_sentence_is_left_in_a_report(lang, name):
    soup = parsed(example(name), lang=lang)
    text = words(soup) + " ".join(image["alt"] for image in soup("img"))
    assert not re.findall(
        r"\b(?:the|and|of|is|are|to|with|than|for|rows?)\b", re.sub(r"--\S+", "", text), re.I
    )
    assert not re.findall("[。，；] ", soup.find(class_="page-one").p.get_text())


def test_no_space_is_left_beside_chinese_punctuation_in_a_plot_or_a_diff(lang):
    labels = Words(example("mtcars"), Presentation(lang=lang))
    assert " " not in labels("fitted", target="油耗")
    shown = show(regreport.diff(example("mtcars"), example("iris")), ".md", Presentation(lang=lang))
    assert "。" in shown
    assert not re.findall("[。，：] +[^ |]", shown)


def test_the_words_in_a_pdf_plot_can_be_found_once(lang):
    if fonts.fallbacks("数")[1]:
        pytest.skip("no Chinese font is installed")
    presentation = Presentation(lang=lang)
    [page] = PdfReader(BytesIO(plots.pdf_pages(example("mtcars"), ["target"], presentation))).pages
    assert "".join(page.extract_text().split()).count(catalogue(lang)[None, "Rows"].string) == 1
