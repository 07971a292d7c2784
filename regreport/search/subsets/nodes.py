"""Nodes of the search tree, held in batches so that NumPy works on many at once."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.problem import Problem

IN, OPEN, OUT = 1, 0, -1


class Slots:
    """Where the terms still to be branched on lie. Nodes of one depth share the widths, not the terms."""

    def __init__(self, widths: Ints) -> None:
        self.widths = widths
        self.firsts = np.cumsum(widths) - widths
        self.columns = int(widths.sum())
        self.plain = self.columns == len(widths)

    def total(self, by_column: Floats) -> Floats:
        return by_column if self.plain else np.add.reduceat(by_column, self.firsts, axis=1)

    def spread(self, by_term: np.ndarray) -> np.ndarray:
        return by_term if self.plain else np.repeat(by_term, self.widths, axis=1)


@dataclass
class Nodes:
    """Each node is a fitted model, and stands for all that dropping some terms in its slots leads to."""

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
    price: Floats

    def __len__(self) -> int:
        return len(self.tree)

    def __getitem__(self, which: Ints | Bools | slice) -> "Nodes":
        return Nodes(*(field[which] for field in vars(self).values()))


def joined(batches: list[Nodes]) -> Nodes:
    if len(batches) == 1:
        return batches[0]
    return Nodes(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))


def decide(problem: Problem, status: np.ndarray, term: Ints, holds: int) -> None:
    """Put the term in for the first `holds` rows and out for the rest, with all that follows from it."""
    rows = np.arange(len(term))
    status[rows, term] = np.where(rows < holds, IN, OUT)
    if problem.hierarchical:
        status[:holds][problem.needs[term[:holds]]] = IN
        status[holds:][problem.needs.T[term[holds:]]] = OUT


def children(problem: Problem, nodes: Nodes, slots: Slots, slot: Ints, hold: Bools, drop: Bools) -> Nodes:
    """Branch on one slot of each node, as wide as the last slot, which moves into its place."""
    parent = np.concatenate([np.flatnonzero(hold), np.flatnonzero(drop)])
    holds, width = int(hold.sum()), int(slots.widths[-1])
    slot = slot[parent, None]
    places = slots.firsts[slot] + np.arange(width)
    term, chosen = _without(nodes.term[parent], slot)
    weight, lost = _without(nodes.weight[parent], slot)
    dropped, _ = _without(nodes.dropped[parent], slot)
    dual, _ = _without(nodes.dual[parent], places)
    beta, removed = _without(nodes.beta[parent], places)
    upper, border = _without(nodes.inverse[parent], places)
    inverse, _ = _without(upper.swapaxes(1, 2), places)
    border, pivot = _without(border.swapaxes(1, 2), places)
    inverse = inverse.swapaxes(1, 2)
    status, rss, size = nodes.status[parent], nodes.rss[parent], nodes.size[parent]
    decide(problem, status, chosen[:, 0], holds)

    # Holding a term only takes it out of the slots. Dropping it is a Schur complement.
    border, pivot, removed = border[holds:], pivot[holds:], removed[holds:, :, None]
    reciprocal = 1 / pivot if width == 1 else np.linalg.inv(pivot)
    step = reciprocal @ removed
    rss[holds:] += (removed * step).sum((1, 2))
    size[holds:] -= lost[holds:, 0]
    beta[holds:] -= (border @ step)[:, :, 0]
    if width == 1:
        inverse[holds:] -= np.einsum("ni,nj->nij", border[:, :, 0] * reciprocal[:, 0], border[:, :, 0])
    else:
        inverse[holds:] -= border @ reciprocal @ border.swapaxes(1, 2)
    return Nodes(
        nodes.tree[parent], status, rss, size, term, weight, dropped, inverse, beta, dual, nodes.price[parent]
    )


def _without(values: np.ndarray, places: Ints) -> tuple[np.ndarray, np.ndarray]:
    """Move the end of the second axis into `places`. Returns the shortened array and what was there."""
    index = np.arange(len(values))[:, None], places
    removed = values[index]
    values[index] = values[:, -places.shape[1] :]
    return values[:, : -places.shape[1]], removed
