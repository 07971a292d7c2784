"""Numbers, dates, labels and gaps as people write them."""

import datetime

import numpy as np
import pytest

from tests.read.files import decision, read, reasons, refusal, shown, year_of

QUOTED_CODES = ('"EU"', '"SA"')


@pytest.fixture
def table(save):
    """A file with these cells as the column x, repeated to 24 rows or more."""

    def write(cells, sep=",", name="x", **others):
        count = max(24, len(cells))
        columns = {name: cells, **others, "z": range(0, 21, 3), "y": [n * n % 31 for n in range(count)]}
        rows = zip(*(np.resize(list(values), count).tolist() for values in columns.values()), strict=True)
        return save([list(columns), *rows], sep=sep)

    return write


def x(path, count, **options):
    return shown(next(iter(read(path, missing="fill", **options).columns.values())))[:count]


@pytest.mark.parametrize(
    "written",
    [
        {"1,234.5": 1234.5, "12,345,678": 12345678, "1,234": 1234, "7": 7},
        {"1.234,5": 1234.5, "12.345.678": 12345678, "1.234": 1234, "0,125": 0.125},
        {"1 234,5": 1234.5, "1\u00a0000": 1000, "2\u202f000": 2000, ",5": 0.5},
        {"1'234.5": 1234.5, "1’000": 1000, "12,34,567": 1234567, "760.": 760},
        {"$1,234.50": 1234.5, "-$5": -5, "$-6": -6, "($7.50)": -7.5, "$ (8)": -8, "USD 9": 9},
        {"1.234,50 €": 1234.5, "-5 €": -5, "7 EUR": 7},
        {"NT$1,200": 1200, "NT$35": 35},
        {"12.5%": 12.5, "-3 %": -3, "(4%)": -4},
        {
            "−1.5": -1.5,
            "(2.5)": -2.5,
            "3.5-": -3.5,
            "+4": 4,
            "１２．５": 12.5,
            "1.5E+3": 1500,
            "'8": 8,
            '="9"': 9,
        },
        {"1,5e-3": 0.0015, "2,25": 2.25},
        {"0.1234567890123456789": 0.1234567890123456789, "1e-320": 1e-320},
        {f"{n}.5 kg": n + 0.5 for n in range(20)},
    ],
)
@pytest.mark.parametrize("sep", [",", ";"])
def test_numbers(table, written, sep):
    assert x(table(list(written), sep), len(written)) == list(written.values())


def test_the_unit_is_remembered(table):
    assert read(table(["5%", "7%"])).summary.specs["x"].unit == "%"
    assert 'mixes amounts in "$", "€"' in refusal(table(["$5", "€7"]))


def test_another_column_settles_the_decimal_mark(table):
    assert x(table(["9.471", "12"], ";", w=["0,5", "1,25"]), 2) == [9471, 12]
    assert x(table(["9.471", "12"], ";", w=["0.5", "1.25"]), 2) == [9.471, 12]
    assert x(table(["9,471", "12"], "\t", w=["0,5", "1,25"]), 2) == [9.471, 12]


@pytest.mark.parametrize(
    ("cell", "sep", "point", "comma"), [("9.471", ";", 9.471, 9471), ("9,471", "\t", 9471, 9.471)]
)
def test_a_number_that_nothing_settles_is_refused(table, cell, sep, point, comma):
    path = table(["12", cell], sep)
    assert all(part in refusal(path) for part in ("row 3", f'"{cell}"', "--decimal"))
    assert x(path, 2, decimal=".") == [12, point]
    assert x(path, 2, decimal=",") == [12, comma]


@pytest.mark.parametrize("stray", ["pending", "1.2.3", "2k", "10²", "1-2", "12,34,5", "(5", "--5", "0x1F"])
def test_a_stray_cell_is_named_and_never_half_read(table, stray):
    dataset = read(table([*map(str, range(0, 60, 3)), stray]), missing="fill")
    assert shown(dataset.columns["x"])[19:21] == [57, None]
    found = decision(dataset, "stray_words")
    assert (found.columns, found.rows, found.values) == (["x"], [22], [stray])


@pytest.mark.parametrize(
    "labels", [["0", "1", "2", "3+"], ["1st", "2nd", "3rd"], ["10-19", "20-29"], ["1", "A"]]
)
def test_labels_that_hold_digits_stay_labels(table, labels):
    assert x(table(labels), len(labels)) == labels


def test_the_spellings_of_missing_among_numbers(table):
    gaps = [
        "",
        " ",
        "NA",
        "na",
        "N/A",
        "n.a.",
        "NaN",
        "NULL",
        "None",
        "-",
        "—",
        "?",
        ".",
        "#N/A",
        "#DIV/0!",
        "missing",
    ]
    path = table([*gaps, "1", "2"])
    assert x(path, len(gaps) + 2) == [None] * len(gaps) + [1, 2]
    assert "stray_words" not in reasons(read(path))


def test_given_spellings_of_missing(table):
    assert x(table(["-999", "-999.0", "1", "2", "skip"]), 5, na=("-999", "SKIP")) == [None, None, 1, 2, None]
    assert x(table(["a", "b", "Skip"]), 3, na=("skip",)) == ["a", "b", "missing"]
    assert x(table(["-inf", "Infinity", "1", "2"]), 4, na=("inf",)) == [None, None, 1, 2]


