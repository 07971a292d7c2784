"""The dates, durations and categories that typed formats declare."""

import datetime
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import feather, parquet

from tests.read.files import column_of, listing, refusal, year_of

WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
APRIL = datetime.datetime(2021, 4, 1)
DAYS = (APRIL - datetime.datetime(1960, 1, 1)).days
SPSS_SECONDS = (APRIL - datetime.datetime(1582, 10, 14)).total_seconds()


def formatted(tmp_path, ending, display, number):
    path = tmp_path / f"t.{ending}"
    WRITERS[ending](pd.DataFrame({"x": [number, np.nan], "y": [1, 2]}), path, variable_format={"x": display})
    return column_of(path, "x")


@pytest.mark.parametrize(
    ("ending", "displays", "number", "moment"),
    [
        ("dta", "%td %-tdCCYY-NN-DD %d", DAYS, APRIL),
        ("dta", "%tc %tC %tcHH:MM", (DAYS + 0.25) * 86_400_000, APRIL.replace(hour=6)),
        ("dta", "%tw", 61 * 52 + 51, datetime.datetime(2021, 12, 24)),
        ("dta", "%tm %tmMon_CCYY", 61 * 12 + 3, APRIL),
        ("dta", "%tq", -1, datetime.datetime(1959, 10, 1)),
        ("dta", "%th", 123, APRIL.replace(month=7)),
        ("dta", "%ty", 2021, APRIL.replace(month=1)),
        ("sav", "DATE11 ADATE10 EDATE10 JDATE7 SDATE10 QYR8 MOYR8 WKYR10 DATETIME20", SPSS_SECONDS, APRIL),
        ("xpt", "DATE9. MONYY7. YYQ6. DDMMYYP10. E8601DA10. WEEKDATE. YEAR4.", DAYS, APRIL),
        ("xpt", "DATETIME20. E8601DT19. E8601DN10. DTDATE9. NLDATM.", DAYS * 86_400, APRIL),
    ],
)
def test_dates(tmp_path, ending, displays, number, moment):
    for display in displays.split():
        variable = formatted(tmp_path, ending, display, number)
        assert (variable.spec.kind, listing(variable)) == ("date", [year_of(moment), None]), display


@pytest.mark.parametrize(
    ("ending", "displays", "per_hour"),
    [
        ("sav", "TIME8 DTIME11 MTIME8", 3600),
        ("xpt", "TIME8. HHMM5. MMSS8.", 3600),
        ("dta", "%tcHH:MM", 3.6e6),
    ],
)
def test_durations_keep_their_days(tmp_path, ending, displays, per_hour):
    for display in displays.split():
        variable = formatted(tmp_path, ending, display, 57.5 * per_hour)
        assert (variable.spec.unit, listing(variable)) == ("hours", [57.5, None]), display


def test_other_formats(tmp_path):
    assert listing(formatted(tmp_path, "sav", "WKDAY9", 2)) == ["Monday", None]
    assert listing(formatted(tmp_path, "sav", "MONTH9", 2)) == ["February", None]
    assert listing(formatted(tmp_path, "dta", "%tg", 720)) == [720, None]
    assert listing(formatted(tmp_path, "xpt", "DOLLAR8.2", 720)) == [720, None]


@pytest.mark.parametrize("display", ["[h]:mm", "h:mm"])
def test_a_workbooks_durations_are_hours(tmp_path, display):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for hours in (5, 24, 130.5):
        book.active.append([hours / 24, hours])
        book.active.cell(book.active.max_row, 1).number_format = display
    book.save(tmp_path / "t.xlsx")
    assert listing(column_of(tmp_path / "t.xlsx", "x")) == pytest.approx([5, 24, 130.5])


@pytest.mark.parametrize("measure", ["nominal", "ordinal"])
def test_variable_labels_and_the_order_of_value_labels(tmp_path, measure):
    pyreadstat.write_sav(
        pd.DataFrame({"q1": [3, 1, 2]}),
        tmp_path / "t.sav",
        column_labels=["How often?"],
        variable_value_labels={"q1": {1: "never", 2: "at times", 3: "daily", 4: "unused"}},
        variable_measure={"q1": measure},
    )
    spec = column_of(tmp_path / "t.sav", "q1").spec
    assert (spec.label, spec.order) == ("How often?", ["never", "at times", "daily"])
    assert spec.ranked == (measure == "ordinal")


