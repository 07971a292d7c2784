from operator import attrgetter

import numpy as np
import pytest
from pytest import approx

from regreport.describe.profile import profile
from tests.checks.tables import dataset, numbers_in, reference

ANSWERS, DATA = reference()
R = ANSWERS["profile"]


def test_numeric_target_equals_r():
    gappy = np.where(np.arange(60) < 7, np.nan, DATA["a"])
    result = profile(dataset({"a": gappy, "g": DATA["g"], "b": DATA["b"]}, DATA["y"]))
    number, label, _ = result.columns
    for key in ("mean", "sd", "quantiles", "r2", "slope", "p_value"):
        assert getattr(number, key) == approx(R[key], rel=1e-9, abs=0), key
    assert number.gaps == 7 and len(number.panel.x) == 53
    assert number.counts == np.histogram(gappy[7:], number.edges)[0].tolist()
    assert (label.r2, label.p_value) == approx((R["label_r2"], R["label_p"]))
    groups = label.panel.groups
    assert [groups.low[1], groups.middle[1], groups.high[1]] == approx(R["label_quartiles"])
    assert result.correlation_names == ["a", "b", "y"]
    assert np.array(result.correlations) == approx(np.array(R["correlations"]))


def test_class_targets_equal_r():
    result = profile(dataset({"a": DATA["a"], "g": DATA["g"]}, DATA["event"]))
    number, label = result.columns
    assert (number.p_value, label.p_value) == approx((R["event_p"], R["event_label_p"]))
    assert result.plotted_class == "yes"
    assert label.panel.groups.middle == approx(
        [np.mean(DATA["event"][DATA["g"] == g] == "yes") for g in "pqr"]
    )
    assert profile(dataset({"a": DATA["a"]}, DATA["g"])).columns[0].p_value == approx(R["classes_p"])


def test_whole_numbers_get_one_bar_each():
    values = np.repeat([1.0, 2, 3, 5], [10, 20, 30, 40])
    (column,) = profile(dataset({"x": values}, np.arange(100.0))).columns
    assert (column.edges, column.counts) == ([0.5, 1.5, 2.5, 3.5, 4.5, 5.5], [10, 20, 30, 0, 40])


def test_a_wide_long_table_shows_only_its_strongest_columns():
    x = np.random.default_rng(0).normal(size=(100, 3000))
    result = profile(dataset({f"x{i}": values for i, values in enumerate(x)}, x[99] + x[50]))
    panels = {column.name: column.panel for column in result.columns if column.panel}
    assert len(panels) == 24 and {"x50", "x99"} <= panels.keys() & set(result.correlation_names)
    assert all(panel.sampled and len(panel.x) == 250 for panel in panels.values())


def test_sampling_weights_equal_r():
    found = profile(dataset({"a": DATA["a"], "g": DATA["g"]}, DATA["y"], weights=DATA["size"]))
    answers, (a, g) = ANSWERS["surveyed"], found.columns
    assert (found.target.mean, found.target.sd) == approx((answers["mean"], answers["sd"]))
    assert (a.slope, g.r2) == approx((answers["slope"], answers["r2"]))
    assert found.correlations[0][1] == approx(answers["correlation"])


def test_equal_sampling_weights_change_nothing():
    columns = {"a": np.where(np.arange(60) < 7, np.nan, DATA["a"]), "g": DATA["g"]}
    plain, weighted = (profile(dataset(columns, DATA["y"], **w)) for w in ({}, {"weights": np.ones(60)}))
    assert numbers_in(weighted) == approx(numbers_in(plain))


def test_counts_over_an_exposure_are_rates():
    (a,) = profile(dataset({"a": DATA["a"]}, DATA["count"], family="poisson", exposure=DATA["size"])).columns
    assert {"slope": a.slope, "p_value": a.p_value, "r2": a.r2} == approx(ANSWERS["rate"])
    assert a.panel.y == approx(DATA["count"] / DATA["size"])


@pytest.mark.parametrize("target", ["y", "event", "g"])
def test_frequencies_equal_the_expanded_table(target):
    columns = {"a": np.where(np.arange(60) < 7, np.nan, DATA["a"]), "b": DATA["b"], "s": DATA["site"] > 4}
    rows = np.repeat(np.arange(60), DATA["size"])
    short = profile(dataset(columns, DATA[target], frequency=DATA["size"]))
    long = profile(dataset({name: values[rows] for name, values in columns.items()}, DATA[target][rows]))
    for one, other in zip([short.target, *short.columns], [long.target, *long.columns], strict=True):
        fields = attrgetter("gaps", "mean", "sd", "quantiles", "r2", "slope", "p_value")
        assert numbers_in(fields(one)) == approx(numbers_in(fields(other)), rel=1e-6, abs=0)
    assert numbers_in(short.columns[2]) == approx(numbers_in(long.columns[2]))
    assert np.array(short.correlations) == approx(np.array(long.correlations))