@pytest.mark.parametrize(
    "labels",
    [
        ["NA", "EU", "APAC"],
        ["NA", "Europe", "Asia"],
        ["None", "Brick"],
        ["Na", "Cl"],
        ["+", "-"],
        ["*", "**"],
        ["AA", "Aa", "aa"],
    ],
)
def test_labels_that_look_like_gaps_or_twins(table, labels):
    assert x(table(labels), len(labels)) == labels


def test_na_among_labels_is_a_gap_where_the_file_writes_gaps_so(table):
    assert x(table(["NA", "north", "south"], w=["1", "NA", "3"]), 1) == ["missing"]
    assert x(table(["NA", *["north", "south"] * 12]), 1) == ["missing"]
    assert x(table(["NA", "yes", "no"]), 1) == ["missing"]
    assert x(table(["NA", "EU", "SA"], w=["1", "NA", "3"]), 1) == ["NA"]
    assert x(table(["NA", "yes", "no"]), 1, as_written=("x",)) == ["NA"]
    assert x(table(["#N/A", "?", "n/a", "*", "a", "b"]), 4) == ["missing"] * 4


def test_r_quotes_a_label_and_leaves_a_gap_bare(save):
    for written, label in (("NA", "missing"), ('"NA"', "NA")):
        rows = "".join(f'"{"ab"[n % 2]}",{(written, *QUOTED_CODES)[n % 3]},{n * n}\n' for n in range(12))
        assert shown(read(save('"g","x","y"\n' + rows)).columns["x"])[0] == label


def test_spellings_of_a_label_are_merged_into_the_commonest(table):
    cells = ["north", "NORTH ", "North", " North", "Ｎorth.", "Co\u0302te  est", "Côte est", "Côte est"]
    assert x(table(cells), 8) == ["North"] * 5 + ["Côte est"] * 3
    assert decision(read(table(cells)), "label_case").values == ["north", "NORTH", "Ｎorth."]
    assert x(table(cells), 3, as_written=("x",)) == ["north", "NORTH", "North"]


def test_numbers_as_labels(table):
    assert x(table(["1", "1.0", "2.50", "10"]), 4, categorical=("x",)) == ["1", "1", "2.5", "10"]
    assert x(table(["02134", "10001"]), 2, categorical=("x",)) == ["02134", "10001"]
    assert x(table(["2024-01-31", "2024-02-29"]), 1, categorical=("x",)) == ["2024-01-31"]


MOMENTS = [datetime.datetime(2024, 1, 31), datetime.datetime(1999, 12, 1), datetime.datetime(2020, 2, 29)]


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%Y.%m.%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d-%m-%y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%d.%m.%y",
        ),
        *("%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%Y年%m月%d日", "%Y%m%d"),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates(table, spelling):
    path = table([moment.strftime(spelling) for moment in MOMENTS] + ["n/a"], name="date")
    assert x(path, 4) == pytest.approx([*map(year_of, MOMENTS), None], abs=1e-11)
    assert read(path).summary.specs["date"].kind == "date"


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *((cell, (2021, 4, 1)) for cell in ("2021-04", "Apr 2021", "Apr-21", "04/2021", "2021Q2", "Q2 2021")),
        ("1st April 2021", (2021, 4, 1)),
        ("3. März 2021", (2021, 3, 3)),
        ("2021-04-01T01:30:00+05:30", (2021, 4, 1, 1, 30)),
        ("2021-04-01 1:15 pm", (2021, 4, 1, 13, 15)),
    ],
)
def test_months_quarters_and_times(table, cell, moment):
    assert x(table([cell, "2000-01-01"]), 2) == pytest.approx(
        [year_of(datetime.datetime(*moment)), 2000], abs=1e-11
    )


def test_day_counts_are_dates_only_under_a_dates_name(table):
    assert x(table(["45322", "36495"], name="SaleDate"), 2) == pytest.approx([*map(year_of, MOMENTS[:2])])
    assert x(table(["01.2015", "10.2020"], name="Monat"), 2) == pytest.approx([2015, 2020 + 274 / 366])
    assert x(table(["1.2015", "1.2020"], name="rate"), 2) == [1.2015, 1.202]
    assert x(table(["45322", "36495"], name="updates"), 2) == [45322, 36495]


def test_a_day_that_does_not_exist_is_a_stray(table):
    cells = ["2023-02-30", *(f"2023-03-{day:02}" for day in range(1, 25))]
    assert decision(read(table(cells)), "stray_words").values == ["2023-02-30"]


def test_dates_in_an_unknown_order(table):
    path = table(["01/02/2024", "03/04/2024"])
    assert all(part in refusal(path) for part in ("row 2", '"01/02/2024"', "--date-order"))
    assert x(path, 1, date_order="dmy") == pytest.approx([2024 + 31 / 366], abs=1e-11)
    assert x(path, 1, date_order="mdy") == pytest.approx([2024 + 1 / 366], abs=1e-11)
    assert "x" not in read(path, exclude=("x",)).columns
    settled = table(["01/02/2024", "03/04/2024"], w=["12/25/2024", "01/01/2024"])
    assert x(settled, 1) == x(path, 1, date_order="mdy")
    assert "day first in row 2" in refusal(table(["25/01/2024", "01/25/2024"]))
