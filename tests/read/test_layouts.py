"""Separators, encodings, titles and footers: each gives the clean file's result."""

import csv

import numpy as np
import pandas as pd
import pytest

from tests.read.files import (
    ROWS,
    assert_holds,
    contents,
    decision,
    european,
    grid,
    read,
    reasons,
    refusal,
    sales,
    text,
)

HEADER, *RECORDS = grid(sales())
TOTALS = [repr(round(float(sales()[name].sum()), 2)) for name in HEADER[1:]]


@pytest.mark.parametrize("sep", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_separators_and_line_ends(save, sep, newline):
    assert_holds(read(save([HEADER, *RECORDS], sep=sep, newline=newline)), sales())


@pytest.mark.parametrize("sep", [";", "\t", ","])
def test_decimal_commas(save, sep):
    dataset = read(save(grid(sales(), european), sep=sep))
    assert_holds(dataset, sales())
    assert decision(dataset, "decimal_comma").option == "--decimal"


def test_two_columns_with_commas_in_names_and_numbers(save):
    frame = sales()[["change", "price"]].set_axis(["Weight, kg", "Height, m"], axis=1)
    assert_holds(read(save(grid(frame, lambda n: repr(n).replace(".", ",")), sep=";")), frame)


def test_a_comma_file_whose_every_row_holds_semicolons(save):
    frame = sales().assign(region=np.resize(["a;b", "c;d"], ROWS))
    assert_holds(read(save(grid(frame))), frame)


def test_a_given_separator(save):
    assert_holds(read(save([HEADER, *RECORDS], sep="~"), sep="~"), sales())
    assert_holds(read(save([HEADER, *RECORDS], sep="\t"), sep="tab"), sales())
    assert_holds(read(save("sep=~\n" + text([HEADER, *RECORDS], "~"))), sales())


def test_spaces_round_cells_and_quotes(save):
    frame = sales().replace("East", "East, far")
    assert_holds(read(save(text(grid(frame), "\a", quoting=csv.QUOTE_ALL).replace("\a", ", "))), frame)
    assert_holds(read(save([[f" {cell}\u00a0" for cell in row] for row in grid(frame)])), frame)


@pytest.mark.parametrize(
    ("encoding", "name", "labels"),
    [
        ("utf-8", "żółć", ["Łódź", "Kraków", "Gdańsk"]),
        ("utf-8-sig", "지역", ["서울", "부산", "大阪"]),
        ("utf-16", "地域", ["東京", "おおさか", "京都"]),
        ("utf-16-le", "регион", ["юг", "север", "запад"]),
        ("utf-16-be", "région", ["Côte", "Île", "Nord"]),
        ("cp1252", "durée", ["été", "Köln", "5 €"]),
        ("cp1252", "region", ["Málaga", "Cádiz", "León"]),
        ("big5", "行政區", ["臺北市", "高雄市", "新竹縣"]),
        ("gbk", "地区", ["北京市", "广东省", "上海市"]),
    ],
)
def test_encodings(save, encoding, name, labels):
    frame = sales().assign(region=np.resize(labels, ROWS)).rename(columns={"region": name})
    dataset = read(save(grid(frame), encoding=encoding))
    assert_holds(dataset, frame)
    if not encoding.startswith("utf"):
        assert labels[0] in decision(dataset, "encoding").values


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Köln", "b", "c"]),
        ("cp1252", ["año", "Höhe", "c"]),
        ("big5", ["面積", "屋齡", "房價"]),
        ("gbk", ["面积", "房龄", "房价"]),
    ],
)
def test_encodings_where_only_the_header_shows_them(save, encoding, names):
    frame = sales(400).drop(columns="region").set_axis(names, axis=1)
    assert_holds(read(save(grid(frame), encoding=encoding)), frame)


def test_a_given_encoding(save):
    frame = sales().replace("East", "восток")
    assert_holds(read(save(grid(frame), encoding="cp1251"), encoding="cp1251"), frame)


