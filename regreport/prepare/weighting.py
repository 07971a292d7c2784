"""Recognise a table of frequencies, and a column of survey weights."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from regreport.prepare.levels import NEVER_POOLED
from regreport.read.cells.variable import Variable
from regreport.read.mentions import mentions
from regreport.read.names import words_of

MAX_CELLS = 100_000
FILLED_SHARE = 0.3  # of the combinations have a row; a table may leave out its empty cells
_FREQUENCY = r"freq|frequency|fweight|häufigkeit|effectif|frecuencia|[频頻][数數次]"
_COUNT = r"n|counts?|number|num|total|anzahl|人[数數]|次[数數]"
_WEIGHT = r"(weights?|wts?|wgts?|wght|wgh?t)"
_SURVEY_WEIGHT = re.compile(
    r"(survey|svy|sampling|samp|design|fnl|household|hh|pop|population|p|ps|asec|post ?strat\w*|raked|raking"
    rf"|llcp|analysis|expansion|cross ?sectional) ?{_WEIGHT}|(final|fin|person|pers?|sample)(wt|wgt)"
    rf"|{_WEIGHT} ?(survey|fa|int|mec|ssall|ss|ssnr)( yr)?|ipw|iptw|pwgtp|wgtp|dweight|pspwght"
    r"|anweight|pondération|(抽[样樣]|加)?[权權][重数數]"
)
# These may also come from a pair of scales.
_ANY_WEIGHT = re.compile(rf"((?P<kind>final|person|sample) ?)?{_WEIGHT}")
_OF_A_SURVEY = r"strat(a|um)|psu|fpc|sdmvpsu|sdmvstra"


def name_says_count(name: str) -> bool:
    return re.fullmatch(f"{_FREQUENCY}|{_COUNT}", " ".join(words_of(name))) is not None


def is_frequency(count: Variable, others: Collection[Variable], target: Variable, was_last: bool) -> bool:
    """Whether each row is one combination of a few levels, and `count` says how often it was seen.

    If the count `was_last` it might itself be the target, which only a plain name such as Freq rules out.
    """
    values = count.values
    if count.spec.kind != "number" or count.spec.unit or not ((values >= 0) & (values % 1 == 0)).all():
        return False
    is_plain = mentions(count.name, _FREQUENCY)
    levels = {each.name: len(pd.unique(each.values)) for each in others}
    if levels[target.name] > NEVER_POOLED or len(levels) < 2 or values.max() < 2:
        return False
    is_classes = target.labels is not None or levels[target.name] == 2
    if not is_plain and (not is_classes or was_last and levels[target.name] > 2):
        return False
    cells = pd.DataFrame({each.name: each.values for each in others})
    if cells.duplicated().any():
        return False
    # In a table of frequencies, the same combination comes once for each outcome.
    recurring = cells.duplicated([name for name in cells if name != target.name], keep=False).mean()
    filled = len(cells) / np.prod(list(levels.values()), dtype=float)
    return bool(recurring >= 0.5 and (is_plain or filled >= FILLED_SHARE))


def why_weight(variable: Variable, names: Collection[str]) -> str | None:
    """The code "survey_weight" where the column clearly is one, or "may_be_weight" where it might be."""
    name = " ".join(words_of(variable.name))
    is_named, vague = _SURVEY_WEIGHT.fullmatch(name), _ANY_WEIGHT.fullmatch(name)
    if not (is_named or vague) or variable.spec.kind != "number" or variable.spec.unit:
        return None
    if variable.extent[0] < 0 or variable.extent[1] == 0:
        return None
    values = variable.values[variable.values > 0]
    if is_named or abs(values.mean() - 1) < 0.005:
        return "survey_weight"
    # Bodies and cars are alike in weight, give or take a half; the chances of being sampled are not.
    is_uneven = values.std() > 0.5 * values.mean()
    different = pd.unique(values)
    recur = len(different) <= len(values) / 10
    are_computed = np.mean(np.abs(different * 10 - np.rint(different * 10)) > 1e-6) > 0.5
    is_hinted = bool(vague and vague["kind"]) or any(mentions(other, _OF_A_SURVEY) for other in names)
    if is_uneven and (is_hinted or recur and are_computed):
        return "survey_weight"
    return "may_be_weight" if is_hinted or is_uneven and recur else None
