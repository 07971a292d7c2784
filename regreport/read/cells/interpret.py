"""Decide whether a column holds numbers, dates or labels, and read it so."""

import re

import numpy as np
import pyarrow as pa

from regreport.arrays import Ints
from regreport.read.cells.arrow import Cells, among, as_text, distinct, floats, is_number, is_text, matches
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.dates import numbered_dates
from regreport.read.cells.labels import as_labels, numbers_as_labels
from regreport.read.cells.numbers import plain_numbers, read_numbers
from regreport.read.cells.quantities import (
    as_clock_times,
    as_dates,
    as_numbers,
    date_decision,
    presumed_decimal,
    without_given_gaps,
)
from regreport.read.cells.variable import PROBED_TEXTS, Texts, Variable
from regreport.report.data import ColumnSpec, Decision
from regreport.report.years import to_years

# 20240131, 01.2024 and 45322 are dates only in a column whose name says so.
_DATE_NAME = re.compile(r"(?i)(\b|_)(date|datum|fecha|dob|dt)(\b|_)|(?-i:[a-z]Date)$|日期|日付")
_MONTH_NAME = re.compile(r"(?i)month|monat|mois|mes|mese|maand|periode?")
_CODE = r"^0\d|\d{16}"  # such text is changed by a trip through a number


def interpret(
    name: str,
    cells: Cells,
    rows: Ints,
    file: Conventions,
    *,
    categorical: bool = False,
    as_written: bool = False,
    is_target: bool = False,
) -> Variable:
    if not categorical and (variable := quantity(name, cells, rows, file)):
        return variable
    if categorical and pa.types.is_floating(cells.type):
        return numbers_as_labels(without_given_gaps(_number(name, floats(cells), file), rows, file))
    column = Texts(name, *distinct(cells), rows)
    if categorical and not as_written and not matches(column.texts, _CODE).any():
        # The same labels whether the file says 1, 1.0 or 1,0.
        variable = quantity(name, cells, rows, file) if is_number(cells) or is_text(cells) else None
        is_clean = variable and not any(decision.reason == "stray_words" for decision in variable.decisions)
        if variable and is_clean and variable.spec.kind == "number" and not variable.spec.unit:
            return numbers_as_labels(variable)
    return as_labels(column, file, is_target, as_written)


def quantity(
    name: str, cells: Cells, rows: Ints, file: Conventions, trained: ColumnSpec | None = None
) -> Variable | None:
    """The column as numbers or dates; None if it holds neither, or not the kind that was `trained`."""
    variable = _typed(name, cells, file, trained) or _written(name, cells, rows, file, trained)
    if variable is None:
        return None
    variable = without_given_gaps(variable, rows, file)
    is_date = trained.kind == "date" if trained else _DATE_NAME.search(name) or _MONTH_NAME.fullmatch(name)
    if is_date and variable.spec.kind == "number":
        if (dates := numbered_dates(variable.values)) is not None:
            return Variable(ColumnSpec(name, "date"), dates, None, [*variable.decisions, date_decision(name)])
        if trained and not variable.gaps.all():
            return None
    return variable


def _typed(name: str, cells: Cells, file: Conventions, trained: ColumnSpec | None) -> Variable | None:
    kind = trained.kind if trained else None
    if is_number(cells) or kind == "number" and pa.types.is_boolean(cells.type):
        return _number(name, floats(cells), file)
    if kind != "number" and (pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)):
        values = to_years(cells.to_numpy().astype("datetime64[us]"))
        return Variable(ColumnSpec(name, "date"), values, None, [date_decision(name)])
    if pa.types.is_duration(cells.type):
        days = cells.to_numpy() / np.timedelta64(1, "D")
        told = Decision("retyped", "duration", [name])
        return Variable(ColumnSpec(name, "number", unit="days"), days, None, [told])
    return None


def _written(
    name: str, cells: Cells, rows: Ints, file: Conventions, trained: ColumnSpec | None
) -> Variable | None:
    if not (trained or is_text(cells) or pa.types.is_time(cells.type)):
        return None
    numbers = plain_numbers(cells, presumed_decimal(file, trained))
    if numbers is not None:
        return _number(name, numbers, file)
    column = Texts(name, *distinct(cells), rows, _is_comma_style(cells))
    if not trained and not matches(column.texts, r"\p{Nd}").any():
        return None
    has_clock = matches(column.texts, r"^\d\d?:\d\d").any()
    readers = [as_numbers, as_dates, as_clock_times] if has_clock else [as_numbers, as_dates]
    if len(column.texts) > 5 * PROBED_TEXTS and np.isnan(read_numbers(column.commonest).under(".")).all():
        readers.remove(as_numbers)  # spares taking a million names or dates apart in vain
    if trained and trained.kind == "date":
        readers = [as_dates]
    elif trained:
        readers = [as_clock_times if has_clock and trained.unit == "hours" else as_numbers]
    return next(filter(None, (read(column, file, trained) for read in readers)), None)


def _is_comma_style(cells: Cells) -> bool:
    """Excel's Comma Style saves zero as a dash with just these spaces, and other numbers with one."""
    if not is_text(cells) or not among(as_text(cells), [" -   "]).any():
        return False
    return not matches(as_text(cells), r"^  |\d  $").any()


def _number(name: str, values: np.ndarray, file: Conventions) -> Variable:
    return Variable(ColumnSpec(name, "number", decimal=file.likely_decimal), values)
