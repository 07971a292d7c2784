"""Weights, absorbed levels and samples of long tables give what the plain table that they stand for gives."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace as replace_record
from pytest import approx

from regreport.checks import run_checks
from regreport.design.terms import Part, Term
from tests.checks import scenarios
from tests.checks.scenarios import PLANTED, SOUND, parts
from tests.checks.tables import checked, dataset, fitted_model, term


def passes_over(whole):
    return SimpleNamespace(total=lambda summarise, reads: summarise(whole))


def statistics(checks, *left_out):
    tests = {f"{name} {key}": test for name, check in checks.items() for key, test in check.tests.items()}
    return {key: test.statistic for key, test in tests.items() if not any(word in key for word in left_out)}


@pytest.mark.parametrize(
    "name", ["normal errors", "logistic", "three classes", "Poisson", "gamma", "ordinal"]
)
def test_frequencies_equal_the_expanded_table(name):
    rng = np.random.default_rng(1)
    columns, y, roles = parts(SOUND[name], rng, 300)
    frequency = rng.integers(1, 6, 300)
    rows = np.repeat(np.arange(300), frequency)
    short = checked(columns, y, frequency=frequency, **roles)
    long = checked({key: values[rows] for key, values in columns.items()}, y[rows], **roles)
    binned_or_drawn = ("durbin", "shapiro", "levene", "hosmer", "quantile")
    assert statistics(short, *binned_or_drawn) == approx(statistics(long, *binned_or_drawn), rel=1e-5)
    assert short["influence"].max_cooks_distance == approx(long["influence"].max_cooks_distance, rel=1e-5)
    assert (short["independence"].verdict, short["independence"].reason) == ("not_judged", "frequencies")


def test_sampling_weights_judge_the_population_and_not_the_sample():
    rng = np.random.default_rng(2)
    x, errors = rng.normal(size=(2, 40_000))
    chance = np.where(errors > 1.5, 1, 0.1)
    kept = rng.random(40_000) < chance
    columns, y = {"x": x[kept]}, (x + errors)[kept]
    assert checked(columns, y)["normality"].size["kurtosis"] < -0.5
    check = checked(columns, y, weights=1 / chance[kept])["normality"]
    assert (check.size["skewness"], check.size["kurtosis"]) == approx((0, 0), abs=0.2)
    x, y = np.array([check.plots["qq"].x, check.plots["qq"].y])
    assert y[np.abs(x) < 2.5] == approx(x[np.abs(x) < 2.5], abs=0.15)


@pytest.mark.parametrize("name", ["panel", "panel, Poisson"])
def test_absorbed_levels_equal_dummies(name):
    columns, y, roles = SOUND[name](np.random.default_rng(3), 300)
    unit = roles["absorb"]["unit"]
    absorbed = checked(columns, y, family=roles["family"], absorb={"unit": unit})
    dummies = checked(columns | {"unit": unit.astype(str)}, y, family=roles["family"])
    assert absorbed["influence"].max_cooks_distance == approx(
        dummies["influence"].max_cooks_distance, rel=1e-5
    )
    own, listed = (checks["linearity"].tests["curvature"].statistic for checks in (absorbed, dummies))
    assert own == approx(listed, rel=1e-6 if name == "panel" else 0.25)


def test_a_short_panel_with_levels_of_one_row_is_sound():
    rng = np.random.default_rng(4)
    unit = np.repeat(np.arange(1500), rng.choice([1, 2, 2, 8], 1500))
    level = rng.normal(0, 5, 1500)[unit]
    x = level + rng.normal(size=len(unit))
    checks = checked({"x": x}, x + level + rng.normal(size=len(unit)), absorb={"unit": unit})
    assert {check.verdict for check in checks.values()} == {"ok"}
    assert checks["independence"].size["autocorrelation"] == approx(0, abs=0.04)


@pytest.mark.parametrize("name", ["normal errors", "logistic", "three classes", "Poisson", "ordinal"])
def test_a_long_table_is_checked_on_its_sample(name):
    columns, y, roles = parts(SOUND[name], np.random.default_rng(15), 8000)
    whole = dataset(columns, y, **roles)
    counts = np.bincount(whole.target.values).tolist() if whole.target.levels else []
    some = whole.take(np.arange(0, 8000, 8))
    long = replace(
        some,
        rows=passes_over(whole),
        summary=replace_record(some.summary, class_counts=counts),
    )
    checks, alone, every = (run_checks(fitted_model(data), None) for data in (long, some, whole))
    left_out = ("durbin", "outlier")
    assert statistics(checks, *left_out) == approx(statistics(alone, *left_out), rel=1e-5)
    assert checks["multicollinearity"].vif == approx(every["multicollinearity"].vif, rel=1e-5)
    assert checks["influence"].max_cooks_distance <= 1.2 * every["influence"].max_cooks_distance
    assert (checks["independence"].verdict, checks["independence"].reason) == ("not_judged", "sample")


def test_quantile_residuals_do_not_depend_on_the_order_of_the_rows():
    rng = np.random.default_rng(6)
    columns, y, roles = SOUND["Poisson"](rng, 400)
    columns, order = {name: values.round() for name, values in columns.items()}, rng.permutation(400)
    first = checked(columns, y, **roles)["quantile_residuals"]
    shuffled = {name: 1000 * columns[name][order] for name in reversed(columns)}
    second = checked(shuffled, y[order], **roles)["quantile_residuals"]
    assert first.plots["qq"].y == approx(second.plots["qq"].y, abs=1e-6)


def test_unequal_slopes_are_measured_at_both_ends():
    scenario = PLANTED["ordinal, a slope of 1 to 0 along the scale"][0]
    columns, y, roles = scenario(np.random.default_rng(7), 10_000)
    check = checked(columns, y, **roles)["proportional_odds"]
    assert (check.columns, check.remedy.after) == (["x2"], approx({"first": 1, "last": 0}, abs=0.1))


def test_curves_and_steps_in_the_model_are_neither_missed_nor_overlap():
    columns, y = scenarios.linear(extra=lambda x: np.abs(x[0]) + 2 * (x[1] >= 0))(
        np.random.default_rng(8), 900
    )
    columns["k"] = np.arange(900) % 5
    shapes = [
        Part("x0", basis="hinge", knots=(0.0,)),
        Part("x1", basis="step", knots=(0.0,)),
        Part("x1", basis="step", knots=(0.05,)),
        Part("x2", basis="spline", knots=(-1.5, -0.5, 0.5, 1.5)),
        Part("k", basis="label"),
    ]
    terms = [*map(term, ["x0", "x1", "x2", "x3"]), *(Term((part,)) for part in shapes)]
    checks = checked(columns, y + (columns["k"] == 2), [*terms, Term((shapes[0], shapes[1]))])
    assert (checks["linearity"].verdict, checks["multicollinearity"].verdict) == ("ok", "ok")
    assert "k" in [panel.name for panel in checks["linearity"].panels]


def test_a_sample_that_favours_a_rare_class_is_weighted_back():
    whole = dataset(*scenarios.logistic(intercept=-4.5)(np.random.default_rng(9), 40_000))
    chance = np.where(whole.target.values == 1, 1, 0.1)
    rows = np.flatnonzero(np.random.default_rng(10).random(40_000) < chance)
    summary = replace_record(whole.summary, class_counts=np.bincount(whole.target.values).tolist())
    some = replace(whole.take(rows), summary=summary, weights=0.1 / chance[rows], rows=passes_over(whole))
    checks, every = (run_checks(fitted_model(data), None) for data in (some, whole))
    assert {check.verdict for check in checks.values()} == {"ok", "not_judged"}
    assert checks["influence"].max_cooks_distance == approx(every["influence"].max_cooks_distance, rel=1e-4)
