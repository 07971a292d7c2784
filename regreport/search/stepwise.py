"""The one stepwise loop, for every direction, rule and family, on all samples in lockstep."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools
from regreport.search.likelihood_scorer import LikelihoodScorer
from regreport.search.quadratic_scorer import QuadraticScorer
from regreport.search.rules import Moves, Rule

Scorer = QuadraticScorer | LikelihoodScorer
TIE = 1e-9  # scores this close differ by rounding, and the earlier column wins


class Taken(NamedTuple):
    term: int
    move: Moves  # of one sample and one term


def stepwise(scorer: Scorer, direction: str, rule: Rule) -> tuple[Bools, list[Taken]]:
    """Each sample's final model, and the steps of sample 0."""
    space, steps = scorer.space, []
    samples = np.arange(len(scorer.inside))
    # Entering at a laxer level than staying can cycle, so no model is grown twice.
    grown: set[tuple[int, bytes]] = set()
    while samples.size:
        inside = scorer.inside[samples]
        allowed = space.addable(inside) & (direction != "backward")
        allowed |= space.droppable(inside) & (direction != "forward")
        moves = scorer.moves(samples, allowed, rule)
        room = moves.rank + moves.df < moves.rows  # leave one degree of freedom for the error
        score = rule.score(moves, allowed & (inside | room))
        if direction == "bidirectional":
            must_drop = np.logical_and((inside & (score < 0)).any(axis=1), rule.drops_first)
            for index in np.flatnonzero(~must_drop).tolist():
                state = (int(samples[index]), inside[index].tobytes())
                must_drop[index] = state in grown
                grown.add(state)
            score[must_drop[:, None] & ~inside] = np.inf

        best = np.minimum(score.min(axis=1, keepdims=True, initial=0.0), 0.0)
        going = best[:, 0] < -TIE
        if not going.any():
            break
        terms = (score <= best * (1 - TIE)).argmax(axis=1)
        if samples[0] == 0 and going[0]:
            one = (np.broadcast_to(part, score.shape)[:1, terms[0]] for part in moves[:-1])
            steps.append(Taken(int(terms[0]), Moves._make([*one, moves.estimates_dispersion])))
        samples = samples[going]
        scorer.toggle(samples, terms[going])
    return scorer.inside, steps
