"""The searches on the whole table, as records."""

from collections.abc import Callable

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.errors import CannotRun
from regreport.report.selection import Search, Step, Subset
from regreport.search import subsets
from regreport.search.likelihood_scorer import COSTLY_FIT, fit_cost, fit_subsets
from regreport.search.rules import penalty
from regreport.search.searcher import Searcher
from regreport.search.space import Space
from regreport.search.stepwise import Taken
from regreport.solvers.likelihood import Likelihood

MAX_SIZES = 60
MAX_TERMS_FOR_SIZES = 300
ENUMERATION_WORK = 3e8
Misfit = Callable[[Floats], Floats]


def describe_searches(searcher: Searcher, names: list[str], misfit: Misfit) -> dict[str, Search]:
    """`misfit` turns a deviance into minus twice the log-likelihood, in the target's units."""
    chosen = np.array([selection.inside[0] for selection in searcher.found.values()])
    distinct, position = np.unique(chosen, axis=0, return_inverse=True)
    models = _describe(searcher, distinct, names, misfit)
    return {
        name: Search(
            terms=models[index].terms,
            aic=models[index].aic,
            bic=models[index].bic,
            cp=models[index].cp,
            adj_r2=models[index].adj_r2,
            steps=[
                _step(taken, name.rsplit("_", 1)[1], names, misfit, searcher.extras)
                for taken in selection.steps
            ],
            exact=selection.exact,
        )
        for (name, selection), index in zip(searcher.found.items(), position.ravel(), strict=True)
    }


def best_by_size(searcher: Searcher, names: list[str], misfit: Misfit) -> tuple[list[Subset], bool]:
    """The best model with each number of terms, and whether all are proven."""
    searcher.require_full_model()
    space, loss = searcher.space, searcher.loss
    if space.terms > MAX_TERMS_FOR_SIZES:
        raise CannotRun("too_many_columns")
    known = np.unique([selection.inside[0] for selection in searcher.found.values()], axis=0)
    if isinstance(loss, Likelihood) and 2.0**space.terms * fit_cost(loss) <= ENUMERATION_WORK:
        models = (np.arange(2**space.terms)[:, None] >> np.arange(space.terms)) & 1 == 1
        models, exact = models[~((space.needed(models) | space.keep) & ~models).any(axis=1)], True
    else:
        near = searcher.quadratic()
        owner = np.repeat(space.owner[1:], near.outputs)
        models, exact = subsets.best_by_size(
            near.centred[0],
            owner,
            space.needs,
            space.keep,
            known,
            subsets.SIZES_BUDGET if searcher.least_squares else subsets.SEED_BUDGET,
        )
        exact = exact and searcher.least_squares
        models = np.vstack(
            [models[np.unique(np.linspace(0, len(models) - 1, MAX_SIZES).round()).astype(int)], known]
        )
    deviance, _ = measure_models(searcher, models)
    sizes = models.sum(axis=1)
    order = np.lexsort((deviance, sizes))
    return _describe(
        searcher, models[order[np.unique(sizes[order], return_index=True)[1]]], names, misfit
    ), exact


def measure_models(searcher: Searcher, models: Bools) -> tuple[Floats, Floats]:
    """Each model's deviance and rank on the whole table."""
    loss, space = searcher.loss, searcher.space
    whole = searcher.gram if isinstance(loss, Likelihood) else loss
    deviance, rank = np.array([whole.measure(0, columns) for columns in space.columns(models)]).T
    if isinstance(loss, Likelihood):
        return _likelihood_deviances(loss, space, models), rank * loss.outputs
    return deviance, rank


def _likelihood_deviances(loss: Likelihood, space: Space, models: Bools) -> Floats:
    first = np.zeros(len(models), dtype=np.int64)
    if fit_cost(loss) < COSTLY_FIT:
        start = fit_subsets(loss, space, first[:1], np.atleast_2d(models.any(axis=0)))[1]
        return fit_subsets(loss, space, first, models, start[first])[0]
    deviance, beta = np.empty(len(models)), None
    for index in np.argsort(models.sum(axis=1), kind="stable"):
        # A model that separates the classes is the best start for a larger one; otherwise the guide's is.
        deviance[[index]], found = fit_subsets(loss, space, first[:1], models[[index]], beta)
        beta = found if loss.guide is None or deviance[index] == 0 else None
    return deviance


def _describe(searcher: Searcher, models: Bools, names: list[str], misfit: Misfit) -> list[Subset]:
    loss, space = searcher.loss, searcher.space
    rows = loss.rows[:1]
    deviance, rank = measure_models(searcher, models)
    badness, rank = misfit(deviance), rank + searcher.extras
    aic, bic = (badness + penalty(name, rows) * rank for name in ("aic", "bic"))
    cp = adj_r2 = np.full(len(models), np.nan)
    if searcher.least_squares and loss.parameters < rows[0]:
        (total, least), (_, full_rank) = measure_models(searcher, np.array([~space.offered, space.offered]))
        cp = deviance / least * (rows - full_rank) - rows + 2 * rank
        adj_r2 = 1 - deviance / (rows - rank) / total * (rows - 1)
    return [
        Subset([names[term] for term in np.flatnonzero(model)], int(parameters), *scores)
        for model, parameters, scores in zip(
            models, rank, np.array([aic, bic, cp, adj_r2]).T.tolist(), strict=True
        )
    ]


def _step(taken: Taken, rule: str, names: list[str], misfit: Misfit, extras: int) -> Step:
    move = taken.move
    adding, df = bool(move.adding[0]), int(move.df[0])
    rank = move.rank + extras + (df if adding else -df)
    value = misfit(move.after) + penalty(rule, move.rows) * rank
    p_value = float(np.exp(move.log_p()[0])) if df else None
    return Step(
        "add" if adding else "drop", names[taken.term], df, p_value, None if rule == "p" else float(value[0])
    )
