"""Bad input names its cause and its remedy."""

import gzip

import numpy as np
import pytest

from regreport.read.formats import archive
from tests.read.files import ROWS, grid, refusal, sales, text

CLEAN = text(grid(sales()))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\n \n,,\n", "empty"),
        (np.random.default_rng(1).bytes(4000), "binary"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        (b"%PDF-1.7\n1,2\n", "a PDF"),
        (b'[{"x": 1, "y": 2}]', "JSON"),
        ("x,y\n", "header but no rows"),
        ("x,y\n1,2\n2,5\n4,4\n", "Too few rows"),
        ("x\n1\n2\n3\n4\n5\n7\n", "--sep"),
        (CLEAN[: CLEAN.rindex(",")], f"row {ROWS + 1}, has 3 of its 4 cells"),
        (CLEAN + '"East, f', f"row {ROWS + 2} is never closed"),
        (CLEAN.replace("West", "West, far", 1), "has 5 cells, but the header has 4"),
        (CLEAN.replace("West", "W" * 100_001, 1), "longer than 100,000"),
        (CLEAN.replace("West", "W" * 1_000_000, 1), "longer than 100,000"),
        (text([[f"c{n}" for n in range(12_001)], *[[1] * 12_001] * 6]), "limit is 12,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_files(save, content, words):
    assert words in refusal(save(content))


def test_paths_and_objects_that_are_no_table(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "no Parquet files" in refusal(tmp_path)
    assert "not list" in refusal([1, 2])


def test_unpacking_stops_at_the_limit(save, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    assert "limit" in refusal(save(gzip.compress(bytes(2000))))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "Price"}, 'Did you mean "price"?'),
        (
            {"exclude": ("unit",)},
            '--exclude names "unit", but there is no such column. Did you mean "units"?',
        ),
        ({"keep": ("zzz",)}, 'Choose from "region", "units"'),
        ({"formula": "price ~ chnage"}, 'Did you mean "change"?'),
        ({"target": "price", "predictors": ("price",)}, "is the target"),
        ({"keep": ("units",), "exclude": ("units",)}, "both asked for and excluded"),
        ({"exclude": ("region", "units", "change")}, "No column is left to predict"),
        ({"target": "units", "formula": "price ~ change"}, "the formula explains"),
        ({"formula": "price ~ change", "keep": ("units",)}, "not in the formula"),
        ({"formula": "price ~ log(change)"}, "needs values above zero"),
        ({"formula": "sqrt(change) ~ price"}, "needs values of zero or more"),
        ({"formula": "price ~ I(region**2)"}, "holds labels"),
        ({"formula": "log(region) ~ price"}, "holds labels"),
        ({"target": "region", "family": "linear"}, "needs numbers"),
        ({"target": "region", "family": "logistic"}, "--event"),
        ({"family": "linear", "event": "1"}, "linear model has none"),
        ({"time": "region"}, "--time needs dates or numbers"),
        ({"encoding": "klingon"}, "--encoding"),
        ({"encoding": "hex"}, "--encoding"),
        ({"sep": ";;"}, "one character"),
        ({"sheet": "One"}, "this file is not one"),
    ],
)
def test_bad_options(save, options, words):
    assert words in refusal(save(CLEAN), **options)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (7, "same value in every row"),
        (None, "no values"),
        ([f"note {n}" for n in range(ROWS)], "30 different texts"),
        ([f"2024-01-{n + 1:02}" for n in range(ROWS)], "holds dates"),
    ],
)
def test_a_last_column_that_cannot_be_the_target_lists_those_that_can(last, words):
    message = refusal(sales().assign(id=range(ROWS), last=last))
    assert words in message
    assert message.endswith('--target: "region", "units", "change", "price".')


def test_a_class_too_rare_to_validate():
    frame = sales()
    frame.loc[[3, 8], "region"] = "Moon"
    message = refusal(frame, target="region")
    assert "rows 5, 10" in message
    assert '--na "Moon"' in message


@pytest.mark.parametrize("name", ["units", "price"])
@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e200])
def test_infinities(save, name, value):
    frame = sales()
    frame.loc[4, name] = value
    for source in (frame, save(grid(frame))):
        assert f'In row 6, "{name}"' in refusal(source)


def test_dropping_every_row_names_the_gaps():
    frame = sales().assign(units=[None, 1, 2] * 10, change=[1, None, None] * 10)
    assert '"change", "units"' in refusal(frame, missing="drop")


def test_too_few_groups_or_too_many_levels():
    assert "at least 3 groups" in refusal(sales().replace("East", "West"), group="region")
    assert "limit is 1,000" in refusal(sales(1500), categorical=("units",), as_written=("units",))


def test_a_message_cannot_steer_the_terminal():
    assert "\x1b" not in refusal(sales().rename(columns={"units": "\x1b[2J"}), target="none\x1b")
