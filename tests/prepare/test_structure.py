"""Groups, series, copies and coded gaps are found, and an ordinary table loses nothing. All is synthetic."""

import numpy as np
import pandas as pd
import pytest

from regreport.prepare.new_rows import read_new_rows
from regreport.settings import Settings
from tests.read.files import decision, read, reasons, shown

ROWS = 240
STEPS = np.arange(ROWS)
MONTHS = pd.date_range("2001-01-01", periods=ROWS, freq="MS")


def table(seed=0, rows=ROWS, **columns):
    x, y = np.random.default_rng(seed).normal(size=(2, rows))
    return pd.DataFrame({**columns, "x": x, "y": y})


def shuffled(frame):
    return frame.sample(frac=1, random_state=1).reset_index(drop=True)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", [f"P{n:03}" for n in STEPS // 8]),
        ("ID", STEPS // 24 + 1),
        ("Rat", STEPS // 12 + 101),
        ("judge", STEPS // 30 + 1),
        ("school", STEPS // 10 * 37),
        ("患者編號", STEPS // 4),
    ],
)
def test_a_repeating_identifier_is_the_group(name, values):
    frame = shuffled(table(**{name: values}))
    dataset = read(frame)
    assert (dataset.summary.group, list(dataset.columns)) == (name, ["x"])
    assert (
        len(set(zip(dataset.groups, frame[name], strict=True)))
        == len(set(dataset.groups))
        == len(set(values))
    )
    assert decision(dataset, "found_group").option == "--no-group"
    assert read(frame, no_group=True).groups is None
    assert read(frame, formula="y ~ x").summary.group == name


def test_a_code_is_known_by_the_columns_that_are_constant_within_it():
    traits = np.random.default_rng(1).normal(size=30).repeat(8)
    assert read(table(k=STEPS // 8 + 1, size=traits)).summary.group == "k"


def test_the_outer_of_nested_groups_is_used():
    assert read(table(pupil=STEPS // 2, school_id=STEPS // 10)).summary.group == "school_id"


@pytest.mark.parametrize("seed", range(5))
def test_an_ordinary_table_loses_nothing(seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 100, ROWS)
    frame = table(
        seed,
        rooms=rng.poisson(3, ROWS) + 1,
        age=np.where(STEPS < 3, 99, age),
        band=np.where(STEPS < 3, 4, age // 20),
        region=STEPS % 8 + 1,
        family=rng.poisson(2, ROWS) + 1,
        subject=rng.choice(["art", "maths", "music", "physics", "sport", "French"], ROWS),
        city=rng.choice([f"town {n}" for n in range(20)], ROWS),
        fee=rng.choice([99, 199, 299, 999], ROWS),
        year=rng.integers(2001, 2015, ROWS),
        date=np.sort(np.datetime64("2020-01-01") + rng.choice(2000, ROWS, replace=False)),
        sale_date=MONTHS,
    )
    dataset = read(frame)
    assert (reasons(dataset), list(dataset.columns)) == (["date"], list(frame)[:-1])


def test_a_code_for_the_cells_of_a_design_is_no_predictor():
    jar = STEPS % 8
    frame = table(heat=np.where(jar < 4, "cold", "warm"), lid=np.where(jar % 4 < 2, "on", "off"), jar=jar + 1)
    assert read(frame).summary.excluded == {"jar": "cell_code"}


@pytest.mark.parametrize(
    "columns",
    [{"date": MONTHS}, {"when": pd.bdate_range("2020-01-01", periods=ROWS)}, {"Year": 1780 + STEPS}],
)
def test_a_series(columns):
    (name,) = columns
    for frame in (table(**columns), shuffled(table(**columns))[[name, "y"]]):
        dataset = read(frame)
        assert dataset.summary.time == name
        assert dataset.times.tolist() == dataset.columns[name].values.tolist()
    assert read(frame, no_time=True).times is None


def test_a_year_and_its_months_are_one_time():
    dataset = read(table(year=MONTHS.year, month=MONTHS.month_name()))
    assert dataset.times == pytest.approx(2001 + STEPS / 12)


def test_uneven_dates_are_a_series_if_the_target_carries_over():
    rng = np.random.default_rng(2)
    dates = np.datetime64("2020-01-01") + rng.integers(1, 9, ROWS).cumsum()
    assert read(table(date=dates).assign(y=rng.normal(size=ROWS).cumsum())).summary.time == "date"


def test_a_panel():
    summary = read(shuffled(table(state=STEPS // 12 * 2 + 1, year=63 + STEPS % 12))).summary
    assert (summary.group, summary.time, summary.predictors) == ("state", "year", ["year", "x"])


def test_copied_rows_count_once():
    frame = table(id=STEPS + 1)
    for pasted in (pd.concat([frame] * 3), shuffled(pd.concat([frame, frame[:40]]))):
        dataset = read(pasted.reset_index(drop=True))
        assert (dataset.summary.rows_read, len(dataset), dataset.groups) == (len(pasted), ROWS, None)
        assert len(read(pasted.reset_index(drop=True), keep_copies=True)) == len(pasted)
    two_arms = table(arm=STEPS % 2).drop(columns="x")
    assert len(read(pd.concat([two_arms] * 2, ignore_index=True))) == ROWS


@pytest.mark.parametrize(("columns", "values"), [(3, 2), (4, 5), (6, 5), (3, 30), (14, 2)])
def test_rows_that_are_alike_by_chance_all_count(columns, values):
    frame = pd.DataFrame(np.random.default_rng(3).integers(0, values, (1500, columns))).add_prefix("x")
    assert len(read(frame)) == 1500


def test_expanded_frequencies_all_count():
    sites = table(rows=30, z=np.sqrt(np.arange(30))).drop(columns="y")
    frame = sites.loc[sites.index.repeat(20)].assign(y=np.random.default_rng(4).integers(0, 2, 600))
    assert len(read(frame.reset_index(drop=True))) == 600


@pytest.mark.parametrize(
    ("usual", "codes"),
    [
        (STEPS % 60 + 18, [-999]),
        (STEPS % 60 + 18, [-1]),
        (STEPS % 5 + 1, [98, 99]),
        (STEPS - 50, [-999, 9999]),
    ],
)
def test_codes_for_missing(usual, codes):
    frame = table(v=np.where(STEPS < 20, np.resize(codes, ROWS), usual))
    dataset = read(frame)
    assert shown(dataset.columns["v"]) == [None] * 20 + usual[20:].tolist()
    assert shown(read_new_rows(frame[:1], dataset.summary, Settings(), ["v"]).columns["v"]) == [None]
    assert shown(read(frame, as_written=("v",)).columns["v"]) == frame.v.tolist()


@pytest.mark.parametrize("values", [STEPS % 3 - 1, STEPS % 30 - 9, STEPS % 100, np.minimum(STEPS * 9, 999)])
def test_numbers_that_only_resemble_codes(values):
    assert shown(read(table(v=values)).columns["v"]) == values.tolist()


def test_a_gap_that_means_none_keeps_its_rows():
    has_none = STEPS % 40 == 0
    frame = table(
        cars=np.where(has_none, 0, STEPS % 2 + 1),
        built=np.where(has_none, np.nan, 1950 + STEPS % 37),
        kind=np.where(has_none, None, np.where(STEPS % 3, "brick", "wood")),
        area=np.where(STEPS % 40 == 1, np.nan, STEPS * 1.5),
    )
    dataset = read(frame)
    assert [name for name, spec in dataset.summary.specs.items() if spec.gap_means_none] == ["built", "kind"]
    assert (dataset.columns["cars"].values == 0).sum() == 6


def test_rows_whose_gaps_follow_the_target_are_not_dropped():
    frame = table()
    assert len(read(frame.assign(x=frame.x.mask(frame.y.rank() > ROWS - 10)))) == ROWS


@pytest.mark.parametrize(("name", "swing"), [("hr", 0), ("slot", 2)])
def test_the_hours_of_each_day_are_not_groups(name, swing):
    """They cross the days as a panel's members would. Their name, or the target's wave, gives them away."""
    frame = table(day=STEPS // 24 + 1, **{name: STEPS % 24})
    dataset = read(frame.assign(y=frame.y + swing * np.cos(STEPS * np.pi / 12)))
    assert dataset.summary.group is None and name in dataset.columns
