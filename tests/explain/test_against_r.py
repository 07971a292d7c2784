"""The answers are R's, from make_answers.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from regreport.confidence import critical
from regreport.explain import models
from regreport.explain.sandwich import Scored, by_group
from regreport.inference.fitting import fit
from tests.explain.running import explained, planned
from tests.workbench import example

HERE = Path(__file__).parent
R = json.loads((HERE / "answers.json").read_text())
CLINICS = pd.read_csv(HERE / "clinics.csv")


def interval(effect):
    return np.array([effect.estimate, effect.low, effect.high])


def coefficient(effect, unit="target", span=1):
    """The interval of the coefficient behind an effect."""
    return (np.log1p(interval(effect) / 100) if unit == "percent" else interval(effect)) / span


def test_the_interval_and_the_joint_test_are_the_less_favourable_of_classical_and_hc3():
    claims = explained(CLINICS[["treat", "age", "stage", "score"]])
    assert interval(claims.of("treat")) == pytest.approx(R["plain"])
    assert claims.of("stage").p_value == pytest.approx(R["stage_p_value"])


def test_a_count_has_a_rate_ratio():
    treat = explained(CLINICS[["treat", "age", "stage", "visits"]], family="poisson").of("treat")
    assert treat.unit == "percent"
    assert coefficient(treat, "percent") == pytest.approx(R["counts"])


def test_sampling_weights_give_the_design_based_interval():
    claims = explained(CLINICS[["share", "treat", "age", "stage", "score"]], weights="share")
    assert claims.explanation.errors == "survey"
    assert interval(claims.of("treat")) == pytest.approx(R["surveyed"])


def test_the_jackknife_over_groups_is_sandwichs_and_bounds_the_interval():
    table = CLINICS[["clinic", "size", "score"]]
    plan, _ = planned(table, group="clinic")
    fitted = fit(plan.data, plan.plain)
    spread = Scored(plan.data, fitted.scorer, fitted.root).jackknife(by_group(plan.data))
    raw = fitted.design.to_raw()[1]
    estimate, _, high = R["between"]
    assert critical(spread.df) * (raw @ spread.covariance @ raw) ** 0.5 == pytest.approx(high - estimate)
    claims = explained(table, group="clinic")
    found = coefficient(size := claims.of("size"), span=size.end - size.start)
    assert (claims.explanation.errors, claims.explanation.within) == ("clustered", [])
    assert found[0] == pytest.approx(estimate) and found[2] >= high


def test_a_column_that_varies_within_groups_is_estimated_as_with_their_intercepts():
    claims = explained(CLINICS[["clinic", "treat", "age", "score"]], group="clinic")
    estimate, low, high = interval(claims.of("treat"))
    assert set(claims.explanation.within) == {"treat", "age"}
    assert estimate == pytest.approx(R["within"][0])
    assert (
        R["within"][2] - 1e-9 <= high < R["within"][2] + 0.1
    )  # the random intercept's interval may be wider


@pytest.mark.parametrize(("target", "family"), [("score", "linear"), ("visits", "poisson")])
def test_pooled_estimates_agree_with_mice(target, family, monkeypatch):
    monkeypatch.setattr(models, "MIN_IMPUTATIONS", 100)
    monkeypatch.setattr(models, "MAX_IMPUTATIONS", 100)
    claims = explained(CLINICS[["treat", "age_asked", "stage_asked", target]], family=family)
    assert claims.explanation.imputed == ["age_asked", "stage_asked"]
    age, (_, b, c) = claims.of("age_asked"), claims.of("stage_asked").levels
    found = {
        "treat": coefficient(claims.of("treat"), age.unit),
        "age_asked": coefficient(age, age.unit, age.end - age.start),
        "stage_askedb": coefficient(b.adjusted, age.unit),
        "stage_askedc": coefficient(c.adjusted, age.unit),
    }
    for name, (estimate, error) in R["mice"][target].items():
        # One imputation strays by up to 0.7 standard errors, and so a mean of 100 by 0.07.
        assert found[name][0] == pytest.approx(estimate, abs=0.25 * error)
        assert (found[name][2] - found[name][0]) / 1.98 == pytest.approx(error, rel=0.13)


def test_a_paired_comparison_is_students():
    """Cushny and Peebles's hours of extra sleep, and R's t.test(paired = TRUE)."""
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    table = pd.DataFrame(
        {"patient": [*range(10)] * 2, "drug": ["a"] * 10 + ["b"] * 10, "extra": first + second}
    )
    (drug,) = explained(table, group="patient").effects
    assert [*interval(drug), drug.p_value] == pytest.approx(
        [1.58, 0.7001142, 2.4598858, 0.00283289], rel=1e-6
    )


def test_a_logistic_effect_is_the_average_change_in_probability():
    table = example("churn")[["tenure", "contract", "churned"]]
    matrix = sm.add_constant(table[["tenure"]].assign(monthly=(table.contract == "monthly") * 1.0))
    margins = sm.Logit((table.churned == "yes") * 1.0, matrix).fit(disp=0).get_margeff(dummy=True)
    effect = explained(table).of("contract")
    assert (effect.start, effect.end, effect.outcome) == ("annual", "monthly", "yes")
    assert effect.estimate == pytest.approx(100 * margins.margeff[1])
    classical = 100 * (margins.conf_int()[1, 1] - margins.margeff[1])
    assert classical * (1 - 1e-5) <= effect.high - effect.estimate <= classical * 1.05
