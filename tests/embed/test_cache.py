"""What makes a report be built again, and what does not."""

import os

import pytest

from regreport import RegreportError
from regreport.embed.cache import Cache
from regreport.embed.request import read_request
from regreport.render.html import fragment
from regreport.settings import Presentation
from tests.commands import example
from tests.sites import add_cars, write


@pytest.fixture
def embed(tmp_path):
    add_cars(tmp_path)

    def embed(source, **options):
        request = read_request(source, {"sections": "appendix"} | options, tmp_path.joinpath)
        cache = Cache(tmp_path / "cache")
        return cache.fragment(request, cache.report(request)).html

    return embed


def test_a_table_and_its_saved_report_give_the_commands_fragment(embed):
    expected = fragment(example("mtcars"), Presentation(fragment=True, sections=("appendix",)))
    assert embed("cars.json") == expected
    assert embed("cars.csv").replace("cars.csv", "mtcars.csv").split("<h2>")[1] == expected.split("<h2>")[1]


def test_only_a_change_causes_work(embed, tmp_path, work, monkeypatch):
    def work_of(**more):
        work.clear()
        embed("cars.csv", config="own.toml", templates="own", **more)
        return work["analyse"], work["fragment"]

    write(tmp_path, {"own.toml": 'predictors = ["wt", "hp"]', "own/style/custom.css": "/* one */"})
    assert work_of() == (1, 1)
    os.utime(tmp_path / "cars.csv", (0, 0))
    assert work_of() == (0, 0)
    assert work_of(sections="selection") == work_of(title="Cars") == (0, 1)
    write(tmp_path, {"own/style/custom.css": "/* two */"})
    assert work_of() == (0, 1)
    write(tmp_path, {"own/sections/appendix.html": "New"})
    assert work_of() == (0, 1)
    assert work_of(seed="2") == (1, 1)
    write(tmp_path, {"own.toml": 'predictors = ["wt"]'})
    assert work_of() == (1, 1)

    files = sorted((tmp_path / "cache").iterdir())
    write(tmp_path, {"cars.csv": (tmp_path / "cars.csv").read_text().replace("2.62", "2.63")})
    assert work_of() == (1, 1)
    assert sorted((tmp_path / "cache").iterdir()) == files
    monkeypatch.setattr("regreport.embed.cache.VERSION", "99")
    assert work_of() == (1, 1)
    assert work_of() == (0, 0)


def test_a_saved_report_takes_new_words_and_only_the_presentation_of_a_config(embed, tmp_path):
    settings = 'target = "hp"\ntitle = "Unused"\noutput = ["x.pdf"]\ntemplates = "own"'
    write(tmp_path, {"in/own.toml": settings, "in/own/style/custom.css": "/* own */"})
    result = embed("cars.json", config="in/own.toml", author="The fleet office", sections="summary")
    assert "The fleet office" in result
    assert "/* own */" in result
    assert "Unused" not in result
    assert not (tmp_path / "in/x.pdf").exists()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("gone.csv", {}, r"Cannot read .*gone\.csv.*page's folder"),
        ("cars.json", {"target": "hp"}, "saved report, so target cannot"),
        ("cars.csv", {"taget": "hp"}, "Did you mean target"),
        ("cars.csv", {"sections": "sumary"}, "Did you mean summary"),
        ("cars.csv", {"output": "x.pdf"}, "output does not apply"),
        ("cars.csv", {"templates": "gone"}, "must name a folder"),
        ("cars.csv", {"config": "gone.toml"}, "Cannot read the config"),
    ],
)
def test_bad_requests_are_refused_before_any_work(embed, work, source, options, message):
    with pytest.raises(RegreportError, match=message):
        embed(source, **options)
    assert not work


def test_a_cache_that_cannot_be_made_is_explained(embed, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(RegreportError, match="Cannot use the cache"):
        embed("cars.json")


@pytest.mark.parametrize(
    "damage", [lambda kept: kept[:-9], lambda kept: kept[:40] + b"\xff" + kept[41:], lambda kept: b""]
)
def test_a_damaged_file_is_made_again(embed, tmp_path, damage):
    first = embed("cars.csv", predictors="wt")
    for path in (tmp_path / "cache").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert embed("cars.csv", predictors="wt") == first


def test_a_newly_installed_font_renders_again(embed, work, monkeypatch):
    embed("cars.json")
    monkeypatch.setattr("regreport.render.fonts.signature", lambda text, lang: "another font")
    embed("cars.json")
    assert work["fragment"] == 2


def test_labels_need_no_new_analysis(embed, work):
    embed("cars.csv", predictors="wt", sections="summary")
    assert "Kerb weight" in embed("cars.csv", predictors="wt", sections="summary", label="wt=Kerb weight")
    assert work["analyse"] == 1
