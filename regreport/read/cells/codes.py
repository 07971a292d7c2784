"""Digits that name something and measure nothing: postcodes, and other codes with leading zeros."""

import re

import numpy as np
import pyarrow.compute as pc

from regreport.read.cells.arrow import Cells, distinct, is_text, matches
from regreport.read.cells.variable import Variable
from regreport.read.names import words_of
from regreport.report.data import Decision

PADDED = r"""^\s*(="|')?0\d+"?\s*$"""
MANY_VALUES = 30
_POSTCODE = re.compile(
    r"\b(zip( ?code)?|zcta|post(al)? ?code|plz|postleitzahl|c[oó]d(e|igo) postal|fips)$"
    r"|邮编|邮政编码|郵遞區號|郵便番号|우편번호"
)
# Fixed-width exports pad their measurements with zeros too.
_MEASURE = re.compile(
    r"\b((year|month|week|day|hour|minute|second)s?|time|period|duration|age|amount|price|cost|income|salary"
    r"|wage|sales|revenue|balance|total|count|qty|quantity|units|weight|height|length|distance|score|pct)$"
)


def why_code(cells: Cells, numbers: Variable, is_target: bool) -> Decision | None:
    """`numbers` is the column read as numbers."""
    words = " ".join(words_of(numbers.name))
    is_postcode = _POSTCODE.search(words) and not re.search(
        r"\b(per|by|in|to)\b", words
    )  # not people per zip
    if not is_postcode and (_MEASURE.search(words) or not is_text(cells) or not matches(cells, PADDED).any()):
        return None
    known = numbers.values[~numbers.gaps]
    if numbers.spec.unit or not len(known) or (known < 0).any() or (known != np.rint(known)).any():
        return None
    different = len(np.unique(known))
    if is_target and different > MANY_VALUES:
        return None
    if is_postcode and known.max() >= 100:  # a smaller number is a count or a flag
        return Decision("retyped", "postcodes", [numbers.name])
    texts, places = distinct(cells)
    padded = matches(texts, PADDED)
    if not padded.any():
        return None
    example = min(texts.filter(padded).to_pylist())
    as_wide = pc.utf8_length(texts).to_numpy() == len(example)
    rows = places[~numbers.gaps]
    # Mostly padded values that seldom recur are measurements; one 05 among all lengths is a typist's habit.
    if different <= max(MANY_VALUES, len(rows) / 2) if padded[rows].mean() >= 0.5 else as_wide[rows].all():
        return Decision("retyped", "leading_zeros", [numbers.name], values=[example[:20]])
    return None
