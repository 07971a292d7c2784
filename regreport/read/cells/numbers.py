"""Numbers as people write them: either decimal mark, grouped digits, currencies, accountants' minus signs."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats
from regreport.read.cells.arrow import LETTERS, PLAIN_GAPS, Cells, as_text, floats, mask, matches, rewrite

_CODES = "USD|EUR|GBP|JPY|CNY|RMB|TWD|NTD|HKD|KRW|CHF|CAD|AUD|NZD|SGD|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|{_CODES}|kr\.?|Rs\.?|Fr\.|zł|Kč|[元円원]"
_DECORATED = (
    rf"^(?P<lead>[-+( ]*)(?P<before>{CURRENCY}|%)?(?P<inner>[-+( ]*)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<shut>\)?) *(?P<after>{CURRENCY}|%|[{LETTERS}][{LETTERS}/]{{0,7}}[23]?)?(?P<tail> *[-)]?)$"
)
_INFINITE = r"(?i)^[-+]?(inf|infinity|∞)$"
_NO_CENTS = re.compile(r"(\d)([.,/])--?( *[^\d\s-]{0,3})$")
_LOOK_ALIKES = str.maketrans("−–‒‐’", "----'")


@dataclass(frozen=True)
class Readings:
    """What each text is worth under either decimal mark; NaN where it is no number."""

    point: Floats
    comma: Floats
    units: pa.Array

    def under(self, mark: str) -> Floats:
        """The mark settles only those texts, such as 1.234, that can be read both ways."""
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)

    @property
    def ambiguous(self) -> Bools:
        return (self.point < self.comma) | (self.point > self.comma)

    @property
    def evident_mark(self) -> str | None:
        """The mark that most of the unambiguous texts use."""
        lead = int(np.isnan(self.comma).sum()) - int(np.isnan(self.point).sum())
        return None if lead == 0 else "." if lead > 0 else ","


def plain_numbers(cells: Cells, mark: str) -> Floats | None:
    """The quick way, for a column as a program writes it. None if any cell is something else."""
    text = pc.ascii_trim(as_text(cells), " \t")
    if mark == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    text = pc.if_else(pc.is_in(text, pa.array(PLAIN_GAPS, text.type)), None, text)
    try:
        text[:20].cast(pa.float64())  # a failing cast is slow, so fail on few cells
        return floats(text)
    except pa.ArrowInvalid:
        return None


def read_numbers(texts: pa.Array) -> Readings:
    texts = rewrite(texts.cast(pa.string()), r"[^ -~]|^['=]", _plain_characters)
    texts = rewrite(texts, _NO_CENTS.pattern, lambda text: _NO_CENTS.sub(_with_cents, text))
    bare = matches(texts, r"^[0-9.,]+$|^-[0-9.,]+$")
    # Taking a text apart is the slow step, so bare digits skip it.
    parts = pc.extract_regex(pc.if_else(bare, None, texts), _DECORATED)
    lead, before, inner, digits, exponent, shut, after, tail = (p.fill_null("") for p in parts.flatten())
    digits = pc.if_else(bare, pc.utf8_ltrim(texts, "-"), digits)
    signs = pc.replace_substring(pc.binary_join_element_wise(lead, inner, "0", shut, tail, ""), " ", "")
    sign = np.full(len(texts), np.nan)
    sign[matches(signs, r"^\+?0$")] = 1.0
    sign[matches(signs, r"^(-0|0-|\(0\))$") | bare & mask(pc.starts_with(texts, "-"))] = -1.0
    point, comma = (sign * _magnitudes(digits, exponent, mark, group) for mark, group in (".,", ",."))
    infinite = matches(texts, _INFINITE)
    point[infinite] = comma[infinite] = np.where(matches(texts, "^-")[infinite], -np.inf, np.inf)
    units = pc.if_else(pc.equal(before, ""), after, pc.binary_join_element_wise(before, after, ""))
    return Readings(point, comma, units)


def _magnitudes(digits: pa.Array, exponent: pa.Array, mark: str, group: str) -> Floats:
    # Groups of three, or of two before the last, as in India.
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{group}' ][0-9]{{3}})+|[1-9][0-9]?(,[0-9]{{2}})+[{group}][0-9]{{3}}"
    whole = whole if mark == "." else whole.rpartition("|")[0]
    valid = matches(digits, rf"^(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)$")
    text = pc.binary_join_element_wise(digits, exponent, "").filter(valid)
    for old, new in ((group, ""), (" ", ""), ("'", ""), (mark, ".")):
        text = pc.replace_substring(text, old, new)
    values = np.full(len(digits), np.nan)
    values[valid] = text.cast(pa.float64()).to_numpy()
    return values


def _with_cents(found: re.Match[str]) -> str:
    """The dash of 12,- or 12.- or 12/- stands for no cents, and is no minus sign."""
    digit, mark, after = found.groups()
    return digit + ("" if mark == "/" else f"{mark}00") + after


def _plain_characters(text: str) -> str:
    """Full-width digits and typographic signs become ASCII. Excel's ="1" and '1 lose their guards."""
    text = text.removeprefix("'").removeprefix('="').removesuffix('"').translate(_LOOK_ALIKES)
    # A raised digit after a digit is a footnote or a power, and must not join the number.
    pairs = zip(" " + text, text, strict=False)
    if any(first.isdecimal() and unicodedata.category(second) == "No" for first, second in pairs):
        return "?"
    return "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf").strip()
