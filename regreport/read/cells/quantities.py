"""Read a column as numbers, if that is what it holds.

For new rows, `trained` is what training learned. It fixes the kind, and settles what the new file cannot.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from regreport.arrays import Bools, Floats, Ints
from regreport.errors import RegreportError
from regreport.read.cells.arrow import among, matches
from regreport.read.cells.censored import stand_ins
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.flags import without_flags
from regreport.read.cells.numbers import CURRENCY, Readings, read_numbers
from regreport.read.cells.strays import given_numbers, given_texts, with_gaps
from regreport.read.cells.variable import FEW_VALUES, LISTED_VALUES, Texts, Variable
from regreport.read.names import listed, quoted, shortened
from regreport.report.data import ColumnSpec, Decision

MAX_MAGNITUDE = 1e150  # sums of squares must stay finite
_ACCOUNTING_ZERO = rf"^({CURRENCY})[\s\pZ]*[-–]$|^[-–][\s\pZ]*({CURRENCY})$"
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}


def as_numbers(column: Texts, file: Conventions, trained: ColumnSpec | None) -> Variable | None:
    texts, flagged = without_flags(column, presumed_decimal(file, trained), trained)
    readings = read_numbers(texts)
    mark = file.settings.decimal or readings.evident_mark or presumed_decimal(file, trained)
    is_settled = bool(file.settings.decimal or readings.evident_mark or trained or file.decimal)
    money = readings.ambiguous & matches(readings.units, f"^({CURRENCY})$")
    if not is_settled and file.sep == ";" and money.any():  # a price seldom has three decimals
        mark, is_settled = "." if "," in column.first(money)[1] else ",", True
    values = readings.under(mark)
    unit, foreign = _unit(column, readings, values, trained)
    values[foreign] = np.nan
    zeros = matches(column.texts, _ACCOUNTING_ZERO) | among(column.texts, ["-"] * column.dash_is_zero)
    zeros &= ~given_texts(column, file)
    values[zeros] = 0.0
    given = given_texts(column, file) | np.isin(values, given_numbers(file))
    estimates = stand_ins(column, values, mark, given, trained)
    censored = ~np.isnan(estimates)
    values[censored] = estimates[censored]
    beyond = dict(
        sorted(zip(column.texts.filter(censored).to_pylist(), values[censored].tolist(), strict=True))
    )
    spec = ColumnSpec(column.name, "number", unit=unit, decimal=mark, beyond=beyond)
    variable = with_gaps(column, values, file, spec, trained)
    if variable is None:
        return None

    numbers = ~np.isnan(values) & ~censored
    _check_one_unit(column.name, readings.units.filter(numbers))
    other_mark = "," if mark == "." else "."
    grouped = numbers & readings.ambiguous & matches(column.texts, f"[{other_mark}]")
    if (grouped & ~money).any() and not is_settled and file.sep not in (",", None):
        row, text = column.first(grouped)
        raise RegreportError(
            f"In row {row}, {quoted(column.name)} holds {quoted(text)}, and nothing in the file shows "
            f'whether "{other_mark}" is a decimal mark or groups thousands. Give the decimal mark: '
            f'--decimal "{other_mark}" or --decimal "{mark}".'
        )
    if unit == "%":
        _check_no_fractions(column, values, among(readings.units, ["%"]) | censored)
    told = variable.decisions
    told += column.decision("read", "dash_is_zero", zeros, "--na")
    told += column.decision("read", "flags", flagged, "--categorical")
    for decision in column.decision("retyped", "beyond_limit", censored, "--na"):
        pairs = [f"{shortened(text)} → {value:.4g}" for text, value in beyond.items()]
        told.append(replace(decision, values=pairs[:LISTED_VALUES]))
    if mark != file.likely_decimal or mark == "," and file.sep is None:
        reason = "decimal_comma" if mark == "," else "decimal_point"
        told.append(Decision("read", reason, [column.name], option="--decimal"))
    for decision in column.decision("retyped", "thousands", grouped, "--decimal"):
        told.append(replace(decision, rows=[], values=decision.values[:1]))
    if unit:
        told.append(Decision("retyped", "unit", [column.name], values=[unit], option="--categorical"))
    return variable


def presumed_decimal(file: Conventions, trained: ColumnSpec | None) -> str:
    return (file.decimal or trained.decimal) if trained and trained.decimal else file.likely_decimal


def check_finite(variable: Variable, rows: Ints) -> None:
    if variable.labels is None and max(-variable.extent[0], variable.extent[1]) > MAX_MAGNITUDE:
        index = int(np.argmax(np.abs(variable.values) > MAX_MAGNITUDE))
        value = float(variable.values[index])
        size = "infinite" if np.isinf(value) else f"beyond the limit of {MAX_MAGNITUDE:g}"
        raise RegreportError(
            f"In row {rows[index]}, {quoted(variable.name)} is {size}, which no model can use. "
            f"Correct the cell, or read it as missing with --na={value}."
        )


def same_sign(unit: str) -> str:
    return _SAME_CURRENCY.get(unit, unit)


def _check_no_fractions(column: Texts, values: Floats, marked: Bools) -> None:
    """A spreadsheet shows the same value as 45% or as 0.45, by the format of each cell."""
    bare = ~marked & (np.abs(values) > 0)
    sizes = np.abs(values[bare])
    if (sizes < 1).any() and (sizes <= 1).all() and np.nanmax(np.abs(values)) > 1:
        row, text = column.first(bare)
        raise RegreportError(
            f"{quoted(column.name)} holds percentages, but row {row} has {quoted(text)} with no sign, which "
            "may be a fraction. Write the whole column one way."
        )


def _check_one_unit(name: str, units: pa.Array) -> None:
    signs = set(map(same_sign, units.unique().to_pylist())) - {""}
    if len(signs) > 1:
        raise RegreportError(
            f"{quoted(name)} mixes amounts in {listed(sorted(signs))}. "
            "Convert them to one unit, or leave the column out with --exclude."
        )


def _unit(column: Texts, readings: Readings, values: Floats, trained: ColumnSpec | None) -> tuple[str, Bools]:
    """The column's unit, and the texts that letters make no number: the 2k among 900 and 1500, or 1st."""
    numbers = ~np.isnan(values)
    marked = numbers & ~among(readings.units, [""])
    if not marked.any():
        return "", marked
    lettered = marked & ~matches(readings.units, f"^({CURRENCY}|%)$")
    tallies = pc.value_counts(readings.units.filter(marked))
    unit = tallies[int(np.argmax(tallies.field("counts")))]["values"].as_py()
    if trained:
        return unit, lettered & ~among(readings.units, [trained.unit])
    usual = marked & among(readings.units, [unit])
    if not (usual & lettered).any():
        return unit, lettered
    if (
        usual.sum() > FEW_VALUES
        and column.cells(usual) >= 0.9 * column.cells(numbers)
        and not re.match("(?i)th$", unit)
    ):
        return unit, lettered & ~usual
    return "", lettered
