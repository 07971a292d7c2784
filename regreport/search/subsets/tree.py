"""Branch and bound: one tree for each sample and criterion, all of them expanded together, a depth at a time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.bound import relax, rescale
from regreport.search.subsets.incumbents import NEVER, Incumbents
from regreport.search.subsets.nodes import IN, OPEN, OUT, Nodes, Slots, children, joined
from regreport.search.subsets.problem import BATCH, PERFECT
from regreport.search.subsets.roots import roots
from regreport.search.subsets.work import Work, node_cost

STEPS = 3
ROOT_STEPS = 10
RESCALE = 3
GUESS = 3
ADAPT = 1


def branch_and_bound(best: Incumbents, work: Work) -> None:
    """Improve `best`, until it is proven for every tree that `work` does not abandon."""
    if (found := roots(best.problem, work)) is None:
        return
    top, slots = found
    trees = Trees(best, len(slots.widths))
    criteria = best.value.shape[1]
    layouts = [Slots(slots.widths[:count]) for count in range(len(slots.widths), -1, -1)]
    capacity = [max(2, BATCH // (layout.columns + 8) ** 2) for layout in layouts]
    if slots.columns:
        rescale(top)
    for start in range(0, len(top) * criteria, capacity[0]):
        index = np.arange(start, min(start + capacity[0], len(top) * criteria))
        first = top[index // criteria]
        first.tree = first.tree * criteria + index % criteria
        waiting = {0: [first]}
        while waiting:
            # Full batches go deepest first, which bounds memory; the others wait to be filled from above.
            full = [depth for depth, batches in waiting.items() if sum(map(len, batches)) >= capacity[depth]]
            depth = max(full) if full else min(waiting)
            nodes = joined(waiting.pop(depth))
            if len(nodes) >= 2 * capacity[depth]:
                waiting[depth], nodes = [nodes[capacity[depth] :]], nodes[: capacity[depth]]
            afforded = work.afford_nodes(nodes.tree, node_cost(layouts[depth].columns))
            if not afforded.all():
                nodes = nodes[afforded]
            if len(nodes) and (below := trees.expand(nodes, layouts[depth], depth)):
                waiting.setdefault(depth + 1, []).append(below)


class Trees:
    def __init__(self, best: Incumbents, depth: int) -> None:
        self.best, self.problem = best, best.problem
        self.criteria = best.value.shape[1]
        self.version = -1
        self._refresh()

    def _refresh(self) -> None:
        if self.version == self.best.version:
            return
        self.version = self.best.version
        ceilings = self.best.ceilings().reshape(self.best.value.size, -1)
        trees, sizes = ceilings.shape
        # Row [tree, sizes - 1 - size] lists the ceilings from that size down.
        padded = np.full((trees, sizes + len(self.problem.owner) + 1), -NEVER)
        padded[:, :sizes] = ceilings[:, ::-1]
        self.ceilings = sliding_window_view(padded, len(self.problem.owner) + 2, axis=1)
        self.top = sizes - 1
        rows, size = np.arange(trees), np.maximum(self.best.size.ravel(), 1)
        if self.problem.by_terms:
            v = np.minimum(self.best.value[0], 1)
            price = -np.gradient(v)
        else:
            price = np.maximum(ceilings[rows, size - 1], 0) - np.maximum(ceilings[rows, size], 0)
        self.price = np.maximum(price, PERFECT)

    def expand(self, nodes: Nodes, slots: Slots, depth: int) -> Nodes | None:
        """The children that may still hold a best model."""
        if not slots.columns:
            self._offer(nodes.tree, nodes.status == IN)
            return None
        if depth and depth % RESCALE == 0:
            rescale(nodes)
        if depth == 0:
            self._guess(
                nodes, slots, nodes.rss, slots.total(nodes.beta**2 / nodes.inverse.diagonal(axis1=1, axis2=2))
            )
        price, target = self.price[nodes.tree], None
        if self.problem.by_terms and ADAPT:
            target = nodes.size - nodes.tree
            if depth:
                price = nodes.price
        base, cost = relax(nodes, slots, price, STEPS if depth else ROOT_STEPS, target)
        if depth % GUESS == 0:
            self._guess(nodes, slots, base, cost)
        unit, ranked, margin = self._margins(nodes, slots, base, cost)
        alive = margin >= 0
        count = margin.argmax(1)
        rows = np.arange(len(nodes))
        widest = margin[rows, count]
        # A node is settled if it leaves room for only one number of drops, and for no exchange of terms.
        cut = ranked[rows, count]
        settled = (alive.sum(1) == 1) & (ranked[rows, count + 1] - cut > widest) & (nodes.weight.min(1) > 0)
        if settled.any():
            self._offer(nodes.tree[settled], self._rounded(nodes, np.flatnonzero(settled), unit, cut))
        live = (widest >= 0) & ~settled
        if not live.any():
            return None

        priority = unit
        if self.problem.hierarchical:
            priority = np.where(nodes.status[rows[:, None], nodes.term] == OPEN, unit, NEVER)
        slot = (priority if slots.plain else np.where(slots.widths == slots.widths[-1], priority, -1)).argmax(
            1
        )
        own, state = unit[rows, slot, None], nodes.status[rows, nodes.term[rows, slot]]
        hold = (alive & (margin >= ranked[:, 1:] - own)).any(1)
        drop = (alive[:, 1:] & (margin[:, 1:] >= own - ranked[:, 1:-1])).any(1) | (own[:, 0] == NEVER)
        return children(
            self.problem, nodes, slots, slot, live & hold & (state != OUT), live & drop & (state != IN)
        )

    def _margins(
        self, nodes: Nodes, slots: Slots, base: Floats, cost: Floats
    ) -> tuple[Floats, Floats, Floats]:
        droppable = nodes.weight > 0
        if self.problem.hierarchical:
            droppable &= np.take_along_axis(nodes.status, nodes.term, 1) != IN
        unit = np.where(droppable, cost / np.maximum(nodes.weight, 1), NEVER)
        ranked = np.empty((len(nodes), slots.columns + 2))
        ranked[:, 0], ranked[:, 1:-1], ranked[:, -1] = 0, slots.spread(unit), NEVER
        if not slots.plain:
            position = np.arange(slots.columns) - np.repeat(slots.firsts, slots.widths)
            ranked[:, 1:-1][position >= slots.spread(nodes.weight)] = NEVER
        ranked.sort(axis=1)
        ceiling = self.ceilings[nodes.tree, self.top - nodes.size, : slots.columns + 1]
        margin = ceiling - ranked[:, :-1].cumsum(1) - base[:, None]
        margin[ceiling < nodes.rss[:, None]] = -NEVER
        ranked[:, 0] = -NEVER
        return unit, ranked, margin

    def _guess(self, nodes: Nodes, slots: Slots, base: Floats, cost: Floats) -> None:
        """Try the model that the bound favours, in the most promising node of each tree."""
        unit, ranked, margin = self._margins(nodes, slots, base, cost)
        order = np.lexsort((-margin.max(1), nodes.tree))
        rows = order[np.diff(nodes.tree[order], prepend=-1) > 0]
        cut = ranked[np.arange(len(nodes)), margin.argmax(1)]
        self._offer(nodes.tree[rows], self._rounded(nodes, rows, unit, cut))

    def _rounded(self, nodes: Nodes, rows: Ints, unit: Floats, cut: Floats) -> Bools:
        inside = nodes.status[rows] != OUT
        inside[np.arange(len(rows))[:, None], nodes.term[rows]] &= unit[rows] > cut[rows, None]
        return self.problem.completed(inside)

    def _offer(self, tree: Ints, inside: Bools) -> None:
        sample, criterion = np.divmod(tree, self.criteria)
        new = (inside != self.best.inside[sample, criterion]).any(1)
        self.best.offer(sample[new], inside[new])
        self._refresh()
