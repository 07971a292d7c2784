"""A lower bound on the RSS of every model under a node, additive in the terms dropped."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.search.subsets.incumbents import NEVER
from regreport.search.subsets.nodes import Nodes, Slots

SQUARINGS = 4  # the norm of a power bounds the largest eigenvalue, at a fraction of an eigensolver's cost
DROP_RATE = 0.5  # step sizes of the relaxation; they affect the bound's strength, never its validity
DUAL_RATE = 1.6
EMPHASIS = 2


def rescale(nodes: Nodes, slots: Slots) -> None:
    """Scale the columns so that the inverse has no eigenvalue above 1.

    The bound loses only on terms that the relaxation leaves in doubt, and less the larger their diagonal.
    """
    emphasis = slots.spread(1 + EMPHASIS * nodes.dropped * (1 - nodes.dropped))
    factor = np.sqrt(emphasis / nodes.inverse.diagonal(axis1=1, axis2=2))
    power = inverse = nodes.inverse * np.einsum("ni,nj->nij", factor, factor)
    for _ in range(SQUARINGS):
        power = power @ power
    largest = np.einsum("nij,nij->n", power, power) ** (0.5 ** (SQUARINGS + 1))
    inverse /= largest[:, None, None]
    factor /= np.sqrt(largest)[:, None]
    nodes.inverse, nodes.beta, nodes.dual = inverse, nodes.beta * factor, nodes.dual / factor


def relax(nodes: Nodes, slots: Slots, price: Floats, steps: int) -> tuple[Floats, Floats]:
    """(base, cost): dropping any terms leaves an RSS of at least the base plus their costs.

    First the dual takes some steps toward the tightest bound for an RSS charged `price` per unit of size.
    """
    dual, dropped = nodes.dual, nodes.dropped
    rate = DROP_RATE / (price[:, None] * np.maximum(nodes.weight, 1))
    for step in range(steps + 1):
        pull = dual - (nodes.inverse @ dual[:, :, None])[:, :, 0]
        shifted = nodes.beta + pull
        cost = slots.total(np.square(shifted))
        if step < steps:
            dropped = np.minimum(np.maximum(dropped + DROP_RATE - rate * cost, 0), 1)
            dual = dual + DUAL_RATE * (slots.spread(dropped) * shifted - dual)
    nodes.dual, nodes.dropped = dual, dropped
    return nodes.rss - (dual * pull).sum(1), cost


@dataclass
class Margins:
    """How far the bound lies under the incumbent, for each amount r by which a node's size may fall."""

    unit: Floats  # (nodes, slots): the cost per unit of size; NEVER if dropping saves none
    ranked: Floats  # (nodes, columns + 2): 0, then the units' costs in order, then NEVER
    margin: Floats  # (nodes, columns + 1): negative where no model can win

    def __getitem__(self, rows: Ints) -> "Margins":
        return Margins(self.unit[rows], self.ranked[rows], self.margin[rows])


def margins(nodes: Nodes, slots: Slots, base: Floats, cost: Floats, ceiling: Floats) -> Margins:
    """Drop the cheapest units first. Letting a wide term go in part only lowers the bound."""
    unit = np.where(nodes.weight > 0, cost / np.maximum(nodes.weight, 1), NEVER)
    ranked = np.empty((len(nodes), slots.columns + 2))
    ranked[:, 0], ranked[:, 1:-1], ranked[:, -1] = 0, slots.spread(unit), NEVER
    if not slots.plain:
        ranked[:, 1:-1][slots.positions >= slots.spread(nodes.weight)] = NEVER
    ranked.sort(axis=1)
    bound = ranked[:, :-1].cumsum(1) + base[:, None]
    return Margins(unit, ranked, np.where(ceiling < nodes.rss[:, None], -NEVER, ceiling - bound))
