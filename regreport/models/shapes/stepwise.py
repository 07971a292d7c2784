"""A few whole terms on top of the plain ones, each of which must pass a strict test.

A shape or a pair must beat BIC, and a test that allows for all that were tried. The test also allows for
uneven spread, single rows, groups and series, any of which would otherwise pass for a shape.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from regreport.arrays import Floats, Ints
from regreport.design.bases import BASES
from regreport.design.terms import Part, Term
from regreport.models.shapes.offers import PLACES, Offers
from regreport.models.shapes.problem import Problem, State, cross_products, factorise, inverted
from regreport.models.shapes.union import Entry
from regreport.solvers.algebra import whiten
from regreport.solvers.likelihood import STEADYING

LEVEL = 0.025  # for all shapes together, and again for all pairs
LEAST_GAIN = 0.008  # of the deviance: in a long table, less is certain and still not worth a term
ROUNDS = 6
MOST_SHAPES = 14
SPARE_ROWS = 10
EXACT = 1e-12  # of the null deviance
ALIASED = 1e-7


class Fit(NamedTuple):
    columns: dict[Term, slice]  # of `matrix`, whose first is the intercept
    matrix: Floats  # (width, rows)
    root: Floats  # W, with W'W the inverse of the information
    coefficients: Floats  # (outputs, width), turned
    state: State


class Move(NamedTuple):
    term: Term
    added: list[Term]  # with those that it needs
    replaced: list[Term]
    cost: float


@dataclass(frozen=True)
class Stepwise:
    problem: Problem
    offers: Offers
    keep: set[Term]
    plain_cost: float  # beyond BIC, for each plain term
    groups: Ints | None
    series: Ints | None  # the rows in order of time

    def run(self, start: Sequence[Term]) -> Fit:
        fit = self._fit(start, None)
        for _ in range(ROUNDS):
            before = fit
            offered = self.offers.terms(list(fit.columns), fit.state, self.problem.weights > 0)
            fit = self._extended(fit, [term for term in dict.fromkeys(offered) if term not in fit.columns])
            if fit.columns.keys() == before.columns.keys():
                break
        return fit

    def shapes(self, fit: Fit) -> list[Term]:
        return [term for term in fit.columns if term not in self.offers.pieces.plain_products]

    def entries(self, fit: Fit) -> list[Entry]:
        coefficients, pieces = (self.problem.turn @ fit.coefficients).T, self.offers.pieces
        return [Entry(None, (), coefficients[0])] + [
            Entry(term, product, own)
            for term, columns in fit.columns.items()
            for product, own in zip(pieces[term].products, coefficients[columns], strict=True)
        ]

    def _extended(self, fit: Fit, waiting: list[Term]) -> Fit:
        """Tries the offers, the most promising first."""
        while waiting and len(self.shapes(fit)) < MOST_SHAPES and fit.state.deviance > self._least_deviance:
            moves = [move for term in waiting if (move := self._move(fit, term))]
            margins = self._promised(fit, moves) - [move.cost for move in moves]
            waiting = [
                move.term for move, margin in zip(moves, margins, strict=True) if margin > -move.cost / 2
            ]
            for index in np.argsort(-margins, kind="stable")[: np.count_nonzero(margins > 0)]:
                move = moves[index]
                waiting.remove(move.term)
                trial = self._fit(
                    [term for term in (*fit.columns, *move.added) if term not in move.replaced], fit
                )
                worth = self._worth(fit.state.deviance - trial.state.deviance, trial.state.deviance, trial)
                if worth > move.cost and worth > move.cost * self._inflation(fit, trial, move):
                    fit = self._pruned(trial)
                    break
            else:
                break
        return fit

    def _move(self, fit: Fit, term: Term) -> Move | None:
        pieces, first = self.offers.pieces, term.parts[0]
        line = [Term((Part(first.column),))] * (len(term.parts) == 1 and first.basis == "hinge")
        added = [
            other for other in dict.fromkeys([*line, *pieces.needs(term), term]) if other not in fit.columns
        ]
        rivals = [
            own
            for own in fit.columns
            if len(own.parts) == 1 and any(_rivals(own.parts[0], new) for new in added)
        ]
        width = sum(len(pieces[new].products) for new in added)
        if term not in added or 2 * (len(fit.matrix) + width) + SPARE_ROWS > self.problem.rows:
            return None
        if rivals and (len(term.parts) > 1 or _is_labels(rivals) or set(rivals) & self._fixed(fit, rivals)):
            return None
        lower = width - len(pieces[term].products)
        return Move(term, added, rivals, self._cost(term, fit) + lower * self._per_column)

    def _promised(self, fit: Fit, moves: list[Move]) -> Floats:
        """Each move's worth by a score test, from one matrix of cross-products."""
        if not moves:
            return np.empty(0)
        columns, matrix = self._stacked(list(dict.fromkeys(term for move in moves for term in move.added)))
        weighted = matrix * fit.state.weights
        shared = fit.root @ (fit.matrix @ weighted.T)
        sizes = np.einsum("ij,ij->i", weighted, matrix) ** 0.5 + 1e-30
        gram = (weighted @ matrix.T - shared.T @ shared) / sizes / sizes[:, None]
        pulls = fit.state.residuals @ matrix.T - (fit.state.residuals @ fit.matrix.T @ fit.root.T) @ shared
        groups = [
            [i for term in move.added for i in range(columns[term].start, columns[term].stop)]
            for move in moves
        ]
        gains = _group_gains(gram, pulls / sizes, groups)
        return self._worth(gains, np.maximum(fit.state.deviance - gains, self._least_deviance), fit)

    def _pruned(self, fit: Fit) -> Fit:
        """Drops the terms that no longer pay their way."""
        while free := [term for term in fit.columns if term not in self._fixed(fit, [])]:
            covariance = fit.root.T @ fit.root
            sizes = covariance.diagonal() ** 0.5
            groups = [list(range(fit.columns[term].start, fit.columns[term].stop)) for term in free]
            losses = _group_gains(covariance / sizes / sizes[:, None], fit.coefficients / sizes, groups)
            costs = np.array([self._cost(term, fit) for term in free])
            margins = self._worth(losses, fit.state.deviance, fit) - costs
            if margins[worst := int(margins.argmin())] >= 0:
                break
            trial = self._fit([term for term in fit.columns if term != free[worst]], fit)
            if (
                self._worth(trial.state.deviance - fit.state.deviance, fit.state.deviance, fit)
                >= costs[worst]
            ):
                break  # Wald's test is blind to a term that all but separates the classes
            fit = trial
        return fit

    def _fixed(self, fit: Fit, leaving: list[Term]) -> set[Term]:
        staying = (term for term in self.shapes(fit) if term not in leaving)
        return self.keep | {lower for term in staying for lower in self.offers.pieces.needs(term)}

    def _cost(self, term: Term, fit: Fit) -> float:
        width = len(self.offers.pieces[term].products)
        if term in self.offers.pieces.plain_products:
            return width * self._per_column + self.plain_cost
        places = sum(part.basis in PLACES for part in term.parts) / self.problem.outputs
        strict = chdtri(width * self.problem.outputs, LEVEL / self.offers.tries(term))
        least = self._worth(LEAST_GAIN * fit.state.deviance, fit.state.deviance, fit)
        return max(strict, (width + places) * self._per_column, float(least) + width * self.problem.outputs)

    def _worth(self, gain: Floats | float, left: Floats | float, fit: Fit) -> Floats:
        """A fall in deviance, to `left`, as a chi-squared statistic."""
        if self.problem.family.estimates_dispersion:
            spare = max(self.problem.rows - len(fit.matrix) - 1, 1)
            return spare * np.log1p(np.maximum(gain, 0) / np.maximum(left, self._least_deviance))
        return np.divide(gain, self.problem.dispersion(fit.state, len(fit.matrix)))

    def _inflation(self, fit: Fit, trial: Fit, move: Move) -> float:
        """How much larger the new term's sampling variance is than its test took it to be (Rao and Scott)."""
        if move.term in self.offers.pieces.plain_products:
            return 1.0
        weights, residuals = fit.state.weights, trial.state.residuals
        new = self._stacked(move.added)[1][1:]
        new -= ((new * weights) @ fit.matrix.T @ fit.root.T @ fit.root) @ fit.matrix
        new /= np.sqrt(new**2 @ weights)[:, None] + 1e-30
        root, kept = whiten(cross_products(new, weights), ALIASED)
        new = root @ new
        squares = (new**2).sum(axis=0)
        expected = max(kept.sum(), 1) * self.problem.dispersion(trial.state, len(trial.matrix))
        inflation = squares @ (trial.state.squares / (1 - squares * weights).clip(0.05) ** 2) / expected
        if self.groups is not None:
            sums = np.array([np.bincount(self.groups, own * left) for own in new for left in residuals])
            inflation = max(inflation, (sums**2).sum() / len(residuals) / expected)
        elif self.series is not None:
            order = self.series[weights[self.series] > 0]
            memory = np.prod([_lag_one(values[:, order]) for values in (new, residuals)]).clip(0, 0.98)
            inflation *= (1 + memory) / (1 - memory)
        return max(float(inflation), 1.0)

    def _fit(self, terms: Sequence[Term], near: Fit | None) -> Fit:
        problem = self.problem
        columns, matrix = self._stacked(terms)
        intercept, state = problem.null
        coefficients = np.zeros((problem.outputs, len(matrix)))
        coefficients[:, 0] = (intercept if near is None else near.coefficients)[:, 0]
        penalties = np.append(
            0.0, np.full(len(matrix) - 1, 0.0 if problem.family.least_squares else STEADYING / 50)
        )
        if problem.family.least_squares:
            coefficients[:, 0] = intercept[:, 0]
            lower = factorise(cross_products(matrix, state.weights), penalties)
            return Fit(
                columns,
                matrix,
                inverted(lower),
                *problem.descend(matrix, penalties, lower, coefficients, state, 1),
            )
        lower = factorise(
            cross_products(matrix, (state := state if near is None else near.state).weights), penalties
        )
        if near is not None:  # start from the closest thing to its predictions
            root = inverted(lower)
            coefficients = (state.linear * state.weights) @ matrix.T @ root.T @ root
            state = problem.at(coefficients @ matrix, state.extra)
        coefficients, state = problem.descend(matrix, penalties, lower, coefficients, state, 40)
        lower = factorise(cross_products(matrix, state.weights), penalties)
        return Fit(columns, matrix, inverted(lower), coefficients, state)

    def _stacked(self, terms: Sequence[Term]) -> tuple[dict[Term, slice], Floats]:
        values = [
            np.ones((1, len(self.problem.weights))),
            *(self.offers.pieces[term].values for term in terms),
        ]
        ends = np.cumsum([len(own) for own in values]).tolist()
        return dict(zip(terms, map(slice, ends, ends[1:]), strict=True)), np.concatenate(values)

    @cached_property
    def _per_column(self) -> float:
        return float(np.log(self.problem.rows)) * self.problem.outputs

    @cached_property
    def _least_deviance(self) -> float:
        return EXACT * self.problem.null[1].deviance + 1e-300


