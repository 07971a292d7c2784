"""Guesses at a good model under a node. A strong incumbent shrinks a tree tenfold."""

import numpy as np

from regreport.arrays import Floats
from regreport.search.subsets.nodes import Nodes, Slots

FLIPS = 4


def single_costs(nodes: Nodes, slots: Slots) -> Floats:
    """The rise in RSS from dropping each term alone."""
    return slots.total(np.square(nodes.beta) / nodes.inverse.diagonal(axis1=1, axis2=2))


def leaning_costs(dropped: Floats, cost: Floats) -> Floats:
    """The relaxation evens out the costs of doubtful terms; how far it drops them tells them apart."""
    return cost * (1.8 - dropped)


def flip_costs(nodes: Nodes, slots: Slots, price: Floats) -> Floats:
    """Round the relaxation and improve it by a few flips. Returns what each term is worth in that model.

    This only suggests incumbents, so a wide term's worth may be the mere sum of its columns'.
    """
    inverse, beta, rows = nodes.inverse, nodes.beta[:, :, None], np.arange(len(nodes))
    dropped, charge = nodes.dropped > 0.5, price[:, None] * nodes.weight
    for _ in range(FLIPS):
        gone = slots.spread(dropped)
        pairs = gone[:, :, None] & gone[:, None, :]
        partial = np.linalg.inv(np.where(pairs, inverse, np.eye(slots.columns))) * pairs
        gradient = partial @ beta
        effect = np.where(gone[:, :, None], gradient, beta - inverse @ gradient)[:, :, 0]
        variance = np.where(gone[:, :, None], partial, inverse - inverse @ partial @ inverse)
        cost = slots.total(np.square(effect) / np.maximum(variance.diagonal(axis1=1, axis2=2), 1e-30))
        gain = np.where(dropped, cost - charge, charge - cost)
        if gain.max() <= 0:
            break
        dropped[rows, gain.argmax(1)] ^= gain.max(1) > 0
    return cost
