"""Find the column that names the people, animals or sites on which several rows were measured."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from regreport.arrays import Ints
from regreport.prepare.levels import NEVER_POOLED
from regreport.prepare.scales import natural_order
from regreport.prepare.screening import THIN_LEVEL, is_measure, is_serial_name, says_id
from regreport.read.cells.arrow import matches
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import PROBED_TEXTS, Variable
from regreport.read.names import words_of

MIN_FOUND = 5  # groups
ENOUGH_GROUPS = 20  # to prefer schools to the pupils within them
REPEATING_SHARE = 0.1  # of the rows belong to groups of several
SAMPLED_ROWS = 20_000
_INDIVIDUAL = re.compile(
    r"(subject|subj|patient|pat|participant|respondent|person|individual|user|customer|cust|client|employee"
    r"|student|pupil|child|mother|volunteer|donor|judge|rater|assessor|taster|panell?ist|player|athlete|worker"
    r"|animal|chick|rat|mouse|pig|cow|dog|bird|tree|plant|litter|household|hh|family|pair|twin|cluster"
    r"|proband|sujet|sujeto|paciente)(id|no|nr)?|(患者|病人|受[试試]者|被[试試]|[顾顧]客|客[户戶]|用[户戶])(id|[编編][号號])?"
)
_SITE = re.compile(
    r"(school|classroom|teacher|hospital|clinic|doctor|physician|cent(er|re)|site|firm|company|store|shop"
    r"|branch|machine|device|sensor|station|farm|herd|village|plot|batch|lab|team|unit|entity)(id|no|nr)?"
    r"|[学學]校|[医醫]院|[门門][店市]|公司|企[业業]"
)
_PLACE = re.compile(
    r"state|country|nation|county|province|city|town|municipality|district|region|iso|fips"
    r"|省份?|城市|[国國]家|[县縣]市?"
)
_SUFFIXES = {"id", "no", "nr", "num", "number", "code", "name", "key"}


class Says(IntEnum):
    """What a column's name says that its values stand for, from the weakest sign of a group up."""

    NOTHING = 0
    PLACE = 1
    SITE = 2
    CODE = 3
    INDIVIDUAL = 4


