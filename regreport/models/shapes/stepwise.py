"""A few whole terms on top of the plain ones.

A plain term must beat BIC. A shape or a pair must also pass a test that allows for all that were tried.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from regreport.design.bases import BASES
from regreport.design.terms import Part, Term
from regreport.models.shapes.evidence import Evidence, Fit
from regreport.models.shapes.offers import PLACES, Offers

LEVEL = 0.025  # for all shapes together, and again for all pairs
LEAST_GAIN = 0.008  # of the deviance: in a long table, less is certain and still not worth a term
LEAST_SHARE = 1e-4  # the same, of the null deviance
ROUNDS = 5
MOST_SHAPES = 14
RETRIED = 10  # offers that are tested again after each one that is taken; the others wait for the next round
SPARE_ROWS = 10


class Move(NamedTuple):
    term: Term
    added: list[Term]  # with those that it needs
    replaced: list[Term]
    cost: float


@dataclass(frozen=True)
class Stepwise:
    evidence: Evidence
    offers: Offers
    keep: set[Term]
    plain_cost: float  # beyond BIC, for each plain term
    _costs: dict[Term, float] = field(default_factory=dict)

    def run(self, start: Sequence[Term]) -> Fit:
        fit, training = self.evidence.fit(start), self.evidence.problem.weights > 0
        for _ in range(ROUNDS):
            if self._finished(fit):
                break
            before, offered = fit, dict.fromkeys(self.offers.terms(list(fit.columns), fit.state, training))
            fit = self._extended(fit, [term for term in offered if term not in fit.columns])
            if fit.columns.keys() == before.columns.keys():
                break
        return fit

    def shapes(self, fit: Fit) -> list[Term]:
        return [term for term in fit.columns if term not in self.offers.pieces.plain_products]

    def _finished(self, fit: Fit) -> bool:
        return len(self.shapes(fit)) >= MOST_SHAPES or fit.state.deviance <= self.evidence.least_deviance

    def _extended(self, fit: Fit, waiting: list[Term]) -> Fit:
        """Tries the offers, the most promising first."""
        while not self._finished(fit) and (moves := self._moves(fit, waiting)):
            margins = self.evidence.of_adding(fit, [move.added for move in moves]) - [m.cost for m in moves]
            ranked = [(margins[index], moves[index]) for index in np.argsort(-margins, kind="stable")]
            waiting = [move.term for margin, move in ranked if margin > -move.cost / 2]
            for move in (move for margin, move in ranked if margin > 0):
                waiting.remove(move.term)
                if trial := self._tried(fit, move):
                    fit, waiting = self._pruned(trial), waiting[:RETRIED]
                    break
            else:
                break
        return fit

    def _moves(self, fit: Fit, terms: list[Term]) -> list[Move]:
        pieces, moves, least = self.offers.pieces, [], self._least(fit)
        alone = defaultdict(list)
        for own in (own for own in fit.columns if len(own.parts) == 1):
            alone[own.parts[0].column].append(own)
        for term in terms:
            first = term.parts[0]
            line = [Term((first.line,))] * (len(term.parts) == 1 and first.basis == "hinge")
            added = [
                own for own in dict.fromkeys([*line, *pieces.needs(term), term]) if own not in fit.columns
            ]
            parts = [new.parts[0] for new in added if len(new.parts) == 1]
            rivals = [own for part in parts for own in alone[part.column] if self._rivals(own.parts[0], part)]
            width = sum(len(pieces[new].products) for new in added)
            if term not in added or 2 * (len(fit.matrix) + width) + SPARE_ROWS > self.evidence.problem.rows:
                continue
            labelled = any(map(_is_labels, rivals))
            if rivals and (len(term.parts) > 1 or labelled or self._fixed(fit, rivals).intersection(rivals)):
                continue
            lower = width - len(pieces[term].products)
            moves.append(Move(term, added, rivals, self._cost(term, least) + lower * self._per_column))
        return moves

    def _tried(self, fit: Fit, move: Move) -> Fit | None:
        evidence = self.evidence
        trial = evidence.fit([term for term in (*fit.columns, *move.added) if term not in move.replaced], fit)
        if (worth := evidence.between(fit, trial)) <= move.cost:
            return None
        plain = move.term in self.offers.pieces.plain_products
        return trial if plain or worth > move.cost * evidence.inflation(fit, trial, move.added) else None

    def _pruned(self, fit: Fit) -> Fit:
        """Drops the terms that no longer pay their way."""
        while True:
            fixed, least = self._fixed(fit, []), self._least(fit)
            if not (free := [term for term in fit.columns if term not in fixed]):
                return fit
            costs = np.array([self._cost(term, least) for term in free])
            margins = self.evidence.of_keeping(fit, free) - costs
            if margins[worst := int(margins.argmin())] >= 0:
                return fit
            trial = self.evidence.fit([term for term in fit.columns if term != free[worst]], fit)
            if self.evidence.between(trial, fit) >= costs[worst]:
                return fit  # Wald's test is blind to a term that all but separates the classes
            fit = trial

    def _fixed(self, fit: Fit, leaving: list[Term]) -> set[Term]:
        staying = (term for term in self.shapes(fit) if term not in leaving)
        kept = {term.parts[0].column for term in self.keep}
        whole = (term for term in fit.columns if term in self.keep or _is_labels(term))
        fixed = {term for term in whole if term.parts[0].column in kept and term not in leaving}
        return fixed.union(*map(self.offers.pieces.needs, staying))

    def _least(self, fit: Fit) -> float:
        gain = max(LEAST_GAIN * fit.state.deviance, LEAST_SHARE * self.evidence.problem.null[1].deviance)
        return float(self.evidence.worth(gain, fit.state.deviance, fit))

    def _cost(self, term: Term, least: float) -> float:
        """The worth that the term needs."""
        width, outputs = len(self.offers.pieces[term].products), self.evidence.problem.outputs
        if term in self.offers.pieces.plain_products:
            return width * self._per_column + self.plain_cost
        if (cost := self._costs.get(term)) is None:
            places = sum(part.basis in PLACES for part in term.parts) / outputs
            strict = chdtri(width * outputs, LEVEL / self.offers.tries(term))
            cost = self._costs[term] = max(strict, (width + places) * self._per_column)
        return max(cost, least + width * outputs)

    @cached_property
    def _per_column(self) -> float:
        return float(np.log(self.evidence.problem.rows)) * self.evidence.problem.outputs

    def _rivals(self, old: Part, new: Part) -> bool:
        """A column has one curve and one yearly cycle, and labels leave room for no other shape of it.

        Time has one shape beside its line: a series wanders, and more would only follow that.
        """
        if old.season != new.season:
            return False
        bases = {old.basis, new.basis}
        if old.season or any(BASES[basis].holds_line for basis in bases):
            return True
        return bases <= {"spline", "hinge"} or "value" not in bases and old.column in self.offers.trends


def _is_labels(term: Term) -> bool:
    return len(term.parts) == 1 and BASES[term.parts[0].basis].holds_line
