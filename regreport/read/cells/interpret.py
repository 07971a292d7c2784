"""Decide whether a column holds numbers, dates or labels, and read it so."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from regreport.arrays import Ints
from regreport.errors import RegreportError
from regreport.read.cells.arrow import Cells, among, as_text, distinct, floats, is_number, is_text, matches
from regreport.read.cells.codes import why_code
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.dates import CLOCK_START, numbered_dates
from regreport.read.cells.declared import Declared
from regreport.read.cells.labels import as_labels, numbers_as_labels
from regreport.read.cells.numbers import plain_numbers, read_numbers
from regreport.read.cells.quantities import as_numbers, presumed_decimal
from regreport.read.cells.strays import without_given_gaps
from regreport.read.cells.times import HOURS, as_clock_times, as_dates, date_decision
from regreport.read.cells.variable import PROBED_TEXTS, Texts, Variable
from regreport.read.names import clean_name, listed, quoted
from regreport.report.data import ColumnSpec, Decision
from regreport.report.years import look_like_years, to_years

# 20240131, 01.2024 and 45322 are dates only in a column whose name says so.
_DATE_NAME = re.compile(r"(?i)(\b|_)(date|datum|fecha|dob|dt)(\b|_)|(?-i:[a-z]Date)$|日期|日付")
_MONTH_NAME = re.compile(r"(?i)month|monat|mois|mes|mese|maand|periode?")
_CODE = r"""^(="|')?0\d|\d{16}"""  # such text is changed by a trip through a number
_NOT_PLAIN = ("stray_words", "flags", "beyond_limit")
MIN_MAGNITUDE = 1e-60  # fourth powers must stay above zero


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
    variable = None if categorical else quantity(name, cells, rows, file)
    if variable is None:
        variable = _labels(name, cells, rows, file, categorical, as_written, is_target)
    elif variable.spec.kind == "number":
        if code := why_code(cells, variable, is_target):
            variable = _labels(name, cells, rows, file, True, as_written, is_target)
            variable.decisions.append(code)
        else:
            _check_usable(variable, is_target)
    return _as_declared(variable, file.declared.get(name, Declared()))


def _as_declared(variable: Variable, declared: Declared) -> Variable:
    present = set(variable.labels.to_pylist()) if declared.order and variable.labels is not None else ()
    order = [level for level in dict.fromkeys(map(clean_name, declared.order)) if level in present]
    label = clean_name(declared.label)
    label = "" if label == variable.name else label
    variable.spec = replace(variable.spec, label=label, order=order, ranked=declared.ordered and bool(order))
    return variable


def _check_usable(variable: Variable, is_target: bool) -> None:
    name, limits = quoted(variable.name), variable.spec.beyond
    if is_target and limits:
        line = next(line for line in variable.decisions if line.reason == "beyond_limit")
        raise RegreportError(
            f"The target {name} is censored: it gives only a limit ({listed(limits)}) in {line.count:,} of "
            f"its rows, first in row {line.rows[0]}. Dropping those rows or using the limit would bias every "
            "effect, and regreport fits no censored (Tobit) model. Use the measured values, or a yes/no "
            f"target for being beyond the limit. To drop the rows anyway: --na {quoted(next(iter(limits)))}."
        )
    if 0 < max(-variable.extent[0], variable.extent[1]) < MIN_MAGNITUDE:
        raise RegreportError(
            f"Every value of {name} is smaller than {MIN_MAGNITUDE:g}, which is the limit. "
            "Give it in a smaller unit, take its logarithm, or leave it out."
        )


def _labels(
    name: str,
    cells: Cells,
    rows: Ints,
    file: Conventions,
    categorical: bool,
    as_written: bool,
    is_target: bool,
) -> Variable:
    if categorical and pa.types.is_floating(cells.type):
        return numbers_as_labels(without_given_gaps(_number(name, floats(cells), file), rows, file))
    column = Texts(name, *distinct(cells), rows)
    if categorical and not as_written and not matches(column.texts, _CODE).any():
        # The same labels whether the file says 1, 1.0 or 1,0.
        variable = quantity(name, cells, rows, file) if is_number(cells) or is_text(cells) else None
        is_clean = variable and not any(decision.reason in _NOT_PLAIN for decision in variable.decisions)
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
        if trained and not variable.gaps.all() and not look_like_years(*variable.extent):
            return None
    return variable


def _typed(name: str, cells: Cells, file: Conventions, trained: ColumnSpec | None) -> Variable | None:
    kind = trained.kind if trained else None
    if is_number(cells) or kind == "number" and pa.types.is_boolean(cells.type):
        return _number(name, floats(cells), file)
    if kind != "number" and (pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)):
        if getattr(cells.type, "tz", None):  # seasons follow the local clock
            cells = pc.local_timestamp(cells)
        values = to_years(cells.to_numpy().astype("datetime64[us]"))
        return Variable(ColumnSpec(name, "date"), values, None, [date_decision(name)])
    if pa.types.is_duration(cells.type):
        unit = (
            trained.unit
            if trained and trained.unit in HOURS
            else file.declared.get(name, Declared()).time_unit
        )
        told = Decision("retyped", "duration" if unit == "days" else "clock_time", [name])
        values = cells.to_numpy() / np.timedelta64(HOURS[unit], "h")
        return Variable(ColumnSpec(name, "number", unit=unit), values, None, [told])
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
    has_clock = matches(column.texts, CLOCK_START).any()
    readers = [as_numbers, as_dates, as_clock_times] if has_clock else [as_numbers, as_dates]
    if len(column.texts) > 5 * PROBED_TEXTS and np.isnan(read_numbers(column.commonest).under(".")).all():
        readers.remove(as_numbers)  # spares taking a million names or dates apart in vain
    if trained and trained.kind == "date":
        readers = [as_dates]
    elif trained:
        readers = [as_clock_times if has_clock and trained.unit in HOURS else as_numbers]
    return next(filter(None, (read(column, file, trained) for read in readers)), None)


def _is_comma_style(cells: Cells) -> bool:
    """Excel's Comma Style saves zero as a dash with just these spaces, and other numbers with one."""
    if not is_text(cells) or not among(as_text(cells), [" -   "]).any():
        return False
    return not matches(as_text(cells), r"^  |\d  $").any()


def _number(name: str, values: np.ndarray, file: Conventions) -> Variable:
    return Variable(ColumnSpec(name, "number", decimal=file.likely_decimal), values)
