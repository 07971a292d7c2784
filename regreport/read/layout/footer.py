"""Recognise the totals and notes below the last record."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats, Ints
from regreport.read.cells.arrow import PLAIN_GAPS, Cells, as_text, equal, floats, is_number
from regreport.read.cells.numbers import plain_numbers, read_numbers
from regreport.read.layout.header import Row, is_figure, is_reading, is_word, mostly_figures

FOOTER_ROWS = 40
_SUMMARY = re.compile(
    r"\W*((grand |sub-?)?totals?|totale|sum|summe|gesamt\w*|insgesamt|somme|suma|average|avg|mean|median"
    r"|mittelwert|moyenne|overall|all|[合總总小][計计]|平均|합계)(\W.*)?",
    re.IGNORECASE,
)
# Max is also a name and SD a state, so these must match their figures.
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"median": np.median,
    r"n|count|anzahl": len,
    r"s\.?d|std?\.? ?dev(iation)?|std|standard deviation": partial(np.std, ddof=1),
    r"var(iance)?": partial(np.var, ddof=1),
    r"s\.?e\.?m?|std?\.? ?err(or)?|standard error": lambda values: values.std(ddof=1) / len(values) ** 0.5,
}
_NOTE = re.compile(r"(?i)[*†#©]|(sources?|notes?|quelle|generated|exported|printed)\b|(資料)?[來来]源|[注註]")


def find_footer(columns: list[Cells], empty: Bools, mark: str, every_row: bool) -> tuple[Bools, Bools]:
    """The rows of totals and of notes. With `every_row`, a record may hold nothing but its name."""
    totals, notes = np.zeros((2, len(empty)), dtype=bool)
    places = np.flatnonzero(~empty)[-FOOTER_ROWS:]
    if len(places) < 3 or len(columns) < 2:
        return totals, notes
    texts = texts_at(columns, places)
    numeric = [mostly_figures(cells) for cells in texts]
    rows = list(zip(*texts, strict=True))
    names = {row[0] for row in rows if any(map(is_figure, row))}
    spaces = max((name.count(" ") for name in names), default=0) if every_row else -1
    usual = [2 * sum(map(bool, cells)) > len(cells) for cells in texts]
    in_block = _note_blocks(rows, [bool(place and empty[place - 1]) for place in places])
    for index in range(len(rows) - 1, 1, -1):
        row, top = rows[index], index  # an Average under a Total is the average of the rows above both
        while top > 2 and (_summary_label(rows[top - 1]) is not None or _statistic(rows[top - 1], texts)):
            top -= 1
        above = [cells[: int(places[top])] for cells in columns]
        is_prose = row[0].count(" ") > spaces or _NOTE.match(row[0])
        if _is_summary(row, numeric, usual, above, mark) or _is_statistic(row, texts, above, mark):
            totals[places[index]] = True
        elif in_block[index] or _is_note(row, numeric) and row[0] not in names and is_prose:
            notes[places[index]] = True
        else:
            break
    return totals, notes


def texts_at(columns: list[Cells], places: Ints) -> list[list[str]]:
    """Each column's cells in these rows, which ascend, with "" for a gap."""
    span = slice(int(places[0]), int(places[-1]) + 1)
    texts = [as_text(cells[span].take(places - places[0])).to_pylist() for cells in columns]
    return [["" if cell.strip() in PLAIN_GAPS else cell.strip() for cell in cells] for cells in texts]


