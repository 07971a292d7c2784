import re
from pathlib import Path

import pytest

from regreport import prepare
from regreport.render.environment import environment
from regreport.report.data import Decision
from regreport.settings import Presentation

SOURCE = "".join(path.read_text(encoding="utf-8") for path in Path(prepare.__file__).parent.glob("*.py"))
CODES = sorted(
    {*re.findall(r'Decision\(\s*"(?:role|read|dropped_rows|retyped|merged|filled)",\s*"(\w+)"', SOURCE)}
    | {"no_target", "no_time", "no_value", "counts_for_nothing", "filled_numbers", "missing_level"}
    | {"exposure", "trials", "weights", "frequency", "may_be_weight", "overdispersed"}
    | {"count_target", "share_target", "percent_target", "ordered_target"}
)
SET_ASIDE = """aliased identifier row_counter saved_index cell_code survey_weight margin_note free_text
    too_many_levels constant empty group time not_in_formula not_chosen excluded""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def say():
    words = environment(Presentation()).get_template("words/ledger.html").module
    return lambda action, code: str(words.decision(Decision(action, code, ["<i>"], 2, [3, 4], ["<i>"])))


@pytest.mark.parametrize("code", CODES)
def test_every_decision_has_a_sentence_in_which_markup_stays_text(say, code):
    sentence = say("role", code)
    assert sentence.endswith(".")
    assert not sentence.startswith(code.replace("_", " ").capitalize() + ":")  # the wording for unknown codes
    assert "<i>" not in sentence


def test_each_reason_for_setting_aside_has_its_own_sentence(say):
    assert len({say("set_aside", code) for code in SET_ASIDE}) == len(SET_ASIDE)
