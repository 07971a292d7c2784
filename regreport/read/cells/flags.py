"""The footnote marks that statistical offices put after a figure: 51.2 p, 51.2*, 51.2 (e), 51.2 [1]."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools
from regreport.read.cells.arrow import matches
from regreport.read.cells.numbers import read_numbers
from regreport.read.cells.variable import FEW_VALUES, Texts
from regreport.report.data import ColumnSpec

_SIGN = r" ?(?:[*†‡§]{1,3}|[ᵃᵇᶜᵈᵉᵖʳ]+|\[\w{1,3}\]|\((?:[a-zA-Z]{1,2}|\d)\))"
_LETTERS = r"[ \x{a0}](?:[bcdefnprsuz]{1,3}|[EPR])"  # Eurostat's, and the usual three in capitals
_FLAGGED = rf"([\d%])(?:{_SIGN}|{_LETTERS})$|(\.\d+)[epr]$"
UNIT_SHARE = 0.9  # letters that follow this many of the figures are their unit


def without_flags(column: Texts, mark: str, trained: ColumnSpec | None) -> tuple[pa.Array, Bools]:
    """The texts with their flags cut off, and which of them had one."""
    texts = column.texts
    flagged = matches(texts, _FLAGGED)
    if not flagged.any():
        return texts, flagged
    bare = pc.replace_substring_regex(texts, _FLAGGED, r"\1\2")
    values = read_numbers(bare).under(mark)
    found = np.isfinite(values)
    flagged &= found
    lettered = flagged & ~matches(texts, f"{_SIGN}$")
    if trained:
        flagged &= ~lettered | (not trained.unit.isalpha())
    elif len(np.unique(values[found])) <= FEW_VALUES:  # 1 b and 2* are classes
        flagged[:] = False
    elif lettered.any() and not _are_flags(column, values, lettered):
        flagged &= ~lettered
    return pc.if_else(flagged, bare, texts), flagged


def _are_flags(column: Texts, values: np.ndarray, lettered: Bools) -> bool:
    """Not the s of seconds, nor the b of billions or the p of pence, whose figures are of another size."""
    found = np.isfinite(values)
    units = read_numbers(column.texts).units
    if (found & ~lettered & matches(units, "^[a-zA-Z]")).any():
        return False
    if column.cells(lettered) >= UNIT_SHARE * column.cells(found):
        return len(units.filter(lettered).unique()) > 1
    plain = np.abs(values[found & ~lettered])
    return bool(plain.min() / 3 <= np.median(np.abs(values[lettered])) <= plain.max() * 3)
