import pytest
from hypothesis import given, settings, strategies

from regreport.render.labels import reading, shorten, term
from regreport.render.numbers import about, count, fixed, num, percent, pvalue, ratio
from regreport.report.data import ColumnSpec
from tests.pages import read_number


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (num, 0.5, "0.500"),
        (num, -999.6, "−1,000"),
        (num, 9.996, "10.0"),
        (num, 12345.6, "12,346"),
        (num, 0.00012345, "0.000123"),
        (num, 1e-15, "1.00 × 10⁻¹⁵"),
        (num, -2.5e14, "−2.50 × 10¹⁴"),
        (num, -0.0, "0"),
        (about, 12345.6, "12,300"),
        (about, 100.0, "100"),
        (about, 0.5, "0.5"),
        (ratio, 1.005754, "1.0058"),
        (ratio, 0.489, "0.489"),
        (fixed, -0.01, "0.0"),
        (pvalue, 0.0123, "0.012"),
        (pvalue, 0.0009999, "< 0.001"),
        (percent, 0.456, "46%"),
        (percent, 0.0333, "3.3%"),
        (percent, 0.9999, "> 99.9%"),
        (percent, 0.0001, "< 0.1%"),
        (percent, 1.0, "100%"),
        (count, 1234567, "1,234,567"),
    ],
)
def test_formats(write, value, text):
    assert write(value).replace("\u00a0", " ") == text


@pytest.mark.parametrize("write", [num, about, fixed, pvalue, percent, count, ratio])
@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
def test_an_undefined_value_is_a_dash(write, value):
    assert write(value) == "–"


@settings(derandomize=True, database=None)
@given(strategies.floats(-1e300, 1e300, allow_subnormal=False))
def test_any_number_keeps_three_digits(value):
    assert read_number(num(value))[0] == pytest.approx(value, rel=0.00501, abs=0)


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [
        (1954.0, ColumnSpec("built", "number", low=1872, high=2010), "1954"),
        (1954.0, ColumnSpec("area", "number", low=300, high=5600), "1,954"),
        (1e9 + 12, ColumnSpec("shifted", "number", low=1e9, high=1e9 + 50), "1,000,000,012"),
        (2021.0 + 31 / 365, ColumnSpec("sold", "date", low=2020, high=2022), "2021-02-01"),
        (2021.0 + 40 / 365, ColumnSpec("sold", "date", low=2000, high=2022), "2021-02"),
        (-12.5, ColumnSpec("profit", "number", low=-50, high=50, unit="$"), "−$12.5"),
        (12.5, ColumnSpec("share", "number", low=0, high=50, unit="%"), "12.5%"),
        ("north", ColumnSpec("region", "label"), "north"),
    ],
)
def test_a_value_is_in_its_columns_terms(value, spec, text):
    assert reading(value, spec) == text


def test_a_power_is_raised_unless_a_column_has_that_name():
    assert term("I(x**2):I(log(y)**3)") == "x²:log(y)³"
    assert term("I(x**2)", {"I(x**2)"}) == "I(x**2)"


def test_long_names_stay_distinct():
    first, second = (shorten("answer " * 30 + end, 40) for end in "12")
    assert first != second and len(first) == 40
