"""A long table: decide on a sample, then check those decisions against every row and count what they do."""

import dataclasses
from functools import partial

import numpy as np
from msgspec.structs import replace

from regreport.design.dataset import Dataset
from regreport.design.terms import Term
from regreport.errors import CannotRun
from regreport.prepare.learn import learn
from regreport.prepare.long.census import MAX_GROUPS, Census, counted, take_census
from regreport.prepare.long.encoder import Encoder, encoder_of
from regreport.prepare.long.obstacles import is_series
from regreport.prepare.long.rows import Finish, HeldRows, StreamedRows
from regreport.prepare.long.sample import Sample, draw
from regreport.prepare.roles import Roles
from regreport.read.long.batches import Batches
from regreport.settings import Settings

SERIES_CELLS = 40_000_000
ROUNDS = 4  # of adding the rows that the sample had nothing like, and deciding again
# For each reason why a table cannot be worked on in batches: the cause, and the remedy.
REMEDIES = {
    "absorbed": ("--absorb", "Use fewer rows or columns, or name those columns with --categorical."),
    "weighted_frequencies": ("--weights with --frequency", "Leave one of them out."),
    "many_groups": (
        f"A table with more than {MAX_GROUPS:,} groups",
        "Name a coarser column with --group, or take the rows as independent with --no-group.",
    ),
    "copies": (
        "Leaving out the rows that are exact copies of earlier ones",
        "Remove them, such as a file that is in the folder twice, or count them all with --keep-copies.",
    ),
    "whole": ("statsmodels", "Use the report's own tables."),
}


def learn_long(
    batches: Batches, roles: Roles, settings: Settings, hold: bool
) -> tuple[Dataset, list[Term] | None]:
    """As `learn`. With `hold`, the encoded rows stay in memory. Raises CannotRun with one of REMEDIES."""
    if roles.absorbed:
        raise CannotRun("absorbed")
    if {"weights", "frequency"} <= roles.amounts.keys():
        raise CannotRun("weighted_frequencies")
    sample = draw(batches, roles, settings)
    for attempt in range(1, ROUNDS + 1):
        learned, terms = learn(sample.copy(), roles, settings)
        fits = batches.rows * batches.width <= SERIES_CELLS
        if fits and is_series(batches, sample.table, learned, roles, settings):
            raise CannotRun("series")  # its errors follow each other, which takes the rows in order
        encoder = encoder_of(learned, sample.table, roles)
        known = take_census(encoder, frozenset(), True, sample.table)[0]
        (found,) = batches.total(partial(take_census, encoder, frozenset(known.marks), hold), encoder.names)
        if not found.marks or attempt == ROUNDS:
            break
        sample = sample.with_rows(batches, np.unique(np.concatenate(list(found.marks.values()))))
    return _dataset(batches, encoder, sample, known, found), terms


def _dataset(batches: Batches, encoder: Encoder, sample: Sample, known: Census, found: Census) -> Dataset:
    if found.groups is None or known.groups is None:
        raise CannotRun("many_groups")
    summary = counted(encoder.summary, found)
    # The groups in hand come first, so that their codes have no holes.
    order = np.argsort(~np.isin(found.groups, known.groups), kind="stable")
    scale = found.rows / found.weight if summary.weights else 1.0
    (some,) = known.batches
    summary = replace(summary, sample=len(some))
    gappy = [name for line in found.lines.values() if line.reason == "incomplete" for name in line.columns]
    finish = Finish(summary, found.groups, np.argsort(order), scale)
    rows = (
        HeldRows(list(map(finish, found.batches)))
        if found.batches
        else StreamedRows(batches, encoder, finish, gappy)
    )
    some = finish(some)
    if (shares := sample.shares_of(some.row_numbers)) is not None:
        some = dataclasses.replace(some, weights=shares if some.weights is None else shares * some.weights)
    return dataclasses.replace(some, rows=rows)
