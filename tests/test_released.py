"""Reports that earlier releases saved still open whole, render, predict and compare."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

import regreport
from regreport.errors import RegreportError
from tests.commands import EXAMPLES, ROOT, example

FOLDER = ROOT / "tests" / "released" / "format1"
NAMES = sorted(path.name.removesuffix(".json.gz") for path in FOLDER.glob("*.json.gz"))
# The columns that the release's page one claimed, by its own `firm_effects`.
CLAIMED = {
    "descent": ["wt", "hp"],
    "formula": ["wt", "hp"],
    "lasso_with_gaps": ["area", "district", "distance", "age", "garage"],
    "lda": ["Sepal.Length", "Sepal.Width"],
    "linear": ["area", "age", "district", "distance", "garage"],
    "log_polynomial": ["area", "district", "age"],
    "logistic": ["tenure", "calls", "fee"],
    "logistic_ridge": ["tenure", "calls", "fee"],
    "multinomial_firth": ["Petal.Length", "Sepal.Width"],
    "no_signal": [],
    "one_vs_rest": ["Petal.Width"],
    "pls": ["wt", "hp"],
}


def saved(name):
    return json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))


@pytest.fixture
def path_of(tmp_path):
    def write(report):
        (tmp_path / "old.json").write_text(json.dumps(report))
        return tmp_path / "old.json"

    return write


def same_picture(old, new):
    """Points come back in another order, and rounded to what their plot can show."""
    rows = [[mark["row"] for mark in panel.get("marks", [])] for panel in (old, new)]
    return (rows[0], sorted(old.get("classes", []))) == (rows[1], sorted(new.get("classes", []))) and all(
        np.allclose(sorted(old[axis]), sorted(new[axis]), rtol=0, atol=np.ptp(old[axis]) / 50)
        for axis in "xy"
    )


def lost(old, new, path="$"):
    """The paths at which `new` lacks a value that `old` has. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        if old.get("x") and ("marks" in old or "grid" in old):
            if not same_picture(old, new):
                return [path]
            old = {key: part for key, part in old.items() if key not in ("x", "y", "classes", "marks")}
        return [p for key, part in old.items() for p in lost(part, new.get(key, ...), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [p for index, part in enumerate(old) for p in lost(part, new[index], f"{path}[{index}]")]
    return [] if old == new else [path]


@pytest.mark.parametrize("name", NAMES)
def test_every_value_is_kept(name, path_of):
    old = saved(name)
    new = regreport.load(path_of(old)).to_dict()
    assert (old.pop("schema_version"), new["schema_version"]) == (1, 2)
    for model in filter(None, [old["model"], old["companion"]]):
        effects, panels = model.pop("effects"), model.pop("effect_panels")
    assert lost(old, new) == []

    assert lost(panels, [effect["panel"] for effect in new["effects"] if effect["panel"]]) == []
    for before, after in zip(effects, new["effects"], strict=True):
        assert before.pop("turns") == (after["shape"] == "turn")
        assert before.pop("curved") == (after["shape"] in ("curve", "turn"))
        assert all(partner in str(after["terms"]) for partner in before.pop("depends_on"))
        assert lost(before, after) == []
    assert [effect["column"] for effect in new["effects"] if effect["named"]] == CLAIMED[name]
    assert new["explanation"]["adjustment"] == "selected"
    assert (new["data"]["group"], new["data"]["time"]) == (old["settings"]["group"], old["settings"]["time"])


def test_its_points_no_longer_give_back_the_rows(path_of):
    old = saved("linear")
    before, after = old["model"]["observed"], regreport.load(path_of(old)).model.observed
    assert before["x"] != sorted(before["x"])
    assert after.x == sorted(after.x)
    assert not set(before["x"]) & set(after.x)


def test_nothing_is_claimed_without_signal_or_for_a_fluke_of_the_search(path_of):
    old = saved("logistic")
    first = old["model"]["effects"][0]["column"]
    fluke = regreport.load(path_of(old | {"stability": old["stability"] | {first: 0.3}}))
    assert [effect.column for effect in fluke.effects if effect.named] == CLAIMED["logistic"][1:]
    assert not any(effect.named for effect in regreport.load(path_of(old | {"signal": "none"})).effects)


@pytest.mark.parametrize("name", NAMES)
def test_it_renders_and_saves_as_the_current_format(name, path_of, tmp_path):
    report = regreport.load(path_of(saved(name)))
    report.save(tmp_path / "new.html")
    text = Markup((tmp_path / "new.html").read_text("utf-8")).striptags()
    assert all(column in text for column in [report.data.target, *CLAIMED[name]])
    assert len(report.tables()["effects"]) == len(report.effects)
    report.save(tmp_path / "new.json")
    assert regreport.load(tmp_path / "new.json") == report


@pytest.mark.parametrize("name", NAMES)
def test_it_predicts_what_the_release_did(name, path_of):
    scored = pd.read_csv(FOLDER / f"{name}.scored.csv")
    start = scored.columns.get_loc("prediction")
    predicted = regreport.load(path_of(saved(name))).predict(scored.iloc[:, :start])
    predicted = pd.read_csv(io.StringIO(predicted.to_csv(index=False)))
    pd.testing.assert_frame_equal(predicted.iloc[:, start:], scored.iloc[:, start:], rtol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_it_does_not_differ_from_itself(name, path_of):
    changes = regreport.diff(path_of(saved(name)), path_of(saved(name)))
    assert str(changes).startswith("No material change")


@pytest.mark.parametrize(("name", "table"), [("linear", "houses"), ("logistic", "churn")])
def test_a_new_build_of_the_same_table_is_no_material_change(name, table, path_of):
    changes = regreport.diff(path_of(saved(name)), example(table))
    assert not changes.material, str(changes)


@pytest.mark.parametrize(("name", "table"), [("formula", "mtcars"), ("lda", "iris")])
def test_it_serves_as_a_config(name, table, path_of):
    old = saved(name)
    new = regreport.build(EXAMPLES / f"{table}.csv", config=path_of(old))
    given = {key: value for key, value in old["settings"].items() if value}
    assert lost(given, new.to_dict()["settings"]) == []
    assert not new.settings.no_interactions
    assert new.data.family == old["data"]["family"]
    assert str(regreport.diff(path_of(old), new))


@pytest.mark.parametrize("part", ["settings", "companion", "stability", "data"])
def test_a_damaged_one_gets_a_message(part, path_of):
    old = saved("linear")
    for damaged in (old | {part: [1]}, {key: value for key, value in old.items() if key != part}):
        with pytest.raises(RegreportError, match="not a valid report"):
            regreport.load(path_of(damaged))
