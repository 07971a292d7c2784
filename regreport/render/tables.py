"""Column widths from the length of the cells.

With widths given, a table can use fixed layout, which is much quicker than automatic layout in WeasyPrint
and can never run off the page.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from markupsafe import Markup

from regreport.render.numbers import DASH

# All lengths are in the width of a digit.
LINE = 112  # the text width of a page
PADDING = 2.2
WRAPPED = 14  # a column of text wraps down to this before any number has to


class Column(NamedTuple):
    position: int
    heading: str
    numeric: bool
    percent: float


class Shape(NamedTuple):
    columns: list[Column]
    least_width: int  # a narrower screen scrolls the table sideways


def shape(head: Sequence[str], rows: Sequence[Sequence[str]], text: Collection[int], part: float) -> Shape:
    """The columns that hold anything. `text` lists those that may wrap; `part` is the share of the line."""
    full = [row for row in rows if len(row) > 1]  # a row of one cell is a subheading
    used = [i for i in range(len(head)) if i == 0 or any(row[i] not in ("", DASH) for row in full)]
    wanted = {
        i: PADDING + max([*(_length(row[i]) for row in full), *map(_length, head[i].split(" "))])
        for i in used
    }
    least = {i: min(wanted[i], WRAPPED) if i in text else wanted[i] for i in used}
    widths = dict(least)
    room = LINE * part - sum(least.values())
    # The shortest text is served first, so that one long column does not make all the others wrap.
    wrapping = sorted((i for i in used if i in text), key=wanted.__getitem__)
    for served, i in enumerate(wrapping):
        extra = min(wanted[i] - least[i], max(room, 0) / (len(wrapping) - served))
        widths[i] += extra
        room -= extra
    widths = {i: width + max(room, 0) / len(used) for i, width in widths.items()}
    total = sum(widths.values())
    columns = [Column(i, head[i], i not in text, round(100 * widths[i] / total, 1)) for i in used]
    return Shape(columns, round(sum(min(widths[i], 2 * WRAPPED, wanted[i]) for i in used)))


def _length(cell: str) -> int:
    if isinstance(cell, Markup):
        if cell.startswith("<svg"):
            return 11
        cell = cell.striptags()
    return len(cell) if cell.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in cell)
