import re
from pathlib import Path

import pytest

from regreport import read
from regreport.render.environment import environment
from regreport.report.data import Decision
from regreport.settings import Presentation

SOURCE = "".join(path.read_text(encoding="utf-8") for path in Path(read.__file__).parent.rglob("*.py"))
# Every reason that the reader writes out beside its action, or beside the rows it applies to.
CODES = sorted(
    {*re.findall(r'\(\s*"(?:read|dropped_rows|retyped|merged|filled)",\s*"(\w+)"', SOURCE)}
    | {*re.findall(r'_about\("(\w+)"', SOURCE)}
    | {"blank_header", "repeated_header", "blank_rows", "totals_row", "footnotes", "repeated_header_row"}
    | {"dates_dmy", "dates_mdy", "decimal_point", "duration", "clock_time", "missing_spellings"}
)


@pytest.fixture(scope="module")
def words():
    return environment(Presentation()).get_template("words/ledger.html").module


@pytest.mark.parametrize("code", CODES)
def test_every_decision_has_a_sentence_in_which_markup_stays_text(words, code):
    sentence = str(words.decision(Decision("read", code, ["<i>"], 2, [3, 4], ["<i>", "<i>{{ 7*7 }}"])))
    assert sentence.endswith(".")
    assert not sentence.startswith(code.replace("_", " ").capitalize() + ":")  # the wording for unknown codes
    assert "<i>" not in sentence
    assert "49" not in sentence


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        (Decision("dropped_rows", "blank_rows", [], 1, [7]), "1 blank row was skipped (row 7)."),
        (
            Decision("read", "missing_spellings", ["a", "b"], 1200, list(range(2, 12)), ["?", "-"]),
            "In a and b, 1,200 cells were read as missing: “?” and “-” (rows 2, 3, 4, 5, 6, 7, …).",
        ),
    ],
)
def test_sentences(words, line, sentence):
    assert re.sub("</?var>", "", str(words.decision(line))) == sentence
