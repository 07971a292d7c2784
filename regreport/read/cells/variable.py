"""A column once its cells have been interpreted, and before any row is dropped."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from regreport.arrays import Bools, Ints
from regreport.read.names import shortened
from regreport.read.table import tally
from regreport.report.data import Action, ColumnSpec, Decision

LISTED_VALUES = 10
PROBED_TEXTS = 1000
FEW_VALUES = 12  # so few different numbers may be levels


@dataclass
class Variable:
    spec: ColumnSpec
    values: np.ndarray  # numbers with NaN for a gap, or places in `labels` with -1 for a gap
    labels: pa.Array | None = None
    decisions: list[Decision] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def gaps(self) -> Bools:
        return np.isnan(self.values) if self.labels is None else self.values < 0

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest number; NaN if there is none."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def counts(self) -> Ints:
        """The rows of each label."""
        return np.bincount(self.values + 1, minlength=len(self.labels or ()) + 1)[1:]

    def only(self, kept: Bools) -> "Variable":
        return self if kept.all() else replace(self, values=self.values[kept])


@dataclass(frozen=True)
class Texts:
    """A column as its different texts, so that each is interpreted once however many rows hold it."""

    name: str
    texts: pa.Array
    places: Ints  # of each row's text
    rows: Ints
    dash_is_zero: bool = False

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.places, minlength=len(self.texts))

    @cached_property
    def commonest(self) -> pa.Array:
        return self.texts.take(np.argsort(-self.counts, kind="stable")[:PROBED_TEXTS])

    def cells(self, chosen: Bools) -> int:
        return int(self.counts[chosen].sum())

    def first(self, chosen: Bools) -> tuple[int, str]:
        """The first row that holds one of the chosen texts, and that text."""
        index = int(np.argmax(chosen[self.places]))
        return int(self.rows[index]), self.texts[int(self.places[index])].as_py()

    def decision(self, action: Action, reason: str, chosen: Bools, option: str) -> list[Decision]:
        """A line of the ledger that names the chosen texts and their rows, if there are any."""
        if not self.cells(chosen):
            return []
        values = list(dict.fromkeys(map(shortened, self.texts.filter(chosen)[:LISTED_VALUES].to_pylist())))
        return [Decision(action, reason, [self.name], *tally(self.rows[chosen[self.places]]), values, option)]
