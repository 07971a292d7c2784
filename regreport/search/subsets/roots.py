"""The tops of the trees: models in which no open term is aliased, so that an inverse exists."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.nodes import OPEN, OUT, Nodes, Slots, decide, joined
from regreport.search.subsets.problem import BATCH, Problem, unexplained
from regreport.search.subsets.work import Work, root_cost
from regreport.solvers.algebra import flip, times, whiten

INFLATED = 1e8  # updates to an inverse with larger entries would lose too many digits
ROUNDING = 1e-14


def roots(problem: Problem, work: Work) -> tuple[Nodes, Slots] | None:
    """Nodes that cover every valid model of the samples that can afford them; `tree` is the sample.

    An open term that is aliased, or nearly, is decided both ways and the two models are factored afresh.
    """
    sample = np.arange(len(problem.gram))
    status = np.tile(problem.keep.astype(np.int8), (len(sample), 1))
    if not problem.by_terms:
        status[(_ranks(problem, problem.varying) == 0) & ~problem.keep & ~problem.needs.any(0)] = OUT
    found = []
    step = max(1, BATCH // problem.gram[0].size)
    while (afforded := work.afford_roots(sample, root_cost(len(problem.owner)))).any():
        sample, status = sample[afforded], status[afforded]
        parts = [
            _fitted(problem, sample[i : i + step], status[i : i + step]) for i in range(0, len(sample), step)
        ]
        nodes, inflation = joined([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        tangled = inflation.max(1) > INFLATED
        if not tangled.any():
            found.append(nodes)
            break
        found.append(nodes[~tangled])
        twice = np.tile(np.flatnonzero(tangled), 2)
        sample, status = sample[twice], status[twice]
        gone = np.arange(len(twice))[:, None] >= len(twice) // 2
        decide(problem, status, problem.owner[inflation[twice].argmax(1), None], gone)
    if not found or work.abandoned.all():
        return None
    nodes = joined(found)
    return _arranged(problem, nodes[~work.abandoned[nodes.tree, 0]])


def _ranks(problem: Problem, columns: Bools) -> Ints:
    return np.add.reduceat(columns, problem.firsts, axis=1, dtype=np.int64)


def _fitted(problem: Problem, sample: Ints, status: np.ndarray) -> tuple[Nodes, Floats]:
    """The nodes, with every term in a slot, and each open column's variance inflation."""
    state = np.where(problem.varying[sample], status[:, problem.owner], OUT)
    free, rows = state == OPEN, np.arange(len(sample))[:, None]
    # Held columns go first, so that any aliasing with open ones shows in those.
    order = np.argsort(-state, axis=1, kind="stable")
    lower, live = problem.factor(sample, order, state[rows, order] != OUT)
    back = np.argsort(order, axis=1)
    root = np.linalg.inv(lower[:, :-1, :-1]).swapaxes(1, 2)[rows, back]
    beta = (root @ lower[:, -1, :-1, None])[:, :, 0]
    inverse = root @ root.swapaxes(1, 2)
    diagonal = np.einsum("nii->ni", inverse)
    inflation = np.where(live[rows, back], diagonal, np.inf)
    inflation[~free] = 0

    # Understate the fit by more than rounding can overstate it, so that no bound is too high.
    shrink = 1 - ROUNDING * diagonal.max(1)
    rss = unexplained(lower) - ROUNDING * (1 + np.square(beta).sum(1))
    beta *= free * shrink[:, None]
    inverse *= free[:, :, None] & free[:, None, :]
    diagonal += ~free

    if problem.by_terms:
        size, weight = (status != OUT).sum(1), (status == OPEN).astype(np.int64)
    else:
        size, weight = live.sum(1), _ranks(problem, free)
    term = np.tile(np.arange(status.shape[1]), (len(sample), 1))
    dropped, dual = np.full(term.shape, 0.5), np.zeros_like(beta)
    return Nodes(sample, status, rss, size, term, weight, dropped, inverse, beta, dual), inflation


def _arranged(problem: Problem, nodes: Nodes) -> tuple[Nodes, Slots]:
    """Give slots to the open terms only, with the strongest last, where branching starts."""
    if len(problem.owner) > len(problem.keep):
        # In this basis a term's cost is the sum of its columns' costs.
        blocks = nodes.inverse * (problem.owner[:, None] == problem.owner)
        root, _ = whiten(blocks, 0.0)
        nodes.inverse, nodes.beta = root @ nodes.inverse @ flip(root), times(root, nodes.beta)
    cost = (np.square(nodes.beta) / nodes.inverse.diagonal(axis1=1, axis2=2)).sum(0)
    terms = np.argsort(np.bincount(problem.owner, cost) / np.sqrt(problem.widths), kind="stable")
    terms = terms[(nodes.status == OPEN).any(0)[terms]]
    slots = Slots(problem.widths[terms])
    order = np.broadcast_to(terms, (len(nodes), len(terms)))
    return nodes.arranged(np.arange(len(nodes)), order, Slots(problem.widths), slots), slots
