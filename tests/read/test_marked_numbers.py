"""Digits that are more or less than a number: codes, flagged figures and limits."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from regreport.errors import RegreportError
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.interpret import interpret, quantity
from regreport.settings import Settings
from tests.read.files import column_of, listing

FIGURES = [f"{40.5 + 1.25 * step:.2f}" for step in range(20)]


def cells(texts, name="x", na=(), **role):
    file = Conventions([texts], Settings(na=na), ",")
    return interpret(name, pa.chunked_array([texts]), np.arange(len(texts)) + 2, file, **role)


def new_cells(texts, spec):
    file = Conventions([texts], Settings(), ",")
    return quantity("x", pa.chunked_array([texts]), np.arange(len(texts)), file, spec).values.tolist()


def told(variable):
    return {line.reason: line for line in variable.decisions}


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["02139", "10001", "94110", ""], ["02139", "10001", "94110", None]),
        (["030", "0221", "089"], ["030", "0221", "089"]),
        (['="02139"', '="10001"'], ["02139", "10001"]),
        (["'007", "'120"], ["007", "120"]),
    ],
)
def test_codes_with_leading_zeros_are_labels(written, labels):
    variable = cells(written)
    assert listing(variable) == labels
    assert "leading_zeros" in told(variable)


@pytest.mark.parametrize("name", ["zip", "ZipCode", "postal_code", "PLZ", "郵遞區號"])
def test_postcodes_that_lost_their_zeros_are_labels(name):
    assert listing(column_of(pd.DataFrame({name: [2139, 10001]}), name)) == ["2139", "10001"]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("x", ["05", "7", "120", "33"]),
        ("x", ["05.50", "12.25"]),
        ("x", ["-05", "010"]),
        ("age", ["05", "41"]),
        ("flow", [f"{n * n:05}" for n in range(40)]),
        ("people_per_zip", ["2139", "10001"]),
    ],
)
def test_padded_measurements_stay_numbers(name, written):
    assert listing(cells(written, name)) == list(map(float, written))


def test_a_padded_target_with_many_values_is_a_number():
    assert listing(cells([f"{n:04}" for n in range(50)], is_target=True)) == list(range(50))


def test_a_zero_far_down_a_long_file_is_kept(save):
    rows = [["store", "y"], *[["94110", "1.25"]] * 30_000, ["02139", "2"], *[["94110", "3"]] * 200]
    assert listing(column_of(save(rows), "store"))[30_000] == "02139"


@pytest.mark.parametrize("flag", [" p", " bep", "e", " E", "*", " **", "†", " (p)", " [1]", "ᵃ"])
def test_a_flag_leaves_its_number(flag):
    variable = cells([*(figure + flag * (n % 2) for n, figure in enumerate(FIGURES)), ":", ": c"])
    assert listing(variable) == [*map(float, FIGURES), None, None]
    assert (told(variable)["flags"].count, variable.spec.unit) == (10, "")
    assert new_cells(["7.5" + flag], variable.spec) == [7.5]


def test_units_and_classes_are_not_flags():
    assert cells([f"{figure} s" for figure in FIGURES]).spec.unit == "s"
    assert listing(cells([*(f"{n}00000" for n in range(1, 20)), "3 b"]))[-1] is None
    assert cells(["1", "2", "2*", "3 b"] * 5).spec.kind == "label"


@pytest.mark.parametrize("limit", [">57", "> 57", "≥57", ">=57", "57+", "57 or more", "over 57"])
def test_a_top_code_stands_for_the_mean_of_its_tail(limit):
    values = stats.norm(50, 10).ppf((np.arange(400) + 0.5) / 400)
    variable = cells([limit if value > 57 else f"{value:.2f}" for value in values])
    assert variable.values[-1] == pytest.approx(50 + 10 * stats.norm.pdf(0.7) / stats.norm.sf(0.7), abs=0.1)
    assert told(variable)["beyond_limit"].count == (values > 57).sum()
    assert new_cells([limit, "<8", "3"], variable.spec) == [variable.values[-1], 4, 3]


@pytest.mark.parametrize("limit", ["<1.5", "<LOD", "not detected"])
def test_a_skewed_column_mostly_below_its_limit(limit):
    values = np.exp(stats.norm.ppf((np.arange(3000) + 0.5) / 3000))
    variable = cells([limit if value < 1.5 else f"{value:.3f}" for value in values])
    mean = np.exp(0.5) * stats.norm.cdf(np.log(1.5) - 1) / stats.norm.cdf(np.log(1.5))
    assert variable.values[0] == pytest.approx(mean, rel=0.02)


def test_an_evenly_spread_column_gets_no_long_tail():
    variable = cells([">60" if value > 60 else f"{value:.2f}" for value in np.linspace(20, 80, 300)])
    assert variable.values[-1] == pytest.approx(70, abs=0.3)


def test_a_censored_target_is_refused_unless_its_limit_is_a_class_or_a_gap():
    with pytest.raises(RegreportError, match=r'censored.*">57".*row 22'):
        cells([*FIGURES, ">57"], is_target=True)
    assert listing(cells([*FIGURES, ">57"], na=(">57",), is_target=True))[-1] is None
    for classes in (["<=50K", ">50K"], ["0", "1", "2", "3+"]):
        assert listing(cells(classes * 5, is_target=True)) == classes * 5


def test_numbers_too_small_to_square_name_the_limit():
    with pytest.raises(RegreportError, match="smaller than 1e-60"):
        cells(["3e-201", "-1e-200"], is_target=True)


def test_durations_as_text():
    written = {"120:30": 120.5, "-1:15:00": -1.25, "2 days 04:00:00": 52, "1 day, 0:30:00": 24.5}
    written["PT36H30M00S"] = 36.5
    assert listing(cells(list(written))) == list(written.values())


@pytest.mark.parametrize("marked", ["<0.5", "51.2 p"])
def test_a_first_or_last_record_of_marked_figures_is_no_note(save, marked):
    records = [[f"Site {n}", figure, figure] for n, figure in enumerate([marked, *FIGURES, marked])]
    assert len(column_of(save([["site", "a", "b"], *records]), "a").values) == len(records)


def test_a_row_with_one_sign_is_a_row_of_units(save):
    path = save([["site", "a", "b"], ["", "-", "$"], *(["East", figure, figure] for figure in FIGURES)])
    assert listing(column_of(path, "b")) == list(map(float, FIGURES))
