"""Find the column that names the people, animals or sites on which several rows were measured."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from regreport.prepare.group_names import Says, name_says
from regreport.prepare.levels import NEVER_POOLED
from regreport.prepare.partition import SAMPLED_ROWS, Partition, partition
from regreport.prepare.scales import natural_order
from regreport.prepare.screening import THIN_LEVEL, is_measure, says_id
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import Variable

MIN_FOUND = 5  # groups
ENOUGH_GROUPS = 20  # to prefer schools to the pupils within them
STEADY = 0.7  # a rank correlation
SMOOTH = 0.55  # the same, between neighbouring numbers
CLOCK = re.compile(
    r"(.*[\W_])?(h|hr|hours?|minutes?|weeks?|wk|days?|小[時时]|時|时)([\W_].*)?", re.IGNORECASE
)


def find_groups(
    candidates: Collection[Variable],
    others: Collection[Variable],
    periods: Collection[Variable],
    target: Variable,
) -> list[Variable]:
    """The group to use, then other columns named as groups. Any of `periods` may be time."""
    found = []
    for variable in candidates:
        says = name_says(variable.name)
        if says == Says.NOTHING and not _may_be_code(variable, NEVER_POOLED):
            continue
        if says == Says.NOTHING and variable.labels is None and CLOCK.fullmatch(variable.name):
            continue
        sets = partition(variable)
        if sets is None or len(sets.sizes) < MIN_FOUND or says < Says.CODE and _has_slope(sets, target):
            continue
        if _names_groups(sets, says, others, periods):
            found.append((says, sets))
    if not found:
        return []
    found.sort(key=lambda pair: (-pair[0], -len(pair[1].sizes), pair[1].variable.name))
    wide = {sets.variable.name: sets for _, sets in found if len(sets.sizes) >= ENOUGH_GROUPS}
    finest = found[0][1]
    nesting = [wide[outer.name] for outer in finest.fixed([sets.variable for sets in wide.values()])]
    is_panel = any(map(finest.crosses, periods))  # the series of a panel must stay apart
    chosen = finest if is_panel else min([finest, *nesting], key=lambda sets: len(sets.sizes))
    return [chosen.variable, *(sets.variable for says, sets in found if says and sets is not chosen)]


def is_cell_code(variable: Variable, others: Collection[Variable]) -> bool:
    """Whether the column only numbers the cells of an experiment, whose factors are other columns."""
    if len(variable.values) > SAMPLED_ROWS or not _may_be_code(variable, 3):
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


def _may_be_code(variable: Variable, above: int) -> bool:
    """A cheap first look: whether the column may hold more than `above` codes."""
    if variable.labels is not None:
        return len(variable.labels) > above
    return variable.extent[0] in (0, 1) and variable.extent[1] >= above and not is_measure(variable)


def _has_slope(sets: Partition, target: Variable) -> bool:
    """Whether the target follows these numbers so steadily or smoothly that they must be a measure."""
    if sets.variable.labels is not None or name_says(sets.variable.name) > Says.NOTHING and sets.is_even:
        return False
    outcomes = pd.Series(target.values).mask(target.gaps)
    means = outcomes.groupby(sets.variable.values).mean().dropna().rank().to_numpy()
    if len(means) < 3 or not np.ptp(means):
        return False
    centred = means - means.mean()
    unnamed = name_says(sets.variable.name) == Says.NOTHING  # the codes of named places may run by region
    is_smooth = unnamed and centred[1:] @ centred[:-1] > SMOOTH * (centred @ centred)
    return bool(is_smooth or abs(np.corrcoef(means, np.arange(len(means)))[0, 1]) > STEADY)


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
        return bool(sets.is_even or np.median(sets.sizes) >= 3)
    # Labels serve well as a predictor, unless they would crowd out columns that describe their sets.
    traits = [other for other in sets.fixed(others) if not _is_recoding(sets, other)]
    has_measures = any(other.labels is None and len(pd.unique(other.values)) > 2 for other in traits)
    if says == Says.SITE:
        return bool(traits)
    if says == Says.PLACE:
        return has_measures and len(sets.sizes) >= ENOUGH_GROUPS
    if sets.is_numbered:
        return bool(traits) and sets.is_even or has_measures and variable.labels is not None
    return has_measures and variable.labels is not None and bool(2 <= np.median(sets.sizes) <= THIN_LEVEL)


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
