"""Totals, statistics and other tables among the records are never read as records."""

import numpy as np
import pytest

from tests.read.files import ROWS, assert_holds, decision, grid, read, refusal, sales

FRAME = sales().sort_values("region", ignore_index=True)
HEADER, *RECORDS = grid(FRAME)


def summary(label, frame, how="sum"):
    return [label, *(f"{value:.2f}" for value in frame[HEADER[1:]].agg(how))]


@pytest.mark.parametrize("label", ["{} Total", "Total for {}", "Total", "{} Ergebnis"])
@pytest.mark.parametrize("above", [False, True])
def test_subtotals_of_groups(save, label, above):
    rows = [HEADER]
    for region, group in FRAME.groupby("region"):
        total = summary(label.format(region), group)
        rows += [total, *grid(group)[1:]] if above else [*grid(group)[1:], total]
    dataset = read(save([*rows, summary("Grand Total", FRAME)]))
    assert_holds(dataset, FRAME)
    assert decision(dataset, "totals_row").count == 4


def test_a_total_above_the_records(save):
    assert_holds(read(save([HEADER, summary("Total", FRAME), *RECORDS])), FRAME)


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_a_label_that_only_sounds_like_a_total_stays(save, scale):
    frame = sales().replace("East", "Total knee")
    frame[HEADER[1:]] *= scale
    assert_holds(read(save(grid(frame))), frame)


def test_statistics_below_the_records(save):
    names = {"Mean": "mean", "Median": "median", "Std. Dev.": "std", "Min": "min", "Max": "max", "N": "count"}
    footer = [summary(label, FRAME, how) for label, how in names.items()]
    assert_holds(read(save([HEADER, *RECORDS, *footer])), FRAME)


@pytest.mark.parametrize("label", ["Max", "SD", "N"])
def test_a_last_record_that_only_sounds_like_a_statistic_stays(save, label):
    assert len(read(save([HEADER, *RECORDS, [label, "600", "1.5", "1000"]]))) == ROWS + 1


def test_a_second_table_is_refused(save):
    second = [[], ["By region"], ["area", "n", "mean", "sum"], ["East", "10", "1.5", "9000"]]
    assert f"Row {ROWS + 4} looks like the header of a second" in refusal(save([HEADER, *RECORDS, *second]))
    shuffled = grid(FRAME[["region", "change", "units", "price"]])
    assert f"Row {ROWS + 2} looks like the header of a second" in refusal(save([HEADER, *RECORDS, *shuffled]))


def test_a_record_of_words_after_a_blank_row_is_no_header(save):
    rows = [HEADER, *RECORDS[:9], [], ["East", "lost", "", ""], *RECORDS[9:]]
    assert_holds(read(save(rows)), FRAME)


def test_cells_merged_down_belong_to_each_row(tmp_path):
    frame = FRAME.assign(change=np.where(np.arange(ROWS) == 3, np.nan, FRAME.change))
    frame.set_index(["region", "units"]).to_excel(tmp_path / "merged.xlsx")
    dataset = read(tmp_path / "merged.xlsx", missing="drop")
    assert_holds(dataset, frame.dropna())
    assert decision(dataset, "merged_cells").count == ROWS - 3
