"""Turn the cells below a header into a Table, without the rows and columns that are not data."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np

from regreport.arrays import Bools, Ints
from regreport.read.cells.arrow import (
    Cells,
    blank,
    equal,
)
from regreport.read.cells.conventions import Conventions
from regreport.read.layout.footer import find_footer
from regreport.read.layout.header import Layout, Row
from regreport.read.layout.interruptions import check_one_table, find_subtotals
from regreport.read.names import distinct_names
from regreport.read.table import Table, check_width
from regreport.report.data import Decision


def sample_of(head: Sequence[Row], layout: Layout) -> list[Sequence[str]]:
    return list(zip_longest(*head[layout.start :], fillvalue=""))


def assemble(layout: Layout, columns: list[Cells], file: Conventions, every_row: bool) -> Table:
    """With `every_row`, a blank row above the footer is a record whose cells are all missing."""
    header = [*layout.header, *[""] * len(columns)][: len(columns)]
    kept = [index for index, cells in enumerate(columns) if header[index].strip() or not _is_empty(cells)]
    check_width(len(kept))
    header, columns = [header[index] for index in kept], [columns[index] for index in kept]
    names, renamed = distinct_names(header, kept)
    rows = layout.start + 1 + np.arange(len(columns[0]) if columns else 0)
    table = Table(dict(zip(names, columns, strict=True)), rows, [*layout.ledger, *renamed], file)
    if any(map(str.strip, header)):
        table.headings = dict(zip(names, header, strict=True))
    if len(rows):
        if spacers := kept[-1] + 1 - len(kept):
            table.ledger.append(Decision("read", "blank_columns", count=spacers))
        table.drop_rows(_not_records(columns, header, rows, file, every_row))
    return table


def _not_records(
    columns: list[Cells], header: list[str], rows: Ints, file: Conventions, every_row: bool
) -> list[tuple[str | None, Bools]]:
    empty = _rows_where(columns, lambda _, cells: blank(cells))
    repeats = _rows_where(columns, lambda position, cells: equal(cells, header[position]))
    totals, notes = find_footer(columns, empty, file.likely_decimal, every_row)
    footer = totals | notes
    records = ~(empty | footer | repeats)
    subtotals = find_subtotals(columns, records, file.likely_decimal)
    check_one_table(columns, header, rows, records & ~subtotals, empty)
    found: list[tuple[str | None, Bools]] = [
        ("totals_row", totals | subtotals),
        ("footnotes", notes),
        ("repeated_header_row", repeats & ~empty),
    ]
    trailing = np.logical_and.accumulate((empty | footer)[::-1])[::-1]
    if every_row:
        return [*found, (None, trailing & footer.any())]
    return [*found, (None, trailing), ("blank_rows", empty)]


def _is_empty(cells: Cells) -> bool:
    return bool(blank(cells[:10]).all() and blank(cells).all())


def _rows_where(columns: list[Cells], test: Callable[[int, Cells], Bools]) -> Bools:
    """The rows in which every cell passes. The first column or two rule out nearly all."""
    passing = test(0, columns[0]).copy()
    for position, cells in enumerate(columns[1:], start=1):
        if not passing.any():
            break
        passing[passing] = test(position, cells.filter(passing))
    return passing
