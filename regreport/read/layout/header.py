"""Find the header among a sheet's first rows, below any titles and above any units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

from regreport.errors import RegreportError
from regreport.read.table import LISTED_ROWS, check_width
from regreport.report.data import Decision

Row = Sequence[str]
TELLING_COLUMNS = 300  # enough to tell a header from a record
MAX_TITLE_ROWS = 100
_FIGURE = re.compile(
    r"(?:[A-Z]{3} |[A-Z]{0,2}\$)?[^\w\[<>#]{0,4}\d[\d\s.,:/'’-]{0,40}(?:[eE][-+]?\d+)?(?:\W{0,3}| [A-Z]{3})"
)
_NO_VALUE = re.compile(r"\W*|#.*|n\W?a\W?|nan|null|none|missing|unknown", re.IGNORECASE)
_MARKED = re.compile(r"[<>≤≥].+|ND|BDL|-?[\d.,]+ ?(?:[a-z]{1,3}|[EPR]|[(\[]\w{1,2}[)\]])")
_BRACKETED = re.compile(r"[(\[（].*[)\]）]")


@dataclass(frozen=True)
class Layout:
    header: list[str]
    start: int  # the index of the first row below it
    ledger: list[Decision]


def is_figure(cell: str) -> bool:
    """Loosely, a number or a date: enough to tell a record from a heading."""
    return _FIGURE.fullmatch(cell.strip()) is not None


def is_reading(cell: str) -> bool:
    """A figure, or what stands in a record for one: a limit such as <0.5, or a flagged figure."""
    return is_figure(cell) or _MARKED.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    return not is_figure(cell) and _NO_VALUE.fullmatch(cell.strip()) is None


def mostly_figures(cells: Sequence[str]) -> bool:
    values = list(islice((cell for cell in reversed(cells) if not _NO_VALUE.fullmatch(cell.strip())), 15))
    return 2 * sum(map(is_figure, values)) > len(values)


def find_layout(head: Sequence[Row]) -> Layout:
    written = [index for index, row in enumerate(head) if "".join(row).strip()]
    if not written:
        raise RegreportError("The table is empty. Check that this is the right file, and save it again.")
    check_width(max(_filled(head[index]) for index in written[:5]))
    body = [head[index] for index in written[len(written) // 3 :]]
    columns = list(zip_longest(*(row[:TELLING_COLUMNS] for row in body), fillvalue=""))
    numeric = [position for position, cells in enumerate(columns) if mostly_figures(cells)]
    typical = sorted(map(_filled, body))[len(body) * 2 // 3]

    candidates = written[:MAX_TITLE_ROWS]
    place = next((p for p, index in enumerate(candidates) if _spans(head[index], typical)), 0)
    if place and _is_record(head[written[place]], numeric) and _words(head[written[place - 1]], numeric):
        place -= 1  # a header with many blank names
    place = _skip_wide_titles(head, candidates, place, numeric)
    at = written[place]
    titles, header = written[:place], list(head[at])
    ledger = []

    if _is_record(header, numeric) and not _counts_up([_cell(header, position) for position in numeric]):
        return Layout([""] * len(header), at, [*_about("title_rows", titles), Decision("read", "no_header")])
    if titles and titles[-1] == at - 1 and _needs_upper_row(header, head[at - 1]):
        header = _joined(head[titles.pop()], header)
        ledger = _about("two_row_header", [at - 1, at])
    start = at + 1
    while start < min(len(head) - 1, at + 3) and _is_units(head[start], numeric, head[start + 1 :]):
        start += 1
    units = _about("units_row", list(range(at + 1, start)))
    return Layout(header, start, [*_about("title_rows", titles), *ledger, *units])


def _skip_wide_titles(head: Sequence[Row], written: list[int], place: int, numeric: list[int]) -> int:
    """A title can be as wide as a narrow table, as "Exported, 2024" is; a better header then follows."""
    for later in range(place + 1, min(len(written) - 1, place + 20)):
        row, current = head[written[later]], head[written[place]]
        if not numeric or _words(row, numeric) < len(numeric):
            # Two records in a row are the table itself; one may be a title such as "Year, 2024".
            if all(_is_record(head[i], numeric) for i in written[later : later + 4]):
                break
            continue
        apart = written[later] > written[later - 1] + 1
        is_fuller = _filled(row) > _filled(current) + (not _cell(current, 0))
        is_wordier = _words(current, numeric) < len(numeric) and len(numeric) > 1
        if is_fuller or _filled(row) == _filled(current) and (apart or is_wordier) and row != current:
            place = later
    return place


def _spans(row: Row, typical: int) -> bool:
    if _cell(row, 0).startswith("# "):
        return _filled(row) == typical > 2
    unnamed_index = not _cell(row, 0)
    return _filled(row) + unnamed_index >= max(min(2, typical), 0.6 * typical)


def _is_record(row: Row, numeric: list[int]) -> bool:
    return not _words(row, numeric) and any(is_figure(_cell(row, position)) for position in numeric)


def _counts_up(cells: list[str]) -> bool:
    """Years, wavelengths and 0, 1, 2 are names, not a first record."""
    try:
        numbers = [float(cell) for cell in cells if cell]
    except ValueError:
        return all(re.search(r"\d[-/:]\d", cell) for cell in cells if cell)
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return (
        steps == {1.0}
        or len(numbers) >= 3
        and len(steps) == 1 != 0 not in steps
        or (len(numbers) >= 8 and (min(steps) > 0 or max(steps) < 0))
    )


def _is_units(row: Row, numeric: list[int], below: Sequence[Row]) -> bool:
    """Not if it has a label that the records have: its numbers are then just still to come."""
    cells = [_cell(row, position) for position in numeric]
    if any(map(is_reading, cells)):
        return False
    labels = [(p, cell.strip()) for p, cell in enumerate(row) if p not in numeric and is_word(cell)]
    records = [other for other in below if _is_record(other, numeric)]
    if any(_cell(other, position) == label for position, label in labels for other in records):
        return False
    is_marked = any(cell in ("%", "$", "€", "£", "°") or _BRACKETED.fullmatch(cell) for cell in cells)
    return is_marked or sum(map(is_word, cells)) > 1


def _needs_upper_row(header: Row, upper: Row) -> bool:
    names = [cell.strip() for cell in header]
    repeats = len(set(filter(None, names))) < _filled(header)
    fills_a_blank = any(_cell(upper, position) and not name for position, name in enumerate(names))
    return _filled(upper) > 1 and (repeats or fills_a_blank)


def _joined(upper: Row, lower: Row) -> list[str]:
    """A merged cell keeps its text in its first column only."""
    names, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        names.append(f"{above.strip() or group} {below}" if below.strip() else above)
        group = (above.strip() or group) if below.strip() else ""
    return names


def _about(reason: str, indices: list[int]) -> list[Decision]:
    rows = [index + 1 for index in indices[:LISTED_ROWS]]
    return [Decision("read", reason, count=len(indices), rows=rows)] if indices else []


def _words(row: Row, numeric: list[int]) -> int:
    return sum(is_word(_cell(row, position)) for position in numeric)


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _cell(row: Row, position: int) -> str:
    return row[position].strip() if position < len(row) else ""
