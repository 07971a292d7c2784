"""The noise test, held-out errors and prediction intervals where rows are not alike or not independent."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import regreport
from regreport.validation.noise import LEVEL, noise_test
from tests.workbench import bench_for, normal_table


def series(rng, carry, slope=0.0, rows=150):
    table = pd.DataFrame(
        lfilter([1], [1, -carry], rng.normal(size=(4, rows + 50)))[:, 50:].T, columns=list("abcy")
    )
    return table.assign(y=table.y + slope * table.a, date=pd.date_range("2010", periods=rows, freq="MS")), {
        "time": "date"
    }


def visits(rng, people, slope=0.0):
    person = np.arange(240) % people
    table = pd.DataFrame(rng.normal(size=(people, 4))[person], columns=list("abcy")).assign(
        dose=rng.normal(size=240)
    )
    table["y"] += slope * table.dose + 0.5 * rng.normal(size=240)
    return table.assign(person=[f"p{one}" for one in person]), {"group": "person"}


def pairs(rng, slope=0.0):
    table = normal_table(rng, 200, 3, [slope]).assign(person=[f"p{one // 2}" for one in range(200)])
    return table, {"absorb": ("person",)}


def share_found(make, seeds):
    tables = (make(np.random.default_rng(seed)) for seed in range(seeds))
    return np.mean(
        [
            noise_test(bench_for(t, target="y", **options).whole, True).p_value <= LEVEL
            for t, options in tables
        ]
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: series(rng, 0.9),
        lambda rng: series(rng, 1.0),
        lambda rng: visits(rng, 6),
        lambda rng: visits(rng, 30),
        pairs,
    ],
    ids=["slow", "random_walks", "six_people", "thirty_people", "absorbed_pairs"],
)
def test_dependent_noise_is_no_signal(make):
    assert share_found(make, 20) <= 0.1


@pytest.mark.parametrize(
    "make",
    [lambda rng: series(rng, 0.9, 0.7), lambda rng: visits(rng, 6, 0.5), lambda rng: pairs(rng, 0.8)],
    ids=["slow", "six_people", "absorbed_pairs"],
)
def test_a_real_link_among_dependent_rows_is_found(make):
    assert share_found(make, 5) == 1


def test_absorbed_levels_are_learned_from_the_training_rows_alone():
    """With three rows a level, two tell its mean, which adds half the error variance again."""
    table = normal_table(0, 1500, 1, [1]).assign(shop=np.arange(1500) // 3)
    table["y"] += np.random.default_rng(1).normal(size=500)[table.shop]
    report = regreport.build(table, target="y", absorb="shop")
    assert report.validation.headline["rmse"] == pytest.approx(1.55**0.5, rel=0.07)


def uneven(seed, rows):
    table = normal_table(seed, rows, 1).assign(noisy=np.arange(rows) % 10 == 0)
    return table.assign(y=table.x0 + table.y * (1 + 2 * table.noisy))


@pytest.mark.parametrize("model", [None, "ridge"])
def test_intervals_follow_the_spread(model):
    new = uneven(1, 5000)
    scored = regreport.build(uneven(0, 1000), target="y", model=model).predict(new)
    assert new.y.between(scored.lower, scored.upper).groupby(new.noisy).mean().between(0.91, 0.98).all()


def test_intervals_are_as_lopsided_as_the_errors():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=6000)})
    table["y"] = table.x + rng.exponential(size=6000)
    scored = regreport.build(table[:2000]).predict(table[2000:])
    assert [(scored.y < scored.lower).mean(), (scored.y > scored.upper).mean()] == pytest.approx(
        [0.025] * 2, abs=0.012
    )


def test_the_usual_miss_is_the_median_one():
    report = regreport.build(normal_table(0, 4000, 2, [2]))
    assert report.validation.headline["median_miss"] == pytest.approx(0.6745, rel=0.05)
    assert report.validation.baseline["median_miss"] == pytest.approx(0.6745 * 5**0.5, rel=0.05)


@pytest.mark.parametrize("column", ["x0", "y"])
def test_one_absurd_cell_does_not_hide_a_link(column):
    table = normal_table(0, 150, 3, [1])
    table.loc[50, column] = 5000
    report = regreport.build(table)
    (finding,) = [finding for finding in report.findings if finding.kind == "absurd_rows"]
    assert report.signal == "found" and report.validation.headline["rmse"] < 1.2
    assert finding.columns == [column] and finding.rows == report.checks["influence"].rows[:1]


def test_a_long_tail_is_not_absurd():
    rng = np.random.default_rng(3)
    body = rng.lognormal(0, 3, 60)
    report = regreport.build(pd.DataFrame({"body": body, "brain": body**0.75 * rng.lognormal(0, 0.3, 60)}))
    assert "absurd_rows" not in [finding.kind for finding in report.findings]


def test_a_target_that_is_never_negative_is_never_predicted_so():
    table = normal_table(0, 300, 2, [2])
    table["y"] = table.y.clip(0)
    assert regreport.build(table, model="all_in").predict(table)[["prediction", "lower"]].min().tolist() == [
        0,
        0,
    ]


def test_a_count_in_proportion_to_a_column_suggests_an_exposure():
    rng = np.random.default_rng(0)
    holders = rng.lognormal(5, 1.3, 200).round() + 1
    table = pd.DataFrame(
        {"holders": holders, "x": rng.normal(size=200), "claims": rng.poisson(0.1 * holders)}
    )
    kinds = {finding.kind: finding.columns for finding in regreport.build(table).findings}
    assert kinds["possible_exposure"] == ["holders"] and "possible_leak" not in kinds


def test_a_logged_formula_is_shown_as_written_and_predicts_in_the_targets_units():
    table = normal_table(0, 300, 2, [0.5])
    table["y"] = np.exp(table.y + 3)
    report = regreport.build(table, formula="log(y) ~ x0 + x1")
    slopes = np.linalg.lstsq(np.c_[np.ones(300), table[["x0", "x1"]]], np.log(table.y), rcond=None)[0]
    assert [row.estimate for row in report.model.coefficients.values()] == pytest.approx(slopes)
    assert report.predict(table).prediction.mean() == pytest.approx(table.y.mean(), rel=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_a_power_law_is_told_in_percent_even_where_squared_error_cannot_tell(seed):
    rng = np.random.default_rng(seed)
    body = rng.lognormal(0, 3.5, 30)
    (effect,) = regreport.build(
        pd.DataFrame({"body": body, "brain": body**0.5 * rng.lognormal(0, 1.2, 30)})
    ).effects
    assert effect.named and effect.unit == "percent"
