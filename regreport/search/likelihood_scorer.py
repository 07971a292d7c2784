"""What adding or dropping each term does to a deviance that is not quadratic."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.local_expansion import LocalExpansion
from regreport.search.quadratic_scorer import QuadraticScorer
from regreport.search.rules import Moves, Rule
from regreport.search.space import Space
from regreport.solvers.guide import Guide
from regreport.solvers.likelihood import Likelihood, Loss
from regreport.solvers.quadratic import Quadratic
from regreport.solvers.row_quadratic import RowQuadratic

SHORTLIST = 2
HOPELESS = 5.0  # a move whose estimated score is above this is not worth a fit
THOROUGH_WORK = 2e10
COSTLY_FIT = 1e6  # see fit_cost
VERY_COSTLY_FIT = 1e7
PERFECT = "perfect"  # the key, in a loss's memory, of each sample's models with no deviance
RIVAL = 0.3  # the share of a move's change in deviance by which its estimate may be wrong, in a long table


def fit_cost(loss: Likelihood) -> float:
    """The work of one fit from a warm start, in units of about a nanosecond."""
    return 30_000 + min(4 * loss.newton_work, loss.newton_work + 12 * (loss.slope_work + 1.5e5))


def fit_subsets(
    loss: Loss,
    space: Space,
    which: Ints,
    inside: Bools,
    start: Floats | None = None,
    guide: Guide | None = None,
) -> tuple[Floats, Floats]:
    """Deviances, and coefficients to start neighbouring fits from. Each subset is fitted only once."""
    keys = [(sample, row.tobytes()) for sample, row in zip(which.tolist(), inside, strict=True)]
    new = list({key: index for index, key in enumerate(keys) if key not in loss.memory}.values())
    for index in new if PERFECT in loss.memory else []:
        if (part := _perfect_part(loss, keys[index][0], inside[index])) is not None:
            loss.memory[keys[index]] = loss.memory[keys[index][0], part.tobytes()]
    if new := [index for index in new if keys[index] not in loss.memory]:
        masks = space.parameters(inside[new], loss.outputs)
        guided = loss.guided_by(guide) if guide and isinstance(loss, Likelihood) else loss
        solution = guided.least_deviance(which[new], masks, None if start is None else start[new])
        for index, deviance, beta in zip(new, solution.deviance.tolist(), solution.beta, strict=True):
            loss.memory[keys[index]] = deviance, beta
            if deviance == 0 and isinstance(loss, Likelihood) and fit_cost(loss) > COSTLY_FIT:
                loss.memory.setdefault(PERFECT, {}).setdefault(keys[index][0], []).append(
                    inside[index].copy()
                )
    known = [loss.memory[key] for key in keys]
    return np.array([deviance for deviance, _ in known]), np.array([beta for _, beta in known])


def _perfect_part(loss: Loss, sample: int, inside: Bools) -> Bools | None:
    """The smallest model within this one that is known to separate the classes. More terms then do so too."""
    within = [model for model in loss.memory.get(PERFECT, {}).get(sample, []) if not (model & ~inside).any()]
    return min(within, key=np.count_nonzero, default=None)


class LikelihoodScorer:
    """Score and Wald statistics shortlist the moves; a move is only ever taken on a full fit.

    With `whole_table_first`, every move of sample 0 is fitted unless that is very costly.
    """

    def __init__(
        self,
        loss: Likelihood,
        gram: Quadratic | RowQuadratic,
        space: Space,
        inside: Bools,
        whole_table_first: bool,
    ) -> None:
        self.loss, self.space = loss, space
        self._ranks = QuadraticScorer(gram, space, inside)  # the information is singular under separation
        self.inside = self._ranks.inside
        self.deviance, self._beta = fit_subsets(loss, space, np.arange(len(self.inside)), self.inside)
        work = loss.weights.shape[1] * loss.parameters**2 * space.terms**2
        self._thorough = whole_table_first and work <= THOROUGH_WORK
        self._very_costly = (
            len(self.inside) == 1 and isinstance(gram, Quadratic) and fit_cost(loss) > VERY_COSTLY_FIT
        )
        self._local: LocalExpansion | None = None

    @property
    def rank(self) -> Floats:
        return self._ranks.rank * self.loss.outputs

    def moves(self, samples: Ints, allowed: Bools, rule: Rule | None = None) -> Moves:
        """Without a rule, every allowed move is fitted."""
        shape = self._ranks.moves(samples)
        moves = shape._replace(
            before=self.deviance[samples, None],
            after=self._estimates(samples, bool((allowed & shape.adding).any())),
            df=shape.df * self.loss.outputs,
            rank=shape.rank * self.loss.outputs,
            estimates_dispersion=self.loss.estimates_dispersion,
        )
        fitted = np.zeros_like(allowed)
        wanted = allowed if rule is None else allowed & ((samples == 0) & self._thorough)[:, None]
        while True:
            if rule is not None:
                score = rule.score(moves, allowed)
                wanted = wanted | _shortlist(score, moves.adding) & self._rivals(moves, score, rule)
            at, terms = np.nonzero(wanted & ~fitted)
            if not at.size:
                return moves
            moves.after[at, terms] = self._fit_toggled(samples[at], terms)[0]
            fitted |= wanted

    def toggle(self, samples: Ints, terms: Ints) -> None:
        self.deviance[samples], self._beta[samples] = self._fit_toggled(samples, terms)
        self._ranks.toggle(samples, terms)

    def _fit_toggled(self, samples: Ints, terms: Ints) -> tuple[Floats, Floats]:
        inside = self.inside[samples]
        inside[np.arange(len(samples)), terms] ^= True
        local, adding = self._local, bool((inside & ~self.inside[samples]).any())
        guide = local.guide if local and local.serves(self.deviance[0], adding) else None
        return fit_subsets(self.loss, self.space, samples, inside, self._beta[samples], guide)

    def _rivals(self, moves: Moves, score: Floats, rule: Rule) -> Bools:
        """Where fits are very costly: the moves that a plausible error in the estimate would make best."""
        if not self._very_costly:
            return np.ones_like(moves.adding)
        hopeful = np.maximum(moves.after - RIVAL * np.abs(moves.after - moves.before), 1e-300)
        best = np.where(
            moves.adding,
            *(score.min(1, where=kind, initial=0.0, keepdims=True) for kind in (moves.adding, ~moves.adding)),
        )
        return rule.score(moves._replace(after=hopeful), score < np.inf) <= best + 1e-9

    def _estimates(self, samples: Ints, adding: bool) -> Floats:
        """(samples, terms) deviances. Unless some move is `adding`, only those of dropping are needed."""
        memory, adding = self.loss.memory, adding or not self._very_costly or not self.inside.any()
        keys = [("moves", adding, sample, self.inside[sample].tobytes()) for sample in samples.tolist()]
        for sample, key in zip(samples.tolist(), keys, strict=True) if PERFECT in memory else []:
            part = _perfect_part(self.loss, sample, self.inside[sample])
            if key not in memory and part is not None and (self.inside[sample] & ~part).any():
                memory[key] = np.zeros(self.space.terms)  # exact, but for the few terms of that part
        new = np.array([index for index, key in enumerate(keys) if key not in memory], dtype=np.int64)
        if new.size:
            which = samples[new]
            moves = self._expanded(which, adding).moves(np.arange(len(new)))
            for index, after in zip(
                new, self.deviance[which, None] + moves.after - moves.before, strict=True
            ):
                memory[keys[index]] = np.maximum(after, 1e-300)
        return np.array([memory[key] for key in keys])

    def _expanded(self, which: Ints, adding: bool) -> QuadraticScorer:
        loss, space, beta, inside = self.loss, self.space, self._beta[which], self.inside[which]
        if loss.guide is not None and loss.guide.trusts(which, self.deviance[which]).all():
            return QuadraticScorer(loss.guide.quadratic.samples(which), space, inside)
        if isinstance(self._ranks.loss, RowQuadratic):
            return QuadraticScorer(loss.near_by_rows(which, beta), space, inside)
        if self._very_costly:
            if self._local is None or not self._local.serves(self.deviance[0], adding):
                self._local = LocalExpansion.of(loss, space, inside[0], beta[0], self.deviance[0], adding)
            return self._local.at(inside[0])
        return QuadraticScorer(loss.near(which, beta), space, inside)


def _shortlist(score: Floats, adding: Bools) -> Bools:
    chosen = np.zeros_like(adding)
    for kind in (adding, ~adding):
        own, each = np.where(kind, score, np.inf), np.arange(len(score))
        for _ in range(SHORTLIST):
            best = own.argmin(axis=1)
            chosen[each, best] |= own[each, best] < HOPELESS
            own[each, best] = np.inf
    return chosen
