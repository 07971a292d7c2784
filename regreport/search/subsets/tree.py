"""Branch and bound: one tree for each sample and criterion, all expanded together, a depth at a time."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.bound import Margins, margins, relax, rescale
from regreport.search.subsets.branch import children
from regreport.search.subsets.incumbents import NEVER, Incumbents, leaders
from regreport.search.subsets.nodes import OUT, Nodes, Slots, joined
from regreport.search.subsets.problem import BATCH, PERFECT
from regreport.search.subsets.roots import roots
from regreport.search.subsets.rounding import flip_costs, leaning_costs, single_costs
from regreport.search.subsets.work import Work, fit_cost, flips_cost, node_cost

ROOT_STEPS = 7
STEPS = 4  # children start from their parents' relaxation
STRIDE = 3  # depths from one rescaling, and one guess at a better model, to the next
FLIPS_SHARE = 0.05  # of the budget, for one round of flips in all of a sample's trees


def branch_and_bound(best: Incumbents, work: Work) -> None:
    """Improve `best`, until it is proven for every tree that `work` does not abandon."""
    if not work.afford_start(len(best.problem.owner)) or (found := roots(best.problem, work)) is None:
        return
    top, every = found
    trees, criteria = Trees(best, work), best.value.shape[1]
    layout = cache(lambda count: Slots(every.widths[:count]))
    capacity = cache(lambda count: max(2, BATCH // (layout(count).columns + 8) ** 2))
    if len(every):
        rescale(top, every)
    for start in range(0, len(top) * criteria, capacity(len(every))):
        index = np.arange(start, min(start + capacity(len(every)), len(top) * criteria))
        first = top[index // criteria]
        first.tree = first.tree * criteria + index % criteria
        waiting = {len(every): [first]}  # by the number of slots left
        while waiting:
            # Full batches go deepest first, which bounds memory; the others wait to be filled from above.
            full = [count for count, batches in waiting.items() if sum(map(len, batches)) >= capacity(count)]
            count = min(full) if full else max(waiting)
            nodes = joined(waiting.pop(count))
            if len(nodes) >= 2 * capacity(count):
                waiting[count], nodes = [nodes[capacity(count) :]], nodes[: capacity(count)]
            afforded = work.afford_nodes(nodes.tree, node_cost(layout(count).columns))
            if not afforded.all():
                nodes = nodes[afforded]
            if len(nodes) and (below := trees.expand(nodes, layout(count), len(every) - count)):
                waiting.setdefault(below.term.shape[1], []).append(below)


class Trees:
    """Bounds nodes against the incumbents, and offers those the models met on the way."""

    def __init__(self, best: Incumbents, work: Work) -> None:
        self.best, self.problem, self.work = best, best.problem, work
        self.criteria, self.sizes = self.problem.scale.shape[1:]
        self.reversed = np.full((best.value.size, self.sizes + len(self.problem.owner)), -NEVER)
        # Row [tree, sizes - 1 - size] lists the ceilings from that size down.
        self.ceilings = sliding_window_view(self.reversed, len(self.problem.owner) + 1, axis=1)
        self._refresh()

    def _refresh(self) -> None:
        """Derive the ceilings from the incumbents, and the RSS that a unit of size is worth near each."""
        ceilings = self.best.ceilings().reshape(-1, self.sizes)
        self.reversed[:, : self.sizes] = ceilings[:, ::-1]
        if self.problem.by_terms:
            price = -np.gradient(np.minimum(self.best.value[0], 1))
        else:
            rows, size = np.arange(len(ceilings)), np.maximum(self.best.size.ravel(), 1)
            price = np.maximum(ceilings[rows, size - 1], 0) - np.maximum(ceilings[rows, size], 0)
        self.price = np.maximum(price, PERFECT)

    def expand(self, nodes: Nodes, slots: Slots, depth: int) -> Nodes | None:
        """The children that may still hold a best model."""
        if not slots.columns:
            winning = nodes.rss <= self._ceiling(nodes, slots)[:, 0]
            self._offer(nodes.tree[winning], nodes.status[winning] != OUT)
            return None
        if depth == 0:
            self._guess(nodes, slots, single_costs(nodes, slots))  # so that the price is about right
        elif depth % STRIDE == 0:
            rescale(nodes, slots)
        base, cost = relax(nodes, slots, self.price[nodes.tree], STEPS if depth else ROOT_STEPS)
        bound = margins(nodes, slots, base, cost, self._ceiling(nodes, slots))
        if depth % STRIDE == 0 and self._round(nodes, slots, cost, bound):
            bound = margins(nodes, slots, base, cost, self._ceiling(nodes, slots))
        rows, fall = np.arange(len(nodes)), bound.margin.argmax(1)
        widest = bound.margin[rows, fall]
        # A node holds one model only if there is room for one size, and for no exchange of terms.
        settled = ((bound.margin >= 0).sum(1) == 1) & (nodes.weight.min(1) > 0)
        settled &= bound.ranked[rows, fall + 1] - bound.ranked[rows, fall] > widest
        if settled.any():
            self._offer_favoured(nodes, rows[settled], bound)
        live = rows[(widest >= 0) & ~settled]
        return children(self.problem, nodes, slots, live, bound) if len(live) else None

    def _ceiling(self, nodes: Nodes, slots: Slots) -> Floats:
        return self.ceilings[nodes.tree, self.sizes - 1 - nodes.size, : slots.columns + 1]

    def _round(self, nodes: Nodes, slots: Slots, cost: Floats, bound: Margins) -> bool:
        """Guess under the most promising node of each tree, unless its bound leaves little to gain."""
        widest = bound.margin.max(1)
        rows = np.lexsort((-widest, nodes.tree))
        rows = rows[leaders(nodes.tree[rows]) & (widest[rows] > self.price[nodes.tree[rows]] / 2)]
        if not len(rows):
            return False
        nodes = nodes[rows]
        # Flips guess better, but cost more, and would stray from the size of a tree that has only one.
        if (
            self.problem.by_terms
            or flips_cost(slots.columns) * self.criteria > FLIPS_SHARE * self.work.budget
        ):
            return self._guess(nodes, slots, leaning_costs(nodes.dropped, cost[rows]))
        self.work.charge(nodes.tree, flips_cost(slots.columns))
        return self._guess(nodes, slots, flip_costs(nodes, slots, self.price[nodes.tree]))

    def _guess(self, nodes: Nodes, slots: Slots, cost: Floats) -> bool:
        """Try the models that would be best if these costs added up."""
        estimate = margins(nodes, slots, nodes.rss, cost, self._ceiling(nodes, slots))
        return self._offer_favoured(nodes, np.arange(len(nodes)), estimate)

    def _offer_favoured(self, nodes: Nodes, rows: Ints, bound: Margins) -> bool:
        cut = bound.ranked[rows, bound.margin[rows].argmax(1) + 1]
        inside = nodes.status[rows] != OUT
        inside[np.arange(len(rows))[:, None], nodes.term[rows]] &= bound.unit[rows] >= cut[:, None]
        return self._offer(nodes.tree[rows], self.problem.completed(inside))

    def _offer(self, tree: Ints, inside: Bools) -> bool:
        sample, criterion = np.divmod(tree, self.criteria)
        new = (inside != self.best.inside[sample, criterion]).any(1)
        self.work.charge(tree[new], fit_cost(inside[new] @ self.problem.widths))
        if changed := self.best.offer(sample[new], inside[new]):
            self._refresh()
        return changed
