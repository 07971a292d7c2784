"""Column widths from the length of the cells.

With widths given, a table can use fixed layout, which is much quicker than automatic layout in WeasyPrint
and can never run off the page.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import NamedTuple
from unicodedata import east_asian_width

from markupsafe import Markup

from regreport.render.direction import MARK
from regreport.render.numbers import DASH

# All lengths are in the width of a digit.
LINE = 112  # the text width of a page
PADDING = 2.4
INDENT = 2  # parts text from the numbers on its left
WRAPPED = 14  # a column of text wraps down to this before the type gets smaller
LONGEST_WORD = 28  # a longer one is broken
SCROLLED = 18  # on a screen, text wraps down to this before the table scrolls
# Chinese has no spaces and may break anywhere, but a heading is hard to read at under four characters a line.
WORD = re.compile("[\u3000-\u9fff]{1,4}|[^ \u3000-\u9fff]+")
SPARKLINE = "0" * 11
# Of Source Sans 3, a little generously. Other characters are as wide as a digit.
WIDTHS = (
    {MARK: 0.01}
    | dict.fromkeys(" \u00a0.,:;'ijlI|", 0.55)
    | dict.fromkeys("()[]-frt⁻⁰¹²³⁴⁵⁶⁷⁸⁹", 0.76)
    | dict.fromkeys("abdeghknopquEFJLYZ", 1.14)
    | dict.fromkeys("ABCDGHKNOPQRSTUVX&", 1.34)
    | dict.fromkeys("mwMW%@…", 1.75)
)


class Column(NamedTuple):
    position: int
    heading: str
    style: str  # its cells' class
    percent: float


class Shape(NamedTuple):
    columns: list[Column]
    least_width: int  # a narrower screen scrolls the table sideways
    type_scale: float  # below 1 if the numbers would not fit on a page


def shape(head: Sequence[str], rows: Sequence[Sequence[str]], text: Collection[int], part: float) -> Shape:
    """The columns that hold anything. `text` lists those that may wrap; `part` is the share of the line."""
    full = [row for row in rows if len(row) > 1]  # a row of one cell is a subheading
    used = [i for i in range(len(head)) if i == 0 or any(row[i] not in ("", DASH) for row in full)]
    styles, wanted, least = {}, {}, {}
    for before, i in zip([0, *used], used, strict=False):
        styles[i] = "num" if i not in text else "" if before in text else "indent"
        cells = [_plain(row[i]) for row in full] + WORD.findall(head[i])
        margins = PADDING + INDENT * (styles[i] == "indent")
        wanted[i] = least[i] = margins + max(map(_length, cells), default=0)
        if i in text:
            word = max((_length(word) for cell in cells for word in WORD.findall(cell)), default=0)
            least[i] = min(wanted[i], margins + min(max(word, WRAPPED), LONGEST_WORD * part))
    line = max(LINE * part, sum(least.values()))
    widths = _levelled(_levelled(least, wanted, line), dict.fromkeys(used, inf), line)
    return Shape(
        [Column(i, head[i], styles[i], round(100 * widths[i] / line, 1)) for i in used],
        round(sum(min(widths[i], wanted[i], max(least[i], SCROLLED)) for i in used)),
        round(LINE * part / line, 2),
    )


def _levelled(least: Mapping[int, float], most: Mapping[int, float], line: float) -> dict[int, float]:
    """Widths as equal as their limits allow, filling no more than the line."""

    def at(level: float) -> dict[int, float]:
        return {i: min(max(level, least[i]), most[i]) for i in least}

    low, high = 0.0, line
    while high - low > 0.01:
        middle = (low + high) / 2
        low, high = (low, middle) if sum(at(middle).values()) > line else (middle, high)
    return at(low)


def _plain(cell: str) -> str:
    if isinstance(cell, Markup):
        return SPARKLINE if cell.startswith("<svg") else cell.striptags()
    return cell


def _length(text: str) -> float:
    return sum(WIDTHS.get(letter) or 1 + (east_asian_width(letter) in "WF") for letter in text)
