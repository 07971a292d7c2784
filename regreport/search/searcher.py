"""Every search by name, on one batch of samples."""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.errors import CannotRun
from regreport.parallel import cached_property
from regreport.search import subsets
from regreport.search.likelihood_scorer import LikelihoodScorer, fit_subsets
from regreport.search.likelihood_subsets import SubsetTree
from regreport.search.quadratic_scorer import QuadraticScorer
from regreport.search.rules import ByCriterion, ByPValue, Rule, penalty
from regreport.search.space import Space
from regreport.search.stepwise import Scorer, Taken, stepwise
from regreport.settings import Settings
from regreport.solvers.likelihood import Likelihood, Loss
from regreport.solvers.quadratic import Quadratic
from regreport.solvers.row_quadratic import RowQuadratic

DIRECTIONS = ("backward", "forward", "bidirectional")
STEPWISE = tuple(f"{direction}_{rule}" for direction in DIRECTIONS for rule in ("p", "aic", "bic"))
LIKELIHOOD_WORK = 1.5e9  # for the whole table; see fit_cost
LIKELIHOOD_FOLD_WORK = 3e7
FIRST_SAMPLE = slice(0, 1)


def search_names(least_squares: bool) -> tuple[str, ...]:
    return STEPWISE + tuple(f"exhaustive_{name}" for name in _criteria(least_squares))


class Selection(NamedTuple):
    inside: Bools  # (samples, terms)
    steps: list[Taken]  # of sample 0
    exact: bool | None = None  # of sample 0


