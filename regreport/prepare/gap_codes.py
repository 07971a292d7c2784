"""Numbers such as -999 or 9999 that a file writes in place of a gap."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats, Ints
from regreport.read.cells.arrow import number_text
from regreport.read.cells.variable import Variable
from regreport.read.table import tally
from regreport.report.data import Decision

FAR = 3  # a code is this many times as large as any true value on its side of zero
_CODE = re.compile(r"-?(9+[6-9]|88+|77+)(\.9+)?|-[1-9]")


def find_gap_codes(variable: Variable) -> list[float]:
    if variable.spec.kind != "number" or not any(map(may_be_code, variable.extent)):
        return []
    values, counts = np.unique(variable.values[~variable.gaps], return_counts=True)
    above = _codes_at_end(values, counts)
    rest = len(values) - above
    below = _codes_at_end(-values[:rest][::-1], counts[:rest][::-1], sign=-1)
    return [*values[:below].tolist(), *values[rest:].tolist()]


def without_codes(variable: Variable, codes: Sequence[float], rows: Ints) -> Variable:
    if not codes or not (coded := np.isin(variable.values, codes)).any():
        return variable
    found = [number_text(code) for code in np.unique(variable.values[coded]).tolist()]
    told = Decision("read", "gap_codes", [variable.name], *tally(rows[coded]), found, "--as-written")
    spec = replace(variable.spec, gap_codes=list(codes))
    return Variable(spec, np.where(coded, np.nan, variable.values), None, [*variable.decisions, told])


def may_be_code(value: float) -> bool:
    return bool(np.isfinite(value) and _CODE.fullmatch(number_text(value)))


def _codes_at_end(values: Floats, counts: Ints, sign: int = 1) -> int:
    """How many of the last of the rising `values` are codes. With `sign` -1, they are the file's, negated."""
    found = 0
    for taken in range(1, len(values) - 1):
        code, rest = float(values[-taken]), values[:-taken]
        if code <= 0 or not may_be_code(sign * code):
            break
        if counts[-taken:].sum() >= 2 and _stands_apart(code, rest, sign):
            found = taken
    return found


def _stands_apart(code: float, rest: Floats, sign: int) -> bool:
    if code < 10:  # a small negative number is a code only well below values that are never negative
        return bool(
            rest[-1] <= 0 and code - rest[-1] > 5 * np.median(np.diff(rest)) and (code > 1 or len(rest) > 12)
        )
    are_prices = np.mean([number_text(value).endswith("9") for value in rest[-20:].tolist()]) > 0.5
    return bool(code >= FAR * rest[-1] and not (sign > 0 and are_prices))
