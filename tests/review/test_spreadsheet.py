import csv
import io

import numpy as np
import pandas as pd
import pytest

from regreport.predict import spreadsheet


def written(frame):
    return list(csv.reader(io.StringIO(b"".join(spreadsheet.to_csv([frame])).decode(), newline="")))


@pytest.mark.parametrize(
    "text",
    [
        "=1+1",
        "+A1",
        "-2+3",
        "@SUM(A1)",
        "  =1",
        "\t=1",
        "\r=1",
        "\n=1",
        "\ufeff=1",
        "＝1",
        "-inf",
        "-1-1",
        "-E1",
    ],
)
def test_text_that_would_run_is_defused_in_cells_and_headers(text):
    assert written(pd.DataFrame({text: [text, "1"], "n": [1, 2]}))[:2] == [
        [f"'{text}", "n"],
        [f"'{text}", "1"],
    ]


@pytest.mark.parametrize(
    "text",
    ["-5", "-1.5e-7", "+3", "-1,5", "-1,234.5", "-12%", "-$4", "-4 €", "-", "007", "a=b", 'a,"b"\nc', "房價"],
)
def test_numbers_and_ordinary_text_are_untouched(text):
    assert written(pd.DataFrame({"x": [text, "word"], "n": [1, 2]}))[1] == [text, "1"]


def test_floats_survive_exactly_across_blocks(monkeypatch):
    monkeypatch.setattr(spreadsheet, "BLOCK_ROWS", 7)
    values = np.random.default_rng(0).normal(size=30) * 10.0 ** np.arange(-15, 15)
    assert [float(row[0]) for row in written(pd.DataFrame({"x": values}))[1:]] == values.tolist()


def test_mixed_cells_and_gaps():
    frame = pd.DataFrame(
        {"mixed": [-1, "=x", None], "label": pd.Categorical(["@a", None, "b"]), "number": [-0.5, np.nan, 2]}
    )
    assert written(frame)[1:] == [["-1", "'@a", "-0.5"], ["'=x", "", ""], ["", "b", "2"]]


def test_text_is_quoted_and_defused_in_whichever_block_it_falls(monkeypatch):
    monkeypatch.setattr(spreadsheet, "BLOCK_ROWS", 2)
    frame = pd.DataFrame({"x": ["a", "b", "c", "=d,e", None, None, "f"], "n": range(7)})
    assert [row[0] for row in written(frame)[1:]] == ["a", "b", "c", "'=d,e", "", "", "f"]
