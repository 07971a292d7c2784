"""Which columns and rows are used, and what the target is."""

import msgspec
import numpy as np
import pandas as pd
import pytest

from regreport.prepare.pipeline import prepare
from regreport.settings import Settings
from tests.read.files import ROWS, decision, grid, read, reasons, refusal, sales, shown

RNG = np.random.default_rng(5)
COUNT = np.arange(1, ROWS + 1)
SHUFFLED = RNG.permutation(COUNT)
UNIQUE = RNG.choice(90_000, ROWS, replace=False)


def with_column(name, values, rows=ROWS):
    frame = sales(rows)
    frame.insert(0, name, np.resize(np.array(values, dtype=object), rows).tolist())
    return frame


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", COUNT, "row_counter"),
        ("X", COUNT + 5000, "row_counter"),
        ("house", SHUFFLED, "row_counter"),
        ("customerID", UNIQUE, "identifier"),
        ("PID", UNIQUE, "identifier"),
        ("Order No.", UNIQUE, "identifier"),
        ("Unnamed: 0", COUNT * 2, "saved_index"),
        ("owner", [f"Secret {n}" for n in COUNT], "identifier"),
        ("remark", [f"Secret thoughts of the owner, part {n}" for n in COUNT], "free_text"),
        ("site", ["Secret"], "constant"),
        ("version", [3.5], "constant"),
        ("spare", [None], "empty"),
    ],
)
def test_columns_that_are_set_aside(save, name, values, reason):
    frame = with_column(name, values)
    for source in (frame, save(frame.to_csv(index=False))):
        dataset = read(source)
        assert dataset.summary.excluded == {name: reason}
        assert decision(dataset, reason).columns == [name]
        assert b"Secret" not in msgspec.json.encode(dataset.summary)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", UNIQUE),
        ("census", np.sort(UNIQUE)),
        ("paid", UNIQUE),
        ("number of visits", UNIQUE),
        ("index", UNIQUE + 100),
        ("x6", COUNT + 1946),
        ("Day", COUNT),
        ("x", COUNT - 1),
        ("store_id", [1, 2, 3] * 10),
        ("scaled", RNG.normal(size=ROWS) * 1e14),
        ("tiny", RNG.normal(size=ROWS) * 1e-8),
        ("shifted", UNIQUE + 1e9),
    ],
)
def test_columns_that_only_resemble_identifiers(name, values):
    assert shown(read(with_column(name, values)).columns[name]) == list(values)


def test_a_lone_counter_is_a_trend():
    assert list(read(with_column("n", COUNT)[["n", "price"]]).columns) == ["n"]


@pytest.mark.parametrize(
    "options",
    [{"predictors": ("id",)}, {"keep": ("id",)}, {"categorical": ("id",)}, {"formula": "price ~ id + ."}],
)
def test_naming_a_column_overrules_the_screening(options):
    assert "id" in read(with_column("id", COUNT), **options).columns


def test_a_strays_cell_in_an_identifier_stays_private():
    summary = read(with_column("id", [*map(str, UNIQUE[1:]), "Secret"])).summary
    assert summary.excluded == {"id": "identifier"}
    assert b"Secret" not in msgspec.json.encode(summary)


def test_levels_are_in_code_point_order_and_twelve_are_all_kept():
    labels = [*"bcdefghij", "Z", "é", *["a"] * 19]
    assert read(with_column("g", labels)).columns["g"].levels == ("Z", *"abcdefghij", "é")


def test_rare_levels_are_pooled_and_never_the_reference():
    labels = [*(f"town {n:02}" for n in range(12) for _ in range(15)), "A", "B", "B", "other", *[None] * 20]
    dataset = read(with_column("town", labels, len(labels)))
    spec = dataset.summary.specs["town"]
    assert (spec.levels[0], spec.levels[-2:]) == ("town 00", ["(other)", "missing"])
    assert spec.pooled == ["A", "B", "other"]
    assert shown(dataset.columns["town"])[180:185] == ["(other)"] * 4 + ["missing"]
    assert decision(dataset, "rare_levels").count == 4


def test_many_levels_are_labels_if_the_rows_support_them():
    labels = [f"shop {n}" for n in range(500)]
    assert len(read(with_column("shop", labels, 5000)).columns["shop"].levels) == 500
    assert read(with_column("shop", labels, 1000)).summary.excluded == {"shop": "too_many_levels"}


def test_a_tick_column_is_present_or_missing():
    assert read(with_column("tick", [1, None])).columns["tick"].levels == ("1", "missing")


def test_more_columns_than_rows():
    assert len(read(pd.DataFrame(RNG.normal(size=(15, 31)))).columns) == 30


def with_gaps(count):
    frame = sales(100)
    frame.loc[: count - 1, "units"] = np.nan
    return frame


@pytest.mark.parametrize(
    ("gaps", "missing", "rows"), [(5, "auto", 95), (6, "auto", 100), (25, "drop", 75), (1, "fill", 100)]
)
def test_gaps_leave_one_set_of_rows(gaps, missing, rows):
    dataset = read(with_gaps(gaps), missing=missing)
    assert {len(column.values) for column in [dataset.target, *dataset.columns.values()]} == {rows}
    assert (dataset.summary.rows_read, dataset.summary.rows_used) == (100, rows)
    assert decision(dataset, "filled_numbers" if rows == 100 else "incomplete").count == gaps


