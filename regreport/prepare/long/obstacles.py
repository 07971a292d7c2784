"""Signs that a long table is one of those that need every row in hand."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from regreport.arrays import Ints
from regreport.design.dataset import Dataset
from regreport.design.hashing import uniform
from regreport.errors import RegreportError
from regreport.prepare.columns import ColumnReader
from regreport.prepare.copies import REPEATED_SHARE, compared_columns, drop_copies
from regreport.prepare.group_names import Says, name_says
from regreport.prepare.long.keys import group_keys
from regreport.prepare.partition import partition
from regreport.prepare.roles import Roles
from regreport.prepare.series import find_time, name_says_time, periods
from regreport.read.cells.variable import Variable
from regreport.read.long.batches import Batches
from regreport.read.table import Table
from regreport.settings import Settings

COMPARED_ROWS = 20_000
USUAL_VALUE = 50  # rows of a batch that share one, past which it does not point to copies


def has_copies(batches: Batches) -> bool:
    """Judged on the rows that have some values of the most varied column: a row's copies come with it."""
    head = batches.head
    name = max(compared_columns(head), key=lambda name: len(pc.unique(head.columns[name])), default=None)
    if name is None:
        return False
    choose = partial(_with_drawn_values, name, COMPARED_ROWS / batches.rows)
    keys = np.concatenate(batches.total(partial(_drawn_keys, name, choose), [name])[0])
    if len(keys) - len(np.unique(keys)) <= REPEATED_SHARE * len(keys) / 2:
        return False
    some = batches.gather(choose)
    count = len(some.rows)
    drop_copies(some)
    return len(some.rows) < count


def is_series(batches: Batches, sample: Table, learned: Dataset, roles: Roles, settings: Settings) -> bool:
    """One row at each moment, in each group. The holes in a sample may have hidden that from `learned`."""
    if learned.times is not None:
        return not pd.DataFrame({"time": learned.times, "group": learned.groups}).duplicated().any()
    if settings.no_time:
        return False
    first = _read(batches.head, batches.head.columns, roles)
    target, times = first.pop(roles.target.column, None), periods(list(first.values()))
    if target is not None and find_time(times, target, None, []) is not None:
        return True
    dated = [name for name, variable in first.items() if variable.spec.kind == "date" or name_says_time(name)]
    named = [name for name in first if name == roles.group or name_says(name) > Says.NOTHING]
    if not dated or not named:
        return False
    moments, share = periods(list(_read(sample, dated, roles).values())), len(sample.rows) / batches.rows
    panels = filter(None, map(partition, _read(sample, named, roles).values()))
    return any(sets.crosses(moment, share) for sets in panels for moment in moments)


def _read(table: Table, names: Iterable[str], roles: Roles) -> dict[str, Variable]:
    reader, found = ColumnReader(table, roles, table.conventions), {}
    for name in names:
        with suppress(RegreportError):  # it was excluded, or these rows are too few to read it by
            found[name] = reader.read(name)
    return found


def _with_drawn_values(name: str, rate: float, batch: Table) -> Ints:
    keys = group_keys(batch.columns[name], batch.rows)
    drawn = np.flatnonzero(uniform(keys, 0) < rate)
    _, value, rows = np.unique(keys[drawn], return_inverse=True, return_counts=True)
    return drawn[rows[value] <= USUAL_VALUE]


def _drawn_keys(name: str, choose: "partial[Ints]", batch: Table) -> tuple[list[Ints]]:
    drawn = choose(batch)
    return ([group_keys(batch.columns[name].take(drawn), batch.rows[drawn])],)
