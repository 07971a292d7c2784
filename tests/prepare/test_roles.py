"""Weights, frequencies, sizes, fixed effects, level order and each family's range."""

import numpy as np
import pandas as pd
import pytest

from regreport.prepare.new_rows import read_new_rows
from regreport.prepare.pipeline import prepare
from regreport.settings import Settings
from tests.read.files import ROWS, contents, decision, read, refusal, sales, shown

STEPS = np.arange(ROWS)


def with_amount(values, target=None):
    frame = sales().assign(w=np.resize(values, ROWS).astype(float), y=STEPS % 4 if target is None else target)
    return frame.drop(columns="price")


def cells(scale=1):
    levels = [["a", "b", "c"], ["n", "s"], ["no", "yes"]]
    frame = pd.MultiIndex.from_product(levels, names=["plan", "area", "bought"]).to_frame(index=False)
    return frame.assign(Freq=scale * np.array([9, 4, 0, 7, 3, 8, 5, 5, 2, 11, 6, 1]))


def test_the_focus_is_kept_first():
    assert read(sales(), keep=("region", "change"), focus="change").summary.kept == ["change", "region"]
    assert "does not vary" in refusal(sales().assign(flat=1), target="price", focus="flat")


def test_weights_have_a_mean_of_one_and_a_zero_drops_its_row():
    dataset = read(with_amount([0, 10, 30]), weights="w")
    assert dataset.weights.tolist() == [0.5, 1.5] * 10
    assert decision(dataset, "counts_for_nothing").rows[:2] == [2, 5]
    assert (dataset.summary.weights, "w" in dataset.columns) == ("w", False)


@pytest.mark.parametrize(
    ("option", "values", "message"),
    [
        ("weights", [1, 1, -2], 'In row 4, "w" is negative'),
        ("weights", [1, np.nan], 'In row 3, "w" is missing'),
        ("weights", [0], "in every row, from row 2 on"),
        ("frequency", [1, 2.5], 'In row 3, "w" is not a whole number'),
        ("exposure", [0, 1, 0], 'In row 4, "w" is 0, though "y" is above 0'),
        ("trials", [2], "Row 5 has more successes than trials"),
    ],
)
def test_bad_amounts_name_their_row(option, values, message):
    assert message in refusal(with_amount(values), **{option: "w"})


@pytest.mark.parametrize(("option", "family"), [("exposure", "poisson"), ("trials", "binomial")])
def test_sizes_imply_the_family_and_reach_new_rows(option, family):
    frame = with_amount([5, 8])
    dataset = read(frame, **{option: "w"})
    assert (dataset.summary.family, dataset.sizes.tolist()) == (family, frame.w.tolist())
    assert read_new_rows(frame[:2], dataset.summary, Settings(), ["units"]).sizes.tolist() == [5, 8]
    assert read_new_rows(frame[["units"]], dataset.summary, Settings(), ["units"]).sizes is None
    assert "cannot go with --family linear" in refusal(frame, family="linear", **{option: "w"})


def test_frequencies_give_the_expanded_table():
    frame = cells()
    short = read(frame, frequency="Freq")
    long = read(frame.loc[frame.index.repeat(frame.Freq)].drop(columns="Freq").reset_index(drop=True))
    assert contents(short) == contents(long)
    assert short.summary.class_counts == long.summary.class_counts == [25, 36]
    assert (short.summary.rows_used, short.summary.cases, short.weights) == (11, 61, None)


def test_levels_and_the_event_are_judged_by_cases_and_not_by_rows():
    frame = pd.DataFrame({"town": [f"town {n // 2}" for n in range(80)], "kind": ["ant", "bee"] * 40})
    for scale in (1, 10**5):
        summary = read(frame.assign(n=[10 * scale, 30 * scale] * 40), frequency="n").summary
        assert (len(summary.specs["town"].levels), summary.classes) == (40, ["bee", "ant"])


def test_four_cells_are_enough():
    frame = pd.DataFrame({"drug": [*"aabb"], "cured": ["no", "yes"] * 2, "n": [30, 10, 20, 20]})
    assert len(read(frame, frequency="n")) == 80


def test_huge_frequencies_are_split_into_pieces_that_add_up():
    frame = cells(10**6)
    dataset = read(frame, frequency="Freq")
    assert len(dataset) == 11 * 200
    assert np.bincount(dataset.row_numbers - 2, dataset.weights).tolist() == frame.Freq.tolist()
    assert dataset.summary.class_counts == [25 * 10**6, 36 * 10**6]


@pytest.mark.parametrize("order", [["plan", "area", "bought", "Freq"], ["plan", "Freq", "area", "bought"]])
def test_a_table_of_frequencies_is_recognised(order):
    summary = read(cells()[order]).summary
    assert (summary.frequency, summary.target, summary.predictors) == ("Freq", "bought", ["plan", "area"])
    assert read(cells()[order], target="Freq").summary.frequency is None


