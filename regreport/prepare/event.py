"""Which of two classes is the event, when no option says."""

import re

import numpy as np

from regreport.arrays import Floats
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import Variable

CLEARLY_RARER = 0.4  # of the rows
_YES = "yes|y|true|t|ja|j|oui|si|sí|sì|sim|tak|da|да|evet|kyllä|igen|ano|是|有|はい|あり|예|네"
_NO = (
    "no|n|false|f|none|never|nein|nee|nej|nei|ei|non|não|nao|nie|ne|nem|нет|hayır"
    "|否|不是|不|无|無|没有|沒有|いいえ|なし|아니오|아니요"
)
# The event, and the label that stands for its absence.
_OPPOSITES = (
    (_YES, _NO),
    (r"cases?|treat(ed|ment)?|fall|cas|caso|病例", r"controls?|placebo|kontrolle|témoin|[对對]照[组組]?"),
    (r"pos(itiv[eoa]?|itif)?|\+|[阳陽]性", r"neg(ativ[eoa]?)?|négatif|-|[阴陰]性"),
    (r"present|presence", r"absent|absence"),
    (r"dead|died|deaths?|deceased|tot|死亡", r"alive|living|censored|lebend|存活|生存"),
    (r"churn(ed)?|left|lost|cancell?ed|流失|[离離][职職]", r"retained|stay(ed)?|active|留存|保留|在[职職]"),
    (r"malignant|sick|ill|diseased?|[恶惡]性|[异異]常|[违違][约約]", r"benign|healthy|normal|良性|正常"),
    (r"success|pass(ed)?|won|win|成功", r"fail(ure|ed)?|lost|loss|失[败敗]"),
    (r"accepted|admitted|approved", r"rejected|denied|declined"),
    (r"spam", r"ham"),
    (r"1", r"0"),
)
_NEGATION = (
    r"(did |does |is |has )?(not|no|non|never|without|nicht|keine?|ohne|pas|sans|sin|sem|não|niet|geen|ikke"
    r"|inte|не|без)|(did|does|do|is|has)n['’]?t"
)
_PREFIX = rf"{_NEGATION}|un|in|im|ir|il|dis|ab|未|非|不|无|無|没有?|沒有?|미|비"
_CHINESE_DONE = "已有"  # 已購買 against 未購買


def likely_event(variable: Variable, frequencies: Floats | None) -> str:
    """The label that the other negates, else the higher rank, a clearly rarer class, or the later label."""
    first, second = variable.spec.order if variable.spec.ranked else sorted(label_counts(variable))
    coded_one = [text for line in variable.decisions if line.reason == "value_labels" for text in line.values]
    for is_event in (_is_negated, lambda label, _: label in coded_one, _is_affirmed):
        if is_event(first, second) != is_event(second, first):
            return first if is_event(first, second) else second
    assert variable.labels is not None
    is_first = variable.values == variable.labels.index(first).as_py()
    is_rarer = np.average(is_first, weights=frequencies) < CLEARLY_RARER
    return first if is_rarer and not variable.spec.ranked else second


def _is_negated(label: str, other: str) -> bool:
    label, other = label.casefold(), other.casefold()
    if any(re.fullmatch(event, label) and re.fullmatch(rest, other) for event, rest in _OPPOSITES):
        return True
    stem = re.escape(label.lstrip(_CHINESE_DONE))
    return re.fullmatch(rf"({_PREFIX})[-_ .]?{stem}|{stem}[-_ ](free|no)", other) is not None


def _is_affirmed(label: str, other: str) -> bool:
    """Only one of the two says yes or no, as in "Bought" against "Did not buy"."""
    says_no = re.match(rf"({_NEGATION})([-_ ,]|$)|(none|nein)$|[未非不无無没沒否]", other.casefold())
    return bool(says_no or re.match(r"(yes|true)\b", label.casefold()))
