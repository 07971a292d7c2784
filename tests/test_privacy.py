"""A report holds what its pictures show and no more; with no_points, nothing of any single row."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import regreport
from regreport.render import html, plots
from regreport.report.consistency import first_disagreement
from regreport.report.privacy import withhold_afterwards
from regreport.settings import Presentation
from tests.commands import EXAMPLES, example
from tests.plotted import synthetic


def parts(value):
    yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from parts(part)


def scatters(report):
    plotted = [part for part in parts(report.to_dict()) if isinstance(part, dict) and part.get("x")]
    return [part for part in plotted if "sampled" in part or "classes" in part]


def test_the_houses_cannot_be_rebuilt_from_their_plots():
    table = pd.read_csv(EXAMPLES / "houses.csv")
    panels = {column.name: column.panel for column in example("houses").profile.columns}
    names = ["area", "age", "distance"]
    rows = table[names].to_numpy()
    side_by_side = np.column_stack([panels[name].x for name in names])
    near = (np.abs(side_by_side[:, None] - rows) <= np.ptp(rows, axis=0) / 100).all(axis=2)
    assert near.any(axis=1).mean() < 0.1
    # Nor by matching prices: few heights belong to one point alone, where nearly every price does.
    assert (
        (pd.Series(panels["area"].y).value_counts() == 1).sum() < 20 < (table.price.value_counts() == 1).sum()
    )


@pytest.mark.parametrize("name", ["houses", "iris"])
def test_points_are_sorted_and_on_a_grid(name):
    found = scatters(example(name))
    assert len(found) > 1
    for part in (part for part in found if len(part["x"]) > 40):
        points = list(zip(part.get("classes", [0] * len(part["x"])), part["x"], part["y"], strict=True))
        assert points == sorted(points)
        for values in (np.unique(part["x"]), np.unique(part["y"])):
            assert np.ptp(values) / np.diff(values).min() < 260


def test_a_point_is_drawn_within_a_dot_of_its_row():
    table = pd.read_csv(EXAMPLES / "mtcars.csv")
    (panel,) = [column.panel for column in example("mtcars").profile.columns if column.name == "wt"]
    assert panel.x == pytest.approx(sorted(table.wt), abs=np.ptp(table.wt) / 80)


@cache
def confidential(kind):
    """Synthetic, with numbers and words that each occur in one row only."""
    random, rows = np.random.default_rng(3), 201
    table = pd.DataFrame({"age": random.uniform(20, 70, rows), "hours": random.lognormal(3, 0.5, rows)})
    signal = 900 * np.abs(table.age - 45) + 9000 * (table.hours > 20) + random.normal(0, 3000, rows)
    table["pay"] = 40_000 + signal
    options = {}
    if kind == "classes":
        table["pay"] = np.where(signal > signal.median(), "high", "low")
    elif kind == "series":
        table["when"] = pd.date_range("2001-01-01", periods=rows, freq="MS")
    else:
        table["team"] = [
            "Quillfeather",
            "Ostrander",
            "Ostrander",
            *random.choice(["sales", "works"], rows - 3),
        ]
        table["site"] = ["Zanzibar", *random.choice(list("abcdef"), rows - 1)]
        table["hours"] = table.hours.astype(object).mask(table.index == 9, "ask Marguerite")
        options = {"absorb": "site"} if kind == "absorbed" else {}
    return table, regreport.build(table, target="pay", folds=3, no_points=True, **options)


@pytest.mark.parametrize("kind", ["number", "classes", "series", "absorbed"])
def test_no_points_leaves_no_rows_value(kind, tmp_path):
    table, report = confidential(kind)
    cells = np.array([cell for cell in table.to_numpy().ravel() if isinstance(cell, float)])
    saved = report.to_dict()
    numbers = np.array([part for part in parts(saved) if isinstance(part, float)])
    assert [n for n in numbers if np.isclose(n, np.r_[cells, np.log(cells)], rtol=1e-9, atol=0).any()] == []
    assert not any(part.get("marks") for part in parts(saved) if isinstance(part, dict))
    assert all(len(part["x"]) <= len(table) / 5 for part in scatters(report))
    counts = [part["counts"] for part in parts(saved) if isinstance(part, dict) and "counts" in part]
    assert min(count for some in counts for count in some if count) >= 5

    text = json.dumps(saved) + html.body(report, Presentation(), str)
    assert not re.search("Quillfeather|Ostrander|Zanzibar|Marguerite", text)
    assert first_disagreement(report) is None
    assert all(plots.drawing(report, name, Presentation()).charts for name in plots.sizes(report))
    assert report.predict(table).prediction.notna().sum() >= len(table) - 1


def test_bins_follow_the_rows_that_they_stand_for():
    table, report = confidential("number")
    (bins,) = [column.panel.bins for column in report.profile.columns if column.name == "age"]
    assert 15 <= len(bins.x) <= 20
    assert np.mean(bins.y) == pytest.approx(table.pay.mean(), rel=0.01)
    assert bins.y[0] > bins.y[len(bins.y) // 2] + 10_000 < bins.y[-1]


def afterwards(report):
    return withhold_afterwards(replace(report, settings=replace(report.settings, no_points=True)))


def test_withholding_afterwards_changes_no_prediction():
    table = confidential("number")[0][["age", "pay"]]
    usual = regreport.build(table, formula="pay ~ age + I(age**2)", folds=3)
    private = afterwards(usual)
    assert not scatters(private)
    assert private.predict(table).prediction.tolist() == usual.predict(table).prediction.tolist()


def test_it_is_refused_where_the_model_itself_holds_rows_values():
    with pytest.raises(regreport.RegreportError, match="single rows' values.*regreport build"):
        afterwards(synthetic("step"))
