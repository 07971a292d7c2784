"""Unpenalised fits of whole terms on one training set, and what adding or dropping some is worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.terms import Term
from regreport.models.shapes.pieces import Pieces
from regreport.models.shapes.problem import Problem, State, cross_products, factorise, inverted
from regreport.models.shapes.union import Entry
from regreport.solvers.algebra import whiten

EXACT = 1e-12  # of the null deviance
ALIASED = 1e-7
STEADYING = 0.005  # a ridge that matters only where classes are separated
DESCENT_STEPS = 25
MOST_MEMORY = 0.98


class Fit(NamedTuple):
    columns: dict[Term, range]  # of `matrix`, whose first is the intercept
    matrix: Floats  # (width, rows)
    gram: Floats
    root: Floats  # W, with W'W the inverse of `gram`
    coefficients: Floats  # (outputs, width), turned
    state: State


@dataclass(frozen=True)
class Evidence:
    """Worths are chi-squared statistics."""

    problem: Problem
    pieces: Pieces
    groups: Ints | None
    series: Ints | None  # the rows in order of time

    @cached_property
    def least_deviance(self) -> float:
        return EXACT * self.problem.null[1].deviance + 1e-300

    def fit(self, terms: Sequence[Term], near: Fit | None = None) -> Fit:
        """The terms that `near` also has come first."""
        problem, (columns, matrix) = self.problem, self._stacked(terms)
        intercept, state = problem.null
        coefficients: Floats = np.zeros((problem.outputs, len(matrix)))
        penalties = np.zeros(len(matrix))
        coefficients[:, :1] = intercept
        known = [0, *(i for term in terms if near and term in near.columns for i in near.columns[term])]
        if near is None:
            gram = cross_products(matrix, state.weights)
        else:
            gram, new = np.empty((len(matrix),) * 2), slice(len(known), None)
            gram[: len(known), : len(known)] = near.gram[known][:, known]
            gram[new] = (matrix[new] * near.state.weights) @ matrix.T
            gram[:, new] = gram[new].T
        if problem.family.least_squares:
            lower = factorise(gram, penalties)
            return Fit(
                columns,
                matrix,
                gram,
                inverted(lower),
                *problem.descend(matrix, penalties, lower, coefficients, state, 1),
            )
        penalties[1:] = STEADYING
        lower = factorise(gram, penalties)
        if near is not None:  # start from the closest thing to its predictions
            root = inverted(lower)
            coefficients = (near.state.linear * near.state.weights) @ matrix.T @ root.T @ root
            state = problem.at(coefficients @ matrix, near.state.extra)
        coefficients, state = problem.descend(matrix, penalties, lower, coefficients, state, DESCENT_STEPS)
        gram = cross_products(matrix, state.weights)
        return Fit(columns, matrix, gram, inverted(factorise(gram, penalties)), coefficients, state)

    def entries(self, fit: Fit) -> list[Entry]:
        coefficients = (self.problem.turn @ fit.coefficients).T
        return [Entry(None, (), coefficients[0])] + [
            Entry(term, product, coefficients[column])
            for term, columns in fit.columns.items()
            for product, column in zip(self.pieces[term].products, columns, strict=True)
        ]

    def worth(self, gain: Floats | float, left: Floats | float, fit: Fit) -> Floats:
        """Of a fall in deviance, to `left`."""
        if self.problem.family.estimates_dispersion:
            spare = max(self.problem.rows - len(fit.matrix) - 1, 1)
            return spare * np.log1p(np.maximum(gain, 0) / np.maximum(left, self.least_deviance))
        return np.divide(gain, self.problem.dispersion(fit.state, len(fit.matrix)))

    def between(self, smaller: Fit, larger: Fit) -> float:
        return float(
            self.worth(smaller.state.deviance - larger.state.deviance, larger.state.deviance, larger)
        )

    def of_adding(self, fit: Fit, additions: list[list[Term]]) -> Floats:
        """For each list of terms, by a score test."""
        columns, matrix = self._stacked(list(dict.fromkeys(term for terms in additions for term in terms)))
        roots, residuals = np.sqrt(fit.state.weights), fit.state.residuals
        pulls = residuals @ matrix.T
        matrix *= roots
        gram = matrix @ matrix.T
        matrix *= roots
        shared, sizes = fit.root @ (fit.matrix @ matrix.T), gram.diagonal() ** 0.5 + 1e-30
        pulls -= residuals @ fit.matrix.T @ fit.root.T @ shared
        groups = [[i for term in terms for i in columns[term]] for terms in additions]
        gains = _group_gains((gram - shared.T @ shared) / sizes / sizes[:, None], pulls / sizes, groups)
        return self.worth(gains, fit.state.deviance - gains, fit)

    def of_keeping(self, fit: Fit, terms: list[Term]) -> Floats:
        """For each term, by Wald's test."""
        covariance = fit.root.T @ fit.root
        sizes, groups = covariance.diagonal() ** 0.5, [list(fit.columns[term]) for term in terms]
        losses = _group_gains(covariance / sizes / sizes[:, None], fit.coefficients / sizes, groups)
        return self.worth(losses, fit.state.deviance, fit)

    def inflation(self, fit: Fit, trial: Fit, added: list[Term]) -> float:
        """How much larger the added terms' variance is than their test takes it to be (Rao and Scott).

        Uneven spread, a row with all the leverage, groups and series would each otherwise pass for a shape.
        """
        weights, residuals = fit.state.weights, trial.state.residuals
        new = self._stacked(added)[1][1:]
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
            memory = np.clip(_lag_one(new[:, order]) * _lag_one(residuals[:, order]), 0, MOST_MEMORY)
            inflation *= (1 + memory) / (1 - memory)
        return max(float(inflation), 1.0)

    def _stacked(self, terms: Sequence[Term]) -> tuple[dict[Term, range], Floats]:
        values = [np.ones((1, len(self.problem.weights))), *(self.pieces[term].values for term in terms)]
        ends = np.cumsum([len(own) for own in values]).tolist()
        return dict(zip(terms, map(range, ends, ends[1:]), strict=True)), np.concatenate(values)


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
