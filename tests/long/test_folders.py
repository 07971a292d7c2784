"""Folders of Parquet files, to build from and to predict for."""

import pandas as pd
import pytest

import regreport
from regreport.errors import RegreportError
from regreport.prepare.pipeline import prepare
from regreport.settings import Settings
from tests.commands import refused, run
from tests.long.tables import ROWS, as_folder, sorted_table


def test_hive_partitions_are_columns_and_other_files_are_ignored(tmp_path):
    table = sorted_table("linear")[0][::10].assign(year=lambda own: 2020 + own.index % 3)
    table = table[["year", "x0", "colour", "y"]].replace({"colour": {"red": "dark red/2"}})
    table.to_parquet(tmp_path, partition_cols=["year", "colour"])
    for name in ("_SUCCESS", "README", "notes.txt", ".part.crc"):
        (tmp_path / name).write_text("not a table")
    summary = prepare(tmp_path, Settings())[0].summary
    assert (summary.target, summary.predictors, summary.rows_used) == ("y", ["year", "x0", "colour"], 800)
    assert summary.specs["colour"].levels == ["blue", "dark red/2", "green"]
    assert (summary.specs["year"].low, summary.specs["year"].high) == (2020, 2022)


def test_files_may_differ_in_a_columns_type_or_lack_it(tmp_path):
    table = sorted_table("linear")[0].sample(frac=1, random_state=0).assign(x2=lambda own: own.x2.round())
    table[:4000].astype({"x2": int}).to_parquet(tmp_path / "a.parquet", index=False)
    table[4000:7990].to_parquet(tmp_path / "b.parquet", index=False)
    table[7990:].drop(columns="x1").to_parquet(tmp_path / "c.parquet", index=False)
    data = prepare(tmp_path, Settings(missing="drop"))[0]
    assert data.total(lambda batch: (len(batch), batch.columns["x2"].values.sum())) == (
        7990,
        table.x2[:7990].sum(),
    )
    table[:5].assign(x0="text").to_parquet(tmp_path / "d.parquet", index=False)
    with pytest.raises(RegreportError, match=r'd\.parquet" does not have the columns'):
        prepare(tmp_path, Settings())


@pytest.mark.parametrize("damage", ["cut short", "overwritten"])
def test_a_damaged_file_is_named_and_old_outputs_stay(damage, tmp_path):
    folder, old = as_folder(sorted_table("linear")[0], tmp_path / "table"), tmp_path / "report.json"
    old.write_text("old")
    file = folder / "part.12.parquet"
    raw = file.read_bytes()
    file.write_bytes(raw[:-100] if damage == "cut short" else raw[:4] + bytes(3000) + raw[3004:])
    with pytest.raises(RegreportError, match=r"part\.12\.parquet.*damaged"):
        regreport.build(folder, output=old)
    assert old.read_text() == "old"


def test_a_folder_without_a_plain_table_is_refused(tmp_path):
    with pytest.raises(RegreportError, match="no Parquet files"):
        prepare(tmp_path, Settings())
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(RegreportError, match="versioned table"):
        prepare(tmp_path, Settings())


def test_predict_streams_a_folder_to_csv_or_parquet(tmp_path):
    table, saved = sorted_table("logistic")[0], tmp_path / "report.json"
    report, folder = regreport.build(table[::40], output=saved), as_folder(table, tmp_path / "table")
    expected = report.predict(table)
    for name, read in (("scored.csv", pd.read_csv), ("scored.parquet", pd.read_parquet)):
        said = run("predict", saved, folder, "-o", tmp_path / name).output
        scored = read(tmp_path / name).fillna({"flags": ""})
        pd.testing.assert_frame_equal(scored, expected, check_dtype=False)
        assert f"{ROWS:,} rows with a known y" in " ".join(said.split())
        assert f"Flagged {(expected['flags'] != '').sum():,} rows" in said
    assert len(report.predict(folder)) == ROWS
    assert "part of the table" in refused("predict", saved, folder, "-o", folder / "new.parquet")
