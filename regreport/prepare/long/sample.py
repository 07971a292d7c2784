"""A seeded sample of a long table, which misses no level and breaks up no small group.

Whether a row is in it follows from a hash of its number or its group, so the batches do not matter.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats, Ints
from regreport.design.hashing import uniform
from regreport.families.default import MAX_CLASSES, Choice
from regreport.prepare.group_names import Says, name_says
from regreport.prepare.levels import ENOUGH_ROWS, MAX_LEVELS
from regreport.prepare.long.keys import group_keys
from regreport.prepare.recode import different_texts
from regreport.prepare.roles import Roles
from regreport.read.cells.arrow import Cells, is_number
from regreport.read.long.batches import Batches, joined
from regreport.read.table import Table
from regreport.settings import Settings

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 20_000_000  # a wide table's sample is shorter, down to a fifth
LEVEL_ROWS = 2 * ENOUGH_ROWS  # that a rare level can expect in the sample, if it has so many
CLASS_ROWS = 400  # and a rare class
MAX_COUNTED = 2 * MAX_LEVELS  # different values of a column
SMALL_GROUP = 100  # rows
MIN_PAIRS = 20  # of sampled rows with the same label, to show that it names groups
UNEVEN = 0.01  # the share of added rows past which the sample's rows carry weights
_ROWS, _GROUPS, _RARE, _TRIAL = range(4)  # independent draws


@dataclass(frozen=True)
class Sample:
    table: Table
    rate: float
    shares: Floats  # each row's weight: 1, or less for one that had a better chance than `rate`
    has_rare_class: bool

    def copy(self) -> Table:
        return replace(self.table, columns=dict(self.table.columns), ledger=list(self.table.ledger))

    def with_rows(self, batches: Batches, numbers: Ints) -> "Sample":
        new = np.setdiff1d(numbers, self.table.rows)
        if not new.size:
            return self
        table = joined(self.table, [self.table, batches.gather(partial(_numbered, new))])
        shares = np.full(len(table.rows), self.rate)
        shares[np.searchsorted(table.rows, self.table.rows)] = self.shares
        return replace(self, table=table, shares=shares)

    def shares_of(self, numbers: Ints) -> Floats | None:
        """None where the rows may as well count alike."""
        shares = self.shares[np.searchsorted(self.table.rows, numbers)]
        return shares if self.has_rare_class or shares.mean() < 1 - UNEVEN else None


class WholeGroups(NamedTuple):
    column: str
    large: Ints  # the keys of the groups whose rows are drawn singly


@dataclass(frozen=True)
class Lottery:
    seed: int
    rate: float
    rare: dict[str, dict[str, float]]  # column: text: its rows' second chance
    groups: WholeGroups | None

    def __call__(self, batch: Table) -> Ints:
        draws = uniform(batch.rows, self.seed, _ROWS)
        if self.groups is not None:
            keys = group_keys(batch.columns[self.groups.column], batch.rows)
            draws = np.where(np.isin(keys, self.groups.large), draws, uniform(keys, self.seed, _GROUPS))
        chosen: Bools = draws < self.rate
        if self.rare:
            chosen |= uniform(batch.rows, self.seed, _RARE) < self.second_chances(batch)
        return np.flatnonzero(chosen)

    def second_chances(self, batch: Table) -> Floats:
        chances = np.zeros(len(batch.rows))
        for name, own in self.rare.items():
            texts, places = different_texts(batch.columns[name])
            chances = np.maximum(
                chances, np.array([own.get(text, 0.0) for text in texts.to_pylist()])[places]
            )
        return chances


@dataclass(frozen=True)
class Counts:
    """The rows of each text, for the columns that have few."""

    of: dict[str, Counter[str]]

    def __add__(self, other: "Counts") -> "Counts":
        both = {name: counts + other.of[name] for name, counts in self.of.items() if name in other.of}
        return Counts({name: counts for name, counts in both.items() if len(counts) <= MAX_COUNTED})


def draw(batches: Batches, roles: Roles, settings: Settings) -> Sample:
    size = np.clip(SAMPLE_CELLS // batches.width, SAMPLE_ROWS // 5, SAMPLE_ROWS)
    rate, head, target = min(float(size / batches.rows), 1.0), batches.head, roles.target.column
    counted = [name for name in dict.fromkeys([target, *roles.candidates]) if name in head.columns]
    possible = [] if settings.no_group else [name for name in head.columns if name_says(name) >= Says.SITE]
    possible = [roles.group] if roles.group else sorted(possible, key=name_says, reverse=True)[:3]
    look = partial(_first_look, counted, possible, settings.seed, rate)
    counts, *trials = batches.total(look, {*counted, *possible})

    rare = {}
    for name, own in counts.of.items():
        is_label = name in roles.categorical or not is_number(head.columns[name])
        if name == target and len(own) <= MAX_CLASSES and (is_label or _has_classes(own, settings)):
            rare[name] = _second_chances(own, rate, CLASS_ROWS)
        else:
            rare[name] = _second_chances(own, rate, LEVEL_ROWS) if is_label else _off_the_mode(own, rate)
    found = (
        _whole_groups(name, np.concatenate(keys), rate) for name, keys in zip(possible, trials, strict=True)
    )
    rare = {name: chances for name, chances in rare.items() if chances}
    lottery = Lottery(settings.seed, rate, rare, next(filter(None, found), None))
    table = batches.gather(lottery)
    shares = rate / (1 - (1 - rate) * (1 - lottery.second_chances(table)))
    return Sample(table, rate, shares, target in rare)


def _has_classes(numbers: Counter[str], settings: Settings) -> bool:
    asked = settings.family is not None and Choice(settings.family).has_classes
    return len(numbers.keys() - {""}) == 2 or settings.event is not None or asked


def _second_chances(counts: Counter[str], rate: float, wanted: int) -> dict[str, float]:
    return {text: min(wanted / rows, 1.0) for text, rows in counts.items() if rows * rate < wanted and text}


def _off_the_mode(counts: Counter[str], rate: float) -> dict[str, float]:
    """A number that is nearly always the same must not look constant, nor a nearly empty one empty."""
    usual, rows = counts.most_common(1)[0]
    others = counts.total() - rows
    if not others or others * rate >= LEVEL_ROWS:
        return {}
    return dict.fromkeys(counts.keys() - {usual}, min(LEVEL_ROWS / others, 1.0))


def _whole_groups(name: str, keys: Ints, rate: float) -> WholeGroups | None:
    """`keys` are those of a trial sample of single rows, in which small groups would barely show."""
    groups, hits = np.unique(keys, return_counts=True)
    is_large = hits >= max(4, 2 * SMALL_GROUP * rate)
    small = hits[~is_large]
    pairs = (small * (small - 1)).sum() / 2
    if pairs < MIN_PAIRS or 2 * small.sum() < len(keys) or 2 * pairs / (small.sum() * rate) > SMALL_GROUP:
        return None
    return WholeGroups(name, groups[is_large])


def _first_look(counted: list[str], groups: list[str], seed: int, rate: float, batch: Table) -> tuple:
    counts = {name: own for name in counted if (own := _count(batch.columns[name]))}
    tried = np.flatnonzero(uniform(batch.rows, seed, _TRIAL) < rate)
    return Counts(counts), *(
        [group_keys(batch.columns[name].take(tried), batch.rows[tried])] for name in groups
    )


def _count(cells: Cells) -> Counter[str] | None:
    if not pa.types.is_dictionary(cells.type) and len(pc.unique(cells[: 2 * MAX_COUNTED])) > MAX_COUNTED:
        return None  # a short look usually tells
    texts, places = different_texts(cells)
    rows, counts = np.bincount(places, minlength=len(texts)), Counter[str]()
    if np.count_nonzero(rows) > MAX_COUNTED:
        return None
    for text, count in zip(texts.filter(rows > 0).to_pylist(), rows[rows > 0].tolist(), strict=True):
        counts[text] += count
    return counts


def _numbered(numbers: Ints, batch: Table) -> Ints:
    return np.flatnonzero(np.isin(batch.rows, numbers))