def _note_blocks(rows: list[tuple[str, ...]], follows_blank: list[bool]) -> list[bool]:
    """Short rows are notes from a blank row or a word such as "Source" onwards, until a fuller row."""
    flags = [False]
    for row, is_apart in zip(rows, follows_blank, strict=True):
        filled = [cell for cell in row if cell]
        is_short = 0 < len(filled) <= max(2, len(row) // 2) and not is_figure(filled[0])
        flags.append(is_short and bool(flags[-1] or _NOTE.match(filled[0]) or is_apart and not all(row)))
    return flags[1:]


def _is_note(row: Row, numeric: list[bool]) -> bool:
    """Text from the first column on, with no number where the records have numbers."""
    figures = [cell for cell, is_numeric in zip(row, numeric, strict=True) if is_numeric]
    if not row[0] or any(map(is_reading, figures)):
        return False
    words = sum(map(is_word, figures))
    return not any(row[1:]) or words > 1 or words == 1 and (not row[-1] or " " in row[0])


def _summary_label(row: Row) -> int | None:
    first = next((position for position, cell in enumerate(row[:5]) if is_word(cell)), None)
    return first if first is not None and _SUMMARY.fullmatch(row[first]) else None


def _statistic(row: Row, texts: list[list[str]]) -> Callable[[Floats], Any] | None:
    """What the row says that it computes, if no other row has that label."""
    first = next((position for position, cell in enumerate(row[:5]) if is_word(cell)), None)
    if first is None or texts[first].count(row[first]) > 1:
        return None
    label = row[first].lower().rstrip(".:")
    return next((compute for names, compute in _STATISTICS.items() if re.fullmatch(names, label)), None)


def _is_statistic(row: Row, texts: list[list[str]], above: list[Cells], mark: str) -> bool:
    compute = _statistic(row, texts)
    if compute is None:
        return False
    agree = []
    for cell, cells in zip(row, above, strict=True):
        value, values = _figure_and_column(cell, cells, mark)
        if np.isfinite(value) and len(values) > 2:
            decimals = len(cell.partition(mark)[2])
            with np.errstate(all="ignore"):  # 2% allows for dividing by n
                agree.append(np.isclose(value, compute(values), rtol=0.02, atol=0.5 * 0.1**decimals))
    return bool(agree) and 4 * sum(agree) >= 3 * len(agree)


def _is_summary(row: Row, numeric: list[bool], usual: list[bool], above: list[Cells], mark: str) -> bool:
    """A firm may be called Total, so a full row must also add up; one with no label must throughout."""
    figures = [position for position, cell in enumerate(row) if numeric[position] and is_figure(cell)]
    relations = (_relation(row[position], above[position], mark) for position in figures)
    label = _summary_label(row)
    if label is None:
        is_alone = len(figures) == 1 == sum(map(bool, row))
        is_bare = (is_alone or len(figures) >= 2) and not any(map(is_word, row))
        return is_bare and all(relation == "sum" for relation in relations)
    if not figures or equal(above[label], row[label]).any():
        return False
    if numeric[label] or any(is_usual and not cell for cell, is_usual in zip(row, usual, strict=True)):
        return True
    found = list(relations)
    return "sum" in found or "mean" in found or 2 * found.count("larger") > len(found)


def _relation(cell: str, above: Cells, mark: str) -> str | None:
    """Whether the cell is the "sum" or the "mean" of those above it, or just "larger" than each."""
    value, values = _figure_and_column(cell, above, mark)
    if np.count_nonzero(values) < 3 or not value or not np.isfinite(value):
        return None
    rounding = 0.0051 if abs(value) > 5 else 1e-4 * abs(value)
    with np.errstate(all="ignore"):
        for relation, expected in (("sum", values.sum()), ("mean", values.mean())):
            if np.isclose(value, expected, rtol=1e-5, atol=rounding):
                return relation
    return "larger" if value > values.max() else None


def _figure_and_column(cell: str, above: Cells, mark: str) -> tuple[float, Floats]:
    figure = as_floats(pa.chunked_array([[cell]]), "." if is_number(above) else mark)[0]
    values = as_floats(above, mark)
    return figure, values[np.isfinite(values)]


def as_floats(cells: Cells, mark: str) -> Floats:
    plain = floats(cells) if is_number(cells) else plain_numbers(cells, mark)
    if plain is not None:
        return plain
    return read_numbers(pc.utf8_trim_whitespace(as_text(cells)).combine_chunks()).under(mark)
