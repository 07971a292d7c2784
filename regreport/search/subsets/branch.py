"""From nodes to their children, by deciding the costliest terms."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.bound import Margins
from regreport.search.subsets.incumbents import NEVER
from regreport.search.subsets.nodes import IN, OPEN, OUT, Nodes, Slots, decide
from regreport.search.subsets.problem import Problem
from regreport.search.subsets.rounding import leaning_costs
from regreport.search.subsets.work import node_cost

ROUND = 220  # the work that NumPy's overhead for one batch is worth
WIDEST = 24  # slots decided at once


def children(problem: Problem, nodes: Nodes, slots: Slots, rows: Ints, bound: Margins) -> Nodes | None:
    """The children of these rows that their parents' bound does not rule out."""
    bound = bound[rows]
    priority = leaning_costs(nodes.dropped[rows], bound.unit)
    if problem.hierarchical:
        priority = np.where(nodes.status[rows[:, None], nodes.term[rows]] == OPEN, priority, 2 * NEVER)
    order = _order(slots, priority)
    nodes = nodes.arranged(rows, order, slots, slots)
    affordable = ROUND / node_cost(slots.columns)
    last = slice(-1, -2 if len(rows) > affordable else -WIDEST - 1, -1)
    index = np.arange(len(rows))[:, None]
    term = nodes.term[:, last]

    # Going against the bound's own choice costs at least the distance from the last unit that it drops.
    room = (bound.margin >= 0).any(0)
    excess = bound.unit[index, order[:, last], None] - bound.ranked[:, None, :-1][:, :, room]
    loss = np.maximum(np.multiply.outer([-1, 1], excess * nodes.weight[:, last, None]), 0)
    state = nodes.status[index, term]
    loss[0, state == OUT] = loss[1, state == IN] = NEVER

    # While the batch is small, deciding more terms is cheaper than bounding it again.
    parent, margin, drops = index[:, 0], bound.margin[:, room], np.zeros(len(rows), np.int64)
    for step in range(term.shape[1]):
        both = margin - loss[:, parent, step]
        side, child = (both.max(2) >= 0).nonzero()
        parent, margin, drops = parent[child], both[side, child], drops[child] | side << step
        if len(parent) > affordable:
            break
    status = nodes.status[parent]
    gone = (drops[:, None] >> np.arange(step + 1) & 1).astype(bool)
    if not (valid := decide(problem, status, term[parent, : step + 1], gone)).all():
        parent, status, gone = parent[valid], status[valid], gone[valid]
    if not len(parent):
        return None
    held = int(gone.any(0).argmax())  # slots at the very end that no child drops need no arithmetic
    return _fitted(nodes, slots, len(slots) - step - 1, parent, status, gone[:, held:][:, ::-1])


def _order(slots: Slots, priority: Floats) -> Ints:
    """Rising priority, but a term may only take a slot of its own width."""
    if slots.plain:
        return priority.argsort(1)
    order = np.empty(priority.shape, np.int64)
    widths = np.broadcast_to(slots.widths, priority.shape)
    order[:, slots.widths.argsort(kind="stable")] = np.lexsort((priority, widths))
    return order


def _fitted(nodes: Nodes, slots: Slots, count: int, parent: Ints, status: np.ndarray, gone: Bools) -> Nodes:
    """Keep the first `count` slots, and drop those of the next that are `gone`, by a Schur complement."""
    decided = slice(count, count + gone.shape[1])
    split, end = slots.widths[:count].sum(), slots.widths[: decided.stop].sum()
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
    start = int(gone.any(1).argmax())  # those before it drop nothing
    gone = np.repeat(gone[start:], slots.widths[decided], axis=1)[:, :, None]
    leaving = parent[start:], slice(split, end)
    block = np.concatenate([nodes.inverse[*leaving, :end], nodes.beta[*leaving, None]], axis=2) * gone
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
