"""From nodes to their children, by deciding the costliest terms."""

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.search.subsets.bound import Margins
from regreport.search.subsets.incumbents import NEVER
from regreport.search.subsets.nodes import IN, OPEN, OUT, Nodes, Slots, decide
from regreport.search.subsets.problem import Problem
from regreport.search.subsets.work import node_cost

ROUND = 250  # the work that NumPy's overhead for one batch is worth
WIDEST = 16  # slots decided at once


def children(problem: Problem, nodes: Nodes, slots: Slots, rows: Ints, bound: Margins) -> Nodes:
    """The children of these rows that their parents' bound does not rule out."""
    bound = bound[rows]
    priority = bound.unit
    if problem.hierarchical:
        priority = np.where(nodes.status[rows[:, None], nodes.term[rows]] == OPEN, priority, NEVER)
    order = _order(slots, priority)
    nodes = nodes.arranged(rows, order, slots, slots)
    unit = bound.unit[np.arange(len(rows))[:, None], order]

    # While the batch is small, deciding more terms is cheaper than bounding it again.
    parent, status, margin = np.arange(len(rows)), nodes.status, bound.margin
    for slot in range(len(slots) - 1, max(-1, len(slots) - 1 - WIDEST), -1):
        # Going against the bound's own choice costs at least the distance from the last unit it drops.
        excess = (unit[parent, slot, None] - bound.ranked[parent, :-1]) * nodes.weight[parent, slot, None]
        held, gone = margin + np.minimum(excess, 0), margin - np.maximum(excess, 0)
        term = nodes.term[parent, slot]
        state = status[np.arange(len(term)), term]
        hold = ((held.max(1) >= 0) & (state != OUT)).nonzero()[0]
        drop = ((gone.max(1) >= 0) & (state != IN)).nonzero()[0]
        both = np.concatenate([hold, drop])
        parent, status = parent[both], status[both]
        decide(problem, status, term[both], len(hold))
        if len(parent) * node_cost(slots.columns) > ROUND:
            break
        margin = np.concatenate([held[hold], gone[drop]])
    return _fitted(nodes, slots, slot, parent, status)


def _order(slots: Slots, priority: Floats) -> Ints:
    """Rising priority, but a term may only take a slot of its own width."""
    if slots.plain:
        return priority.argsort(1)
    order = np.empty(priority.shape, np.int64)
    widths = np.broadcast_to(slots.widths, priority.shape)
    order[:, slots.widths.argsort(kind="stable")] = np.lexsort((priority, widths))
    return order


def _fitted(nodes: Nodes, slots: Slots, count: int, parent: Ints, status: np.ndarray) -> Nodes:
    """Keep the first `count` slots. A held term just leaves them; a dropped one is a Schur complement."""
    gone = status[np.arange(len(parent))[:, None], nodes.term[parent, count:]] == OUT
    split = int(slots.widths[:count].sum())
    below = Nodes(
        *(nodes.tree[parent], status, nodes.rss[parent]),
        nodes.size[parent] - (nodes.weight[parent, count:] * gone).sum(1),
        *(field[parent, :count] for field in (nodes.term, nodes.weight, nodes.dropped)),
        *(nodes.inverse[parent, :split, :split], nodes.beta[parent, :split], nodes.dual[parent, :split]),
    )
    # Those that drop nothing come first, if anywhere.
    start = int(gone.any(1).argmax()) if len(gone) else 0
    source, gone = parent[start:], np.repeat(gone[start:], slots.widths[count:], axis=1)[:, :, None]
    block = np.concatenate([nodes.inverse[source, split:], nodes.beta[source, split:, None]], axis=2) * gone
    pivot = np.where(gone & gone.swapaxes(1, 2), block[:, :, split:-1], np.eye(gone.shape[1]))
    border, single = block[:, :, :split], gone.shape[1] == 1
    solved = block / pivot if single else np.linalg.solve(pivot, block)
    shift = (block * solved[:, :, -1:]).sum(1)
    below.rss[start:] += shift[:, -1]
    below.beta[start:] -= shift[:, :split]
    if single:
        below.inverse[start:] -= np.einsum("ni,nj->nij", border[:, 0], solved[:, 0, :split])
    else:
        below.inverse[start:] -= border.swapaxes(1, 2) @ solved[:, :, :split]
    return below
