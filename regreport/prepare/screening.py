"""Recognise the columns that cannot explain anything: identifiers, free text and constants."""

import re

import numpy as np
import pyarrow.compute as pc

from regreport.prepare.levels import MAX_LEVELS, NEVER_POOLED, count_levels
from regreport.read.cells.arrow import matches
from regreport.read.cells.variable import PROBED_TEXTS, Variable
from regreport.read.mentions import mentions
from regreport.read.names import words_of
from regreport.report.years import look_like_years

MIN_ROWS = 5
THIN_LEVEL = 4  # rows
MANY_LEVELS = 30
_INDEX_NAME = re.compile(
    r"(?i)unnamed: ?\d+(\.\d+)?|\.\.\.1|index|idx|row\.?names?|level_0|__index_level_\d+__"
)
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "identifier"}
_PEOPLE = {"subject", "patient", "participant", "respondent"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "key", "code", "serial", "ref", "order", "row", "obs", "record"}
_SERIAL_WORDS |= {*_PEOPLE, "case", "seqn", "pid", "sid", "cid", "mrn", "ssn", "phone", "sku", "isbn"}
_SERIAL_WORDS |= {"invoice", "ticket", "account", "passport", "barcode"}
_SERIAL_WORDS |= {"telephone", "tel", "mobile", "handy", "fax"}
_SERIAL_NAME = re.compile(
    r"(?i)(user|cust|customer|case|row|emp|pat|patient|subj|order|item|hh)(id|no)|#|.*([編编][號号]|序[號号]|番号|번호)"
)
_MEASURE = (
    r"t|time|trend|yr|(year|month|week|day|hour|minute|second|period|quarter|wave|step)s?|age|dose|rank|size"
    r"|level|depth|distance|temp|temperature|count|jahr|tag|monat|année|año|年|年份|年度"
)


def why_constant(variable: Variable) -> str | None:
    """A single value with gaps is not constant: whether it is there may matter."""
    if variable.labels is None:
        values = 0 if np.isnan(variable.extent[0]) else len(set(variable.extent))
    else:
        values = int(np.count_nonzero(variable.counts))
    if values == 0:
        return "empty"
    return "constant" if values == 1 and not variable.gaps.any() else None


def why_identifier(variable: Variable, is_unnamed_first: bool = False) -> str | None:
    """Whether the column looks like one that only tells rows apart. The user can overrule this."""
    is_index = is_unnamed_first or is_index_name(variable.name)
    if variable.labels is not None:
        reason = _why_labels(variable)
        return "saved_index" if is_index and reason == "identifier" else reason
    is_number = variable.spec.kind == "number" and not variable.spec.unit
    if is_number and is_unnamed_first and len(np.unique(variable.values)) >= 0.9 * len(variable.values):
        return "saved_index"  # R calls repeated rows 1.1, 1.2 and so on
    return _why_numbers(variable, is_index) if is_number else None


def _why_labels(variable: Variable) -> str | None:
    counts = variable.counts[variable.counts > 0]
    cells = int(counts.sum())
    all_differ = len(counts) >= max(MIN_ROWS - 1, 0.9 * cells)
    too_thin = len(counts) > MANY_LEVELS and counts[counts <= THIN_LEVEL].sum() > cells / 2
    labels = pc.filter(variable.labels, variable.counts > 0)[:PROBED_TEXTS]
    spaces = pc.count_substring(labels, " ").to_numpy()
    is_id = says_id(variable.name)
    if all_differ or too_thin or count_levels(counts) > MAX_LEVELS:
        if spaces.mean() >= 4:
            return "free_text"
        return "identifier" if all_differ or is_id else "too_many_levels"
    # A few remarks in a column that is mostly blank or "ok", and the names of people who recur.
    if ((spaces >= 3) & (counts[:PROBED_TEXTS] == 1)).mean() > 0.5:
        return "free_text"
    is_email = matches(labels, r"^\S+@\S+\.\pL+$").mean() > 0.5
    return "identifier" if is_email or is_id and len(counts) > NEVER_POOLED else None


def is_index_name(name: str) -> bool:
    return _INDEX_NAME.fullmatch(name) is not None


def is_serial_name(name: str) -> bool:
    return bool(_SERIAL_WORDS.intersection(words_of(name)[-1:]) or _SERIAL_NAME.fullmatch(name))


def says_id(name: str) -> bool:
    words = words_of(name)
    return bool(_ID_WORDS.intersection(words[:1] + words[-1:])) or name.lower() in _PEOPLE


def _why_numbers(variable: Variable, is_index: bool) -> str | None:
    values, (low, high) = variable.values, variable.extent
    is_id = says_id(variable.name)
    says_serial = is_serial_name(variable.name)
    may_count = high - low == len(values) - 1
    if len(values) < MIN_ROWS or not (is_id or says_serial or is_index or may_count):
        return None
    known = values[~np.isnan(values)]
    if (known != np.rint(known)).any():
        return None
    different = len(np.unique(known))
    all_differ = different >= max(MIN_ROWS, 0.95 * len(known))
    if is_id and (all_differ or different > NEVER_POOLED) or says_serial and all_differ:
        return "identifier"
    in_order = bool((known[1:] > known[:-1]).all())
    # A price index is also called "index", but it neither only rises nor starts near zero.
    if is_index and all_differ and (in_order or low < len(known) / 2 or variable.name[:5].lower() != "index"):
        return "saved_index"
    if not may_count or different < len(values) or is_measure(variable):
        return None
    return "row_counter" if in_order or low in (0, 1) and different > NEVER_POOLED else None


def is_measure(variable: Variable) -> bool:
    """Years and days count up too, and so does the x of a textbook."""
    is_x = re.fullmatch(r"x\d*", variable.name) is not None
    return look_like_years(*variable.extent) or mentions(variable.name, _MEASURE) or is_x
