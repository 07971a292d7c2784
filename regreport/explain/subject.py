"""One column in one model: the values that are compared, and what is predicted at them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Column, Dataset
from regreport.design.matrix import Product
from regreport.design.terms import SEASONS, Part, Term
from regreport.explain.averages import Averages, Predicted
from regreport.explain.evidence import Evidence
from regreport.explain.rows import Distribution, level_counts
from regreport.explain.together import Together
from regreport.inference.classification import is_rare
from regreport.report.effects import Difference, Value

MAX_LEVELS = 24
FEW_VALUES = 6
COMMON = 0.02  # the share of the rows that a level needs to be singled out


@dataclass(frozen=True)
class Subject:
    """A column, with its twins, in one model."""

    members: Sequence[str]
    data: Dataset  # with its gaps
    averages: Averages
    evidence: Evidence
    sets: Sequence[Sequence[str]]  # of all the columns and their twins
    from_reference: bool = False  # the reader chose the reference level, or asked about this column

    @property
    def name(self) -> str:
        return self.members[0]

    @property
    def column(self) -> Column:
        return self.data.columns[self.name]

    @cached_property
    def terms(self) -> list[Term]:
        return self.evidence.terms(self.members)

    @cached_property
    def own_parts(self) -> list[Part]:
        """The shapes of the leading column, in or out of pairs."""
        return list(
            dict.fromkeys(part for term in self.terms for part in term.parts if part.column == self.name)
        )

    @cached_property
    def distribution(self) -> Distribution:
        return Distribution(self.column.values, self.data.weights)

    @cached_property
    def counts(self) -> Floats:
        """Of a label: the rows of each level that can be compared with the others."""
        counts = level_counts(self.data, self.name, weighted=bool(self.data.summary.frequency))
        counts *= level_counts(self.averages.model.fitted.data, self.name) > 0  # imputed gaps are no level
        return (
            counts if len(self.members) > 1 else counts * self.evidence.determined.levels(self.name, counts)
        )

    @property
    def rests_on_one_row(self) -> bool:
        """Whether all the rows but one have the same value."""
        if self.column.levels:
            return bool(self.counts.sum() - self.counts.max() <= 1)
        known = self.distribution
        return (
            len(known.distinct) == 2
            and min(known.weights[known.values == v].sum() for v in known.distinct) <= 1
        )

    def partner(self, name: str) -> "Subject":
        """Another column of the model, or the one that leads it."""
        members = next((members for members in self.sets if name in members), [name])
        held = [
            member for member in members if member not in self.members and self.evidence.columns([member])
        ]
        return replace(self, members=held)

    @cached_property
    def together(self) -> Together:
        data = self.averages.model.fitted.data
        held = [name for name in self.members if name in data.columns]
        return Together(data, held, self.averages.rows, [part for term in self.terms for part in term.parts])

    @cached_property
    def ends(self) -> Any:
        """The values that are compared at first: a label's commonest levels, or a number's quartiles.

        A trend, and a number with only a few values, go from end to end.
        """
        if self.column.levels:
            present = np.flatnonzero(self.counts)
            return present if len(present) <= 2 else common_levels(self.counts)
        known = self.distribution
        if self.name == self.data.summary.time and len(known.distinct) > 1:
            return known.distinct[[0, -1]]
        # A rare event happens in the tails, and the middle half of a column can miss all of it.
        widely = len(known.distinct) <= FEW_VALUES or is_rare(self.data.summary.class_counts)
        return quartiles(known, 0.05 if widely else 0.25)

    @cached_property
    def outcome(self) -> int:
        """The class whose probability moves most."""
        if self.averages.outcomes <= 2:
            return self.averages.outcomes - 1
        means = self.averages.means(self.together(self.ends))
        return int(np.ptp(means, axis=0).round(9).argmax())

    def at(self, values: Any) -> Predicted:
        """A date's seasons stay as they are, so that this is its trend."""
        return self.averages.at(self.together(values), self.outcome, self.changes)

    def means(self, values: Any) -> Floats:
        return self.averages.means(self.together(values), self.changes)[:, self.outcome]

    def changes(self, product: Product) -> bool:
        return not any(factor.kind in SEASONS and factor.column in self.members for factor in product)

    def shown(self, value: Any) -> Value:
        return shown(self.column, value)

    def difference(self, start: Any, end: Any, change: Predicted | None = None) -> Difference:
        change = change or self.at(np.array([start, end])).change(0, 1)
        return Difference(self.shown(start), self.shown(end), *self.averages.interval(change).tolist())

    def grid(self, tail: float, points: int) -> Floats:
        """Values of a number across its range: all of them, if they are few or are labels."""
        distribution = self.distribution
        low, high = distribution.quantiles([tail, 1 - tail])
        low, high = min(low, self.ends[0]), max(high, self.ends[-1])
        inside = distribution.distinct[(distribution.distinct >= low) & (distribution.distinct <= high)]
        as_labels = any(part.shape == "labels" for part in self.own_parts)
        return (
            inside
            if len(inside) > 1 and (as_labels or len(inside) <= min(points, 12))
            else np.linspace(low, high, points)
        )


def shown(column: Column, value: Any) -> Value:
    return column.levels[int(value)] if column.levels else float(value)


def quartiles(distribution: Distribution, tail: float = 0.25) -> Floats:
    """If these are equal, that value and the median of the others."""
    ends = distribution.quantiles([tail, 1 - tail])
    if ends[0] < ends[1]:
        return ends
    others = distribution.values != ends[0]
    return np.sort([ends[0], distribution.median(others)]) if others.any() else ends + [0, 1]


def common_levels(counts: Floats, most: int = MAX_LEVELS) -> Ints:
    """The commonest first."""
    order = np.argsort(-counts, kind="stable")
    common = int((counts >= COMMON * counts.sum()).sum())
    return order[: min(common if common >= 2 else most, most, np.count_nonzero(counts))]


def clearest_from_first(subject: Subject, values: Any) -> Any:
    """The first value, and the one that differs most clearly from it."""
    clarity = subject.averages.clarity(subject.at(values).change(0, np.arange(1, len(values))))
    return values[[0, 1 + int(clarity.round(9).argmax())]]


def clearest_pair(subject: Subject, values: Any) -> Any:
    pairs = np.array(np.triu_indices(len(values), 1))
    return values[
        pairs[:, int(subject.averages.clarity(subject.at(values).change(*pairs)).round(9).argmax())]
    ]
