"""Multiple imputation by chained equations, with the target among the predictors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Dataset, changed
from regreport.design.encode import encode
from regreport.design.hashing import uniform
from regreport.design.terms import Part, Term
from regreport.explain.donors import DRAWS, Donors, GroupSums, Predictors, draw, with_values
from regreport.explain.rows import (
    canonical_order,
    gaps,
    spaced,
)
from regreport.explain.screen import Screen

MIN_DONORS = 5
ENOUGH_DONORS, DONORS_PER_GAP = 1000, 8
FEW_GAPS = 0.15
MAX_PREDICTORS = 40  # parameters, in the model of one column
ROWS_PER_PREDICTOR = 4
SWEEPS = 4


def imputable(data: Dataset, names: Sequence[str]) -> list[str]:
    """The columns whose gaps hide a value, and that have enough known values to learn it from."""
    found = []
    for name in names:
        lacking = gaps(data, name)
        if lacking.any() and not data.summary.specs[name].gap_means_none:
            known = data.columns[name].values[~lacking]
            found += [name] if len(known) >= MIN_DONORS and np.ptp(known) else []
    return found


@dataclass(frozen=True)
class Imputer:
    data: Dataset
    used: Sequence[str]  # the columns of the models, the strongest first
    terms: Sequence[Term]
    screen: Screen
    log_target: bool
    series: tuple[Ints, Bools] | None  # see Structure.series

    def completions(self, names: Sequence[str], count: int, seed: int) -> Iterator[Dataset]:
        """`count` copies of the table with the gaps of `names` filled in."""
        data, rng = self.data, np.random.default_rng(seed)
        order, filled, holes, known = canonical_order(data, self.used), data, {}, {}
        for name in names:
            lacking = gaps(data, name)[order]
            holes[name], rows = order[lacking], order[~lacking]
            known[name] = rows[spaced(len(rows), max(ENOUGH_DONORS, DONORS_PER_GAP * len(holes[name])))]
            start = data.columns[name].values[rng.choice(known[name], len(holes[name]))]
            filled = with_values(filled, name, holes[name], start)
        predictors = {name: self._predictors(filled, name) for name in names}
        # Where gaps are few, one sweep all but forgets the last.
        slow = [name for name in names if self.series or len(holes[name]) >= FEW_GAPS * len(data)]
        for index in range(count):
            donors, settling = {}, slow if index else [*slow, *slow, *slow, *names]
            for name in [*settling, *names] if len(names) > 1 or self.series else names:
                donors[name] = draw(filled, name, predictors[name], known[name], rng)
                filled = donors[name].fill(filled, name, holes[name], rng.random((DRAWS, len(holes[name]))))
                if (groups := predictors[name].groups) and groups.is_fixed:
                    filled = _one_for_each_group(filled, name, holes[name], np.flatnonzero(~gaps(data, name)))
            yield changed(data, partial(_fill_batch, donors, (seed, index)), filled)

    @cached_property
    def _neighbours(self) -> Ints | None:
        """(2, rows). The first and last rows of a group have their one neighbour twice."""
        if self.series is None:
            return None
        order, starts = self.series
        places, ends = np.arange(len(order)), np.append(starts[1:], True)
        if (starts & ends).any():
            return None
        return order[[places - 1 + 2 * starts, places + 1 - 2 * ends]][:, np.argsort(order)]

    def _predictors(self, filled: Dataset, name: str) -> Predictors:
        """The models' other columns. If they are many, those that go with this one or with the target."""
        data, screen = self.data, self.screen
        pairs = [term for term in self.terms if any(part.column == name for part in term.parts)]
        partners = dict.fromkeys(p.column for term in pairs for p in term.parts if p.column != name)
        others = [other for other in self.used if other != name]
        room = min(MAX_PREDICTORS, (~gaps(data, name)).sum() / ROWS_PER_PREDICTOR / (2 if self.series else 1))
        if screen.width(others) > room:
            barred = {name} | screen.place.keys() - set(others)
            kept = [other for other in data.summary.kept if other in others]
            strong = [
                other for other in self._strong if other not in barred and screen.width([other]) <= room / 2
            ]
            strong = strong[
                : np.searchsorted(np.cumsum([screen.width([one]) for one in strong]), room / 2, "right")
            ]
            own = screen.forward(screen.block(name), 0.05, room / 2, kept, barred)[0]
            others = [*kept, *own, *strong]
        own_terms = (term for term in self.terms if len(term.parts) == 1 and term.parts[0].column == name)
        curves = [term for term in own_terms if term.parts[0].shape not in ("line", "season")]
        curves = [Term((Part(name),)), *curves] if curves else []
        plain = (Term((Part(other),)) for other in [*partners, *others])
        shaped = (term for term in self.terms if len(term.parts) == 1 and term.parts[0].column in others)
        design = encode(list(dict.fromkeys([*plain, *shaped])), filled.columns)
        # Most groups of a long table have no rows in hand.
        groups = (
            None
            if data.groups is None or data.rows is not None
            else GroupSums.of(data, name, self.log_target)
        )
        return Predictors(
            [name, *partners, *others],
            design,
            encode(curves, filled.columns).products[1:],
            self.log_target,
            int((design.owner[1:] < len(partners)).sum()),
            groups,
            self._neighbours,
        )

    @cached_property
    def _strong(self) -> list[str]:
        return self.screen.forward(self.screen.target, 0.05, MAX_PREDICTORS / 2)[0]


def _one_for_each_group(data: Dataset, name: str, holes: Ints, known: Ints) -> Dataset:
    """A group's known value, or else one of its imputed ones."""
    assert data.groups is not None
    values = data.columns[name].values
    shared = np.zeros(data.group_count, dtype=values.dtype)
    for rows in (holes, known):
        shared[data.groups[rows]] = values[rows]
    return with_values(data, name, holes, shared[data.groups[holes]])


def _fill_batch(donors: Mapping[str, Donors], seed: tuple[int, int], batch: Dataset) -> Dataset:
    """Rows of a long table that are not in hand. Each draws the same values in every pass and batch."""
    holes = {name: np.flatnonzero(gaps(batch, name)) for name in donors}

    def chances(name: str, sweep: int, count: int) -> Floats:
        numbers, place = batch.row_numbers[holes[name]], list(donors).index(name)
        return np.array([uniform(numbers, *seed, place, sweep, draw) for draw in range(count)])

    for name, own in donors.items():
        start = own.values[(chances(name, 0, 1)[0] * len(own.values)).astype(np.int64)]
        batch = with_values(batch, name, holes[name], start)
    for sweep in range(1 if len(donors) == 1 else SWEEPS):
        for name, own in donors.items():
            if len(holes[name]):
                batch = own.fill(batch, name, holes[name], chances(name, 1 + sweep, DRAWS))
    return batch