@pytest.mark.parametrize("encoding", [None, "cp1252", "latin_1"])
def test_a_transport_file_that_is_not_unicode(tmp_path, encoding):
    path = tmp_path / "t.xpt"
    pyreadstat.write_xport(pd.DataFrame({"city": ["Z#rich", "Bern"] * 9, "y": range(18)}), path)
    path.write_bytes(path.read_bytes().replace(b"Z#rich", "Zürich".encode("cp1252")))
    assert listing(column_of(path, "city", encoding=encoding))[0] == "Zürich"
    assert "--encoding" in refusal(path, encoding="klingon")
    assert "--encoding" in refusal(path, encoding="utf-8")


@pytest.mark.parametrize("ending", [None, "parquet", "feather"])
def test_what_pandas_knows_of_a_column(tmp_path, ending):
    source = pd.DataFrame(
        {
            "store": pd.Categorical([10, 2, None]),
            "dose": pd.Categorical([2.5, 10.0, None], ordered=True),
            "size": pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True),
            "listed": pd.Categorical(["b", "a", "b"], ["b", "a"]),
            "sorted": pd.Categorical(["low", "high", "mid"]),
            "week": pd.PeriodIndex(["2021-04-01", None, "2021-04-01"], freq="W"),
            "band": pd.interval_range(0, 3),
            "local": pd.to_datetime(["2021-04-01"] * 3).tz_localize("Asia/Taipei"),
        }
    )
    if ending:
        getattr(source, f"to_{ending}")(source := tmp_path / f"t.{ending}")
    read = {name: column_of(source, name) for name in ("store", "dose", "size", "listed", "sorted")}
    assert {name: (listing(v), v.spec.order, v.spec.ranked) for name, v in read.items()} == {
        "store": (["10", "2", None], ["2", "10"], False),
        "dose": (["2.5", "10", None], ["2.5", "10"], True),
        "size": (["low", "high", "mid"], ["low", "mid", "high"], True),
        "listed": (["b", "a", "b"], ["b", "a"], False),
        "sorted": (["low", "high", "mid"], [], False),
    }
    assert listing(column_of(source, "week"))[:2] == [year_of(datetime.datetime(2021, 3, 29)), None]
    assert listing(column_of(source, "band"))[0] == "(0, 1]"
    assert listing(column_of(source, "local"))[0] == year_of(APRIL)


ARROW_TYPES = {
    "view": (pa.array(["b", None], pa.string_view()), "b"),
    "bytes": (pa.array([b"1.5", None], pa.binary_view()), 1.5),
    "dictionary": (
        pa.DictionaryArray.from_arrays(pa.array([1, None], pa.uint32()), pa.array("ab", pa.string_view())),
        "b",
    ),
    "runs": (pa.RunEndEncodedArray.from_arrays([1, 2], [2.5, None]), 2.5),
    "half": (pa.array(np.array([2.5, np.nan], np.float16)), 2.5),
    "uuid": (pa.array([bytes(16), None], pa.uuid()), str(uuid.UUID(int=0))),
    "bool8": (pa.ExtensionArray.from_storage(pa.bool8(), pa.array([1, None], pa.int8())), "True"),
    "json": (pa.array(["2.5", None], pa.json_()), 2.5),
    "date64": (pa.array([APRIL.date(), None], pa.date64()), year_of(APRIL)),
    "time": (pa.array([datetime.time(13, 30), None], pa.time64("ns")), 13.5),
    "duration": (pa.array([36 * 3600, None], pa.duration("s")), 1.5),
    "interval": (pa.array([(0, 2, 12 * 3600 * 10**9), None], pa.month_day_nano_interval()), 2.5),
    "list": (pa.array([[1], None], pa.list_view(pa.int8())), "[1]"),
    "null": (pa.nulls(2), None),
}


@pytest.mark.parametrize("kind", ARROW_TYPES)
def test_arrow_types(tmp_path, kind):
    cells, first = ARROW_TYPES[kind]
    feather.write_feather(pa.table({"x": cells}), tmp_path / "t.feather")
    assert listing(column_of(tmp_path / "t.feather", "x")) == [first, None]


def test_a_fields_label_is_kept_and_a_chance_order_of_levels_is_not(tmp_path):
    cells = pa.array(["b", "a"]).dictionary_encode()
    schema = pa.schema([pa.field("x", cells.type, metadata={"label": "Shop"})])
    parquet.write_table(pa.table([cells], schema=schema), tmp_path / "t.parquet")
    spec = column_of(tmp_path / "t.parquet", "x").spec
    assert (spec.label, spec.order) == ("Shop", [])
