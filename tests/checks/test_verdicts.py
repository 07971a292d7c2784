"""What each check concludes, and what its remedy measures, where the truth is known by construction."""

from importlib import import_module

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from regreport.checks import evidence, run_checks
from regreport.checks.verdicts import Limits
from tests.checks import scenarios
from tests.checks.tables import checked, dataset, fitted_model, held_out, term


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def test_a_missed_parabola_is_named_and_cured(rng):
    columns, y = scenarios.linear(extra=lambda x: x[2] ** 2)(rng, 2000)
    check = checked(columns, y)["linearity"]
    assert (check.verdict, check.columns, check.remedy.columns) == ("problem", ["x2"], ["I(x2**2)"])
    assert check.size["share"] == approx(2 / 3, abs=0.04)  # the variance of x² is 2, and that of the noise 1
    assert (check.remedy.before["error"], check.remedy.after["error"]) == approx((3**0.5, 1), rel=0.06)
    curve = check.panels[0].curve
    middle = np.abs(curve.x) < 1.5
    assert np.array(curve.y)[middle] == approx(np.array(curve.x)[middle] ** 2 - 1, abs=0.35)


def test_a_curve_is_found_in_a_predictor_that_the_model_left_out(rng):
    columns, y = scenarios.linear(extra=lambda x: x[4] ** 2)(rng, 500)
    check = checked(columns, y, [term("x0"), term("x1")])["linearity"]
    assert (check.columns, check.remedy.columns) == (["x4"], ["x4", "I(x4**2)"])
    assert check.size["left_out"]


def test_a_straight_effect_or_informative_gaps_left_out_are_no_curve(rng):
    columns, y = scenarios.linear()(rng, 500)
    columns["x4"][:100], y[:100] = np.nan, y[:100] + 3
    assert checked(columns, y, [term("x2")])["linearity"].verdict == "ok"


def test_a_twin_is_not_blamed_for_the_same_curve(rng):
    columns, y = scenarios.collinear(rng, 1000)
    assert checked(columns, y + columns["x0"] ** 2 + columns["x3"] ** 2 / 2)["linearity"].columns == [
        "x0",
        "x3",
    ]


def test_a_curve_is_found_among_many_columns(rng):
    x = rng.normal(size=(60, 600))
    check = checked(scenarios.named(x), x[0] + 0.5 * x[47] ** 2 + rng.normal(size=600))["linearity"]
    assert (check.columns, check.panels[0].name, len(check.panels)) == (["x47"], "x47", 12)


def test_an_interaction_is_cured_by_the_product(rng):
    a, b = rng.choice(["no", "yes"], (2, 500))
    y = 1.0 * (a == "yes") + 2 * (b == "yes") + 3 * ((a == "yes") & (b == "yes")) + rng.normal(size=500)
    check = checked({"a": a, "b": b}, y - 5)["linearity"]
    assert (check.reason, check.remedy.kind, check.remedy.columns) == ("shape", "interaction", ["a:b"])


@pytest.mark.parametrize("sampled", [False, True])
def test_multiplicative_errors_are_cured_by_a_log(rng, monkeypatch, sampled):
    if sampled:
        monkeypatch.setattr(evidence, "TRIAL_ROWS", 900)
    x = rng.uniform(size=2000)
    checks = checked({"x": x}, np.exp(2 * x + 0.5 * rng.normal(size=2000)))
    variance, normality = checks["homoscedasticity"].remedy, checks["normality"].remedy
    assert variance.kind == normality.kind == "log_target"
    assert variance.sample == normality.sample == (900 if sampled else None)
    assert variance.after["ratio"] < 1.35 and variance.before["ratio"] > 3
    assert abs(normality.after["skewness"]) < 0.2


def test_unequal_variance_between_levels(rng):
    level = rng.choice(["calm", "wild"], 2000)
    check = checked({"site": level, "x": rng.normal(size=2000)}, rng.normal(0, 1 + 2.0 * (level == "wild")))
    check = check["homoscedasticity"]
    assert (check.verdict, check.columns, check.remedy.kind) == ("problem", ["site"], "hc3")
    assert check.size["ratio"] == approx(3, rel=0.1)


def test_many_rows_make_a_trifle_significant_but_not_a_problem(rng):
    columns, y = scenarios.SOUND["t(30) errors"](rng, 100_000)
    checks = checked(columns, y + 0.03 * columns["x0"] ** 2)
    assert checks["normality"].tests["jarque_bera"].p_value < 1e-6
    assert checks["linearity"].tests["curvature"].p_value < 1e-6
    assert {check.verdict for check in checks.values()} == {"ok"}
    panels = [panel for check in checks.values() for panel in [*check.plots.values(), *check.panels]]
    assert all(panel.sampled and len(panel.x) <= 601 for panel in panels)


def test_heavy_tails_are_only_a_caution_while_the_usual_range_holds(rng):
    x = rng.normal(size=20_000)
    check = checked({"x": x}, x + rng.standard_t(3, 20_000))["normality"]
    assert check.size["kurtosis"] > 7 and (check.verdict, check.reason) == ("caution", "heavy_tails")


def test_fifteen_rows_cannot_tell(rng):
    checks = checked(*scenarios.one_predictor(rng, 15))
    for name in ("linearity", "independence", "homoscedasticity", "normality"):
        assert (checks[name].verdict, checks[name].reason) == ("not_judged", "too_few_rows")


