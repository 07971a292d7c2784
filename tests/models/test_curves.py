import numpy as np
import pandas as pd
import pytest

import regreport
from tests.workbench import normal_table


def power_law(seed=0):
    """y = 3 size^0.75, with errors of 20%."""
    rng = np.random.default_rng(seed)
    size = np.exp(rng.normal(0, 1.5, 150))
    return pd.DataFrame({"size": size, "y": 3 * size**0.75 * np.exp(rng.normal(0, 0.2, 150))})


def test_a_power_law_is_found():
    report = regreport.build(power_law(), model="log_polynomial")
    model = report.model
    assert report.stability["size"] == 1
    (axes,) = report.figures()["line"].axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert (model.terms, model.log_target) == (["log(size)"], True)
    slope = model.coefficients["log(size)"]
    assert slope.ci_low < 0.75 < slope.ci_high


def test_a_value_with_no_log_predicts_as_the_lowest_one_and_is_flagged():
    table = power_law()
    scored = regreport.build(table, model="log_polynomial").predict(
        pd.DataFrame({"size": [table["size"].min(), 0.0, -1.0]})
    )
    assert scored.prediction[1:].tolist() == pytest.approx([scored.prediction[0]] * 2)
    assert scored["flags"][1:].str.contains("below training range").all()


def test_a_column_named_like_a_log_stays_itself():
    table = power_law().assign(**{"log(size)": np.random.default_rng(1).standard_normal(150)})
    report = regreport.build(table, target="y", model="log_polynomial")
    assert "log(size)" not in report.model.terms


def test_a_curve_in_some_resamples_does_not_widen_a_straight_slope():
    table = normal_table(0, 300, 2, [1, 1])
    table["y"] += 0.5 * table.x1**2 - 0.02 * table.x0**2  # leaves x0 a chance bend just short of BIC
    report = regreport.build(table.assign(x0=table.x0 + 100), model="polynomial")
    assert "I(x0**2)" not in report.model.terms and report.stability["I(x0**2)"] > 0
    spread, slope = report.resampling.spread["x0"], report.model.coefficients["x0"]
    assert [spread.low, spread.high] == pytest.approx([slope.ci_low, slope.ci_high], abs=0.05)


def test_a_polynomial_is_held_near_the_target_s_range_and_a_formula_is_not():
    table = normal_table(2, 200, 1)
    table["y"] += 3 * table.x0**2
    far = pd.DataFrame({"x0": [1000.0]})
    held = regreport.build(table, model="polynomial").predict(far).iloc[0]
    assert held.prediction == pytest.approx(table.y.max() + np.ptp(table.y) / 2)
    assert "y: held at its limit" in held["flags"]
    free = regreport.build(table, formula="y ~ x0 + I(x0**2)", model="all_in").predict(far).iloc[0]
    assert free.prediction == pytest.approx(np.polyval(np.polyfit(table.x0, table.y, 2), 1000))


def test_one_far_row_cannot_make_the_held_out_error_astronomical():
    table = normal_table(3, 300, 1)
    table["y"] = np.exp(0.3 * table.y + 0.4 * table.x0**2)
    table.loc[0, "x0"] = 15
    error = regreport.build(table, model="log_polynomial").candidates["log_polynomial"].cv["rmse"]
    assert error < 1.5 * table.y.max()


def test_growth_in_time_is_not_held_back():
    day = np.arange(100.0)
    table = pd.DataFrame({"day": day, "y": np.exp(0.05 * day + 0.05 * normal_table(4, 100, 1).y)})
    report = regreport.build(table.assign(date=day), target="y", time="date", model="log_target")
    assert report.predict(pd.DataFrame({"day": [150.0]})).prediction[0] == pytest.approx(np.exp(7.5), rel=0.1)
