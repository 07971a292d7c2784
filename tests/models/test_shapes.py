"""The two candidates that find shapes, on synthetic tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import regreport
from regreport.design.encode import main_effects
from regreport.design.matrix import evaluate
from regreport.design.plan import make_plan
from regreport.errors import CannotRun
from regreport.families import family_of
from regreport.models.setup import cross_validation
from regreport.models.shapes.candidates import Shapes
from regreport.prepare.pipeline import prepare
from regreport.settings import Settings
from regreport.validation.predictions import held_out_predictions


def set_up(frame, **options):
    settings = Settings(**{"target": "y", "family": "linear", "folds": 3} | options)
    data, _ = prepare(frame, settings)
    plan = make_plan(data, main_effects(data.columns), settings, family_of(data.summary).outputs)
    cv = cross_validation(plan, settings)
    return Shapes(cv.samples.table, settings), cv


def shapes_found(frame, **options):
    shapes, cv = set_up(frame, **options)
    try:
        return set(shapes.shaped(cv).chosen_design.names) - set(frame)
    except CannotRun as refusal:
        assert refusal.reason == "no_shapes"
        return set()


def normal(rng, rows, count):
    return pd.DataFrame(rng.normal(size=(rows, count))).add_prefix("x")


def mixed(rng, rows=700):
    """Every kind of block: curves, a step, labels, gaps, and pairs of each."""
    t = normal(rng, rows, 4).assign(g=rng.choice(list("abcd"), rows), h=rng.choice(["u", "v", "w"], rows))
    truth = np.sin(2 * t.x0) + t.x1 * t.x2 + (t.g == "a") * t.x0 + 2 * (t.g == "b") * (t.h == "u")
    truth += 2 * (t.x3 > 0.5) * (t.x1 < 0)
    blank = rng.random(rows) < 0.2
    t["w"] = np.where(blank, np.nan, rng.normal(size=rows))
    truth += blank + t.w.fillna(0) * (1 + t.x2)
    return t, truth


def test_a_step_is_found_at_its_place():
    rng = np.random.default_rng(0)
    calls = rng.poisson(2, 800)
    t = normal(rng, 800, 2).assign(calls=calls)
    assert shapes_found(t.assign(y=3 * (calls >= 4) + t.x0 + rng.normal(size=800))) == {"step(calls, 4)"}


def test_numbers_that_are_labels_replace_their_line():
    rng = np.random.default_rng(1)
    region = rng.integers(1, 9, 400)
    y = np.array([0, 2, -1, 3, -2, 1, 3, -1, 0.0])[region] + 0.5 * region + rng.normal(size=400)
    shapes, cv = set_up(pd.DataFrame({"region": region, "y": y}))
    assert shapes.shaped(cv).chosen_design.names == ["labels(region)"]


@pytest.mark.parametrize("columns", [5, 600])
def test_a_pair_is_found_though_neither_column_has_an_effect_alone(columns):
    rng = np.random.default_rng(2)
    t = normal(rng, 250, columns)
    t["y"] = t.x1 * t.iloc[:, -1] + t.x0 + 0.7 * rng.normal(size=250)
    assert shapes_found(t) == {f"x1:x{columns - 1}"}


def test_pairs_can_be_turned_off():
    rng = np.random.default_rng(3)
    t = normal(rng, 300, 3)
    t["y"] = t.x0 * t.x1 + t.x2**2 + rng.normal(size=300)
    shapes, cv = set_up(t, no_interactions=True)
    for fit in shapes.shaped(cv), shapes.additive(cv):
        assert max(map(len, fit.design.products)) == 1


@pytest.mark.parametrize("noise", ["normal", "uneven", "wild"])
def test_straight_lines_stay_straight(noise):
    alarms = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        t = normal(rng, 300, 5)
        errors = rng.standard_t(2, 300) if noise == "wild" else rng.normal(size=300)
        alarms += bool(shapes_found(t.assign(y=t.x0 + t.x1 + errors * np.exp(t.x0 * (noise == "uneven")))))
    assert alarms <= 1


def test_a_column_that_varies_only_between_groups_gets_no_shape_from_their_luck():
    rng = np.random.default_rng(4)
    group = np.repeat(np.arange(25), 30)
    size = rng.normal(size=25)[group]
    y = size + rng.normal(size=25)[group] + 0.5 * rng.normal(size=750)
    assert not shapes_found(pd.DataFrame({"site": group, "size": size, "y": y}), group="site")


@pytest.mark.parametrize(
    "family", ["logistic", "multinomial", "ordinal", "poisson", "negative_binomial", "gamma", "fractional"]
)
def test_every_family_finds_a_u_shape(family):
    rng = np.random.default_rng(5)
    t = pd.DataFrame({"x": rng.uniform(-2, 2, 600), "w": rng.normal(size=600)})
    linear = t.x**2 - 1.3
    t["y"] = {
        "logistic": rng.random(600) < expit(linear),
        "multinomial": np.array(list("abc"))[
            (np.outer(linear, [0, 1, -1]) + rng.gumbel(size=(600, 3))).argmax(1)
        ],
        "ordinal": np.digitize(linear + rng.logistic(size=600), [-1, 0, 1]),
        "poisson": rng.poisson(np.exp(linear)),
        "negative_binomial": rng.poisson(np.exp(linear) * rng.gamma(2, 0.5, 600)),
        "gamma": np.exp(linear) * rng.gamma(2, 0.5, 600),
        "fractional": expit(linear + rng.normal(size=600)),
    }[family]
    shapes, cv = set_up(t, family=family)
    shaped, additive = shapes.shaped(cv), shapes.additive(cv)
    assert {part.column for term in shaped.chosen_design.terms if term.degree > 1 for part in term.parts} == {
        "x"
    }
    for fit in shaped, additive:
        fitted = fit.design.matrix(shapes.table.data.columns, slice(None), 600) @ fit.coefficients[0, 0]
        assert np.corrcoef(fitted, linear)[0, 1] > 0.9
        assert 0.7 < np.polyfit(linear, fitted, 1)[0] < 1.3


def test_the_saved_columns_give_the_additive_fit():
    rng = np.random.default_rng(6)
    t, truth = mixed(rng)
    shapes, cv = set_up(t.assign(y=truth + 0.3 * rng.normal(size=len(t))))
    model = shapes._learn_additive(cv, 0, 0)
    assert {len(entry.product) for entry in model.entries} == {0, 1, 2}
    matrix = evaluate(
        [entry.product for entry in model.entries], shapes.table.data.columns, slice(None), len(t)
    )
    np.testing.assert_allclose(
        matrix @ [entry.coefficients for entry in model.entries], model.linear.T, atol=1e-6
    )


def test_the_additive_model_comes_near_the_truth_on_held_out_rows():
    rng = np.random.default_rng(7)
    t, truth = mixed(rng)
    shapes, cv = set_up(t.assign(y=truth + 0.5 * rng.normal(size=len(t))))
    predicted = held_out_predictions(cv, [shapes.additive(cv)] * 3)
    assert np.mean((predicted - truth) ** 2) < 0.1 * truth.var()


@pytest.mark.parametrize("name", ["shaped", "additive"])
def test_a_fold_never_sees_its_held_out_targets(name):
    rng = np.random.default_rng(8)
    t, truth = mixed(rng, 400)
    t = t.assign(site=np.arange(400) // 4, y=truth + 0.5 * rng.normal(size=400))
    shapes, cv = set_up(t, group="site")
    held_out = cv.folds.testing[0][cv.samples.table.units.of_row] > 0
    others, changed = set_up(t.assign(y=t.y + held_out * t.x2**2), group="site")
    first, second = (
        own.design.matrix(shapes.table.data.columns, slice(None), 400) @ own.coefficients[1, 0]
        for own in (getattr(shapes, name)(cv), getattr(others, name)(changed))
    )
    np.testing.assert_allclose(first, second, atol=1e-4)


@pytest.mark.parametrize("name", ["shaped", "additive"])
def test_units_and_the_order_of_rows_and_columns_change_nothing(name):
    rng = np.random.default_rng(9)
    t, truth = mixed(rng, 400)
    t["y"] = truth + 0.5 * rng.normal(size=400)
    order = rng.permutation(400)
    other = t.assign(x1=t.x1 * 2540, x3=t.x3 / 1e6, y=t.y * 7).iloc[order, ::-1]
    fitted = []
    for frame in t, other:
        shapes, cv = set_up(frame)
        fit = getattr(shapes, name)(cv)
        fitted.append(fit.design.matrix(shapes.table.data.columns, slice(None), 400) @ fit.coefficients[0, 0])
    np.testing.assert_allclose(fitted[0][order] * 7, fitted[1], atol=1e-4)


def test_the_additive_model_is_flat_beyond_the_data():
    rng = np.random.default_rng(10)
    t = normal(rng, 300, 2)
    report = regreport.build(
        t.assign(y=np.sin(2 * t.x0) + t.x0 * t.x1), target="y", model="additive", folds=3
    )
    far = report.predict(pd.DataFrame({"x0": [t.x0.max(), 1e3, 1e9], "x1": 0.2}))
    np.testing.assert_allclose(far["prediction"], far["prediction"][0])


def test_trend_and_seasons_are_carried_to_future_dates():
    rng = np.random.default_rng(11)
    dates = pd.date_range("2020-01-01", periods=1200, freq="D")
    truth = np.asarray(np.arange(1200) / 100 + 5 * np.sin(2 * np.pi * dates.day_of_year / 365.25))
    truth += 4 * (dates.day_of_week == 6)
    past = pd.DataFrame({"date": dates, "y": truth + rng.normal(size=1200)})[:1000]
    report = regreport.build(past, target="y", family="linear")
    assert set(report.model.terms) == {"date", "season(date)", "weekday(date)"}
    future = report.predict(pd.DataFrame({"date": dates[1000:]}))
    assert np.abs(future["prediction"].to_numpy() - truth[1000:]).max() < 0.6


def test_confidential_data_lends_no_value_to_a_knot():
    rng = np.random.default_rng(12)
    t, truth = mixed(rng)
    shapes, cv = set_up(t.assign(y=truth + 0.5 * rng.normal(size=len(t))), no_points=True)
    for fit in shapes.shaped(cv), shapes.additive(cv):
        knots = {knot for factors in fit.design.products for factor in factors for knot in factor.knots}
        assert knots
        assert not knots & set(t[["x0", "x1", "x2", "x3"]].to_numpy().ravel())


def test_a_formula_turns_both_off():
    t = normal(np.random.default_rng(13), 100, 2)
    report = regreport.build(t.assign(y=t.x0**2 + t.x1), formula="y ~ x0 + x1")
    assert report.not_run["shaped"] == report.not_run["additive"] == "formula_given"
