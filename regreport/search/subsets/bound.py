"""A lower bound on the RSS of every model under a node, additive in the terms dropped."""

import numpy as np

from regreport.arrays import Floats
from regreport.search.subsets.nodes import Nodes, Slots

ETA = 0.6
OMEGA = 1.3
SQ = 3
KAPPA = 0.5


def rescale(nodes: Nodes) -> None:
    """Scale the columns so that the inverse has an even diagonal and no eigenvalue above 1."""
    factor = nodes.inverse.diagonal(axis1=1, axis2=2) ** -0.5
    inverse = nodes.inverse * np.einsum("ni,nj->nij", factor, factor)
    power = inverse
    for _ in range(SQ):
        power = power @ power
    largest = np.einsum("nij,nij->n", power, power) ** (0.5 ** (SQ + 1))
    inverse /= largest[:, None, None]
    factor /= np.sqrt(largest)[:, None]
    nodes.inverse, nodes.beta, nodes.dual = inverse, nodes.beta * factor, nodes.dual / factor


def relax(nodes: Nodes, slots: Slots, price: Floats, steps: int, target=None) -> tuple[Floats, Floats]:
    """Improve the dual, and return (base, cost): dropping any terms leaves an RSS of at least base + their costs."""
    dual, dropped = nodes.dual, nodes.dropped
    rate = ETA / (price[:, None] * np.maximum(nodes.weight, 1))
    for step in range(steps + 1):
        pull = dual - (nodes.inverse @ dual[:, :, None])[:, :, 0]
        shifted = nodes.beta + pull
        cost = slots.total(np.square(shifted))
        if step < steps:
            dropped = np.minimum(np.maximum(dropped + ETA - rate * cost, 0), 1)
            if target is not None:
                f = np.exp(
                    np.clip(
                        KAPPA * (target - dropped.sum(1)) / (1 + (dropped * (1 - dropped)).sum(1) * 4),
                        -0.5,
                        0.5,
                    )
                )
                rate = rate / f[:, None]
                price = price * f
            dual = dual + OMEGA * (slots.spread(dropped) * shifted - dual)
    nodes.dual, nodes.dropped, nodes.price = dual, dropped, price
    return nodes.rss - np.einsum("ni,ni->n", dual, pull), cost
