"""What a sample would miss is neither lost nor misread."""

import shutil

import numpy as np
import pandas as pd
import pytest

from regreport.design.hashing import uniform
from regreport.errors import RegreportError
from regreport.models.workload import absorb_many_levels
from regreport.prepare import pipeline
from regreport.prepare.long import census
from regreport.prepare.pipeline import prepare
from regreport.settings import Settings
from tests.long.tables import ROWS, as_folder, predictors, report_of

# Positions that the default seed leaves out of the sample.
MISSED = np.flatnonzero(uniform(np.arange(ROWS) + 2, 1, 0) > 0.5)


def linear_table():
    table, linear, rng = predictors()
    return table.assign(y=linear + rng.standard_normal(ROWS))


def both_ways(table, **options):
    settings = Settings(**options)
    return prepare(table, settings)[0], prepare(table, settings, whole=True)[0]


@pytest.mark.parametrize("missing", ["auto", "drop", "fill"])
def test_the_summary_is_the_whole_tables(missing):
    table = linear_table()
    table.insert(0, "flag", 0)
    table.insert(0, "price", [f"${value:,}" for value in 1000 + np.arange(ROWS) * 7 % 5003])
    table.loc[MISSED[:3], "flag"] = 1
    table.loc[MISSED[3:7], "colour"] = ["violet", "RED", "", "n/a"]
    table.loc[MISSED[7:9], "x1"] = -999
    table.loc[MISSED[9], "x2"] = np.nan
    table.loc[MISSED[10:12], "price"] = ["unknown", "see note"]
    table.loc[4000:4100, "y"] = np.nan
    long, whole = both_ways(table, missing=missing)
    assert long.summary.sample < ROWS / 4 and "violet" in long.columns["colour"].levels
    assert long.summary.specs == whole.summary.specs
    assert sorted(map(repr, long.summary.ledger)) == sorted(map(repr, whole.summary.ledger))
    assert long.total(lambda batch: (len(batch),), reads=()) == (len(whole),) == (long.summary.rows_used,)


def test_one_odd_value_decides_the_family_or_is_refused_by_row():
    table, linear, rng = predictors()
    table["visits"] = rng.poisson(np.exp(linear)).astype(float)
    assert prepare(table, Settings())[0].summary.family == "poisson"
    table.loc[MISSED[0], "visits"] = 1.5
    assert prepare(table, Settings())[0].summary.family == "linear"
    with pytest.raises(RegreportError, match=f"in row {MISSED[0] + 2} "):
        prepare(table, Settings(family="poisson"))


def test_a_rare_class_is_all_in_hand_and_keeps_its_share():
    table, _, _ = predictors()
    table["fraud"] = np.isin(np.arange(ROWS), MISSED[:30]).astype(int)
    data = prepare(table, Settings())[0]
    assert data.summary.class_counts == [ROWS - 30, 30] and data.target.values.sum() == 30
    assert np.average(data.target.values, weights=data.weights) == pytest.approx(30 / ROWS, rel=0.1)


def test_a_level_that_only_the_sample_separates_has_its_ordinary_estimate():
    table, linear, rng = predictors()
    table["y"] = (linear > rng.logistic(size=ROWS)).astype(int)
    table.loc[table.index % 40 == 0, ["colour", "y"]] = "violet", 0
    separated = report_of(table, model="all_in").model
    assert separated.method == "steadied" and -12 < separated.coefficients["colour[violet]"].estimate < -4
    table.loc[MISSED[MISSED % 40 == 0][:2], "y"] = 1
    model = report_of(table, formula="y ~ colour").model
    blue = table.y[table.colour == "blue"].mean()
    assert model.method == "maximum_likelihood"
    assert model.coefficients["colour[violet]"].estimate == pytest.approx(np.log(2 / 198 * (1 - blue) / blue))


