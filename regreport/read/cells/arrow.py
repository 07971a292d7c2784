"""A column's cells as an Arrow array, whichever format they came from."""

import datetime
import re
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats, Ints

Cells: TypeAlias = pa.ChunkedArray
EXACT_INTEGERS = 2**53
# Near enough to all letters, for a character class. \pL takes milliseconds to compile, on every call.
LETTERS = r"a-zA-Z\x{aa}-\x{2af}\x{370}-\x{1fff}\x{3040}-\x{d7af}"
PLAIN_GAPS = ("", "NA", "NaN", "nan")  # what programs write for a gap; too usual for a line in the ledger


def is_text(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def is_number(cells: Cells) -> bool:
    kind = cells.type
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def floats(cells: Cells) -> Floats:
    """NaN for gaps. Where it can, this shares the cells' memory, so never write to it."""
    if pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string())  # the direct cast is not correctly rounded
    return cells.cast(pa.float64(), safe=False).to_numpy()


def mask(flags: Any) -> Bools:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def matches(texts: Any, pattern: str) -> Bools:
    return mask(pc.match_substring_regex(texts, pattern))


def among(texts: Any, words: Any) -> Bools:
    return mask(pc.is_in(texts, pa.array(list(words), texts.type)))


def as_text(cells: Cells) -> Cells:
    """What a person would see in each cell, with "" for a gap."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        values = floats(cells)
        long = (np.abs(values) >= 1e10) & (np.abs(values) <= EXACT_INTEGERS) & (values == np.rint(values))
        if long.any():  # Arrow would write an account number with an exponent
            whole = pa.array(np.where(long, values, 0).astype(np.int64)).cast(pa.string())
            cells = pc.if_else(long, whole, cells.cast(pa.string()))
    elif pa.types.is_timestamp(cells.type):
        cells = pc.replace_substring_regex(cells.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    elif pa.types.is_duration(cells.type):
        cells = from_objects(cells.to_pylist())
    try:
        return cells.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:  # lists, bytes and the like
        return pa.chunked_array([[cell_text(value) for value in cells.to_pylist()]], pa.large_string())


def distinct(cells: Cells) -> tuple[pa.Array, Ints]:
    """The different texts, without spaces at their ends, and each cell's place among them."""
    encoded = as_text(cells).combine_chunks().dictionary_encode()
    return pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy()


def blank(cells: Cells) -> Bools:
    if is_text(cells):
        return among(pc.utf8_trim_whitespace(as_text(cells)), PLAIN_GAPS)
    return mask(pc.is_null(cells, nan_is_null=True))


def equal(cells: Cells, text: str) -> Bools:
    """Which cells hold this text. A number equals no text, and a gap equals the empty one."""
    if not is_text(cells):
        return blank(cells) & (not text.strip())
    return among(pc.utf8_trim_whitespace(as_text(cells)), [text.strip()])


def rewrite(texts: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    """Apply `change` to just the texts that match, which keeps Python off the ordinary ones."""
    chosen = pc.match_substring_regex(texts, pattern)
    changed = [change(text) for text in texts.filter(chosen).to_pylist()]
    return pc.replace_with_mask(texts, chosen, pa.array(changed, texts.type)) if changed else texts


def from_objects(values: Sequence[Any]) -> Cells:
    """Numbers if every value is a number or a gap; otherwise text."""
    kinds = set(map(type, values))
    if kinds <= {float, int, type(None)} or kinds <= {float, int, str} and not any(map(_is_word, values)):
        numbers = np.array([None if value == "" else value for value in values] if str in kinds else values)
        if numbers.dtype.kind != "O" or not any(type(v) is int and abs(v) > EXACT_INTEGERS for v in numbers):
            return pa.chunked_array([numbers.astype(float) if numbers.dtype.kind == "O" else numbers])
    return pa.chunked_array([[cell_text(value) for value in values]], pa.string())


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None:
        return ""
    if isinstance(value, Real) and not isinstance(value, int):
        text = number_text(float(value))
        # A true number must not be mistaken for digits grouped by a point.
        return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").removesuffix(".")
        return "-" * (value.days < 0) + clock
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def number_text(number: float) -> str:
    """One spelling for each number, so that 1 and 1.0 are the same label."""
    if number != number:
        return ""
    return str(int(number)) if number.is_integer() and abs(number) <= EXACT_INTEGERS else repr(number)


def _is_word(value: Any) -> bool:
    return type(value) is str and value != ""
