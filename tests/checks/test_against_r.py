import re

import numpy as np
import pytest
from msgspec.structs import asdict
from pytest import approx
from scipy.special import ndtr

from regreport.checks import run_checks
from regreport.checks.quantiles import quantile_scores
from regreport.checks.standard_errors import newey_west, reported
from regreport.design import dataset as blocking
from tests.checks.tables import checked, dataset, fitted_model, reference, term

R, DATA = reference()
COLUMNS = {name: DATA[name] for name in "abgc"}


@pytest.fixture(autouse=True, params=["one block", "blocks of 7 rows"])
def blocks(request, monkeypatch):
    if request.param != "one block":
        monkeypatch.setattr(blocking, "MIN_BLOCK_ROWS", 7)
        monkeypatch.setattr(blocking, "BLOCK_CELLS", 1)


@pytest.mark.parametrize(
    ("x_unit", "shift", "y_unit"), [(1, 0, 1), (1e14, 0, 1e-8), (1e-8, 0, 1e14), (1, 1e9, 1)]
)
def test_linear_checks_equal_r_in_any_units(x_unit, shift, y_unit):
    checks = checked(COLUMNS | {"a": DATA["a"] * x_unit + shift}, DATA["y"] * y_unit)
    tolerance = 1e-5 if shift else 1e-9  # adding 1e9 rounds the data itself
    tests = {key: asdict(test) for check in checks.values() for key, test in check.tests.items()}
    assert tests["shapiro_wilk"] == approx(R["shapiro_wilk"], rel=1e-4)
    for key in ("reset", "breusch_pagan", "jarque_bera", "outlier"):
        assert tests[key] == approx(R[key], rel=tolerance, abs=0), key
    assert tests["curvature"]["statistic"] == approx(R["most_curved"]["statistic"], rel=tolerance)
    assert tests["curvature"]["p_value"] == approx(3 * R["most_curved"]["p_value"], rel=tolerance)
    assert checks["multicollinearity"].vif == approx(R["vif"], rel=tolerance)
    assert checks["influence"].max_cooks_distance == approx(max(R["cooks"]), rel=tolerance)
    assert checks["influence"].size["shift"] == approx(R["dfbetas"], rel=tolerance)
    assert checks["influence"].rows == (np.argsort(R["cooks"])[::-1][:5] + 2).tolist()


def test_durbin_watson_in_file_and_time_order():
    tests = checked(COLUMNS, DATA["y"], times=DATA["time"] * 1.0)["independence"].tests
    for key in ("durbin_watson", "durbin_watson_time"):
        assert tests[key].statistic == approx(R[key]["statistic"], rel=1e-9)
        assert tests[key].p_value == approx(R[key]["p_value"], abs=0.002)  # R's is exact, ours a beta fit


def test_vif_of_powers_and_products_is_cars_but_raises_no_alarm():
    terms = [term("a"), term("b"), term("g"), term(("a", 2)), term("a", "g")]
    check = checked(COLUMNS, DATA["y"], terms)["multicollinearity"]
    assert list(check.vif.values()) == approx(R["vif_curved"], rel=1e-9)
    assert check.vif["a"] > 10 and check.verdict == "ok"
    assert check.vif_per_df["I(a**2)"] is None


def test_errors_for_dependent_rows():
    fitted = fitted_model(dataset(COLUMNS, DATA["y"]))
    covariance = newey_west(fitted, np.argsort(DATA["time"]), 4)
    assert [one.error for one in reported(fitted, covariance)] == approx(R["newey_west"], rel=1e-9)


def test_logistic_checks():
    checks, answers = checked(COLUMNS, DATA["event"]), R["logistic"]
    assert checks["multicollinearity"].vif == approx(answers["vif"], rel=1e-7)
    assert checks["influence"].max_cooks_distance == approx(max(answers["cooks"]), rel=1e-7)
    assert checks["equal_covariance"].tests["box_m"].statistic == approx(answers["box_m"], rel=1e-7)
    fitted = fitted_model(dataset(COLUMNS, DATA["event"]))
    errors = [one.error for one in reported(fitted, newey_west(fitted, None, 4))]
    assert errors == approx(answers["newey_west"], rel=1e-7)


def test_clustered_errors():
    remedy = checked(COLUMNS, DATA["y"] + 20 * (DATA["site"] % 3), groups=DATA["site"])["independence"].remedy
    expected = R["clustered"][re.sub(r"\W", "", remedy.columns[0])]
    assert (remedy.kind, remedy.after["std_error"]) == ("clustered", approx(expected))


FAMILIES = {
    "poisson": ("count", {"exposure": DATA["size"]}),
    "negative_binomial": ("wide", {}),
    "gamma": ("y", {}),
    "binomial": ("hits", {"trials": DATA["size"]}),
    "fractional": ("share", {}),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_other_families_equal_r(family):
    (target, roles), answers = FAMILIES[family], R["families"][family]
    fitted = fitted_model(dataset({"a": DATA["a"], "g": DATA["g"]}, DATA[target], family=family, **roles))
    checks = run_checks(fitted, None)
    assert checks["influence"].max_cooks_distance == approx(answers["cooks"], rel=1e-5)
    assert checks["multicollinearity"].vif == approx(answers["vif"], rel=1e-5)
    if "overdispersion" in checks:
        assert checks["overdispersion"].tests["pearson"].statistic == approx(answers["pearson"], rel=1e-6)
    if "excess_zeros" in checks:
        assert checks["excess_zeros"].size["expected"] == approx(answers["zeros"], rel=1e-6)
        assert checks["excess_zeros"].size["observed"] == approx(np.mean(DATA[target] == 0))
    if "quantile_residuals" in checks:
        places = ndtr(quantile_scores(fitted, np.arange(len(fitted.data))))
        assert (places > np.array(answers["low"]) - 1e-6).all()
        assert (places < np.array(answers["high"]) + 1e-6).all()