def test_small_groups_are_found_and_drawn_whole():
    table = linear_table()
    table.insert(0, "customer_id", np.random.default_rng(1).permutation(ROWS) // 4)
    data = prepare(table, Settings())[0]
    assert (data.summary.group, data.group_count) == ("customer_id", ROWS // 4)
    assert set(np.bincount(data.groups)) == {4}
    (sizes,) = data.total(lambda batch: (np.bincount(batch.groups, minlength=ROWS // 4),))
    assert set(sizes) == {4}


def test_frequencies_and_times_reach_every_batch():
    table = linear_table()
    table.insert(0, "seen", np.arange(ROWS) % 4)
    table.insert(0, "day", pd.date_range("2001-01-01", periods=ROWS // 8).repeat(8))
    long, whole = both_ways(table, frequency="seen", time="day")
    assert long.summary.cases == table.seen.sum() and long.summary.ledger == whole.summary.ledger
    assert long.total(lambda batch: (batch.weights @ batch.times,))[0] == pytest.approx(whole.times.sum())


def test_what_needs_every_row_gets_them_or_is_refused(tmp_path, monkeypatch):
    table = linear_table().assign(shop=np.arange(ROWS) % 50)
    folder = as_folder(table, tmp_path / "table")
    monkeypatch.setattr(census, "MAX_GROUPS", 40)
    asked = {"--absorb": {"absorb": ("shop",)}, "A table with more than": {"group": "shop"}}
    for options in asked.values():
        assert len(prepare(folder, Settings(target="y", **options))[0]) == ROWS
    monkeypatch.setattr(pipeline, "MAX_WHOLE_CELLS", 1000)
    for cause, options in asked.items():
        with pytest.raises(RegreportError, match=f"^{cause}.* needs every row in memory"):
            prepare(folder, Settings(target="y", **options))


def test_an_absurd_row_outside_the_sample_is_left_out_of_every_pass():
    table = linear_table()
    table.loc[MISSED[0], "x0"] = 1e7
    report = report_of(table)
    assert [finding.rows for finding in report.findings if finding.kind == "absurd_rows"] == [[MISSED[0] + 2]]
    assert report.all_in["x0"].estimate == pytest.approx(0.5, abs=0.04)


def test_a_column_with_many_levels_is_absorbed_over_every_row(monkeypatch):
    monkeypatch.setattr("regreport.models.workload.MAX_DUMMY_WORK", 1)
    table = linear_table()
    table.insert(0, "make", [f"make {row * 7919 % 120}" for row in range(ROWS)])
    data = absorb_many_levels(prepare(table, Settings(no_group=True))[0], Settings())
    assert (list(data.absorbed), data.rows, data.summary.sample) == (["make"], None, None)
    assert data.target.values.tolist() == table.y.tolist()


def test_a_series_stays_whole_unless_it_is_very_long(monkeypatch):
    table = linear_table()
    table.insert(0, "date", pd.date_range("2001-01-01", periods=ROWS))
    data = prepare(table, Settings())[0]
    assert (data.summary.time, len(data)) == ("date", ROWS)
    monkeypatch.setattr("regreport.prepare.long.SERIES_CELLS", 0)
    validation = report_of(table, time="date").validation
    assert validation.scheme == "time" and validation.headline["rmse"] == pytest.approx(1, abs=0.07)


def test_a_panel_is_found_though_its_sample_has_holes():
    table = linear_table()
    table.insert(0, "city", [f"City {row // 200}" for row in range(ROWS)])
    table.insert(1, "year", 1800 + np.arange(ROWS) % 200)
    long, whole = both_ways(table)
    assert long.summary == whole.summary and (long.summary.group, long.summary.time) == ("city", "year")


def test_a_file_that_is_in_the_folder_twice_counts_once(tmp_path, monkeypatch):
    folder = as_folder(linear_table(), tmp_path / "table")
    shutil.copy(folder / "part.12.parquet", folder / "part.13.parquet")
    summary = prepare(folder, Settings())[0].summary
    assert (summary.rows_read, summary.rows_used) == (ROWS + 3000, ROWS) and summary.sample
    monkeypatch.setattr(pipeline, "MAX_WHOLE_CELLS", 1000)
    with pytest.raises(RegreportError, match="exact copies.*--keep-copies"):
        prepare(folder, Settings())
    assert prepare(folder, Settings(keep_copies=True))[0].summary.rows_used == ROWS + 3000
