import json
from textwrap import indent
from types import SimpleNamespace

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from regreport.render.html import fragment
from regreport.settings import Presentation
from tests.converted import marked_up_report
from tests.sites import (
    add_cars,
    assert_ids_are_unique_and_links_stay_in_their_report,
    mkdocs,
    page,
    write,
)

CONFIG = "site_name: Site\nplugins: [regreport, search]\nmarkdown_extensions: [admonition, smarty]\n"
BLOCK = "```regreport cars.json\nsections: appendix\n```"


@pytest.fixture
def site(tmp_path):
    add_cars(tmp_path / "docs")
    write(tmp_path, {"mkdocs.yml": CONFIG})
    return tmp_path


def built(site, text):
    write(site, {"docs/index.md": text})
    mkdocs(site)
    return page(site / "site/index.html")


def test_the_same_report_twice_repeats_no_id(site):
    block = "```regreport cars.json\nsections: [summary, selection, appendix]\n```\n\n"
    soup = built(site, 2 * block)
    assert len(soup.select("div.regreport")) == 2
    assert_ids_are_unique_and_links_stay_in_their_report(soup)


def test_markdown_and_search_leave_the_fragment_alone(site):
    marked_up_report().save(site / "docs/names.json")
    built(site, "# Top\n\n```regreport /names.json\nsections: summary\n```\n\nAfterwards.")
    expected = fragment(marked_up_report(), Presentation(fragment=True, sections=("summary",)))
    assert expected in (site / "site/index.html").read_text("utf-8")
    index = json.loads((site / "site/search/search_index.json").read_text("utf-8"))
    assert [entry["text"] for entry in index["docs"]] == ["Top Afterwards.", "Afterwards."]


@pytest.mark.parametrize("quoted", [f"````md\n{BLOCK}\n````", f"~~~\n{BLOCK}\n~~~", indent(BLOCK, "    ")])
def test_an_example_of_the_syntax_stays_an_example(site, quoted):
    soup = built(site, f"Write:\n\n{quoted}\n\nto get:\n\n{BLOCK}\n\n<!--\n{BLOCK}\n-->\n")
    assert soup.select_one("pre code").get_text().strip() == BLOCK
    assert len(soup.select("div.regreport")) == 1


def test_a_report_may_lie_in_an_admonition(site):
    assert built(site, "!!! note\n\n" + indent(BLOCK, "    ")).select(".admonition > div.regreport")


def test_a_report_is_built_again_only_when_its_table_changes(site, work):
    block = "```regreport cars.csv\npredictors: wt, hp\nsections: appendix\n```"
    first = built(site, block).select_one("div.regreport")
    assert built(site, "New words.\n\n" + block).select_one("div.regreport") == first
    assert work == {"analyse": 1, "fragment": 1}
    write(site, {"docs/cars.csv": (site / "docs/cars.csv").read_text().replace("2.62", "2.63")})
    assert built(site, block).select_one("div.regreport") != first


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("regreport cars.csv\ntarget: mgp", "mgp"),
        ("regreport cars.csv\ntarget mpg", "not names with values"),
        ("regreport cars.csv\ntitle: a: b", "not YAML"),
        ("regreport cars.csv\nlabel: wt=W\nlabel: hp=H", "given twice"),
        ("`regreport cars.csv", "not closed"),
        ("regreport", "names no file"),
        ("regreport cars.csv\npredictors: wt\nsections: appendix\nfail-on: caution", "These checks trip"),
    ],
)
def test_errors_name_the_page_and_fail_a_strict_build(site, caplog, block, cause):
    with pytest.raises(Abort, match="strict"):
        built(site, f"```{block}\n```")
    (message,) = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert "index.md" in message
    assert cause in message


def test_serve_watches_each_input_even_one_added_later(site):
    add_cars(site / "data")
    write(
        site, {"docs/index.md": BLOCK.replace("cars", "../data/cars"), "own.toml": "", "own/unused.txt": ""}
    )
    watched = set()
    config = load_config(str(site / "mkdocs.yml"))
    build(config)
    config.plugins.on_serve(SimpleNamespace(watch=watched.add), config=config, builder=None)
    assert watched == {str(site / "data/cars.json")}

    write(
        site, {"docs/later.md": BLOCK.replace("sections", "config: ../own.toml\ntemplates: ../own\nsections")}
    )
    mkdocs(site)
    assert {str(site / "own.toml"), str(site / "own")} <= watched


def published(site):
    return sorted(path.name for path in (site / "site").rglob("*") if path.stem in ("cars", "own"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ["cars.csv"]),
        ("[The numbers](../cars.json#top)", ["cars.csv", "cars.json"]),
        ('<a download href="../../cars.json">The numbers</a>', ["cars.csv", "cars.json"]),
        ('<!-- <a href="../../cars.json"> -->\n\n`<a href="../../cars.json">`', ["cars.csv"]),
        ("[Another site's](https://example.org/cars.json)", ["cars.csv"]),
    ],
)
def test_what_a_block_reads_is_published_only_if_a_page_links_to_it(site, text, expected):
    write(site, {"docs/in/other.md": text, "docs/own.toml": ""})
    built(site, BLOCK.replace("sections", "config: own.toml\nsections"))
    assert published(site) == expected


def test_nor_is_the_table_of_a_faulty_block_or_of_a_draft(site):
    write(site, {"mkdocs.yml": CONFIG + "draft_docs: draft.md", "docs/draft.md": BLOCK + "\n[It](cars.json)"})
    write(site, {"docs/index.md": "```regreport /cars.csv\ntitle: a: b\n```"})
    build(load_config(str(site / "mkdocs.yml")))
    assert published(site) == []


@pytest.mark.parametrize(
    ("text", "parent"),
    [
        (indent(BLOCK.replace("\ns", "\n\ns"), "> ", lambda line: True), "blockquote"),
        (indent(BLOCK, "> > "), "blockquote > blockquote"),
        ("- " + indent(BLOCK, "  ").lstrip(), "li"),
    ],
)
def test_a_report_may_lie_in_a_quotation_or_a_list(site, text, parent):
    assert built(site, f"Before.\n\n{text}\n\nAfter.").select(f"{parent} > div.regreport")


def test_under_material_a_page_keeps_the_title_of_its_front_matter(site):
    write(site, {"mkdocs.yml": CONFIG + "theme: material"})
    soup = built(site, "---\ntitle: Our fleet\n---\n" + BLOCK.replace("appendix", "summary"))
    assert soup.select_one("article > h1").get_text() == "Our fleet"


def test_a_missing_font_fails_every_strict_build(site, caplog, no_font):
    for _ in range(2):
        caplog.clear()
        with pytest.raises(Abort, match="strict"):
            built(site, f"```regreport cars.json\nsections: summary\nlabel: mpg=A{no_font}\n```")
        assert "font" in caplog.text
