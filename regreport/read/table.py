"""The records of a file under their column names, before any cell is interpreted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from regreport.arrays import Bools, Ints
from regreport.errors import RegreportError
from regreport.read.cells.arrow import Cells, as_text, blank, is_text, mask
from regreport.read.names import quoted
from regreport.report.data import Decision

if TYPE_CHECKING:
    from regreport.read.cells.conventions import Conventions

MAX_COLUMNS = 12_000
MAX_CELL = 100_000  # characters
HEAD_ROWS = 300  # the layout and the file's conventions are settled from this many rows
LISTED_ROWS = 10


@dataclass
class Table:
    columns: dict[str, Cells]
    rows: Ints  # as a spreadsheet numbers them
    ledger: list[Decision]
    conventions: "Conventions"
    notes: dict[str, Decision] = field(default_factory=dict)  # enter the ledger only if their column is used
    headings: dict[str, str] = field(default_factory=dict)  # each name as the file wrote it

    @property
    def unnamed(self) -> list[str]:
        return [
            name for decision in self.ledger if decision.reason == "blank_header" for name in decision.columns
        ]

    def margin_notes(self) -> list[str]:
        """Columns with no name and few cells: remarks beside the table."""
        return [
            name for name in self.unnamed if name in self.columns and blank(self.columns[name]).mean() > 0.5
        ]

    def drop_rows(self, reasons: Sequence[tuple[str | None, Bools]]) -> None:
        """A row is entered in the ledger under the first reason that applies, unless that is None."""
        kept = np.ones(len(self.rows), dtype=bool)
        for reason, dropped in reasons:
            if reason and (dropped & kept).any():
                self.ledger.append(Decision("dropped_rows", reason, [], *tally(self.rows[dropped & kept])))
            kept &= ~dropped
        count = int(kept.sum())
        for name, cells in self.columns.items():
            self.columns[name] = cells[:count] if kept[:count].all() else cells.filter(kept)
        self.rows = self.rows[kept]

    def check_cell_sizes(self) -> None:
        for name, cells in self.columns.items():
            if is_text(cells) and cells.nbytes > MAX_CELL:
                long = mask(pc.greater(pc.utf8_length(as_text(cells)), MAX_CELL))
                if long.any():
                    raise cell_too_long(f"row {self.rows[long][0]} of {quoted(name)}")


def tally(rows: Ints) -> tuple[int, list[int]]:
    """A Decision's `count` and `rows`."""
    return len(rows), rows[:LISTED_ROWS].tolist()


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise RegreportError(
            f"The table has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Save just the columns that "
            "you need. If its records run across the page, turn it so that each record is a row."
        )


def cell_too_long(place: str) -> RegreportError:
    return RegreportError(
        f"A cell in {place} is longer than {MAX_CELL:,} characters, which is the limit. "
        "Look there for a quotation mark that is never closed, or remove the column."
    )