def test_an_outlier_keeps_its_row_number(save):
    frame = with_gaps(3)
    frame.loc[7, "price"], frame.loc[50, "price"] = np.nan, 1e7
    dataset = read(save(frame.to_csv(index=False)))
    assert dataset.row_numbers[dataset.target.values.argmax()] == 52
    assert decision(dataset, "no_target").rows == [9]


def test_houses_without_a_garage_stay():
    frame = with_column("garage", ["attached", "detached", None, None]).assign(year=[1990, 2005, 1961] * 10)
    frame.loc[frame.garage.isna(), "year"] = np.nan
    dataset = read(frame, target="price")
    assert len(dataset) == ROWS
    assert shown(dataset.columns["garage"])[2] == "missing"
    assert shown(dataset.columns["year"])[:3] == [1990, 2005, None]


def test_gaps_in_an_unused_column_cost_no_rows():
    assert len(read(with_gaps(50), missing="drop", exclude=("units",))) == 100


def test_dropping_never_costs_much_of_a_rare_class():
    assert len(read(with_gaps(3).assign(price=["yes"] * 6 + ["no"] * 94))) == 100


def test_levels_and_constants_are_judged_on_the_rows_used():
    frame = with_gaps(2).assign(odd=[1] + [0] * 99)
    frame.loc[0, "region"] = "Arctic"
    dataset = read(frame, target="price")
    assert dataset.summary.excluded == {"odd": "constant"}
    assert dataset.columns["region"].levels == ("East", "North", "West")


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1),
        (1, 2),
        (-1, 1),
        (2, 10),
        (False, True),
        ("no", "yes"),
        ("no", "Yes"),
        ("false", "TRUE"),
        ("a", "b"),
    ],
)
def test_two_outcomes_get_the_same_codes(save, pair):
    codes = [1, 0, 0] * 10
    frame = sales().assign(price=[pair[code] for code in codes])
    for source in (frame, save(frame.to_csv(index=False))):
        dataset = read(source)
        assert dataset.target.values.tolist() == codes
        assert (dataset.summary.family, dataset.summary.class_counts) == ("logistic", [20, 10])
        assert dataset.summary.classes == list(map(str, pair))


def test_the_event():
    frame = sales().assign(price=[1.0, 0.0, 0.0] * 10)
    assert read(frame, event="0.0").summary.classes == ["1", "0"]
    against_rest = read(sales(), target="region", event="north")
    assert (against_rest.summary.family, against_rest.summary.classes) == ("logistic", ["not North", "North"])
    assert against_rest.target.values.tolist() == (sales().region == "North").tolist()
    assert 'Did you mean "North"?' in refusal(sales(), target="region", event="Nort")


def test_the_family():
    assert read(sales(), target="region").summary.family == "multinomial"
    grades = sales().assign(price=[1, 2, 3] * 10)
    assert (read(grades).summary.family, read(grades).summary.few_target_values) == ("linear", 3)
    assert read(grades, family="multinomial").summary.classes == ["1", "2", "3"]
    assert shown(read(sales().assign(price=[3, 5] * 15), family="linear").target)[:2] == [3, 5]
    assert read(sales()).summary.few_target_values is None


def test_the_last_free_column_is_the_guess():
    assert (read(sales()).summary.target_guessed, read(sales(), target="price").summary.target_guessed) == (
        True,
        False,
    )
    assert read(sales(), exclude=("price",)).summary.target == "change"


def test_the_time_is_a_predictor_and_the_group_is_one_only_if_named():
    frame = with_column("when", [None, *pd.date_range("2021-01-01", periods=ROWS - 1).astype(str)])
    dataset = read(frame, group="region", time="when")
    assert dataset.summary.excluded == {"region": "group"}
    assert pd.crosstab(dataset.groups, frame.region[1:].to_numpy()).astype(bool).to_numpy().sum() == 3
    assert dataset.times[:2] == pytest.approx([2021, 2021 + 1 / 365], abs=1e-11)
    assert decision(dataset, "no_time").rows == [2]
    assert list(read(frame, group="region", time="when", predictors=("when", "region")).columns) == [
        "when",
        "region",
    ]


def test_a_name_with_a_comma_is_found_in_a_list_split_at_commas():
    frame = sales().rename(columns={"units": "Weight, kg"})
    assert list(read(frame, exclude=("Weight", "kg", "region")).columns) == ["change"]


def test_a_formula_chooses_the_columns():
    frame = with_column("id", COUNT).assign(flat=1)
    dataset, terms = prepare(frame, Settings(formula="log(price) ~ . - change + units:region + flat:units"))
    assert [term.name for term in terms] == ["region", "units", "units:region"]
    assert dataset.summary.excluded == {"id": "identifier", "change": "not_in_formula", "flat": "constant"}
    assert dataset.summary.target == "price" and dataset.summary.logged
    assert dataset.target.values.tolist() == frame.price.tolist()
    assert prepare(frame, Settings(target="price"))[1] is None


def test_like_decisions_share_a_line(save):
    frame = sales().assign(**{f"gappy {n}": [None, n, 20 + n] * 10 for n in range(20)})
    dataset = read(save(grid(frame)), target="price")
    assert reasons(dataset) == ["filled_numbers"]
    assert (len(dataset.summary.ledger[0].columns), dataset.summary.ledger[0].count) == (20, 200)
