"""A table as parts that yield batches, and passes over them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from regreport.arrays import Ints, Sums, added
from regreport.parallel import in_background
from regreport.read.cells.arrow import Cells, as_text, is_number
from regreport.read.table import HEAD_ROWS, Table

BATCH_CELLS = 4_000_000
MIN_BATCH_ROWS = 4096
HELD_CELLS = 32_000_000

Names: TypeAlias = Collection[str] | None  # the columns that are needed; None for all
Part: TypeAlias = Callable[[Names], Iterable[Table]]
# The sum of some work over parts. No part is empty.
Runner: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Any]


def on_two_threads(work: Callable[[Any], Sums], parts: Sequence[Any]) -> Sums:
    def add_up(some: Sequence[Any]) -> Sums:
        return reduce(added, map(work, some))

    if len(parts) == 1:
        return work(parts[0])
    odd = in_background(lambda: add_up(parts[1::2]), True)
    return added(add_up(parts[::2]), odd())


@dataclass(frozen=True)
class Batches:
    rows: int
    width: int
    parts: Sequence[Any]  # each a Part, or what `run` turns into one
    run: Runner = on_two_threads
    name: str = ""
    digest: Callable[[], str] = str  # works out the SHA-256

    @property
    def can_be_held(self) -> bool:
        """Whether keeping the rows in this process saves reading them again for each pass."""
        return self.run is on_two_threads and self.rows * self.width <= HELD_CELLS

    @cached_property
    def head(self) -> Table:
        """The first rows, which carry the names and the conventions."""
        return self.run(_head, self.parts[:1])[0]

    def total(self, summarise: Callable[[Table], Sums], names: Names = None) -> Sums:
        """One pass: the sum of the tuples that the batches reduce to. Batches may have more than `names`."""
        return self.run(partial(_part_total, summarise, names), self.parts)

    def gather(self, choose: Callable[[Table], Ints] | None = None) -> Table:
        """The rows that `choose` picks from each batch, or all of them."""
        return joined(self.head, self.total(partial(_chosen, choose))[0])


def batch_rows(width: int) -> int:
    return max(MIN_BATCH_ROWS, BATCH_CELLS // max(width, 1))


def in_memory(table: Table) -> Batches:
    return Batches(len(table.rows), len(table.columns), [partial(_itself, batch) for batch in sliced(table)])


def sliced(table: Table) -> Iterator[Table]:
    step = batch_rows(len(table.columns))
    for start in range(0, len(table.rows), step):
        columns = {name: cells[start : start + step] for name, cells in table.columns.items()}
        yield replace(table, columns=columns, rows=table.rows[start : start + step])


def taken(table: Table, places: Ints) -> Table:
    """A copy, which keeps none of the other rows alive."""
    columns = {name: cells.take(places) for name, cells in table.columns.items()}
    return replace(table, columns=columns, rows=table.rows[places], ledger=list(table.ledger))


def joined(head: Table, pieces: Sequence[Table]) -> Table:
    """The pieces' rows in the order of their numbers, under the conventions of `head`."""
    pieces = sorted((piece for piece in pieces if len(piece.rows)), key=lambda piece: piece.rows[0])
    columns = {name: _stacked([piece.columns[name] for piece in pieces]) for name in head.columns}
    rows = np.concatenate([piece.rows for piece in pieces])
    table = replace(head, columns=columns, rows=rows, ledger=list(head.ledger))
    return table if (np.diff(rows) > 0).all() else taken(table, np.argsort(rows))


def _stacked(pieces: list[Cells]) -> Cells:
    """The partitions of a DataFrame need not agree on a column's type."""
    kinds = {piece.type for piece in pieces if piece.null_count < len(piece)} or {pieces[0].type}
    if len(kinds) > 1 and all(is_number(piece) for piece in pieces if piece.type in kinds):
        kinds = {pa.float64()}
    elif len(kinds) > 1:
        pieces, kinds = [as_text(piece) for piece in pieces], {pa.large_string()}
    (kind,) = kinds
    chunks = [
        pa.nulls(len(chunk), kind) if chunk.null_count == len(chunk) else chunk.cast(kind, safe=False)
        for piece in pieces
        for chunk in piece.chunks
    ]
    return pa.chunked_array(chunks, kind)


def _itself(batch: Table, names: Names) -> list[Table]:
    return [batch]


def _head(part: Part) -> tuple[Table]:
    first = next(iter(part(None)))
    return (taken(first, np.arange(min(HEAD_ROWS, len(first.rows)))),)


def _part_total(summarise: Callable[[Table], Sums], names: Names, part: Part) -> Sums:
    return reduce(added, map(summarise, part(names)))


def _chosen(choose: Callable[[Table], Ints] | None, batch: Table) -> tuple[list[Table]]:
    return ([batch if choose is None else taken(batch, choose(batch))],)
