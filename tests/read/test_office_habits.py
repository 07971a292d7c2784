"""Cells as offices write them, and columns that are about people and not measurements."""

import datetime

import numpy as np
import pyreadstat
import pytest

from regreport.prepare.new_rows import read_new_rows
from regreport.settings import Settings
from tests.read.files import ROWS, grid, read, refusal, sales, shown, year_of


def with_cells(cells, name="x"):
    return grid(sales().assign(**{name: np.resize(cells, ROWS)}).iloc[:, [0, 1, 2, 4, 3]])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([" $-   ", " $1,200.50 ", " $(3.00)"], [0, 1200.5, -3]),
        ([" -   ", " 1,200.50 ", " (3.00)"], [0, 1200.5, -3]),
        ([" -   € ", " 1.200,50 € ", "-3,00 € "], [0, 1200.5, -3]),
        (["-", "1,200.50", "3"], [None, 1200.5, 3]),
        (["12,-", "1.200,--", "3,50"], [12, 1200, 3.5]),
        (["12.\u2013", "1'200.-", "-3.-"], [12, 1200, -3]),
        (["Rs. 12/-", "Rs. 1,200/-", "Rs. 3/-"], [12, 1200, 3]),
        (["12-", "1,200.50-", "3"], [-12, -1200.5, 3]),
    ],
)
def test_dashes_in_amounts(save, cells, numbers):
    assert shown(read(save(with_cells(cells)), missing="fill").columns["x"])[:3] == numbers


def test_percentages_mixed_with_fractions_are_refused(save):
    assert 'row 3 has "0.45" with no sign' in refusal(save(with_cells(["12%", "0.45", "30%"])))
    assert shown(read(save(with_cells(["12%", "45", "0"]))).columns["x"])[:3] == [12, 45, 0]


@pytest.mark.parametrize(
    "years", [[1945, 1968, 1969, 1985, 2004], [1995, 2024, 2035], [1970, 2022, 2024]], ids=str
)
def test_two_digit_years_stay_together(save, years):
    dataset = read(save(with_cells([f"1/31/{year % 100:02d}" for year in years])))
    expected = [year_of(datetime.datetime(year, 1, 31)) for year in years]
    assert shown(dataset.columns["x"])[: len(years)] == pytest.approx(expected, abs=1e-9)
    new = read_new_rows(save([["x"], [f"1/31/{years[0] % 100}"]]), dataset.summary, Settings(), ["x"])
    assert shown(new.columns["x"]) == pytest.approx(expected[:1], abs=1e-9)


@pytest.mark.parametrize(
    "spelling", ["{}JAN2024:09:30:00", "2024-01-{} 09:30:00 EST", "2024/01/{} 09:30:00 AM GMT+1"]
)
def test_timestamps_from_sas_and_web_forms(save, spelling):
    dataset = read(save(with_cells([spelling.format(day) for day in (30, 31)])))
    assert dataset.columns["x"].values[0] == pytest.approx(
        year_of(datetime.datetime(2024, 1, 30, 9, 30)), abs=1e-9
    )


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("remark", ["Mrs Jones is in hospital", "call back on 555 1234", *[""] * ROWS], "free_text"),
        ("remark", ["Mrs Jones is in hospital", "call back on 555 1234", *["ok"] * ROWS], "free_text"),
        ("contact", [f"user{n}@example.com" for n in range(5)], "identifier"),
        ("patient_id", [f"P{n:03d}" for n in range(15)], "group"),
        ("site_id", ["S1", "S2", "S3"], None),
        ("answer", ["I do not agree at all", "I agree for the most part"], None),
    ],
)
def test_recurring_people_and_sparse_remarks_are_set_aside(save, name, cells, reason):
    assert read(save(with_cells(cells, name))).summary.excluded.get(name) == reason


def test_row_names_that_r_made_unique(save):
    header, *records = grid(sales())
    rows = [["", *header], *([f"{n // 3 + 1}.{n % 3}", *row] for n, row in enumerate(records))]
    assert read(save(rows)).summary.excluded == {"column_1": "saved_index"}


def test_a_target_of_ticks_and_blanks_is_explained(save):
    assert "a blank is not a class" in refusal(save(with_cells(["x", ""])), target="x")


def test_a_labelled_outcome_keeps_its_code_of_one_as_the_event(tmp_path):
    path, labels = tmp_path / "trial.sav", {"died": {0: "Survived", 1: "Died"}}
    pyreadstat.write_sav(sales().assign(died=np.resize([0, 0, 1], ROWS)), path, variable_value_labels=labels)
    assert read(path).summary.classes == ["Survived", "Died"]