def test_an_outlier_keeps_its_row_number_everywhere(rng):
    columns, y = scenarios.influential(rng, 2000)
    y[17] -= 15
    checks = checked(columns, y, row_numbers=np.arange(2000) + 40)
    assert checks["influence"].rows[0] == 57 and checks["normality"].rows == [57]
    assert {panel.marks[0].row for check in checks.values() for panel in check.plots.values()} == {57}
    x = np.column_stack([np.ones(2000), *columns.values()])
    exact = np.linalg.lstsq(np.delete(x, 17, axis=0), np.delete(y, 17))[0]
    remedy = checks["influence"].remedy
    assert (remedy.columns, remedy.after["estimate"]) == (["x0"], approx(exact[1]))


def test_dropping_a_twin_removes_the_overlap(rng):
    check = checked(*scenarios.collinear(rng, 2000))["multicollinearity"]
    assert set(check.columns) == {"x0", "twin"}
    assert check.size["largest"] == approx(1 + 1 / 0.3**2, rel=0.1)
    assert check.remedy.helped and check.remedy.after["largest"] < 1.02


@pytest.mark.parametrize("direction", [1, -1])
def test_a_sorted_file_is_told_from_serial_correlation(rng, direction):
    x = np.sort(rng.normal(size=500))[::direction]
    y = x**2 + rng.normal(size=500)
    check = checked({"x": x}, y)["independence"]
    assert (check.verdict, check.reason, check.columns) == ("caution", "sorted", ["x"])
    order = np.argsort(y)[::direction]
    for target in (y[order], y[order] > 1):
        check = checked({"x": x[order]}, target)["independence"]
        assert (check.verdict, check.reason) == ("not_judged", "sorted_by_target")


def test_time_order_is_judged_when_it_is_given(rng):
    times = rng.permutation(1000)
    x, errors = (scenarios.autoregressive(rng, 1000, 0.7)[times] for _ in range(2))
    assert checked({"x": x}, x + errors)["independence"].verdict == "ok"
    check = checked({"x": x}, x + errors, times=times * 1.0)["independence"]
    assert (check.verdict, check.remedy.kind) == ("problem", "newey_west")
    assert check.remedy.after["error_ratio"] == approx((1.49 / 0.51) ** 0.5, rel=0.2)


def test_groups_that_share_an_error(rng):
    groups = rng.permutation(1000) // 10
    x = rng.normal(size=100)[groups]
    y = x + rng.normal(size=100)[groups] + rng.normal(size=1000)
    check = checked({"x": x}, y, groups=groups)["independence"]
    assert (check.verdict, check.reason, check.remedy.kind) == ("problem", "groups", "clustered")
    assert check.size["group_correlation"] == approx(0.5, abs=0.1)
    assert check.remedy.after["error_ratio"] == approx(5.5**0.5, rel=0.25)


def test_overconfident_probabilities_are_rescaled(rng):
    fitted = fitted_model(dataset(*scenarios.logistic()(rng, 5000)))
    bold = expit(2 * fitted.linear * [-1, 1])
    bold[:500] = np.nan
    check = run_checks(fitted, bold)["calibration"]
    assert (check.verdict, check.reason, check.remedy.helped) == ("problem", "overconfident", True)
    assert check.size["slope"] == approx(0.5, abs=0.03)


@pytest.mark.parametrize(("events", "verdict"), [(20, "ok"), (19, "caution"), (5, "problem")])
def test_events_per_parameter(rng, events, verdict):
    check = checked(scenarios.named(rng.normal(size=(2, 300))), rng.permutation(300) < events)
    assert check["events_per_parameter"].verdict == verdict
    assert check["events_per_parameter"].size["per_parameter"] == events / 2


def test_unequal_covariances_count_only_against_discriminant_analysis(rng):
    y = rng.random(500) < 0.5
    x = rng.normal(2.0 * y, 1 + 2.0 * y)
    fitted = fitted_model(dataset({"x": x}, y))
    chances = held_out(fitted)
    check = run_checks(fitted, chances)["equal_covariance"]
    assert (check.verdict, check.reason) == ("ok", "not_assumed")
    check = run_checks(fitted, chances, lda_log_loss=0.9)["equal_covariance"]
    assert (check.verdict, check.remedy.kind) == ("caution", "logistic")
    assert check.size["ratio"] == approx(
        np.mean(np.where(y, x[y].var(), x[~y].var())) ** 0.5 / x[~y].std(), rel=0.01
    )


def test_a_large_cooks_distance_is_no_alarm_if_the_refit_moves_nothing(rng, monkeypatch):
    columns, y = scenarios.one_predictor(rng, 40)
    monkeypatch.setattr(import_module("regreport.checks.influence"), "COOKS_DISTANCE", Limits(0.4, 1.0))
    columns["x"][3], y[3] = np.delete(columns["x"], 3).mean(), 1000  # it can only move the intercept
    check = checked(columns, y)["influence"]
    assert (check.verdict, check.reason, check.remedy) == ("ok", "no_shift", None)
    assert check.max_cooks_distance == approx(38 / 39 / 2, rel=0.01) and check.size["shift"] < 0.5


def test_a_wandering_series_is_no_curve_in_time(rng):
    times, missed = np.arange(150.0), 0
    for _ in range(20):
        y = times + scenarios.autoregressive(rng, 150, 0.9)
        missed += checked({"t": times}, y, times=times)["linearity"].verdict != "ok"
    assert missed <= 1
    x = rng.normal(size=150)
    assert checked({"t": times, "x": x}, y + 2 * x**2, times=times)["linearity"].columns[0] == "x"
