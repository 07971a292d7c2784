import numpy as np
import pandas as pd
import pytest

from regreport.errors import RegreportError
from regreport.prepare.new_rows import read_new_rows
from regreport.settings import Settings
from tests.read.files import european, grid, read, sales, shown


def recode(source, trained, needed=None, **options):
    return read_new_rows(source, trained.summary, Settings(**options), needed or list(trained.columns))


def test_the_training_rows_get_their_training_values(save):
    frame = sales(300).assign(
        town=[*"ABC", *np.resize([*"defghijklmno", None], 297)], code=[1, 2, None] * 100
    )
    path = save(frame.to_csv(index=False))
    trained = read(path, target="price", categorical=("code",))
    for source in (path, frame):
        new = recode(source, trained)
        assert {n: shown(c) for n, c in new.columns.items()} == {
            n: shown(c) for n, c in trained.columns.items()
        }
        assert shown(new.target) == shown(trained.target)
        assert not any(flags.any() for flags in new.unseen.values())


def test_the_frame_is_the_input(save):
    trained = read(sales())
    new = recode(save('Title\nid,units,region,change\n007," 1,200",EAST,\n,,,\n\n8,x,Moon,2\n'), trained)
    assert new.frame.to_numpy().tolist() == [["007", " 1,200", "EAST", ""], [""] * 4, ["8", "x", "Moon", "2"]]
    assert shown(new.columns["units"]) == [1200, None, None]
    assert shown(new.columns["region"]) == ["East", None, None]
    assert new.unseen["region"].tolist() == [False, False, True]
    assert new.target is None
    assert new.notices[-1].values == ["x"]
    frame = sales().iloc[[5, 5, 2]]
    pd.testing.assert_frame_equal(recode(frame, trained).frame, frame)


def test_an_unseen_label_joins_the_pooled_level():
    trained = read(sales(300).assign(region=[*"ABC", *np.resize([*"defghijklmno"], 297)]))
    new = recode(pd.DataFrame({"region": ["A", "Moon", "d"]}), trained, ["region"])
    assert shown(new.columns["region"]) == ["other", "other", "d"]
    assert new.unseen["region"].tolist() == [False, True, False]


@pytest.mark.parametrize("row", ["North,1,2.5,3", "North,,,", ",,,", "NA,n/a,-,?", "West,1,2,"])
def test_a_single_row(save, row):
    new = recode(save(f"region,units,change,price\n{row}\n"), read(sales()))
    expected = [cell if cell[:1].isalnum() and cell not in ("NA", "n/a") else None for cell in row.split(",")]
    columns = [*new.columns.values(), new.target]
    assert [shown(column) for column in columns] == [[expected[0]], *([c and float(c)] for c in expected[1:])]


def test_a_single_column(save):
    trained = read(sales())
    assert shown(recode(save("units\n1,5\n\n2,25\n"), trained, ["units"]).columns["units"]) == [
        1.5,
        None,
        2.25,
    ]
    assert shown(recode(save("region\nFar East\nWest\n"), trained, ["region"]).columns["region"]) == [
        None,
        "West",
    ]


def test_training_settles_what_the_new_file_cannot(save):
    frame = sales().assign(change=["25/01/2024", "03/04/2024"] * 15)
    continental, british = read(save(grid(frame, european), sep=";")), read(save(grid(frame)))
    american = read(frame.replace("25/01/2024", "01/25/2024"))
    path = save("region;units;change\nEast;1.234;01/02/2024\n")
    assert shown(recode(path, continental).columns["units"]) == [1234]
    assert shown(recode(path, british).columns["units"]) == [1.234]
    assert shown(recode(path, british).columns["change"]) == pytest.approx([2024 + 31 / 366], abs=1e-11)
    assert shown(recode(path, american).columns["change"]) == pytest.approx([2024 + 1 / 366], abs=1e-11)
    telling = save("region,units,change,z\nEast,1.234,01/13/2024,0.5\n")
    assert shown(recode(telling, continental).columns["units"]) == [1.234]
    assert shown(recode(telling, continental).columns["change"]) == pytest.approx(
        [2024 + 12 / 366], abs=1e-11
    )
    assert shown(recode(pd.DataFrame({"units": [1.234]}), continental, ["units"]).columns["units"]) == [1.234]
    assert shown(recode(sales().assign(change=None), british).columns["change"])[0] is None


def test_labels_that_were_numbers_or_booleans(save):
    trained = read(sales().assign(units=[1, 2, 10] * 10, change=[True, False] * 15), categorical=("units",))
    new = recode(save("region,units,change\nEast,10.0,TRUE\nEast,3,false\n"), trained)
    assert shown(new.columns["units"]) == ["10", None]
    assert shown(new.columns["change"]) == ["True", "False"]


def test_targets():
    rooted = read(sales(), formula="sqrt(price) ~ units")
    assert recode(sales(), rooted).target.values == pytest.approx(np.sqrt(sales().price))
    logged = read(sales(), formula="log(price) ~ units")
    assert recode(sales(), logged).target.values.tolist() == sales().price.tolist()
    assert recode(sales().assign(price="TBD"), logged).target is None
    classes = read(sales(), target="region")
    assert recode(sales(3).assign(region=["west", None, "Moon"]), classes).target.values.tolist() == [
        2,
        -1,
        -1,
    ]


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (sales().rename(columns={"units": "unit"}), 'Did you mean "unit"?'),
        (sales()[["price", "region"]], '"units", "change"'),
        (sales().assign(units="many"), 'row 2 holds "many"'),
        (sales().assign(units=np.inf), "infinite"),
    ],
)
def test_refusals(frame, words):
    with pytest.raises(RegreportError) as caught:
        recode(frame, read(sales()))
    assert words in str(caught.value)


def new_rows(path, training=None):
    trained = read(sales() if training is None else training).summary
    return read_new_rows(path, trained, Settings(), ["units", "change"])


@pytest.mark.parametrize("odd", [["East", "", ""], ["Ann", "", ""], ["East", "TBD", "TBD"]])
@pytest.mark.parametrize("place", [0, 5])
def test_a_new_record_without_numbers_is_no_note(save, odd, place):
    header, *records = grid(sales().drop(columns="price").head(5).assign(region="East"))
    records.insert(place, odd)
    assert new_rows(save([header, *records])).frame.to_numpy().tolist() == records


def test_a_last_new_record_called_average_has_no_target_like_the_rest(save):
    header, *records = grid(sales().head(5).assign(price=""))
    assert len(new_rows(save([header, *records, ["Average", "600", "1.5", ""]])).frame) == 6


def test_new_rows_keep_their_headings(save):
    header = ["", "note", " units ", "note", "change"]
    assert list(new_rows(save([header, ["1", "a", "600", "b", "1.5"]])).frame.columns) == header


def test_long_whole_numbers_in_a_workbook_keep_their_digits(tmp_path):
    sales().head(2).assign(account=[123456789012, 2.5]).to_excel(tmp_path / "new.xlsx", index=False)
    assert new_rows(tmp_path / "new.xlsx").frame.account.tolist() == ["123456789012", "2.5"]


@pytest.mark.parametrize(
    ("trained", "new", "cause"),
    [
        ("{}0%", "0.45", "fractions up to 0.45"),
        ("0.{}", "45%", "percentages up to 45%"),
        ("${}", "€5", '"€"'),
    ],
)
def test_new_rows_in_another_unit_are_refused(save, trained, new, cause):
    training = sales().assign(change=[trained.format(n % 10) for n in range(30)])
    with pytest.raises(RegreportError, match=cause):
        new_rows(save([["units", "change"], ["600", new]]), training)
