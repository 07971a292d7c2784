"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np

from regreport.arrays import Ints
from regreport.errors import RegreportError
from regreport.read.cells.arrow import cell_text, from_objects
from regreport.read.cells.conventions import Conventions
from regreport.read.layout.header import find_layout
from regreport.read.layout.sheet import assemble, sample_of
from regreport.read.names import clean_name, find
from regreport.read.table import HEAD_ROWS, Table, tally
from regreport.report.data import Decision
from regreport.settings import Settings

TABLE_ROWS = 6  # a sheet with fewer full rows is a cover or a note
_DAY_ZERO = datetime.datetime(1899, 12, 31)


def read_workbook(file: BinaryIO, settings: Settings, every_row: bool) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        name, rows = _first_table(book, [_asked(settings.sheet, names)] if settings.sheet else visible)
    except CalamineError as error:
        raise RegreportError(
            f"The workbook cannot be read ({error}). It may be truncated, damaged or protected by a "
            "password, or have a stray cell far from the table. Open it and save the table again."
        ) from None

    head = [[cell_text(value) for value in row] for row in rows[:HEAD_ROWS]]
    layout = find_layout(head)
    merged = _fill_merged(book, name, rows, layout.start)
    columns = [from_objects(_unwrapped(values)) for values in zip(*rows[layout.start :], strict=True)]
    table = assemble(layout, columns, Conventions(sample_of(head, layout), settings), every_row)
    if len(merged):
        table.ledger.append(Decision("read", "merged_cells", [], *tally(merged)))
    if len(names) > 1:
        others = [other for other in names if other != name]
        table.ledger.insert(0, Decision("read", "sheet", values=[name, *others], option="--sheet"))
    return table


def _unwrapped(values: Sequence[Any]) -> Sequence[Any]:
    """Under a format such as h:mm, a duration of a day or more comes as a date early in 1900."""
    if datetime.time not in map(type, values):
        return values
    return [
        datetime.datetime.fromisoformat(str(value)) - _DAY_ZERO
        if isinstance(value, datetime.date) and (value.year, value.month) < (1900, 3)
        else value
        for value in values
    ]


def _fill_merged(book: Any, name: str, rows: list[list[Any]], start: int) -> Ints:
    """A cell merged down over several records belongs to each. Returns the rows that were filled."""
    from python_calamine import MergedCellsNotSupported

    filled: set[int] = set()
    if any("" in row for row in rows[start:]):  # finding the merges reads the sheet again
        with suppress(MergedCellsNotSupported):  # OpenDocument
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            for (top, left), (bottom, right) in sheet.merged_cell_ranges:
                below = range(top + 1, min(bottom + 1, len(rows)))
                if top >= start and left == right < len(rows[0]):
                    for index in below:
                        if any(value != "" for value in rows[index]):
                            rows[index][left] = rows[top][left]
                            filled.add(index + 1)
    return np.array(sorted(filled), dtype=int)


def _asked(sheet: str, names: list[str]) -> str:
    """By name, or by its number from 1."""
    cleaned = {clean_name(name): name for name in names}
    numbered = {str(number): name for number, name in enumerate(names, start=1)}
    if sheet in numbered and sheet not in cleaned:
        return numbered[sheet]
    return cleaned[find(sheet, cleaned, "--sheet", "sheet")]


def _first_table(book: Any, names: list[str]) -> tuple[str, list[list[Any]]]:
    fullest: tuple[int, str, list[list[Any]]] = (-1, "", [])
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True) if sheet.height else []
        written = [[value for value in row if value != ""] for row in rows[:HEAD_ROWS]]
        records = [row for row in written if len(row) > 1 and not all(isinstance(v, str) for v in row)]
        if len(records) >= TABLE_ROWS:
            return name, rows
        fullest = max(fullest, (sum(map(len, written)), name, rows), key=lambda entry: entry[0])
    return fullest[1:]
