import json
from contextlib import suppress

import jsonschema
import msgspec
import pandas as pd
import pytest

import regreport
from regreport.errors import RegreportError
from regreport.report.storage import to_json
from tests.commands import CARS, ROOT, example, run

SCHEMA = ROOT / "docs" / "report.schema.json"


def test_the_published_schema_is_current():
    assert run("schema").stdout == SCHEMA.read_text("utf-8"), (
        "run: regreport schema > docs/report.schema.json"
    )


@pytest.mark.parametrize("name", ["mtcars", "churn", "iris"])
def test_each_family_fits_the_schema_and_loads_unchanged(name, tmp_path):
    report = example(name)
    report.save(tmp_path / "report.json")
    saved = json.loads((tmp_path / "report.json").read_bytes(), parse_constant=pytest.fail)
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes()))
    validator.validate(saved)
    assert not validator.is_valid(saved | {"signal": "maybe"})
    assert saved == report.to_dict()
    assert regreport.load(tmp_path / "report.json") == report


def test_the_same_input_gives_the_same_bytes():
    assert to_json(regreport.build(CARS)) == to_json(example("mtcars"))


def test_layout_for_review():
    value = {"x": [0.1 + 0.2, float("nan"), -1e-300], "names": ["1, 2", "[\n 1,\n 2]"]}
    assert to_json(value).decode().splitlines() == [
        "{",
        '  "x": [0.30000000000000004,null,-1e-300],',
        '  "names": [',
        '    "1, 2",',
        r'    "[\n 1,\n 2]"',
        "  ]",
        "}",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{"schema_version": 3, "other": []}', "schema_version 3, newer.*Upgrade"),
        (b'{"schema_version": 1, "data": {"sou', "cut short"),
        (b'{"schema_version": 1}', "not a valid report.*missing"),
        (b'{"name": "package"}', "not a regreport report"),
        (b"[1, 2]", "not a regreport report"),
        (b'{"a":' + b"[" * 100_000, "not a regreport report|cut short"),
        (b"x,y\n1,2\n", "not a report's JSON"),
        (b"%PDF-1.7\xff", "not a report's JSON"),
        (b"", "not a report's JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_report(content, expected, tmp_path):
    (tmp_path / "r.json").write_bytes(content)
    with pytest.raises(RegreportError, match=expected):
        regreport.load(tmp_path / "r.json")


@pytest.mark.parametrize(
    "edit",
    [
        lambda saved: saved.update(schema_version=0),
        lambda saved: saved.update(recommended="nothing"),
        lambda saved: saved["data"].update(specs={}),
        lambda saved: saved["model"]["equation"]["weights"][0].pop(),
    ],
)
def test_a_report_whose_parts_disagree(edit, tmp_path):
    saved = example("mtcars").to_dict()
    edit(saved)
    (tmp_path / "r.json").write_text(json.dumps(saved))
    with pytest.raises(RegreportError, match="not a valid report"):
        regreport.load(tmp_path / "r.json")


def arrays(value, path=""):
    """Each array of numbers, or of such arrays, under a path that is the same for all of its kind."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from arrays(part, f"{path}.{key}")
    elif isinstance(value, list) and value:
        if isinstance(value[0], int | float) or (value[0] and isinstance(value[0], list)):
            yield path, value
        yield from arrays(value[0], f"{path}[]")


@pytest.mark.parametrize("name", ["houses", "churn", "iris"])
def test_an_array_of_the_wrong_length_is_refused_wherever_it_is(name, tmp_path):
    saved, accepted = example(name).to_dict(), []
    for path, array in arrays(saved):
        if path.endswith(".rows"):  # row numbers, of which there may be any number
            continue
        array.append(array[-1])
        (tmp_path / "r.json").write_bytes(msgspec.json.encode(saved))
        array.pop()
        with suppress(RegreportError):
            regreport.load(tmp_path / "r.json")
            accepted.append(path)
    assert accepted == [], "add a rule to report/consistency.py"


def test_nothing_is_saved_from_identifiers_or_free_text(tmp_path):
    cars = pd.read_csv(CARS)[["wt", "mpg"]]
    cars.insert(0, "owner", [f"Secrète Hélène {'é' * (row % 3)}{row}" for row in cars.index])
    cars.insert(1, "remark", [f"A secret of some length, told on day {row}" for row in cars.index])
    cars.to_csv(tmp_path / "cars.csv", index=False, encoding="cp1252")
    report = regreport.build(tmp_path / "cars.csv")
    assert set(report.data.excluded) == {"owner", "remark"}
    assert b"secr" not in to_json(report).lower()
