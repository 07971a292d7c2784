"""What an effect holds, on tables where the answer can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from regreport.design.terms import Part
from regreport.explain.evidence import holm
from tests.explain.running import explained, planned, term
from tests.explain.scenarios import months, noise, persistent
from tests.workbench import example, normal_table


def test_a_linear_effect_is_the_slope_times_the_quartile_range():
    table = normal_table(0, 101, 2, [2, 1])
    slope = np.linalg.lstsq(table[["x0", "x1"]].assign(one=1), table.y, rcond=None)[0][0]
    effect = explained(table).effects[0]
    assert [effect.start, effect.end] == table.x0.quantile([0.25, 0.75]).tolist()
    assert [effect.per_unit, effect.estimate] == pytest.approx([slope, slope * (effect.end - effect.start)])
    assert effect.raw.estimate == pytest.approx(
        np.polyfit(table.x0, table.y, 1)[0] * (effect.end - effect.start)
    )
    band = effect.panel.curve
    assert np.diff(band.y) / np.diff(band.x) == pytest.approx(slope)
    assert (np.array(band.low) < band.y).all() and (np.array(band.high) > band.y).all()


def test_a_rare_event_is_compared_between_the_tails():
    table = normal_table(1, 1001, 2, [1.5]).assign(y=lambda table: table.y > 3)
    effect = explained(table).effects[0]
    assert [effect.start, effect.end] == table.x0.quantile([0.05, 0.95], interpolation="nearest").tolist()


def test_a_column_of_mostly_zeros_is_compared_with_a_usual_other_value():
    boats = explained(normal_table(2, 300, 1).assign(boats=[0] * 290 + [2] * 9 + [50]), target="y").of(
        "boats"
    )
    assert (boats.start, boats.end) == (0, 2)


def test_a_focus_column_leads_with_its_groups_even_when_it_does_nothing():
    table = normal_table(3, 200, 1, [2]).assign(arm=["control", "drug"] * 100)
    claims = explained(table, target="y", focus="arm")
    arm, means = claims.effects[0], table.groupby("arm").y.mean()
    assert (arm.column, arm.named, claims.named) == ("arm", False, ["x0"])
    assert [(level.value, level.rows) for level in arm.levels] == [("control", 100), ("drug", 100)]
    assert [level.mean for level in arm.levels] == pytest.approx(means.tolist())
    assert arm.raw.estimate == arm.levels[1].raw.estimate == pytest.approx(means.diff().iloc[1])
    assert arm.levels[1].adjusted.estimate == pytest.approx(arm.estimate)


def test_holms_adjustment_is_rs():
    assert holm([0.01, 0.04, 0.03, 0.005], 4) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_borderline_evidence_is_weak_and_a_kept_column_has_its_own_test():
    rng = np.random.default_rng(4)
    table = noise(rng, 200, 4)
    errors = rng.normal(size=200)
    errors -= table.assign(one=1) @ np.linalg.lstsq(table.assign(one=1), errors, rcond=None)[0]
    table["y"] = errors + 2.3 * errors.std() / 200**0.5 * table.z0 / table.z0.std()  # t is about 2.3
    claims = explained(table)
    assert not claims.named and [effect.column for effect in claims.effects if effect.weak] == ["z0"]
    assert claims.explanation.missable_column == "z0"
    assert explained(table, keep=("z0",)).named == ["z0"]


def test_a_logged_column_and_target_give_an_elasticity():
    rng = np.random.default_rng(5)
    price = rng.lognormal(size=200)
    table = pd.DataFrame({"price": price, "sold": price**-1.5 * rng.lognormal(0, 0.1, 200)})
    claims = explained(table, formula="log(sold) ~ log(price)")
    assert (claims.explanation.adjustment, claims.explanation.typical) == ("formula", True)
    assert claims.of("price").elasticity == pytest.approx(np.polyfit(np.log(price), np.log(table.sold), 1)[0])


def test_a_question_about_groups_is_answered_in_means_although_the_search_logged_the_target():
    rng = np.random.default_rng(6)
    table = pd.DataFrame({"trained": np.arange(400) % 2})
    table["earnings"] = rng.lognormal(9 + 0.3 * table.trained, 1)
    claims = explained(table, log_target=True, focus="trained")
    assert (claims.of("trained").unit, claims.explanation.typical) == ("target", False)
    assert claims.of("trained").estimate == pytest.approx(table.groupby("trained").earnings.mean().diff()[1])


def test_a_season_is_told_by_its_trough_and_peak_and_the_trend_apart():
    step = np.arange(120)
    y = 0.1 * step - 5 * np.cos(2 * np.pi * step / 12) + 0.2 * np.random.default_rng(7).normal(size=120)
    claims = explained(pd.DataFrame({"date": months(120), "y": y}))
    date = claims.of("date")
    assert (date.shape, date.season, date.peak.start, date.peak.end) == ("season", "month", 1, 7)
    assert date.peak.estimate == pytest.approx(10, abs=0.3)
    assert date.estimate / (date.end - date.start) == pytest.approx(1.2, abs=0.03)
    assert claims.explanation.series.y == pytest.approx(y.tolist())
    assert claims.explanation.series.curve.y == pytest.approx(y.tolist(), abs=0.8)


def test_near_a_unit_root_changes_are_compared_with_changes():
    rng = np.random.default_rng(8)
    x = persistent(rng, 100, 0.5)
    y = 2 * x + rng.normal(size=100).cumsum()
    claims = explained(pd.DataFrame({"day": range(100), "x": x, "y": y}), time="day")
    assert claims.explanation.errors == "differences"
    assert claims.of("x").per_unit == pytest.approx(np.polyfit(np.diff(x), np.diff(y), 1)[0], rel=1e-4)


def test_a_curve_that_levels_off_does_not_turn():
    rng = np.random.default_rng(9)
    x = rng.uniform(0, 10, 2000)
    table = pd.DataFrame({"x": x, "y": np.minimum(x, 7) + 0.1 * rng.normal(size=2000)})
    effect = explained(table, [term(Part("x", power=power)) for power in (1, 2, 3)]).of("x")
    assert (effect.shape, effect.turning_point) == ("curve", None)


def test_a_subgroups_twin_moves_with_it():
    rng = np.random.default_rng(10)
    table = noise(rng, 500, 2).assign(copy=lambda table: table.z0 + 1e-3 * rng.normal(size=500))
    table["y"] = table.z0 + table.z1 * table["copy"] + 0.1 * rng.normal(size=500)
    effect = explained(table, [term("z1", "copy")]).of("z1")
    expected = [(effect.end - effect.start) * one.value for one in effect.by]
    assert len(expected) == 2 and [one.estimate for one in effect.by] == pytest.approx(expected, abs=0.05)


def test_a_total_moves_with_its_parts():
    rng = np.random.default_rng(11)
    first, second = rng.uniform(50, 100, (2, 300))
    table = pd.DataFrame({"first": first, "second": second, "area": first + second + rng.normal(size=300)})
    (area,) = explained(table.assign(price=first + second + 10 * rng.normal(size=300))).effects
    assert (area.column, sorted(area.moves_with), area.named) == ("area", ["first", "second"], True)
    assert area.per_unit == pytest.approx(1, abs=0.1)


def test_twins_stay_apart_where_the_target_follows_their_difference():
    rng = np.random.default_rng(12)
    income = rng.normal(size=500)
    table = pd.DataFrame({"income": income, "spending": income + 0.2 * rng.normal(size=500)})
    claims = explained(table.assign(saving=table.income - table.spending + 0.1 * rng.normal(size=500)))
    assert claims.of("income").low > 0 > claims.of("spending").high


def test_relatives_that_hide_each_other_are_one_finding():
    first = explained(example("mtcars"), target="mpg").effects[0]
    assert first.named and {"wt", "cyl", "disp"} <= {first.column, *first.moves_with} and first.estimate < 0


def test_separated_classes_are_still_explained():
    rng = np.random.default_rng(13)
    table = noise(rng, 80, 2)
    claims = explained(table.assign(y=table.z0 > 0))
    assert claims.named == ["z0"] and claims.of("z0").estimate > 80


def test_a_level_that_two_columns_share_is_compared_by_neither():
    rng = np.random.default_rng(14)
    none = rng.random(400) < 0.2
    kind, finish = (np.where(none, "0", rng.choice(list(levels), 400)) for levels in ("ab", "xyz"))
    table = pd.DataFrame(
        {"kind": kind, "finish": finish, "y": (kind == "b") - 5 * none + rng.normal(size=400)}
    )
    claims = explained(table)
    assert claims.named == ["kind"] and [level.value for level in claims.of("kind").levels] == ["a", "b"]
    assert claims.of("kind").p_value == pytest.approx(
        explained(table[["finish", "kind", "y"]]).of("kind").p_value
    )


@pytest.mark.parametrize("others", ["a", "ab"])
def test_a_level_of_one_row_names_nothing(others):
    table = normal_table(15, 200, 1, [1]).assign(roof=["tile", *(others * 200)[:199]])
    table.loc[0, "y"] += 7
    assert explained(table, target="y").named == ["x0"]


def test_an_absurd_row_is_set_aside_and_the_figure_with_it_is_given():
    table = normal_table(16, 101, 1, [1])
    table.loc[40, "y"] = 1e4
    claims, without = explained(table), explained(table.drop(index=40))
    aside = claims.explanation.set_aside
    assert claims.effects == without.effects and claims.named == ["x0"]
    assert (aside.rows, aside.column) == ([planned(table)[0].data.row_numbers[40]], "x0")
    assert aside.with_them.estimate == pytest.approx(
        np.polyfit(table.x0, table.y, 1)[0] * (aside.with_them.end - aside.with_them.start)
    )


def test_a_far_row_that_agrees_with_the_others_stays():
    table = normal_table(17, 100, 1, [1])
    table.loc[0] = [15.0, 15.0]
    assert explained(table).explanation.set_aside is None


def test_a_column_that_two_twins_spell_out_keeps_its_effect():
    rng = np.random.default_rng(18)
    school, age = rng.integers(8, 19, 500), rng.integers(25, 65, 500)
    table = pd.DataFrame(
        {"school": school, "age": age, "experience": age - school - 6 + (np.arange(500) == 0)}
    )
    claims = explained(table.assign(wage=school + 0.1 * age + 3 * rng.normal(size=500)))
    assert claims.named[0] == "school" and claims.of("school").per_unit == pytest.approx(1, abs=0.2)
    assert claims.of("age") is claims.of("experience")


def test_a_focus_label_is_compared_with_its_reference():
    arm = np.repeat(["control", "high", "low"], [40, 60, 50])
    table = pd.DataFrame({"arm": arm, "y": 2 * (arm == "high") + np.random.default_rng(19).normal(size=150)})
    assert [explained(table, **asked).of("arm").start for asked in ({}, {"focus": "arm"})] == [
        "high",
        "control",
    ]


def test_a_curve_through_a_random_walk_is_no_trend_but_its_season_is_still_named():
    rng, step = np.random.default_rng(20), np.arange(180)
    table = pd.DataFrame({"date": months(180), "y": rng.normal(size=180).cumsum() + 2 * rng.normal(size=180)})
    curve = [term("date"), term(Part("date", basis="spline", knots=tuple(np.linspace(2010, 2025, 8))))]
    assert not explained(table, curve).named
    seasonal = explained(table.assign(y=table.y + 3 * np.cos(2 * np.pi * step / 12)), curve).of("date")
    assert (seasonal.named, seasonal.season) == (True, "month")


def test_levels_of_equal_size_are_compared_from_the_lowest_to_the_highest():
    spray = np.repeat(list("abcd"), 30)
    y = np.repeat([2, 5, 0, 3], 30) + np.random.default_rng(21).normal(size=120)
    effect = explained(pd.DataFrame({"spray": spray, "y": y})).of("spray")
    assert (effect.start, effect.end) == ("c", "b")
    assert effect.estimate == pytest.approx(y[30:60].mean() - y[60:90].mean())


def test_a_twins_step_counts_by_the_share_of_rows_that_cross_it():
    rng = np.random.default_rng(22)
    size = rng.normal(size=2000)
    table = pd.DataFrame({"size": size, "twin": size + 0.2 * rng.normal(size=2000)})
    place = table["size"].quantile(0.75) - 0.02  # so 54% of the twins at the upper quartile are past it
    table["y"] = 5 * size + (table.twin >= place) + 0.05 * rng.normal(size=2000)
    effect = explained(table, [term(Part("twin", basis="step", knots=(place,)))]).of("size")
    assert effect.estimate - 5 * (effect.end - effect.start) == pytest.approx(0.54, abs=0.08)
