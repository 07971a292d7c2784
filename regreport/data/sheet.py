"""Turn the cells below a header into a Table, without the rows and columns that are not data."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats
from regreport.data.cells import PLAIN_GAPS, Cells, among, as_text, blank, floats, is_number, is_text, matches
from regreport.data.conventions import Conventions
from regreport.data.layout import Layout, Row, is_figure, is_word, mostly_figures
from regreport.data.names import distinct_names
from regreport.data.numbers import plain_numbers, read_numbers
from regreport.data.table import Table, check_width
from regreport.records.data import Decision

FOOTER_ROWS = 40
_SUMMARY = re.compile(
    r"\W*((grand |sub-?)?totals?|totale|sum|summe|gesamt\w*|insgesamt|somme|suma|average|avg|mean|median"
    r"|mittelwert|moyenne|overall|all|[合總总小][計计]|平均|합계)(\W.*)?",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"[*†#©]|(sources?|notes?|quelle|generated|exported|printed)\b|(資料)?[來来]源|[注註]", re.I
)


def sample_of(head: Sequence[Row], layout: Layout) -> list[Sequence[str]]:
    return list(zip_longest(*head[layout.start :], fillvalue=""))


def assemble(layout: Layout, columns: list[Cells], file: Conventions, every_row: bool) -> Table:
    """With `every_row`, a blank row above the footer is a record whose cells are all missing."""
    header = [*layout.header, *[""] * len(columns)][: len(columns)]
    kept = [index for index, cells in enumerate(columns) if header[index].strip() or not _is_empty(cells)]
    check_width(len(kept))
    header, columns = [header[index] for index in kept], [columns[index] for index in kept]
    names, renamed = distinct_names(header, kept)
    count = len(columns[0]) if columns else 0
    rows = np.arange(layout.start + 1, layout.start + 1 + count)
    table = Table(dict(zip(names, columns, strict=True)), rows, [*layout.ledger, *renamed])
    table.sample, table.sep = list(file.sample), file.sep
    if not kept or not count:
        return table
    if spacers := kept[-1] + 1 - len(kept):
        table.ledger.append(Decision("read", "blank_columns", count=spacers))

    empty = _rows_where(table, lambda _, cells: blank(cells))
    footer = _footer(table, empty, file)
    written = dict(zip(names, header, strict=True))
    repeats = _rows_where(table, lambda name, cells: _equal(cells, written[name]))
    first = next(iter(table.columns.values()))
    subtotals = (
        matches(as_text(first), r"(?i)^\s*(sub-?total\b|小[計计])") if is_text(first) else empty & False
    )
    last_record = np.flatnonzero(~empty)[-1:].sum()
    reasons: list[tuple[Bools, str | None]] = [
        (footer == "totals_row", "totals_row"),
        (footer == "footnotes", "footnotes"),
        (repeats & ~empty, "repeated_header_row"),
        (subtotals & (subtotals.mean() < 0.34), "totals_row"),
    ]
    if not every_row:
        reasons += [(empty & (np.arange(count) >= last_record), None), (empty, "blank_rows")]
    elif (footer != "").any():
        reasons.append((np.arange(count) > np.flatnonzero(~empty & (footer == ""))[-1:].sum(), None))
    left = np.ones(count, dtype=bool)
    for dropped, reason in reasons:
        table.drop_rows(dropped[left], reason)
        left &= ~dropped
    return table


def _is_empty(cells: Cells) -> bool:
    return bool(blank(cells[:10]).all() and blank(cells).all())


def _equal(cells: Cells, text: str) -> Bools:
    if not is_text(cells):
        return blank(cells) & (not text.strip())
    return among(pc.utf8_trim_whitespace(as_text(cells)), [text.strip()])


def _rows_where(table: Table, test: Callable[[str, Cells], Bools]) -> Bools:
    """The rows in which every cell passes. The first column or two rule out nearly all."""
    passing = np.ones(len(table.rows), dtype=bool)
    for name, cells in table.columns.items():
        passing[passing] = test(name, cells if passing.all() else cells.filter(passing))
        if not passing.any():
            break
    return passing


def _footer(table: Table, empty: Bools, file: Conventions) -> np.ndarray:
    """For each row: "totals_row", "footnotes", or "" for the rest."""
    kinds = np.full(len(empty), "", dtype=object)
    places = np.flatnonzero(~empty)[-FOOTER_ROWS:]
    if len(places) < 3 or len(table.columns) < 2:
        return kinds
    columns = list(table.columns.values())
    span = slice(int(places[0]), int(places[-1]) + 1)
    texts = [as_text(cells[span].take(places - places[0])).to_pylist() for cells in columns]
    texts = [["" if cell.strip() in PLAIN_GAPS else cell.strip() for cell in cells] for cells in texts]
    numeric = [mostly_figures(cells) for cells in texts]
    rows = list(zip(*texts, strict=True))
    in_notes = False  # a blank row or a heading such as "Notes" lies above, with no full row between
    notes = []
    for place, row in zip(places, rows, strict=True):
        filled = [cell for cell in row if cell]
        sparse = bool(filled) and len(filled) <= max(2, len(row) // 2) and not is_figure(filled[0])
        opens = sparse and bool(
            _NOTE.match(filled[0]) or place and empty[place - 1] and len(filled) < len(row)
        )
        in_notes = sparse and (in_notes or opens)
        notes.append(in_notes or _is_note(row, numeric))
    for place, row, is_note in reversed(list(zip(places, rows, notes, strict=True))[2:]):
        if _is_summary(row, numeric, columns, int(place), file):
            kinds[place] = "totals_row"
        elif is_note:
            kinds[place] = "footnotes"
        else:
            break
    return kinds


def _is_note(row: Row, numeric: list[bool]) -> bool:
    """Text from the first column on, with no number where the records have numbers."""
    figures = [cell for cell, is_numeric in zip(row, numeric, strict=True) if is_numeric]
    if not row[0] or any(map(is_figure, figures)):
        return False
    words = sum(map(is_word, figures))
    return not any(row[1:]) or words > 1 or words == 1 and (not row[-1] or " " in row[0])


def _is_summary(row: Row, numeric: list[bool], columns: list[Cells], place: int, file: Conventions) -> bool:
    """A firm may be called Total, so a full row must also add up; one with no label must throughout."""
    label = next((position for position, cell in enumerate(row) if is_word(cell)), None)
    figures = [position for position, cell in enumerate(row) if numeric[position] and is_figure(cell)]
    agreements = (_sums_up(columns[position], place, file) for position in figures)
    if label is None:
        return len(figures) >= 2 and all(agreement == "sum" for agreement in agreements)
    if not figures or not _SUMMARY.fullmatch(row[label]):
        return False
    if numeric[label]:
        return True
    is_level = _equal(columns[label][:place], row[label]).any()
    return not is_level and (not all(row) or any(agreements))


def _sums_up(cells: Cells, place: int, file: Conventions) -> str | None:
    """Whether the cell at `place` is the "sum" or the "mean" of those above it."""
    values = _numbers(cells[: place + 1], file.likely_decimal)
    above = values[:-1][np.isfinite(values[:-1])]
    if np.count_nonzero(above) < 3 or not values[-1]:
        return None
    with np.errstate(all="ignore"):
        rounding = 0.0051 if np.abs(values[-1]) > 5 else 1e-4 * np.abs(values[-1])
        if np.isclose(values[-1], above.sum(), rtol=1e-5, atol=rounding):
            return "sum"
        return "mean" if np.isclose(values[-1], above.mean(), rtol=1e-5, atol=rounding) else None


def _numbers(cells: Cells, mark: str) -> Floats:
    plain = floats(cells) if is_number(cells) else plain_numbers(cells, mark)
    if plain is not None:
        return plain
    return read_numbers(pc.utf8_trim_whitespace(as_text(cells)).combine_chunks()).under(mark)
