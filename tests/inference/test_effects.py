import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import regreport
from regreport.families.classes import auc
from tests.workbench import example, normal_table


def test_a_linear_effect_is_the_slope_times_the_quartile_range():
    table = normal_table(0, 101, 2, [2, 1])
    model = regreport.build(table, model="all_in").model
    effect, row = model.effects[0], model.coefficients["x0"]
    low, high = table.x0.quantile([0.25, 0.75])
    assert (effect.start, effect.end) == (low, high)
    expected = np.array([row.estimate, row.ci_low, row.ci_high]) * (high - low)
    assert [effect.estimate, effect.low, effect.high] == pytest.approx(expected)
    assert row.standardized == pytest.approx(row.estimate * table.x0.std() / table.y.std())


def test_a_logistic_effect_is_the_average_change_in_probability():
    table = example("churn")[["tenure", "contract", "churned"]]
    dummies = sm.add_constant(table[["tenure"]].assign(monthly=(table.contract == "monthly") * 1.0))
    margins = sm.Logit((table.churned == "yes") * 1.0, dummies).fit(disp=0).get_margeff(dummy=True)
    effects = regreport.build(table, model="all_in").effects
    (effect,) = (effect for effect in effects if effect.column == "contract")
    assert (effect.start, effect.end, effect.outcome) == ("annual", "monthly", "yes")
    assert [effect.estimate, effect.low, effect.high] == pytest.approx(
        100 * np.array([margins.margeff[1], *margins.conf_int()[1]])
    )


def test_auc_counts_ties_as_half():
    assert auc(np.array([True, True, False, False]), np.array([0.9, 0.4, 0.4, 0.1])) == 3.5 / 4


def test_a_cost_ratio_sets_the_threshold_and_the_confusion_table_follows():
    result = regreport.build(example("churn")[:300], cost_ratio=4).classification
    assert result.threshold == pytest.approx(0.2)
    (quiet, false_alarms), (missed, caught) = result.confusion
    at = result.tradeoff.thresholds.index(result.threshold)
    assert result.tradeoff.missed[at] == pytest.approx(missed / (missed + caught))
    assert result.tradeoff.false_alarms[at] == pytest.approx(false_alarms / (false_alarms + quiet))


def test_the_top_tenth_holds_every_event_of_a_rare_and_separate_class():
    table = normal_table(0, 400, 2).assign(y=lambda table: table.x0 > table.x0.quantile(0.95))
    assert regreport.build(table).classification.top_tenth == 1


def test_a_rare_event_is_contrasted_between_the_tails():
    table = normal_table(1, 1001, 2, [1.5]).assign(y=lambda table: table.y > 3)
    effect = regreport.build(table, model="all_in").effects[0]
    assert [effect.start, effect.end] == table.x0.quantile([0.05, 0.95], interpolation="nearest").tolist()


def test_a_column_of_mostly_zeros_is_contrasted_with_a_typical_other_value():
    table = normal_table(2, 300, 1).assign(boats=[0] * 290 + [2] * 9 + [50])
    effects = regreport.build(table, target="y", model="all_in").effects
    assert [(e.start, e.end) for e in effects if e.column == "boats"] == [(0, 2)]


def test_an_effect_between_groups_gets_a_cluster_robust_interval():
    site = np.repeat(range(25), 12)
    table = normal_table(3, 25, 1, [1]).loc[site].reset_index(drop=True)
    table["y"] += 0.3 * np.random.default_rng(3).standard_normal(300)
    (effect,) = regreport.build(table.assign(site=site), target="y", group="site", model="all_in").effects
    robust = sm.OLS(table.y, sm.add_constant(table.x0)).fit(
        cov_type="cluster", cov_kwds={"groups": site, "use_correction": False}
    )
    half = stats.t.ppf(0.975, 24) * robust.bse["x0"] * (25 / 24) ** 0.5 * (effect.end - effect.start)
    assert effect.high - effect.estimate == pytest.approx(half)