@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize(
    "titles",
    [
        [["Sales report"]],
        [["Sales report"], []],
        [[], [], ["Sales", "by region"], ["Year", "2024"], []],
        [["Exported", "2024-01-31", "by", "finance"], []],
        [["# written by a script"], ["# version: 3"]],
        [["", "Amounts", "", ""]],
    ],
)
def test_titles_are_skipped_and_rows_keep_their_numbers(save, titles, pad):
    titles = [(row + [""] * 4)[:4] for row in titles] if pad else titles
    dataset = read(save([*titles, HEADER, *RECORDS]))
    assert_holds(dataset, sales())
    assert dataset.row_numbers[0] == len(titles) + 2
    assert decision(dataset, "title_rows").count == sum(map(any, titles))


def test_a_title_as_wide_as_a_narrow_table(save):
    frame = sales()[["units", "price"]]
    assert_holds(read(save([["Sales", " 2024"], ["Region", "all"], [], *grid(frame)])), frame)


@pytest.mark.parametrize("units", [["", "pieces", "%", "EUR"], ["", "", "", "(€)"]])
def test_a_row_of_units(save, units):
    dataset = read(save([HEADER, units, *RECORDS]))
    assert_holds(dataset, sales())
    assert decision(dataset, "units_row").rows == [2]


def test_a_header_of_two_rows(save):
    dataset = read(save([["region", "Before", "", "After"], ["", "mass", "cost", "mass"], *RECORDS]))
    assert list(contents(dataset)) == ["region", "Before mass", "Before cost", "After mass"]


@pytest.mark.parametrize(
    "footer",
    [
        [["Total", *TOTALS]],
        [["", *TOTALS]],
        [["", "", "", TOTALS[-1]]],
        [[], ["Grand total:", "", "", "17"]],
        [["合計", *TOTALS], ["Average", "1", "", "2"]],
        [["Total", *TOTALS], ["Mean", *(f"{float(total) / ROWS:.2f}" for total in TOTALS)]],
        [["Total, with rounding", "999999", "1", "9999999"]],
        [["Source: a survey"]],
        [["Total", *TOTALS], [], ["Notes"], ["* provisional", " 2024"], ["a", " b", " c", " d", " and e"]],
        [["", "", "", ""], [], ["", "", "", ""]],
    ],
)
def test_footers(save, footer):
    dataset = read(save([HEADER, *RECORDS, *footer]))
    assert_holds(dataset, sales())
    assert dataset.summary.rows_read == ROWS
    assert sum(line.count for line in dataset.summary.ledger if line.reason != "blank_rows") == sum(
        map(any, footer)
    )


def test_totals_under_a_table_of_numbers(save):
    frame = sales().drop(columns="region")
    for last in (TOTALS, ["Total", *TOTALS[1:]]):
        assert_holds(read(save([*grid(frame), last])), frame)


@pytest.mark.parametrize("label", ["Total", "average", "All"])
def test_a_last_record_that_only_sounds_like_a_total_stays(save, label):
    assert len(read(save([HEADER, *RECORDS, [label, "600", "1.5", "1000"]]))) == ROWS + 1


def test_blank_rows_subtotals_and_repeated_headers(save):
    extra = [[], ["", "", "", ""], ["Subtotal", "1", "2", "3"], HEADER]
    dataset = read(save([HEADER, *RECORDS[:3], *extra, *RECORDS[3:]]))
    assert_holds(dataset, sales())
    assert dataset.row_numbers[2:4].tolist() == [4, 9]
    assert decision(dataset, "blank_rows").rows == [5, 6]


def test_blank_columns_and_trailing_separators(save):
    assert_holds(read(save([["", row[0], "", *row[1:], ""] for row in [HEADER, *RECORDS]])), sales())
    assert_holds(read(save([HEADER, *([*row, ""] for row in RECORDS)])), sales())
    assert_holds(read(save([[*HEADER, ""], *RECORDS])), sales())


def test_a_remark_beside_the_table_is_not_the_target(save):
    rows = [[*row, "", ""] for row in [HEADER, *RECORDS]]
    rows[4][-1] = "check this"
    assert_holds(read(save(rows)), sales())