def test_a_count_that_was_measured_is_no_frequency():
    assert read(pd.concat([cells(), cells(2)]).rename(columns={"Freq": "count"})).summary.target == "count"
    assert read(with_amount([50, 60]).rename(columns={"w": "freq"})).summary.frequency is None


@pytest.mark.parametrize(
    ("name", "values", "is_predictor"),
    [
        ("sampling_weight", [2, 3], False),
        ("WTMEC2YR", [2, 3], False),
        ("weight", [0.8, 1.2], False),
        ("weight", [432.55, 4287.85, 9230.78], False),
        ("weight", 50 + 1.7 * STEPS, True),
        ("wt", 1.5 + 0.13 * STEPS, True),
        ("final_weight", 200 + 7 * STEPS, True),
    ],
)
def test_survey_weights_are_told_from_body_weights(name, values, is_predictor):
    assert (name in read(with_amount(values).rename(columns={"w": name})).columns) == is_predictor


def test_absorbed_labels_are_never_pooled_and_may_be_the_group():
    frame = sales(3000).assign(shop=np.arange(3000) // 2)
    dataset = read(frame, absorb=("shop",), group="shop")
    assert len(dataset.absorbed["shop"].levels) == len(set(dataset.groups)) == 1500
    assert list(dataset.columns) == ["region", "units", "change"]
    new = read_new_rows(frame[:2].assign(shop=[7, 9000]), dataset.summary, Settings(), ["units"])
    assert (shown(new.absorbed["shop"]), new.unseen["shop"].tolist()) == (["7", None], [False, True])


@pytest.mark.parametrize(
    ("options", "levels", "order"),
    [
        ({"reference": {"region": "west"}}, "West East North", ""),
        ({"order": {"region": ("North", "South", "West", "East")}}, "North West East", "North West East"),
        (
            {"order": {"region": ("North", "West", "East")}, "reference": {"region": "East"}},
            "East North West",
            "North West East",
        ),
    ],
)
def test_order_and_reference(options, levels, order):
    dataset = read(sales(), **options)
    spec = dataset.summary.specs["region"]
    assert (spec.levels, spec.order) == (levels.split(), order.split())
    assert shown(dataset.columns["region"]) == sales().region.tolist()


def test_an_order_must_be_whole():
    assert 'leaves out "West"' in refusal(sales(), order={"region": ("East", "North", "Wst")})
    assert 'Did you mean "region"?' in refusal(sales(), label={"regoin": "Area"})


def test_ordinal_classes_are_in_rank_order():
    summary = read(sales(), target="region", order={"region": ("West", "East", "North")}).summary
    assert (summary.family, summary.classes) == ("ordinal", ["West", "East", "North"])
    assert read(with_amount([1, 2], [2, 10, 9] * 10), family="ordinal").summary.classes == ["2", "9", "10"]
    assert "--order" in refusal(sales(), target="region", family="ordinal")


@pytest.mark.parametrize(
    ("family", "bad"), [("poisson", 1.5), ("negative_binomial", -1), ("gamma", 0), ("fractional", 101)]
)
def test_a_target_outside_the_range_names_its_row(family, bad):
    values = np.where(STEPS == 5, bad, STEPS + 1)
    assert f'in row 7 "y" is {bad}' in refusal(with_amount([1, 2], values), family=family)


@pytest.mark.parametrize("ceiling", [1, 100])
def test_a_fractional_target_keeps_its_units(ceiling):
    values = STEPS / 40 * ceiling
    dataset = read(with_amount([1, 2], values), family="fractional")
    assert (dataset.summary.specs["y"].ceiling, shown(dataset.target)) == (ceiling, values.tolist())


def test_ratios_are_columns_that_new_rows_get_too():
    frame = sales().assign(cpi=STEPS + 50.0)
    settings = Settings(formula="price/cpi ~ log(units/cpi) + region", focus="units")
    dataset, terms = prepare(frame, settings)
    assert [term.name for term in terms] == ["log(units/cpi)", "region"]
    assert (dataset.summary.kept, dataset.summary.excluded) == (["units/cpi"], {"change": "not_in_formula"})
    new = read_new_rows(frame, dataset.summary, settings, ["units/cpi"])
    for rows in (dataset, new):
        assert shown(rows.columns["units/cpi"]) == (frame.units / frame.cpi).tolist()
        assert shown(rows.target) == (frame.price / frame.cpi).tolist()
    assert '"cpi" is 0 in row 2' in refusal(frame.assign(cpi=STEPS), formula="price ~ I(units/cpi)")


def test_without_points_no_level_is_small_enough_to_give_a_row_away():
    frame = sales().assign(region=["a"] * 15 + ["b"] * 11 + ["c", "d", "d", None])
    assert shown(read(frame, no_points=True, missing="fill").columns["region"])[14:] == [
        "a",
        *["b"] * 11,
        *["a"] * 4,
    ]
