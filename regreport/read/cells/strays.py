"""The cells among numbers or dates that have no value: gaps, and stray words."""

import numpy as np
import pyarrow as pa

from regreport.arrays import Bools, Floats, Ints
from regreport.read.cells.arrow import PLAIN_GAPS, among, matches, number_text
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.gaps import gaps_among_numbers
from regreport.read.cells.numbers import read_numbers
from regreport.read.cells.variable import FEW_VALUES, Texts, Variable
from regreport.read.table import tally
from regreport.report.data import ColumnSpec, Decision

STRAY_SHARE = 0.2


def with_gaps(
    column: Texts, values: Floats, file: Conventions, spec: ColumnSpec, trained: ColumnSpec | None
) -> Variable | None:
    """None if too many texts have no value for the column to be of this kind."""
    values = np.where(given_texts(column, file) & (spec.kind == "date"), np.nan, values)
    found = ~np.isnan(values)
    gaps = ~found & gaps_among_numbers(column.texts, file.settings.na)
    strays = ~found & ~gaps
    if trained:
        if column.cells(strays) > max(2, column.cells(found)):
            return None
    elif not _are_few(column, found, strays):
        return None
    spelled = gaps & ~among(column.texts, PLAIN_GAPS)
    decisions = [
        *column.decision("read", "missing_spellings", spelled, "--categorical"),
        *column.decision("retyped", "stray_words", strays, "--categorical"),
    ]
    return Variable(spec, values[column.places], None, decisions)


def without_given_gaps(variable: Variable, rows: Ints, file: Conventions) -> Variable:
    """--na -999 also means -999.0, and --na inf both infinities."""
    if not file.settings.na or variable.spec.kind != "number":
        return variable
    codes = given_numbers(file)
    coded = np.isin(variable.values, [*codes, *-codes[np.isinf(codes)]])
    if not coded.any():
        return variable
    found = [number_text(code) for code in np.unique(variable.values[coded]).tolist()]
    told = Decision("read", "given_missing", [variable.name], *tally(rows[coded]), found, "--na")
    return Variable(
        variable.spec, np.where(coded, np.nan, variable.values), None, [*variable.decisions, told]
    )


def given_texts(column: Texts, file: Conventions) -> Bools:
    return among(column.texts, [word.strip() for word in file.settings.na])


def given_numbers(file: Conventions) -> Floats:
    if not file.settings.na:
        return np.empty(0)
    return read_numbers(pa.array([word.strip() for word in file.settings.na])).under(file.likely_decimal)


def _are_few(column: Texts, found: Bools, strays: Bools) -> bool:
    good, bad = column.cells(found), column.cells(strays)
    if good <= bad:
        return False
    if found.sum() > FEW_VALUES:
        return bad <= STRAY_SHARE * (good + bad) or strays.sum() <= 3
    # Among 0, 1 and 2, a recurring "3+" is one more level.
    is_level = strays & (column.counts > 2) & matches(column.texts, r"\d")
    return not is_level.any() and bad <= max(1, STRAY_SHARE / 2 * (good + bad))