def test_blank_and_repeated_names(save):
    dataset = read(save([["x", "", "x", "x_2"], *RECORDS]))
    assert list(contents(dataset)) == ["x", "column_2", "x_2_", "x_2"]
    assert reasons(dataset) == ["blank_header", "repeated_header"]


def test_no_header_loses_no_record(save):
    dataset = read(save(RECORDS))
    assert_holds(dataset, sales().set_axis([f"column_{n}" for n in range(1, 5)], axis=1))
    assert dataset.row_numbers[0] == 1


@pytest.mark.parametrize("names", [["0", "1", "2"], ["2019", "2020", "2021"], ["1990", "2000", "total"]])
def test_numbers_as_names(save, names):
    frame = sales().drop(columns="region").set_axis(names, axis=1)
    assert_holds(read(save(grid(frame))), frame)


def test_row_names_without_a_place_in_the_header(save):
    dataset = read(save([HEADER, *([str(n + 1), *row] for n, row in enumerate(RECORDS))], sep=" "))
    assert_holds(dataset, sales())
    assert dataset.summary.excluded == {"column_1": "saved_index"}


def test_a_line_break_in_a_cell_is_still_one_row(save):
    dataset = read(save(grid(sales().replace("East", "Far\nEast"))))
    assert_holds(dataset, sales().replace("East", "Far East"))
    assert dataset.row_numbers[-1] == ROWS + 1


def test_rows_that_leave_off_their_empty_cells(save):
    rows = [HEADER, *(row[:3] if n in (4, ROWS - 1) else row for n, row in enumerate(RECORDS))]
    dataset = read(save(rows), target="units", missing="fill")
    assert np.flatnonzero(np.isnan(dataset.columns["price"].values)).tolist() == [4, ROWS - 1]
    assert decision(dataset, "short_rows").rows == [6, ROWS + 1]


def test_a_first_record_with_gaps_or_a_stray_word_is_a_record(save):
    for first in (["East", "", "", "5"], ["East", "n/a", "n/a", "5"], ["East", "unsure", "1", "5"]):
        assert read(save([HEADER, first, *RECORDS]), missing="fill").row_numbers[0] == 2


def test_a_table_of_labels_only(save):
    frame = pd.DataFrame(
        {name: np.resize(list("abcde"[:k]), ROWS) for name, k in (("p", 3), ("q", 5), ("r", 2))}
    )
    assert_holds(read(save([["Survey"], *grid(frame), ["The end"]])), frame)


def test_names_stay_as_they_are(save):
    names = [
        "1B",
        "a b",
        "x-y",
        "C",
        "Intercept",
        "<b>",
        "$a$",
        "房價",
        "{{ 7*7 }}",
        "\x1b[0m",
        "__import__('os')",
    ]
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(ROWS, len(names))), columns=names)
    assert_holds(read(save(grid(frame))), frame)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("cp1252", ["Zürich", "Bern", "Basel"]), ("gbk", ["男", "女", "男"]), ("utf-8", ["✓", "✗", "★"])],
)
def test_encodings_that_few_letters_show(save, encoding, labels):
    frame = sales().assign(region=np.resize(labels, ROWS))
    assert_holds(read(save(grid(frame), encoding=encoding)), frame)


def test_marked_utf8_with_a_bad_byte_is_refused(save):
    content = text(grid(sales().replace("East", "Zürich"))).encode("utf-8-sig")
    assert "--encoding" in refusal(save(content.replace(b"North", b"N\xf6rth", 1)))


def test_spaces_and_tabs_separate_alike_but_a_tab_file_keeps_its_spaces(save):
    frame = sales()[["units", "change", "region", "price"]].replace("East", "Far East")
    header, *records = grid(frame)
    lines = [f'{units}   {change}\t"{region}" {price}' for units, change, region, price in records]
    assert_holds(read(save("\n".join([" ".join(header), *lines]))), frame)
    frame = sales().rename(columns={"region": "sales region"}).assign(**{"sales region": ["a 1", "b 2"] * 15})
    assert_holds(read(save(grid(frame), sep="\t")), frame)
