"""The habits of a file as a whole, which settle what one column cannot."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import pyarrow as pa

from regreport.read.cells.dates import read_dates
from regreport.read.cells.declared import Declared
from regreport.read.cells.numbers import read_numbers
from regreport.read.layout.header import mostly_figures
from regreport.settings import Settings

WITNESSES = 3000  # cells that are asked about the decimal mark
_PUNCTUATED = re.compile(r"[.,]\d")
_SLASHED_DATE = re.compile(r"\s*\d\d?[-/]\d\d?[-/]\d\d")


@dataclass(frozen=True)
class Conventions:
    sample: Sequence[Sequence[str]]  # the first cells of each column
    settings: Settings
    sep: str | None = None  # None unless the file is delimited text
    bare_na: bool = False  # the file quotes its labels and leaves NA unquoted, as R does for a gap
    declared: Mapping[str, Declared] = field(default_factory=dict)  # by column

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, if the user gave it or the file shows it."""
        if self.settings.decimal:
            return self.settings.decimal
        share = max(5, WITNESSES // max(1, len(self.sample)))
        witnesses = [
            cell.strip()
            for cells in self._number_columns
            for cell in islice(filter(_PUNCTUATED.search, cells), share)
        ]
        return read_numbers(pa.array(witnesses, pa.string())).evident_mark

    @cached_property
    def likely_decimal(self) -> str:
        if self.sep != ";" and not any("," in "".join(cells) for cells in self.sample):
            return self.settings.decimal or "."
        return self.decimal or ("," if self.sep == ";" else ".")

    @cached_property
    def date_order(self) -> str | None:
        slashed = [cell.strip() for cells in self.sample for cell in filter(_SLASHED_DATE.match, cells)]
        dates = read_dates(pa.array(slashed, pa.string()))
        orders = [order for order in ("dmy", "mdy") if dates.only(order).any()]
        return orders[0] if len(orders) == 1 else None

    def numbers_have(self, spelling: str) -> bool:
        """Whether a column of numbers writes its gaps this way."""
        return any(spelling in map(str.strip, cells) for cells in self._number_columns)

    @cached_property
    def _number_columns(self) -> list[Sequence[str]]:
        return [cells for cells in self.sample if mostly_figures(cells)]
