"""From nodes to their children, by deciding the costliest terms."""

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.search.subsets.bound import Margins
from regreport.search.subsets.incumbents import NEVER
from regreport.search.subsets.nodes import IN, OPEN, OUT, Nodes, Slots, decide
from regreport.search.subsets.problem import Problem
from regreport.search.subsets.rounding import leaning_costs
from regreport.search.subsets.work import node_cost

ROUND = 200  # the work that NumPy's overhead for one batch is worth
WIDEST = 16  # slots decided at once


def children(problem: Problem, nodes: Nodes, slots: Slots, rows: Ints, bound: Margins) -> Nodes:
    """The children of these rows that their parents' bound does not rule out."""
    bound = bound[rows]
    priority = leaning_costs(nodes.dropped[rows], bound.unit)
    if problem.hierarchical:
        priority = np.where(nodes.status[rows[:, None], nodes.term[rows]] == OPEN, priority, 2 * NEVER)
    order = _order(slots, priority)
    nodes = nodes.arranged(rows, order, slots, slots)
    unit = bound.unit[np.arange(len(rows))[:, None], order]

    # The last slots often hold terms that no node can afford to drop.
    limit = np.where(bound.margin >= 0, bound.margin + bound.ranked[:, :-1], 0).max(1, keepdims=True)
    certain = ((unit > limit) & (nodes.weight > 0)).all(0) & (not problem.hierarchical)
    doubtful = max(1, len(slots) - int(np.logical_and.accumulate(certain[::-1]).sum()))
    nodes.status[np.arange(len(rows))[:, None], nodes.term[:, doubtful:]] = IN

    # While the batch is small, deciding more terms is cheaper than bounding it again.
    parent, status, margin = np.arange(len(rows)), nodes.status, bound.margin
    for slot in range(doubtful - 1, max(-1, doubtful - 1 - WIDEST), -1):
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
    return _fitted(nodes, Slots(slots.widths[:doubtful]), slot, parent, status)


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
    decided, split = slice(count, len(slots)), int(slots.widths[:count].sum())
    gone = status[np.arange(len(parent))[:, None], nodes.term[parent, decided]] == OUT
    below = Nodes(
        tree=nodes.tree[parent],
        status=status,
        rss=nodes.rss[parent],
        size=nodes.size[parent] - (nodes.weight[parent, decided] * gone).sum(1),
        term=nodes.term[parent, :count],
        weight=nodes.weight[parent, :count],
        dropped=nodes.dropped[parent, :count],
        inverse=nodes.inverse[parent, :split, :split],
        beta=nodes.beta[parent, :split],
        dual=nodes.dual[parent, :split],
    )
    start = int(gone.any(1).argmax()) if len(gone) else 0  # those before it drop nothing
    gone = np.repeat(gone[start:], slots.widths[decided], axis=1)[:, :, None]
    leaving = parent[start:], slice(split, slots.columns)
    block = (
        np.concatenate([nodes.inverse[*leaving, : slots.columns], nodes.beta[*leaving, None]], axis=2) * gone
    )
    pivot = np.where(gone & gone.swapaxes(1, 2), block[:, :, split:-1], np.eye(gone.shape[1]))
    border, single = block[:, :, :split], gone.shape[1] == 1
    solved = block / pivot if single else np.linalg.solve(pivot, block)
    shift = (block * solved[:, :, -1:]).sum(1)
    below.rss[start:] += shift[:, -1]
    below.beta[start:] -= shift[:, :split]
    if single:  # matmul is slow at outer products
        below.inverse[start:] -= np.einsum("ni,nj->nij", border[:, 0], solved[:, 0, :split])
    else:
        below.inverse[start:] -= border.swapaxes(1, 2) @ solved[:, :, :split]
    return below
