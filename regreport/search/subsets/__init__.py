"""The exact best subset of terms for a quadratic loss, by branch and bound."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.incumbents import Incumbents
from regreport.search.subsets.problem import Problem
from regreport.search.subsets.tree import branch_and_bound
from regreport.search.subsets.walk import sweep_sizes, tabu_search
from regreport.search.subsets.work import FOLD_BUDGET, FULL_BUDGET, SIZES_BUDGET, WALK_SHARE, Work

__all__ = ["FOLD_BUDGET", "FULL_BUDGET", "SIZES_BUDGET", "best_by_size", "best_subsets"]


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
    gram, total = _unit_target(gram)
    problem = Problem(
        gram, owner, needs & ~np.eye(len(keep), dtype=bool), keep, scale * total[:, None, None], offset, False
    )
    best, work = _search(problem, starts, budget)
    for sample in np.flatnonzero(work.abandoned.any(1)):
        left = max(WALK_SHARE * budget, budget - work.spent[sample].sum())
        tabu_search(best, int(sample), np.flatnonzero(work.abandoned[sample]), left)
    return best.inside, ~work.abandoned


def best_by_size(
    gram: Floats, owner: Ints, needs: Bools, keep: Bools, starts: Bools, budget: float
) -> tuple[Bools, bool]:
    """The valid model of lowest RSS for each number of terms, smallest first, and whether all are proven.

    The arguments are those of `best_subsets`, for one sample.
    """
    # Each size is a criterion that rules out every other size.
    offset = np.where(np.eye(len(keep) + 1, dtype=bool), 0, np.inf)[None]
    gram, _ = _unit_target(gram[None])
    problem = Problem(
        gram, owner, needs & ~np.eye(len(keep), dtype=bool), keep, np.ones_like(offset), offset, True
    )
    best, work = _search(problem, starts[None], budget)
    if work.abandoned.any():
        sweep_sizes(best, max(WALK_SHARE * budget, budget - work.spent.sum()))
    return best.inside[0, np.isfinite(best.value[0])], not work.abandoned.any()


def _unit_target(gram: Floats) -> tuple[Floats, Floats]:
    total = np.where(gram[:, -1, -1] > 0, gram[:, -1, -1], 1)
    gram = gram.astype(float)
    gram[:, -1] /= np.sqrt(total)[:, None]
    gram[:, :, -1] /= np.sqrt(total)[:, None]
    return gram, total


def _search(problem: Problem, starts: Bools, budget: float) -> tuple[Incumbents, Work]:
    best, work = Incumbents(problem), Work(budget, problem.scale.shape[:2])
    models = np.concatenate([best.inside[:, :1], starts], axis=1)
    distinct = {(sample, model.tobytes()): model for sample, row in enumerate(models) for model in row}
    best.offer(np.array([sample for sample, _ in distinct]), np.array(list(distinct.values())))
    if not problem.keep.all():
        branch_and_bound(best, work)
    return best, work
