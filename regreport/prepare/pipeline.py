"""From a source and the options to the Dataset, whole or as a sample with passes over every row."""

import dataclasses
from typing import Any

from msgspec.structs import replace

from regreport.design.dataset import Dataset
from regreport.design.gather import MAX_WHOLE_CELLS
from regreport.design.terms import Term
from regreport.errors import CannotRun, RegreportError
from regreport.parallel import in_background
from regreport.prepare.copies import drop_copies
from regreport.prepare.learn import learn
from regreport.prepare.ledger import condense, with_examples
from regreport.prepare.long import REMEDIES, learn_long
from regreport.prepare.long.obstacles import has_copies
from regreport.prepare.roles import Roles, assign
from regreport.prepare.structure import with_frequency
from regreport.read.long.batches import Batches, Runner, in_memory
from regreport.read.long.source import open_batches
from regreport.read.names import clean_name, quoted
from regreport.read.source import read_table
from regreport.read.table import Table
from regreport.settings import Settings

LONG_ROWS = 250_000  # past these, decisions rest on a sample
Prepared = tuple[Dataset, list[Term] | None]


def prepare(source: Any, settings: Settings, cluster: Runner | None = None, whole: bool = False) -> Prepared:
    """The terms are None unless there is a formula. With `whole`, even a long table has every row in hand."""
    batches = open_batches(source, settings, cluster)
    if batches is None:
        verbatim = [*settings.categorical, *settings.as_written, *settings.absorb, settings.group]
        table, name, digest = read_table(source, settings, [clean_name(name) for name in verbatim if name])
        rows_read = len(table.rows)
        data, terms = _of_table(table, settings, whole)
    else:
        name, rows_read, hashing = batches.name, batches.rows, in_background(batches.digest, True)
        data, terms = _of_batches(batches, settings, whole)
        digest = hashing()
    ledger = [with_examples(line, data.summary.specs.values()) for line in condense(data.summary.ledger)]
    summary = replace(data.summary, source=name, sha256=digest, rows_read=rows_read, ledger=ledger)
    return dataclasses.replace(data, summary=summary), terms


def _of_table(table: Table, settings: Settings, whole: bool) -> Prepared:
    roles = with_frequency(table, _roles(table, settings), settings)
    if _drops_copies(roles, settings):
        drop_copies(table)
    if len(table.rows) > LONG_ROWS and not whole:
        try:
            return learn_long(in_memory(table), roles, settings, hold=True)
        except CannotRun:
            pass  # it needs every row in hand, where they already are
    return learn(table, roles, settings)


def _of_batches(batches: Batches, settings: Settings, whole: bool) -> Prepared:
    roles, reason = _roles(batches.head, settings), "whole"
    if batches.rows <= LONG_ROWS:
        return _of_table(batches.gather(), settings, True)
    if not whole and _drops_copies(roles, settings) and has_copies(batches):
        reason = "copies"
    elif not whole:
        try:
            return learn_long(batches, roles, settings, hold=batches.can_be_held)
        except CannotRun as refusal:
            reason = refusal.reason
    if batches.rows * batches.width > MAX_WHOLE_CELLS:
        cause, remedy = REMEDIES[reason]
        raise RegreportError(
            f"{cause} needs every row in memory, and {batches.rows:,} rows of {batches.width:,} columns are "
            f"past the limit of {MAX_WHOLE_CELLS:,} cells. {remedy}"
        )
    return _of_table(batches.gather(), settings, whole=reason != "copies")


def _drops_copies(roles: Roles, settings: Settings) -> bool:
    return "frequency" not in roles.amounts and not settings.keep_copies


def _roles(table: Table, settings: Settings) -> Roles:
    names = list(table.columns)
    if len(names) < 2:
        raise RegreportError(
            f"The table has just one column, {quoted(names[0])}, and a model needs a target and a predictor. "
            "If the cells were not split, give the separator with --sep."
        )
    return assign(names, settings, table.margin_notes())
