"""Read a large, regular UTF-8 file with Arrow, straight into numbers.

This gives the very Table that `delimited` would, or declines. The layout and the conventions come from
the same first rows, and a column is typed only if `plain_numbers` would accept every cell.
The last rows, where notes and totals break the pattern, are read the careful way and appended.
"""

import io
import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from regreport.errors import RegreportError
from regreport.read.cells.arrow import PLAIN_GAPS, Cells, blank, is_text
from regreport.read.cells.codes import PADDED
from regreport.read.cells.numbers import plain_numbers
from regreport.read.formats.delimited import Head, finish, read_head, read_last_rows
from regreport.read.names import clean_name
from regreport.read.table import HEAD_ROWS, Table
from regreport.settings import Settings

BLOCK_BYTES = 1 << 19  # stays in cache, and Arrow reads some dozens of blocks ahead
BLOCK_ROWS = 1000  # at least, so that a wide table is not cut into crumbs
ATTEMPTS = 4
LAST_LINES = 100
MAX_LINE_BYTES = 1 << 20


def read_stream(
    file: BinaryIO, settings: Settings, every_row: bool, verbatim: Collection[str]
) -> Table | None:
    """The `verbatim` columns stay text; with `every_row`, all do."""
    raw = b"".join(islice(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 2 * HEAD_ROWS))
    if max(raw.count(b"\n"), raw.count(b"\r")) < HEAD_ROWS:
        return None
    try:
        text = raw.decode("utf-8-sig")
        head = read_head(text, settings)
    except (UnicodeDecodeError, RegreportError):
        return None
    named = len(head.layout.header)
    width = len(head.rows[-1])
    regular = len(head.rows) == HEAD_ROWS and next(head.rest, None) is not None and 1 < named <= width
    if not regular or head.padded or not head.sep.isascii() or "\0" in text:
        return None

    start = len(raw) - len(text[head.body_offset :].encode())
    stop, ending = _last_lines(file)
    if stop <= start or b"\0" in ending or b"\x1a" in ending:
        return None
    try:
        last_rows, lengths = read_last_rows(ending.decode(), head, every_row)
    except (UnicodeDecodeError, RegreportError):
        return None
    mark = head.conventions.likely_decimal
    plain = set() if every_row else _plain_columns(head, verbatim)
    numeric = {position for position in plain if plain_numbers(last_rows[position], mark) is not None}
    for attempt in range(ATTEMPTS):
        try:
            columns = _read_columns(file, range(start, stop), head, numeric, last_rows, every_row)
        except pa.ArrowInvalid as error:
            culprit = re.match(r"In CSV column #(\d+)", str(error))
            if culprit is None or int(culprit[1]) not in numeric:  # a ragged row, or another encoding
                return None
            # A word among the numbers: that column stays text, and in the end all do.
            numeric = numeric - {int(culprit[1])} if attempt < ATTEMPTS - 2 else set()
            continue
        count = len(columns[0]) - len(lengths)
        # Arrow forgives a quotation that is still open where its part ends.
        is_cut = is_text(columns[-1]) and re.search("[\r\n]", columns[-1][count - 1].as_py())
        if is_cut or not all(blank(cells).all() for cells in columns[named:]):
            return None
        return finish(head, columns[:named], np.append(np.full(count, named), lengths), every_row)
    return None


def _last_lines(file: BinaryIO) -> tuple[int, bytes]:
    """Where they start, and their bytes."""
    size = file.seek(0, io.SEEK_END)
    file.seek(max(0, size - MAX_LINE_BYTES))
    lines = b"".join(file.read().splitlines(keepends=True)[1:][-LAST_LINES:])
    return size - len(lines), lines


def _plain_columns(head: Head, verbatim: Collection[str]) -> set[int]:
    mark = head.conventions.likely_decimal
    return {
        position
        for position, (name, cells) in enumerate(
            zip(head.layout.header, head.conventions.sample, strict=False)
        )
        if not any(
            clean_name(name).startswith(word) or word.startswith(clean_name(name)) for word in verbatim
        )
        and mark != head.sep
        and not _may_be_codes(cells)
        and plain_numbers(pa.chunked_array([cells[:50]], pa.string()), mark) is not None
    }


def _may_be_codes(cells: Sequence[str]) -> bool:
    """Their leading zeros, which may come only further down, would be lost in a number."""
    written = {cell.strip() for cell in cells}.difference(PLAIN_GAPS)
    if not all(map(str.isdecimal, written)):
        return False
    widths = set(map(len, written))
    return widths != {1} and (len(widths) == 1 or any(re.match(PADDED, cell) for cell in written))


def _read_columns(
    file: BinaryIO, part: range, head: Head, numeric: set[int], last_rows: list[Cells], every_row: bool
) -> list[Cells]:
    block = max(BLOCK_BYTES, min(BLOCK_ROWS * len(",".join(head.rows[-1])), 16 * BLOCK_BYTES))
    names = [str(position) for position in range(len(head.rows[-1]))]
    reader = csv.open_csv(
        pa.PythonFile(file, "r").get_stream(part.start, len(part)),
        csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
        csv.ParseOptions(delimiter=head.sep, newlines_in_values=True, ignore_empty_lines=every_row),
        csv.ConvertOptions(
            column_types={name: pa.float64() if int(name) in numeric else pa.string() for name in names},
            null_values=PLAIN_GAPS,
            decimal_point=head.conventions.likely_decimal,
        ),
    )
    # Each batch is copied to its final place and freed, so the numbers are in memory once.
    numbers = {position: np.empty(0) for position in numeric}
    texts: list[list[pa.Array]] = [[] for _ in names]
    count = capacity = 0
    extra = len(last_rows[0])
    for batch in reader:
        end = count + len(batch)
        if end + extra > capacity:  # untouched pages cost nothing
            capacity = extra + max(2 * end, int(1.2 * len(batch) * len(part) / block))
            for position, values in numbers.items():
                numbers[position] = np.empty(capacity)
                numbers[position][:count] = values[:count]
        for position, cells in enumerate(batch.columns):
            if position in numbers:
                numbers[position][count:end] = cells.to_numpy(zero_copy_only=False)
            else:
                texts[position].append(cells)
        count = end
    for position, cells in enumerate(last_rows):
        if position in numbers:
            numbers[position][count : count + extra] = plain_numbers(cells, head.conventions.likely_decimal)
        else:
            texts[position] += cells.chunks
    count += extra
    return [
        pa.chunked_array([numbers[i][:count]]) if i in numbers else pa.chunked_array(chunks, pa.string())
        for i, chunks in enumerate(texts)
    ]