@dataclass
class Searcher:
    loss: Loss | RowQuadratic
    gram: Quadratic | RowQuadratic  # the columns' plain cross-products, which decide ranks
    space: Space
    settings: Settings
    whole_table_first: bool = True  # sample 0 is the whole table, and deserves the larger budgets
    extras: int = 0  # the parameters beside the coefficients. Every model has them, so they decide no search
    found: dict[str, Selection] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.loss.rows)

    @property
    def least_squares(self) -> bool:
        return self.loss is self.gram

    def scorer(self, inside: Bools, space: Space | None = None) -> Scorer:
        if isinstance(self.loss, Likelihood):
            return LikelihoodScorer(self.loss, self.gram, space or self.space, inside, self.whole_table_first)
        if space is None and inside.all():
            return self._full.copy()
        return QuadraticScorer(self.loss, space or self.space, inside)

    @cached_property
    def _full(self) -> QuadraticScorer:
        """Every backward search starts here. For a likelihood it only knows ranks."""
        loss = self.gram if isinstance(self.loss, Likelihood) else self.loss
        return QuadraticScorer(loss, self.space, self.space.offered)

    def run(self, name: str) -> Selection:
        """Raises CannotRun if the search needs the full model and that does not fit."""
        if name not in self.found:
            direction, rule = name.split("_", 1)
            if direction in ("backward", "exhaustive"):
                self.require_full_model()
            if direction == "exhaustive":
                self._exhaustive()
            else:
                start = self.space.offered if direction == "backward" else self.space.keep
                chosen = stepwise(self.scorer(start), direction, self.rule(rule))
                self.found[name] = Selection(*chosen)
        return self.found[name]

    def rule(self, name: str) -> Rule:
        if name == "p":
            return ByPValue(self.settings.sl_enter, self.settings.sl_stay)
        if name == "ebic":  # Chen and Chen's extended BIC, which pays for the number of terms on offer
            return ByCriterion("bic", self.misfit, 2 * np.log(self.space.terms))
        return ByCriterion(name, self.misfit)

    def misfit(self, deviance: Floats, rows: Floats) -> Floats:
        """Minus twice the log-likelihood, but for a constant. It rises with the deviance."""
        deviance = np.maximum(deviance, 1e-300)
        if isinstance(self.loss, Likelihood):
            return self.loss.family.misfit(deviance, cast(float, rows), 0.0)
        return rows * np.log(deviance / rows) if self.loss.estimates_dispersion else deviance

    def require_full_model(self) -> None:
        if self.whole_table_first and self.loss.parameters >= self.loss.rows[0]:
            raise CannotRun("more_columns_than_rows")

    def stepwise_models(self) -> Bools:
        """(samples, searches, terms)"""
        return np.stack([self.run(name).inside for name in STEPWISE], axis=1)

    def quadratic(self) -> Quadratic:
        """The loss, or its expansion around each sample's full model."""
        if isinstance(self.loss, RowQuadratic):
            raise CannotRun("more_columns_than_rows")
        if isinstance(self.loss, Quadratic):
            return self.loss
        if self.loss.guide is not None:
            return self.loss.guide.quadratic
        if "quadratic" not in self.loss.memory:
            which = np.arange(len(self))
            everything = np.ones((len(self), self.space.terms), dtype=bool)
            beta = fit_subsets(self.loss, self.space, which, everything)[1]
            self.loss.memory["quadratic"] = self.loss.near(which, beta)
        return self.loss.memory["quadratic"]

    def _exhaustive(self) -> None:
        space, near, starts = self.space, self.quadratic(), self.stepwise_models()
        names = _criteria(self.least_squares)
        scale, offset = _criterion_tables(near, self._full, names)
        owner = np.repeat(space.owner[1:], near.outputs)
        inside, exact = np.empty((len(self), len(names), space.terms), dtype=bool), np.empty(len(names), bool)
        first = int(self.whole_table_first)
        whole_budget = subsets.FULL_BUDGET if self.least_squares else subsets.SEED_BUDGET
        for part, budget in ((slice(first, None), subsets.FOLD_BUDGET), (slice(first), whole_budget)):
            if len(starts[part]):
                inside[part], proven = subsets.best_subsets(
                    near.centred[part],
                    owner,
                    space.needs,
                    space.keep,
                    scale[part],
                    offset[part],
                    starts[part],
                    budget,
                )
                exact = proven[0]
        if isinstance(self.loss, Likelihood):  # the expansion's winners only seed the search on full fits
            spare = len(space.owner) - self._full.rank
            for sample in reversed(range(len(self))):
                work = LIKELIHOOD_WORK if sample < first else LIKELIHOOD_FOLD_WORK
                seeds = np.vstack([starts[sample], inside[sample]])
                for index, name in enumerate(names):
                    tree = SubsetTree(
                        near,
                        sample,
                        space,
                        int(spare[sample]),
                        float(penalty(name, near.rows)[sample]),
                        self.misfit,
                    )
                    inside[sample, index], exact[index] = tree.best(self.loss, seeds, work)
        for index, name in enumerate(names):
            self.found[f"exhaustive_{name}"] = Selection(inside[:, index], [], bool(exact[index]))


def _criteria(least_squares: bool) -> tuple[str, ...]:
    return ("aic", "bic", "cp", "adj_r2") if least_squares else ("aic", "bic")


def _criterion_tables(
    loss: Quadratic, full: QuadraticScorer, names: tuple[str, ...]
) -> tuple[Floats, Floats]:
    """Each criterion as deviance * scale[rank] + offset[rank], which ranks models as the criterion does."""
    rows, rank = loss.rows[:, None], np.arange(loss.parameters - loss.outputs + 1.0)
    scale = np.ones((len(rows), len(names), len(rank)))
    offset = np.zeros_like(scale)
    for index, name in enumerate(names):
        if not loss.estimates_dispersion:
            offset[:, index] = penalty(name, rows) * rank
        elif name == "cp":
            offset[:, index] = 2 * rank * (full.deviance / np.maximum(loss.rows - full.rank, 1))[:, None]
        elif name == "adj_r2":
            scale[:, index] = rows / np.maximum(rows - rank - 1, 1)
        else:
            scale[:, index] = np.exp(penalty(name, rows) * rank / rows)
    return scale, np.where((rank + loss.outputs < rows)[:, None] | (rank == 0), offset, np.inf)
