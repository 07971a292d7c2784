"""The exact best subset of terms for a quadratic loss, by branch and bound.

A node is a fitted model with coefficients b and a set of terms that may still be dropped. With V their block
of the inverse Gram matrix, dropping the columns D raises the RSS by b[D]' inv(V[D, D]) b[D]. Scale the
columns so that P = I - V is positive semidefinite. Then for every vector w and every D, the rise is at least

    sum over j in D of (b + P w)[j] ** 2  -  w' P w.

This is the dual of the perspective relaxation. It is additive, so sorting the terms' costs bounds the RSS at
every size at once, and any criterion that rises with RSS and size can prune by it. A few matrix-vector steps,
continued from the parent's, move w toward the tightest bound; no w can make it wrong. The trees are small
enough for NumPy, which expands the nodes of all samples and criteria together, so nothing is compiled.

V must exist, so terms that are aliased with others are first decided both ways (`roots`). Incumbents are
refitted from the Gram matrix with their true rank. A tree that exhausts its share of the budget is given up,
its criterion is reported as not proven, and a local search takes over (`walk`).
"""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.incumbents import Incumbents
from regreport.search.subsets.problem import Problem
from regreport.search.subsets.tree import branch_and_bound
from regreport.search.subsets.walk import sweep_sizes, tabu_search
from regreport.search.subsets.work import FOLD_BUDGET, FULL_BUDGET, SEED_BUDGET, SIZES_BUDGET, Work, fit_cost

__all__ = ["FOLD_BUDGET", "FULL_BUDGET", "SEED_BUDGET", "SIZES_BUDGET", "best_by_size", "best_subsets"]


def best_subsets(
    gram: Floats,
    owner: Ints,
    needs: Bools,
    keep: Bools,
    scale: Floats,
    offset: Floats,
    starts: Bools,
    budget: float,
) -> tuple[Bools, Bools]:
    """The best valid model for each sample and criterion, (B, C, T), and whether it is proven, (B, C).

    gram: (B, m + 1, m + 1), the centred cross-products of [X y], with X scaled to a unit or zero diagonal.
    owner: (m,), each column's term; a term's columns are adjacent.
    needs: (T, T), transitively closed; needs[a, b] means that a model with a must hold b.
    keep: (T,), the forced terms, closed under `needs`.
    scale, offset: (B, C, m + 1); a model of rank k scores RSS * scale[k] + offset[k]. Ties go to fewer
        columns, then to earlier ones.
    starts: (B, S, T), valid models to beat.
    budget: the work allowed for each sample.
    """
    total = np.where(gram[:, -1:, -1:] > 0, gram[:, -1:, -1:], 1)
    best, work = _search(
        Problem(gram, owner, needs, keep, scale * total, offset, by_terms=False), starts, budget
    )
    for sample in map(int, np.flatnonzero(work.abandoned.any(1))):
        tabu_search(best, sample, np.flatnonzero(work.abandoned[sample]), work.left(sample))
    best.shed_redundant(~work.abandoned)
    return best.inside, ~work.abandoned


def best_by_size(
    gram: Floats, owner: Ints, needs: Bools, keep: Bools, starts: Bools, budget: float
) -> tuple[Bools, bool]:
    """The valid model of lowest RSS for each number of terms, smallest first, and whether all are proven.

    The arguments are those of `best_subsets`, for one sample.
    """
    # Each size is a criterion that rules out every other size.
    offset = np.where(np.eye(len(keep) + 1, dtype=bool), 0, np.inf)[None]
    problem = Problem(gram[None], owner, needs, keep, np.ones_like(offset), offset, by_terms=True)
    best, work = _search(problem, starts[None], budget)
    if work.abandoned.any():
        sweep_sizes(best, work.left(0))
    return best.inside[0, np.isfinite(best.value[0])], not work.abandoned.any()


def _search(problem: Problem, starts: Bools, budget: float) -> tuple[Incumbents, Work]:
    best, work = Incumbents(problem), Work(budget, problem.scale.shape[:2])
    models = np.concatenate([best.inside[:, :1], starts], axis=1)
    distinct = {(sample, model.tobytes()): model for sample, row in enumerate(models) for model in row}
    samples, models = np.array([sample for sample, _ in distinct]), np.array(list(distinct.values()))
    work.charge(samples * best.value.shape[1], fit_cost(models @ problem.widths))
    best.offer(samples, models)
    if not problem.keep.all():
        branch_and_bound(best, work)
    return best, work
