"""Column widths from the length of the cells.

With widths given, a table can use fixed layout, which is much quicker than automatic layout in WeasyPrint
and can never run off the page.
"""

from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import NamedTuple
from unicodedata import east_asian_width

from markupsafe import Markup

from regreport.render.numbers import DASH

# All lengths are in the width of a digit.
LINE = 112  # the text width of a page
PADDING = 2.2
INDENT = 2  # parts text from the numbers on its left
WRAPPED = 18  # a column of text wraps down to this before the type gets smaller
SPARKLINE = 11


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
    styles, wanted = {}, {}
    for before, i in zip([0, *used], used, strict=False):
        styles[i] = "num" if i not in text else "" if before in text else "indent"
        longest = max([*(_length(row[i]) for row in full), *map(_length, head[i].split(" "))])
        # Letters can be wider than digits.
        wanted[i] = (
            PADDING + (longest * 1.08 + 1 if i in text else longest) + INDENT * (styles[i] == "indent")
        )
    least = {i: min(wanted[i], WRAPPED) if i in text else wanted[i] for i in used}
    line = max(LINE * part, sum(least.values()))
    widths = _levelled(_levelled(least, wanted, line), dict.fromkeys(used, inf), line)
    return Shape(
        [Column(i, head[i], styles[i], round(100 * widths[i] / line, 1)) for i in used],
        round(sum(min(widths[i], wanted[i], 1.5 * WRAPPED) for i in used)),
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


def _length(cell: str) -> int:
    if isinstance(cell, Markup):
        if cell.startswith("<svg"):
            return SPARKLINE
        cell = cell.striptags()
    return len(cell) if cell.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in cell)
