"""Decide whether a column holds numbers, dates or labels, and read it so."""

import re

import numpy as np
import pyarrow as pa

from regreport.arrays import Ints
from regreport.data.cells import Cells, distinct, floats, is_number, is_text, matches
from regreport.data.conventions import Conventions
from regreport.data.dates import years
from regreport.data.labels import as_labels, numbers_as_labels
from regreport.data.numbers import plain_numbers
from regreport.data.quantities import (
    as_clock_times,
    as_dates,
    as_numbers,
    date_decision,
    presumed_decimal,
    without_given_gaps,
)
from regreport.data.variable import Texts, Variable
from regreport.records.data import ColumnSpec, Decision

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
    variable = _quantity(name, cells, rows, file, trained)
    return without_given_gaps(variable, rows, file) if variable else None


def _quantity(
    name: str, cells: Cells, rows: Ints, file: Conventions, trained: ColumnSpec | None
) -> Variable | None:
    kind = trained.kind if trained else None
    if kind != "number" and (pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)):
        moments = cells.to_numpy().astype("datetime64[us]")
        values = np.where(np.isnat(moments), np.nan, years(moments))
        return Variable(ColumnSpec(name, "date"), values, None, [date_decision(name)])
    if pa.types.is_duration(cells.type):
        days = cells.to_numpy() / np.timedelta64(1, "D")
        return Variable(
            ColumnSpec(name, "number", unit="days"), days, None, [Decision("retyped", "duration", [name])]
        )
    if kind == "number" and pa.types.is_boolean(cells.type):
        return _number(name, floats(cells), file)
    if not trained and not (is_number(cells) or is_text(cells) or pa.types.is_time(cells.type)):
        return None

    if kind != "date":
        mark = presumed_decimal(file, trained)
        numbers = floats(cells) if is_number(cells) else plain_numbers(cells, mark)
        if numbers is not None:
            variable = _number(name, numbers, file)
            if trained or not _are_packed_dates(variable):
                return variable
            return as_dates(Texts(name, *distinct(pa.chunked_array([numbers])), rows), file, None) or variable

    column = Texts(name, *distinct(cells), rows)
    if kind == "date":
        return as_dates(column, file, trained)
    has_clock = matches(column.texts, r"^\d\d?:\d\d").any()
    if trained:
        return (as_clock_times if has_clock and trained.unit == "hours" else as_numbers)(
            column, file, trained
        )
    if not matches(column.texts, r"\p{Nd}").any():
        return None
    variable = as_numbers(column, file, None) or as_dates(column, file, None)
    return variable or (as_clock_times(column, file, None) if has_clock else None)


def _number(name: str, values: np.ndarray, file: Conventions) -> Variable:
    return Variable(ColumnSpec(name, "number", decimal=file.likely_decimal), values)


def _are_packed_dates(variable: Variable) -> bool:
    """20240131 is a date only in a column that says so."""
    if not re.search(r"(?i)date|datum|day|fecha|日期|(^|_)dt$", variable.name):
        return False
    return variable.extent[0] >= 19000101 and variable.extent[1] <= 20991231