@dataclass(frozen=True)
class Partition:
    """A column as sets of rows."""

    variable: Variable
    codes: Ints  # -1 for a gap
    sizes: Ints

    @property
    def is_even(self) -> bool:
        return bool(np.mean(np.abs(self.sizes / np.median(self.sizes) - 1) <= 0.1) >= 0.8)

    @property
    def is_numbered(self) -> bool:
        """Whether the values run 1, 2, 3 or P01, P02, P03, as arbitrary codes do."""
        if self.variable.labels is not None:
            return bool(matches(self.variable.labels[:PROBED_TEXTS], r"^(\pL*[-_ ]?\d+|\pL\pL?)$").all())
        low, high = self.variable.extent
        return low in (0, 1) and high - low < 1.25 * len(self.sizes)

    def fixed(self, others: Collection[Variable]) -> Iterator[Variable]:
        """The columns that vary between these sets, and never within one."""
        whole_sets = max(2, len(self.sizes) * SAMPLED_ROWS // len(self.codes))
        rows = np.flatnonzero((self.codes >= 0) & (self.codes < whole_sets))[: 10 * SAMPLED_ROWS]
        _, first, codes = np.unique(self.codes[rows], return_index=True, return_inverse=True)
        if len(rows) - len(first) < MIN_FOUND:
            return
        leader = rows[first][codes]
        for other in others:
            values = other.values
            if other is self.variable or not np.array_equal(values[rows[:50]], values[leader[:50]], True):
                continue
            if np.array_equal(values[rows], values[leader], True) and len(np.unique(values[leader])) > 1:
                yield other

    def crosses(self, moments: Variable) -> bool:
        """Whether each set has at most one row at each moment, and most sets have most moments."""
        codes, different = pd.factorize(moments.values)
        if len(different) < 2 or len(self.codes) < 0.5 * len(different) * len(self.sizes):
            return False
        return len(codes) <= len(different) * len(self.sizes) and bool(
            np.bincount((self.codes + 1) * (len(different) + 1) + codes + 1).max() == 1
        )


def name_says(name: str) -> Says:
    words = words_of(name)
    stem = [word for word in words if word not in _SUFFIXES]
    is_code = says_id(name) or is_serial_name(name) and words[-1:] not in (["order"], ["code"])
    last = stem[-1] if stem and (len(stem) == 1 or is_code) else ""
    if _INDIVIDUAL.fullmatch(last) or is_code and not stem and says_id(name):
        return Says.INDIVIDUAL
    if says_id(name) or is_code and not _PLACE.fullmatch(last) and not name.isascii():
        return Says.CODE
    if _SITE.fullmatch(last):
        return Says.SITE
    return Says.PLACE if _PLACE.fullmatch(last) else Says.NOTHING


def partition(variable: Variable) -> Partition | None:
    """None unless the column holds labels or whole numbers that recur."""
    if variable.labels is not None:
        codes, sizes = variable.values.astype(np.int64), variable.counts
    else:
        head = variable.values[:PROBED_TEXTS]
        if variable.spec.kind != "number" or variable.spec.unit or (head % 1 > 0).any():
            return None
        codes = pd.factorize(variable.values)[0]
        sizes = np.bincount(codes + 1)[1:]
    return (
        Partition(variable, codes, sizes) if sizes[sizes > 1].sum() >= REPEATING_SHARE * len(codes) else None
    )


def find_groups(
    candidates: Collection[Variable], others: Collection[Variable], periods: Collection[Variable]
) -> list[Variable]:
    """The columns that name groups, the one to use first. `periods` are the columns that may be time."""
    found = []
    for variable in candidates:
        says = name_says(variable.name)
        if says == Says.NOTHING and variable.labels is None and not _may_be_code(variable):
            continue
        sets = partition(variable)
        if sets and len(sets.sizes) >= MIN_FOUND and _names_groups(sets, says, others, periods):
            found.append((says, sets))
    if not found:
        return []
    found.sort(key=lambda pair: (-pair[0], -len(pair[1].sizes), pair[1].variable.name))
    wide = {sets.variable.name: sets for _, sets in found if len(sets.sizes) >= ENOUGH_GROUPS}
    finest = found[0][1]
    nesting = [wide[outer.name] for outer in finest.fixed([sets.variable for sets in wide.values()])]
    is_panel = any(map(finest.crosses, periods))  # the series of a panel must stay apart
    chosen = finest if is_panel else min([finest, *nesting], key=lambda sets: len(sets.sizes))
    return [chosen.variable, *(sets.variable for _, sets in found if sets is not chosen)]


def is_cell_code(variable: Variable, others: Collection[Variable]) -> bool:
    """Whether the column only numbers the cells of an experiment, whose factors are other columns."""
    if variable.labels is None and not _may_be_code(variable):
        return False
    sets = partition(variable)
    if sets is None or len(sets.sizes) < 4 or not (sets.is_even and sets.is_numbered):
        return False
    factors = [
        other
        for other in sets.fixed(others)
        if (levels := len(pd.unique(other.values))) < len(sets.sizes) and (other.labels or levels == 2)
    ]
    # Two that cross, and not just coarser bands of one measure.
    cells = len(pd.DataFrame({each.name: each.values for each in factors}).drop_duplicates())
    return len(factors) >= 2 and cells >= sum(len(pd.unique(each.values)) for each in factors)


def _may_be_code(variable: Variable) -> bool:
    return variable.extent[0] in (0, 1) and variable.extent[1] >= 3 and not is_measure(variable)


def _names_groups(
    sets: Partition, says: Says, others: Collection[Variable], periods: Collection[Variable]
) -> bool:
    variable, are_many = sets.variable, len(sets.sizes) > NEVER_POOLED
    if says == Says.NOTHING and not are_many or variable.gaps.mean() > 0.5:
        return False
    if variable.labels is not None and not sets.is_numbered and natural_order(label_counts(variable))[0]:
        return False
    if are_many and (says_id(variable.name) or says == Says.CODE):
        return True
    may_measure = variable.labels is None and _thins_out(sets)
    if not may_measure and any(period is not variable and sets.crosses(period) for period in periods):
        return says > Says.PLACE or are_many or says == Says.PLACE and len(sets.sizes) >= 10
    if says == Says.INDIVIDUAL:  # but a subject may be maths, and a family a number of people
        return not may_measure if variable.labels is None else are_many or sets.is_numbered
    if not are_many or may_measure:
        return False
    if says == Says.SITE and variable.labels is None:
        return True
    # Labels serve well as a predictor, unless they would crowd out columns that describe their sets.
    traits = [other for other in sets.fixed(others) if not _is_recoding(sets, other)]
    has_measures = any(other.labels is None for other in traits)
    if says == Says.SITE:
        return bool(traits)
    if says == Says.PLACE:
        return has_measures and len(sets.sizes) >= ENOUGH_GROUPS
    if sets.is_numbered:
        return bool(traits) and sets.is_even or has_measures and variable.labels is not None
    return has_measures and variable.labels is not None and 2 <= np.median(sets.sizes) <= THIN_LEVEL


def _thins_out(sets: Partition) -> bool:
    """A measure has its common values in one place and rare ones at its ends; codes have no such shape."""
    sizes = np.unique(sets.variable.values[sets.codes >= 0], return_counts=True)[1]
    thirds = [part.mean() for part in np.array_split(sizes, 3)]
    return bool(max(thirds) > 3 * min(thirds))


def _is_recoding(sets: Partition, other: Variable) -> bool:
    """Whether `other` only follows a number, as its band or its square would."""
    if sets.variable.labels is not None:
        return other.labels is not None and len(other.labels) == len(sets.sizes)
    values = other.values[np.unique(sets.variable.values, return_index=True)[1]]
    steps = np.diff(values)
    is_banded = np.count_nonzero(steps) < len(np.unique(values)) < len(values)
    return bool(is_banded or (steps >= 0).all() or (steps <= 0).all())
