"""What adding or dropping each term does to a deviance that is not quadratic."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.quadratic_scorer import QuadraticScorer
from regreport.search.rules import Moves, Rule
from regreport.search.space import Space
from regreport.solvers.likelihood import Likelihood, Loss
from regreport.solvers.penalties import Subset
from regreport.solvers.quadratic import Quadratic

SHORTLIST = 2
HOPELESS = 5.0  # a move whose estimated score is above this is not worth a fit
THOROUGH_WORK = 2e10
COSTLY_FIT = 1e6  # see fit_cost
ROUGH = 1e-3  # a costly fit's tolerance. Only under separation is the deviance really this far off


def fit_cost(loss: Likelihood) -> float:
    """The work of one fit, in units of about a nanosecond."""
    return loss.weights.shape[1] * (40 * loss.outputs + 0.15 * loss.parameters**2) + 30_000


def fit_subsets(
    loss: Loss, space: Space, which: Ints, inside: Bools, start: Floats | None = None
) -> tuple[Floats, Floats]:
    """Deviances, and coefficients to start neighbouring fits from. Each subset is fitted only once."""
    keys = [(sample, row.tobytes()) for sample, row in zip(which.tolist(), inside, strict=True)]
    new = list({key: index for index, key in enumerate(keys) if key not in loss.memory}.values())
    if new:
        masks = space.parameters(inside[new], loss.outputs)
        problem = which[new], Subset(masks), None if start is None else start[new]
        if isinstance(loss, Likelihood) and fit_cost(loss) > COSTLY_FIT:
            solution = loss.minimise(*problem, tolerance=ROUGH)
        else:
            solution = loss.minimise(*problem)
        for index, deviance, beta in zip(new, solution.deviance.tolist(), solution.beta, strict=True):
            loss.memory[keys[index]] = deviance, beta
    known = [loss.memory[key] for key in keys]
    return np.array([deviance for deviance, _ in known]), np.array([beta for _, beta in known])


class LikelihoodScorer:
    """Score and Wald statistics shortlist the moves; a move is only ever taken on a full fit.

    With `whole_table_first`, every move of sample 0 is fitted unless that is very costly.
    """

    def __init__(
        self, loss: Likelihood, gram: Quadratic, space: Space, inside: Bools, whole_table_first: bool
    ) -> None:
        self.loss, self.space = loss, space
        self._ranks = QuadraticScorer(gram, space, inside)  # the information is singular under separation
        self.inside = self._ranks.inside
        self.deviance, self._beta = fit_subsets(loss, space, np.arange(len(self.inside)), self.inside)
        work = loss.weights.shape[1] * loss.parameters**2 * space.terms**2
        self._thorough = whole_table_first and work <= THOROUGH_WORK

    @property
    def rank(self) -> Floats:
        return self._ranks.rank * self.loss.outputs

    def moves(self, samples: Ints, allowed: Bools, rule: Rule | None = None) -> Moves:
        """Without a rule, every allowed move is fitted."""
        shape = self._ranks.moves(samples)
        moves = shape._replace(
            before=self.deviance[samples, None],
            after=self._estimates(samples),
            df=shape.df * self.loss.outputs,
            rank=shape.rank * self.loss.outputs,
            estimates_dispersion=self.loss.estimates_dispersion,
        )
        fitted = np.zeros_like(allowed)
        wanted = allowed if rule is None else allowed & ((samples == 0) & self._thorough)[:, None]
        while True:
            if rule is not None:
                wanted = wanted | _shortlist(np.where(allowed, rule.score(moves), np.inf), moves.adding)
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
        return fit_subsets(self.loss, self.space, samples, inside, self._beta[samples])

    def _estimates(self, samples: Ints) -> Floats:
        memory = self.loss.memory
        keys = [("moves", sample, self.inside[sample].tobytes()) for sample in samples.tolist()]
        new = np.array([index for index, key in enumerate(keys) if key not in memory], dtype=np.int64)
        if new.size:
            which = samples[new]
            near = QuadraticScorer(self.loss.near(which, self._beta[which]), self.space, self.inside[which])
            moves = near.moves(np.arange(len(new)))
            for index, after in zip(
                new, self.deviance[which, None] + moves.after - moves.before, strict=True
            ):
                memory[keys[index]] = after
        return np.array([memory[key] for key in keys])


def _shortlist(score: Floats, adding: Bools) -> Bools:
    chosen = np.zeros_like(adding)
    for kind in (adding, ~adding):
        own = np.where(kind, score, np.inf)
        limit = np.sort(own, axis=1)[:, :SHORTLIST].max(axis=1, keepdims=True)
        chosen |= (own <= limit) & (own < HOPELESS)
    return chosen
