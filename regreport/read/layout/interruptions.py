"""Recognise what interrupts the records: subtotals, and the header of another table."""

from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats, Ints
from regreport.errors import RegreportError
from regreport.read.cells.arrow import Cells, among, as_text, equal, is_text, matches
from regreport.read.layout.footer import as_floats, texts_at
from regreport.read.layout.header import Row, is_figure, is_word, mostly_figures

LABEL_COLUMNS = 3  # a total is announced in one of the first columns
PROBED_ROWS = 60
_SUBTOTAL = r"(?i)^\s*(sub-?total\b|小[計计])"
_TOTAL = (
    r"(?i)\b(totals?|totale|sum|summe|zwischensumme|ergebnis|gesamt|insgesamt)\b|[合總总][計计]|汇总|集計"
)


def find_subtotals(columns: list[Cells], records: Bools, mark: str) -> Bools:
    """A label that a third of the rows share is a level. "East Total" may be a name, so it must add up."""
    found = np.zeros(len(records), dtype=bool)
    for cells in filter(is_text, columns[:LABEL_COLUMNS]):
        labelled = matches(cells, f"{_SUBTOTAL}|{_TOTAL}") & records
        if not labelled.any():
            continue
        certain = matches(cells, _SUBTOTAL) & records
        if certain.mean() < 1 / 3:
            found |= certain
        if labelled.mean() < 0.5 and _add_up(columns, labelled, records & ~found, mark):
            found |= labelled
    return found


def _add_up(columns: list[Cells], totals: Bools, records: Bools, mark: str) -> bool:
    """Not every column need: a row of totals also holds rates and averages."""
    places, verdicts = np.flatnonzero(totals), []
    for cells in columns:
        if any(map(is_figure, texts_at([cells], places[:PROBED_ROWS])[0])):
            values = as_floats(cells, mark)
            parts = np.where(records & ~totals & np.isfinite(values), values, 0)
            with np.errstate(all="ignore"):
                verdicts.append(_are_sums(values[places], parts, places).mean() >= 0.5)
    return 3 * sum(verdicts) >= max(1, len(verdicts))


def _are_sums(totals: Floats, parts: Floats, places: Ints) -> Bools:
    """Of the rows since the total before, of those until the next, or of all."""
    starts = np.append(0, places)
    sums, counts = np.add.reduceat(parts, starts), np.add.reduceat(parts != 0, starts)
    runs = [(sums[:-1], counts[:-1]), (sums[1:], counts[1:]), (sums.sum(), counts.sum())]
    rounding = np.minimum(0.011, 1e-3 * np.abs(totals))
    return np.any([np.isclose(totals, total, atol=rounding) & (count > 1) for total, count in runs], axis=0)


def check_one_table(columns: list[Cells], header: Row, rows: Ints, records: Bools, empty: Bools) -> None:
    """Rows under another header would be read into the wrong columns."""
    place = _shuffled_header(columns, header, records) or _header_after_blank(columns, records, empty)
    if place:
        raise RegreportError(
            f"Row {rows[place]} looks like the header of a second table, with other columns or another "
            "order. Put all the records under one header, or move the second table to a file of its own."
        )


def _shuffled_header(columns: list[Cells], header: Row, records: Bools) -> int | None:
    if len(columns) < 2 or not all(map(is_text, columns)):
        return None
    names = sorted(name.strip() for name in header)
    named = among(pc.utf8_trim_whitespace(as_text(columns[0])), filter(is_word, names)) & records
    places = np.flatnonzero(named)[:PROBED_ROWS]
    for place, *row in zip(places.tolist(), *texts_at(columns, places), strict=True) if len(places) else ():
        if sorted(row) == names:
            return place
    return None


def _header_after_blank(columns: list[Cells], records: Bools, empty: Bools) -> int | None:
    """Words that appear nowhere else, where the records have numbers, and with numbers beneath them."""
    gaps = np.flatnonzero(empty[:-1] & records[1:])[-PROBED_ROWS:]
    if not len(gaps):
        return None
    numeric = [mostly_figures(cells) for cells in texts_at(columns, np.flatnonzero(records)[:PROBED_ROWS])]
    for gap in gaps.tolist():
        places = gap + np.flatnonzero(records[gap : gap + 6])  # a title may come first
        rows = zip(places.tolist(), *texts_at(columns, places), strict=True)
        for (place, *row), (_, *below) in pairwise(rows):
            if any(map(is_figure, row)):
                break
            words = [position for position, cell in enumerate(row) if is_word(cell)]
            heads_numbers = any(numeric[position] and is_figure(below[position]) for position in words)
            if heads_numbers and len(words) > 1 and all(equal(columns[p], row[p]).sum() == 1 for p in words):
                return place
    return None
