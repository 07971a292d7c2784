import bz2
import datetime
import gzip
import hashlib
import io
import lzma
import sys
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from tests.read.files import ROWS, assert_holds, decision, grid, read, refusal, sales, shown, text, year_of


def zipped(raw, names=("data/sales.csv", "__MACOSX/._sales.csv", "README.txt")):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, raw)
    return out.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


def cells(frame):
    return grid(frame, number=float)


PACKERS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    zipped,
    lambda raw: pa.compress(raw, "zstd", asbytes=True),
]


@pytest.mark.parametrize("pack", PACKERS)
def test_compressed_files_are_known_by_their_bytes(save, pack):
    packed = pack(text(grid(sales())).encode())
    dataset = read(save(packed, ".dat"))
    assert_holds(dataset, sales())
    assert dataset.summary.sha256 == hashlib.sha256(packed).hexdigest()
    assert "truncated" in refusal(save(packed[: len(packed) // 2]))


def test_an_archive_of_several_tables_lists_them(save):
    assert '"a.csv", "b.csv"' in refusal(save(zipped(b"x,y", ["a.csv", "b.csv"])))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(monkeypatch, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(text(grid(sales()), "\t").encode()))))
    dataset = read("-")
    assert_holds(dataset, sales())
    assert dataset.summary.source == "standard input"


@pytest.mark.parametrize("ending", ["parquet", "feather", "xlsx", "dta", "sav", "xpt"])
def test_each_format_gives_the_table_and_says_when_it_is_cut_short(tmp_path, ending):
    path, frame = tmp_path / f"sales.{ending}", sales()
    {
        "parquet": lambda: frame.to_parquet(path, row_group_size=7),
        "feather": lambda: frame.to_feather(path),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "dta": lambda: frame.to_stata(path, write_index=False),
        "sav": lambda: pyreadstat.write_sav(frame, path),
        "xpt": lambda: pyreadstat.write_xport(frame, path),
    }[ending]()
    dataset = read(path)
    assert_holds(dataset, frame)
    assert dataset.row_numbers.tolist() == list(range(2, ROWS + 2))
    path.write_bytes(path.read_bytes()[:500])
    assert "truncated" in refusal(path)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels(tmp_path, write):
    frame = sales().assign(region=np.resize([1, 2, 3], ROWS), units=np.resize([4, 7, 9, 5, 6], ROWS))
    path = tmp_path / f"survey.{write.__name__[-3:]}"
    labels = {"region": {1: "urban", 2: "rural", 3: "coast"}, "units": {9: "refused"}}
    write(frame, path, variable_value_labels=labels)
    dataset = read(path)
    assert shown(dataset.columns["region"])[:3] == ["urban", "rural", "coast"]
    assert shown(dataset.columns["units"])[:3] == [4, 7, 9]
    assert decision(dataset, "some_value_labels").values == ["9 = refused"]
    assert shown(read(path, na=("9",)).columns["units"])[:3] == [4, 7, None]


def test_a_missing_extra_names_its_install_command(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "stats extra. Install it with: pip install pyreadstat" in refusal(save(b"$FL2 and so on", ".sav"))


def test_a_workbook_skips_its_cover_sheet_and_obeys_the_option(tmp_path):
    path = workbook(
        tmp_path, About=[["Read me"], ["By", "us"]], Sales=cells(sales()), Old=cells(sales(seed=2))
    )
    assert_holds(read(path), sales())
    assert decision(read(path), "sheet").values == ["Sales", "About", "Old"]
    assert_holds(read(path, sheet="Old"), sales(seed=2))
    assert_holds(read(path, sheet="3"), sales(seed=2))
    assert 'Did you mean "Sales"?' in refusal(path, sheet="sale")


def test_a_sheet_as_people_lay_it_out(tmp_path):
    frame = sales()
    rows = cells(frame)
    rows[3][1], rows[4][1], rows[5][2] = "#DIV/0!", f"{rows[4][1]:,.0f}", "pending"
    rows[6][2] = 1.234  # a true number among text is never read as 1234
    total = ["Total", frame.units.sum(), None, frame.price.sum()]
    sheet = [
        [],
        [None, "Sales by region"],
        [],
        *([None, *row] for row in [*rows, total]),
        [],
        [None, "Draft"],
    ]
    dataset = read(workbook(tmp_path, Sales=sheet), missing="fill")
    assert dataset.row_numbers.tolist() == list(range(5, ROWS + 5))
    assert shown(dataset.columns["units"])[2:4] == [None, frame.units[3]]
    assert shown(dataset.columns["change"])[4:6] == [None, 1.234]
    assert decision(dataset, "missing_spellings").values == ["#DIV/0!"]
    assert decision(dataset, "totals_row").rows == [ROWS + 5]


def test_a_workbooks_dates_times_and_booleans(tmp_path):
    days = [datetime.datetime(2023, 1, 5) + datetime.timedelta(hours=30 * k) for k in range(ROWS)]
    rows = [[day, datetime.time(k % 24, 30), k % 2 == 0, k * 1.5] for k, day in enumerate(days)]
    dataset = read(workbook(tmp_path, Log=[["when", "at", "flag", "y"], *rows]))
    assert shown(dataset.columns["when"]) == pytest.approx([year_of(day) for day in days], abs=1e-10)
    assert shown(dataset.columns["at"])[:2] == [0.5, 1.5]
    assert shown(dataset.columns["flag"])[:2] == ["True", "False"]


def awkward_frame():
    steps = np.arange(12)
    return pd.DataFrame(
        {
            0: steps**2,
            "flag": steps % 2 == 0,
            "maybe": pd.array([True, None, False] * 4, dtype="boolean"),
            "grade": pd.Categorical([10, 2, None] * 4, categories=[2, 10, 99]),
            "count": pd.array([1, None, 3, 4] * 3, dtype="Int64"),
            "single": (steps / 4).astype("float32"),
            "when": pd.to_datetime(["2021-07-02 12:00", None, "2020-01-01 00:00"] * 4, utc=True),
            "day": [datetime.date(2020 + step % 2, 1, 1) for step in range(12)],
            "wait": pd.to_timedelta(steps * 12, unit="h"),
            "money": [Decimal("0.1") * int(step) for step in steps],
            "y": steps * 1.5,
        }
    ).set_axis(steps[::-1] * 3)


@pytest.mark.parametrize("through_parquet", [False, True])
def test_the_types_of_a_dataframe(tmp_path, through_parquet):
    frame = awkward_frame()
    if through_parquet:
        frame.rename(columns=str).astype({"grade": "string"}).to_parquet(tmp_path / "t.parquet", index=False)
    dataset = read(tmp_path / "t.parquet" if through_parquet else frame, categorical=("grade",))
    assert {name: shown(column)[:3] for name, column in dataset.columns.items()} == {
        "0": [0, 1, 4],
        "flag": ["True", "False", "True"],
        "maybe": ["True", "missing", "False"],
        "grade": ["10", "2", "missing"],
        "count": [1, None, 3],
        "single": [0, 0.25, 0.5],
        "when": [2021.5, None, 2020],
        "day": [2020, 2021, 2020],
        "wait": [0, 0.5, 1],
        "money": [0, 0.1, 0.2],
    }
    assert dataset.row_numbers[0] == 2
    pd.testing.assert_frame_equal(frame, awkward_frame())


def test_rarer_types_of_a_dataframe():
    frame = sales(12).assign(
        mixed=[1, "2.5", None, 4.0] * 3,
        month=pd.period_range("2020-01", periods=12, freq="M"),
        band=pd.cut(np.arange(12), [-1, 5, 11]),
        lists=[[step] for step in range(12)],
        sparse=pd.arrays.SparseArray([0.0, 2.0] * 6),
        nothing=None,
    )
    dataset = read(frame, target="price")
    assert shown(dataset.columns["mixed"])[:4] == [1, 2.5, None, 4]
    assert shown(dataset.columns["month"])[:2] == [2020, pytest.approx(2020 + 31 / 366)]
    assert dataset.columns["band"].levels == ("(-1, 5]", "(5, 11]")
    assert shown(dataset.columns["sparse"])[:2] == [0, 2]
    assert dataset.summary.excluded == {"lists": "identifier", "nothing": "empty"}


def test_a_dataframes_fingerprint_follows_its_cells():
    digests = [read(frame).summary.sha256 for frame in (sales(), sales(), sales().replace("East", "Est"))]
    assert digests[0] == digests[1] != digests[2]


def test_the_index_that_pandas_saves_in_parquet_is_not_the_target(tmp_path):
    sales().iloc[[*range(5), *range(8, ROWS)]].to_parquet(tmp_path / "t.parquet")
    summary = read(tmp_path / "t.parquet").summary
    assert (summary.target, summary.excluded) == ("price", {"__index_level_0__": "saved_index"})
