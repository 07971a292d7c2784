"""Read delimited text the careful way, which copes with rows of any shape."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Ints
from regreport.errors import RegreportError
from regreport.read.cells.arrow import Cells, is_text, mask
from regreport.read.cells.conventions import Conventions
from regreport.read.formats.dialect import separator, single_spaced
from regreport.read.layout.header import Layout, Row, find_layout, is_figure
from regreport.read.layout.sheet import assemble, sample_of
from regreport.read.table import HEAD_ROWS, MAX_COLUMNS, Table, cell_too_long, check_width, tally
from regreport.report.data import Decision
from regreport.settings import Settings

BATCH_CELLS = 200_000
PROBED_CELLS = 1000
_END = "\uffff\ufffe"  # a last line that only an unclosed quotation mark can swallow
_SEP_NAMES = {";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}


@dataclass(frozen=True)
class Head:
    """What the first rows say about the file."""

    rows: list[Row]
    layout: Layout
    conventions: Conventions
    sep: str
    padded: bool  # spaces follow the separators, so that a quoted cell does not begin with its quotation mark
    body_offset: int  # in characters
    rest: Iterator[Row]


def read_head(text: str, settings: Settings) -> Head:
    sep, skipped = separator(text, settings)
    stream = io.StringIO(text, newline="")
    stream.seek(skipped)
    padded = sep == " " or re.search(f'{re.escape(sep)} +"[^"{re.escape(sep)}]', text[:10_000]) is not None
    records = _records(map(single_spaced, stream) if sep == " " else stream, sep, padded)
    rows, offsets = [], [skipped]
    for row in islice(records, HEAD_ROWS):
        check_width(len(row) if len(row) > 4 * MAX_COLUMNS else 0)  # Excel may pad a row to 16,384 cells
        rows.append(row)
        offsets.append(stream.tell())
    layout = _with_row_names(find_layout(rows), rows)
    if sep != ",":
        told = Decision("read", "separator", values=[_SEP_NAMES.get(sep, sep), sep], option="--sep")
        layout = replace(layout, ledger=[told, *layout.ledger])
    conventions = Conventions(sample_of(rows, layout), settings, sep, _has_bare_na(text[: offsets[-1]], sep))
    return Head(rows, layout, conventions, sep, padded, offsets[layout.start], records)


def read_text(text: str, settings: Settings, every_row: bool) -> Table:
    head = read_head(text.rstrip("\0\x1a"), settings)  # old systems mark the end of a file with these
    records = chain(head.rows[head.layout.start :], head.rest)
    return finish(head, *_columns(records, len(head.layout.header), every_row), every_row)


def read_last_rows(text: str, head: Head, every_row: bool) -> tuple[list[Cells], Ints]:
    records = _records(io.StringIO(text, newline=""), head.sep, head.padded)
    return _columns(records, len(head.layout.header), every_row)


def finish(head: Head, columns: list[Cells], lengths: Ints, every_row: bool) -> Table:
    """`lengths` counts the cells of each row below the header."""
    _check_quotations(columns, head)
    table = assemble(head.layout, columns, head.conventions, every_row)
    _check_lengths(table, lengths[table.rows - head.layout.start - 1], head.layout.header)
    return table


def _columns(records: Iterator[Row], width: int, every_row: bool) -> tuple[list[Cells], Ints]:
    if every_row and width > 1:
        records = filter(None, records)  # an empty line holds no record, not even an empty one
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lengths: list[int] = []
    while batch := list(islice(records, BATCH_CELLS // width + 1)):
        lengths += [len(row) if len(row) <= width or "".join(row[width:]).strip() else width for row in batch]
        columns = chain(zip_longest(*batch, fillvalue=""), iter(lambda: [""] * len(batch), None))
        for chunk, cells in zip(chunks, columns, strict=False):
            chunk.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], np.array(lengths, dtype=int)


def _records(lines: Iterator[str], sep: str, padded: bool) -> Iterator[Row]:
    number = 1
    try:
        for row in csv.reader(chain(lines, [_END]), delimiter=sep, skipinitialspace=padded):
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise RegreportError(
                    f"A quotation mark in row {number} is never closed, so the file may be truncated. "
                    "Copy or export it again, or close the quotation."
                )
            yield row
            number += 1
    except csv.Error:
        raise cell_too_long(f"row {number}") from None


def _has_bare_na(text: str, sep: str) -> bool:
    quotes_labels = text.startswith('"') and text.count('"') >= 2 * text.count("\n") and '"NA"' not in text
    return quotes_labels and any(f"{sep}NA{end}" in text for end in (sep, "\n", "\r"))


def _with_row_names(layout: Layout, rows: list[Row]) -> Layout:
    """R's write.table gives the column of row names no place in the header."""
    body = [row for row in rows[layout.start :] if row]
    longer = len(body) > 1 and all(len(row) == len(layout.header) + 1 for row in body)
    if longer and all(row[-1].strip() for row in body) and len({row[0] for row in body}) == len(body):
        # An unquoted decimal comma also makes each row one longer, but seldom after a name or a counter.
        firsts = [row[0].strip() for row in body]
        if not any(first.lstrip("-").isdecimal() for first in firsts) or _ascend(firsts):
            return replace(layout, header=["", *layout.header])
    return layout


def _ascend(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and cells == sorted(cells, key=lambda cell: (len(cell), cell))


def _check_quotations(columns: list[Cells], head: Head) -> None:
    """Two stray quotation marks in a column make one cell of all the rows between them."""
    for position, cells in enumerate(columns):
        if not is_text(cells):
            continue
        places = np.flatnonzero(mask(pc.match_substring(cells, "\n")))[:PROBED_CELLS]
        for place in places.tolist():
            first, *between, last = (line.split(head.sep) for line in cells[place].as_py().split("\n"))
            whole = all(len(row) >= len(columns) for row in between)
            fits = len(first) == len(columns) - position and len(last) == position + 1
            if whole and fits and any(map(is_figure, first[1:] + last[:-1])):
                raise RegreportError(
                    f"A quotation mark in row {head.layout.start + place + 1} is not closed in its own cell, "
                    "and swallows rows below it. Remove the mark, or close the quotation."
                )


def _check_lengths(table: Table, lengths: Ints, header: list[str]) -> None:
    long = lengths > len(header)
    if long.any():
        raise RegreportError(
            f"Row {table.rows[long][0]} has {lengths[long][0]} cells, but the header has {len(header)}. "
            "Put quotation marks round any cell that holds the separator, or give the right one with --sep."
        )
    named = max((position + 1 for position, name in enumerate(header) if name.strip()), default=len(header))
    short = lengths < named
    # Some programs leave off the empty cells at the end of a row, but then not just in the last row.
    if len(short) > 1 and short[-1] and short.sum() == 1:
        raise RegreportError(
            f"The last row, row {table.rows[-1]}, has {lengths[-1]} of its {named} cells, so the file looks "
            "truncated. Copy or export it again, or delete that row."
        )
    if short.any() and len(header) > 1:
        table.ledger.append(Decision("read", "short_rows", [], *tally(table.rows[short]), option="--sep"))