def _rivals(old: Part, new: Term) -> bool:
    """A column has one curve and one yearly cycle; and labels leave room for no other shape of it."""
    part = new.parts[0]
    if len(new.parts) > 1 or old.column != part.column or old.season != part.season:
        return False
    holds = BASES[old.basis].holds_line or BASES[part.basis].holds_line
    return holds or old.season is not None or old.basis == part.basis == "spline"


def _is_labels(terms: list[Term]) -> bool:
    return any(BASES[term.parts[0].basis].holds_line for term in terms)


def _group_gains(gram: Floats, pulls: Floats, groups: list[list[int]]) -> Floats:
    """Each group's p'G⁻¹p, summed over the (outputs, columns) pulls. G's diagonal is at most 1."""
    gains = np.zeros(len(groups))
    widths = np.array([len(group) for group in groups])
    for width in set(widths.tolist()):
        own = np.flatnonzero(widths == width)
        index = np.array([groups[group] for group in own])
        blocks = gram[index[:, :, None], index[:, None]] + ALIASED * np.eye(width)
        right = pulls.T[index]
        gains[own] = (right * np.linalg.solve(blocks, right)).sum(axis=(1, 2))
    return gains


def _lag_one(values: Floats) -> float:
    return float(np.vdot(values[:, 1:], values[:, :-1]) / (np.vdot(values, values) + 1e-300))
