"""Nodes of the search tree, held in batches so that NumPy works on many at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.problem import Problem

IN, OPEN, OUT = 1, 0, -1


class Slots:
    """Where the terms still to be branched on lie. Nodes of one depth share the widths, not the terms."""

    def __init__(self, widths: Ints) -> None:
        self.widths = widths
        self.columns = int(widths.sum())
        self.plain = self.columns == len(widths)

    def __len__(self) -> int:
        return len(self.widths)

    @cached_property
    def firsts(self) -> Ints:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def positions(self) -> Ints:
        """Each column's place within its slot."""
        return np.arange(self.columns) - np.repeat(self.firsts, self.widths)

    def total(self, by_column: Floats) -> Floats:
        return by_column if self.plain else np.add.reduceat(by_column, self.firsts, axis=1)

    def spread(self, by_slot: np.ndarray) -> np.ndarray:
        return by_slot if self.plain else np.repeat(by_slot, self.widths, axis=1)


@dataclass
class Nodes:
    """Each node is a fitted model, and stands for every model reached by dropping terms in its slots."""

    tree: Ints  # sample * criteria + criterion
    status: np.ndarray  # (nodes, terms): IN, OPEN or OUT
    rss: Floats
    size: Ints
    term: Ints  # (nodes, slots)
    weight: Ints  # (nodes, slots): how much dropping the term takes off the size
    dropped: Floats  # (nodes, slots): the relaxed solution, from 0 to 1
    inverse: Floats  # (nodes, columns, columns): the slots' block of the inverse Gram matrix, rescaled
    beta: Floats  # (nodes, columns): the coefficients, on the same scale
    dual: Floats  # (nodes, columns): the vector w of the bound

    def __len__(self) -> int:
        return len(self.tree)

    def __getitem__(self, which: Ints | Bools | slice) -> "Nodes":
        return Nodes(*(field[which] for field in vars(self).values()))

    def arranged(self, rows: Ints, order: Ints, old: Slots, new: Slots) -> "Nodes":
        """These rows, each with the old slots that `order` lists as its new ones."""
        by_slot = by_column = rows[:, None], order
        if not old.plain:
            by_column = rows[:, None], new.spread(old.firsts[order]) + new.positions
        # Two gathers of whole rows are faster than one of single entries; the matrix is symmetric.
        inverse = self.inverse[by_column].swapaxes(1, 2)[np.arange(len(rows))[:, None], by_column[1]]
        return Nodes(
            tree=self.tree[rows],
            status=self.status[rows],
            rss=self.rss[rows],
            size=self.size[rows],
            term=self.term[by_slot],
            weight=self.weight[by_slot],
            dropped=self.dropped[by_slot],
            inverse=inverse,
            beta=self.beta[by_column],
            dual=self.dual[by_column],
        )


def joined(batches: list[Nodes]) -> Nodes:
    if len(batches) == 1:
        return batches[0]
    return Nodes(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))


def decide(problem: Problem, status: np.ndarray, terms: Ints, gone: Bools) -> Bools:
    """Put each row's terms in or out, with all that follows from it. Returns the rows that stay valid."""
    status[np.arange(len(terms))[:, None], terms] = np.where(gone, OUT, IN)
    if not problem.hierarchical:
        return np.ones(len(status), bool)
    held, out = problem.completed(status == IN), status == OUT
    out |= out.astype(np.float32) @ problem.needs.T > 0
    status[held], status[out] = IN, OUT
    return ~(held & out).any(1)
