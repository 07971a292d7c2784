"""A table as CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

FORMULA = r"^([\t\r]|[\s\pZ\pC]*[-=+@＝＋－＠])"
# A signed number in any usual dress, or a lone dash for a gap. These compute nothing.
SIGNED_NUMBER = r"^ *(-+|[-+] ?\p{Sc}?[\d.,' \x{a0}\x{202f}]+([eE][-+]?\d+)? ?[%\p{Sc}]?) *$"
NEEDS_QUOTES = b',;"\t\r\n'
BLOCK_ROWS = 1 << 16


def to_csv(frames: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """UTF-8 and comma-separated, a block at a time. Text that would run gets an apostrophe in front."""
    for index, frame in enumerate(frames):
        if not index:
            yield _lines([pa.array([str(name)]) for name in frame.columns])
        for start in range(0, len(frame), BLOCK_ROWS):
            yield _lines([_arrow(column) for _, column in frame.iloc[start : start + BLOCK_ROWS].items()])


def _arrow(column: pd.Series) -> pa.Array:
    # A workbook's column can mix numbers, dates and text.
    return pa.array(column if column.dtype.kind in "iuf" else column.astype("string"))


def _lines(columns: list[pa.Array]) -> bytes:
    quote = False
    for position, cells in enumerate(columns):
        if cells.type in (pa.string(), pa.large_string()):
            # One look at all the bytes spares most columns any matching of patterns.
            raw = _all_bytes(cells)
            quote |= any(byte in raw for byte in NEEDS_QUOTES)
            suspect = not raw.isascii() or any(byte in raw for byte in b"-=+@\t\r")
            if suspect and not _only_numbers(cells, raw):
                columns[position] = _defused(cells)
    # Arrow quotes all text or none, and numbers kept as written are text to it.
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none")
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns, names=[str(i) for i in range(len(columns))]), sink, options)
    return sink.getvalue().to_pybytes()


def _all_bytes(cells: pa.Array | pa.ChunkedArray) -> bytes:
    packed = pa.concat_arrays(cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells])
    return bytes(packed.buffers()[2] or b"")


def _only_numbers(cells: pa.Array, raw: bytes) -> bool:
    """Parsing is several times faster than matching. The letters of -inf would parse too."""
    if raw.translate(None, b"0123456789.eE-+"):
        return False
    try:
        cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _defused(cells: pa.Array) -> pa.Array:
    runs = pc.and_not(
        pc.match_substring_regex(cells, FORMULA), pc.match_substring_regex(cells, SIGNED_NUMBER)
    )
    return pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
