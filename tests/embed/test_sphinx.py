import os
import re
import subprocess
import sys
from zipfile import ZipFile

import pytest
from lxml import etree

from tests.converted import marked_up_report
from tests.sites import (
    add_cars,
    assert_ids_are_unique_and_links_stay_in_their_report,
    page,
    sphinx,
    write,
)

CONF = 'extensions = ["regreport.embed.sphinx", "myst_parser"]\nproject = copyright = version = "1"'


@pytest.fixture
def site(tmp_path):
    add_cars(tmp_path)
    write(tmp_path, {"conf.py": CONF})
    return tmp_path


def rst(source, **options):
    lines = "".join(f"   :{name}: {value}\n" for name, value in options.items())
    return f"\n.. regreport:: {source}\n{lines}"


@pytest.mark.parametrize("builder", ["html", "singlehtml"])
def test_the_same_report_twice_repeats_no_id(site, builder):
    sections = "summary, selection, appendix"
    myst = f"# Inner\n```{{regreport}} ../cars.json\n:sections: {sections}\n```\n"
    index = "Top\n===\n\n.. toctree::\n\n   in/page\n" + 2 * rst("/cars.json", sections=sections)
    write(site, {"index.rst": index, "in/page.md": myst})
    assert sphinx(site, builder) == ""
    soup = page(site / "_build" / builder / "index.html")
    assert len(soup.select("div.regreport")) == (3 if builder == "singlehtml" else 2)
    assert_ids_are_unique_and_links_stay_in_their_report(soup)


def test_a_page_follows_its_inputs_and_nothing_else(site, work):
    def built():
        work.clear()
        assert sphinx(site) == ""
        return page(site / "_build/html/index.html").select_one("div.regreport").get_text()

    index = rst("cars.csv", config="own.toml", sections="appendix", interactions="", **{"sl-enter": 0.02})
    write(site, {"index.rst": index, "own.toml": 'predictors = ["wt", "hp"]'})
    first = built()
    assert "--interactions" in first
    assert "--sl-enter 0.02" in first
    write(site, {"index.rst": "New words.\n" + index})
    assert built() == first
    assert not work
    write(site, {"cars.csv": (site / "cars.csv").read_text().replace("2.62", "2.63")})
    assert built() != first
    write(site, {"own.toml": 'predictors = ["qsec"]'})
    assert "qsec" in built()


def test_a_new_template_is_noticed(site):
    write(site, {"index.rst": rst("cars.json", templates="own", sections="appendix"), "own/unused.txt": ""})
    sphinx(site)
    write(site, {"own/sections/appendix.html": "Our own appendix"})
    sphinx(site)
    assert "Our own appendix" in page(site / "_build/html/index.html").get_text()


def test_errors_name_the_page_and_fail_every_strict_build(site):
    gate = rst("cars.csv", sections="appendix", predictors="wt", **{"fail-on": "caution"})
    write(site, {"index.rst": rst("cars.csv", target="mgp") + rst("cars.csv", title="") + gate})
    for _ in range(2):
        warnings = sphinx(site)
        assert re.search(r"index\.rst:2: WARNING: .*mgp.*mpg", warnings)
        assert re.search(r"index\.rst:5: WARNING: :title: has no value", warnings)
        assert re.search(r"index\.rst:8: WARNING: These checks trip", warnings)
    assert len(page(site / "_build/html/index.html").select("div.regreport")) == 1


def test_other_builders_get_text_tables_and_images(site):
    marked_up_report().save(site / "names.json")
    write(site, {"index.rst": "Top\n===\n" + rst("names.json", sections="summary")})
    for builder in ("text", "latex", "epub"):
        assert sphinx(site, builder) == ""
    assert re.search(r"\| Check +\| Verdict", (site / "_build/text/index.txt").read_text("utf-8"))

    (tex,) = [path.read_text("utf-8") for path in (site / "_build/latex").glob("*.tex")]
    (image,) = re.findall(r"\\sphinxincludegraphics.*?\{\{(\w+)\}\.png\}", tex)
    assert (site / "_build/latex" / f"{image}.png").read_bytes().startswith(b"\x89PNG")
    assert r"\{\{ t \}\} \#" in tex

    (book,) = (site / "_build/epub").glob("*.epub")
    with ZipFile(book) as package:
        assert etree.fromstring(package.read("index.xhtml")).findall(".//{*}table")


def test_a_parallel_build_shares_one_cache(site):
    names = [f"page{number}" for number in range(6)]
    directive = rst("cars.csv", sections="appendix", predictors="wt")
    write(site, {f"{name}.rst": f"{name}\n=====\n{directive}" for name in names})
    write(site, {"index.rst": "Top\n===\n\n.. toctree::\n   :glob:\n\n   page*\n"})
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "-j", "2", site, site / "_build"]
    subprocess.run(command, check=True, timeout=300)
    assert all(page(site / "_build" / f"{name}.html").select("div.regreport") for name in names)


@pytest.mark.parametrize("first", ["html", "text"])
def test_a_table_replaced_by_an_older_file_is_noticed_by_every_builder(site, first):
    write(site, {"index.rst": rst("cars.csv", predictors="wt", sections="summary")})
    sphinx(site)
    before = (site / "_build/html/index.html").read_text("utf-8")
    write(site, {"cars.csv": "\n".join((site / "cars.csv").read_text().splitlines()[:24])})
    os.utime(site / "cars.csv", (1, 1))
    assert sphinx(site, first) == sphinx(site) == ""
    after = site / "_build/html/index.html"
    assert after.read_text("utf-8") != before

    written = after.stat().st_mtime_ns
    os.utime(site / "cars.csv")
    sphinx(site)
    assert after.stat().st_mtime_ns == written
    (site / "cars.csv").unlink()
    assert "Cannot read" in sphinx(site)


def test_a_missing_font_fails_every_strict_build(site, no_font):
    write(site, {"index.rst": rst("cars.json", sections="summary", label=f"mpg=A{no_font}")})
    for _ in range(2):
        assert re.search(r"index\.rst:2: WARNING: .*font", sphinx(site))


def test_a_table_option_takes_a_line_for_each_column(site):
    labels = "mpg=Miles, per gallon\n      wt=Kerb weight"
    write(site, {"index.rst": rst("cars.json", sections="summary", label=labels)})
    assert sphinx(site) == ""
    assert "Miles, per gallon" in page(site / "_build/html/index.html").get_text()
