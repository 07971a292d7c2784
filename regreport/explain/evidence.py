"""The joint test of a column, allowing for the search over its shape, and which columns are named."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from regreport.arrays import Bools, Floats
from regreport.design.matrix import Design
from regreport.design.terms import Part, Term
from regreport.explain.estimation import Adjusted
from regreport.explain.rows import spaced
from regreport.explain.structure import CONTROL
from regreport.explain.uncertainty import Test
from regreport.inference.fitting import fit

SPARE = 3  # the tries count this many times, so that they add little to the straight line's 5%
ALIASING_ROWS = 20_000
INVOLVED = 1e-6
STEEP = 3.0  # a coefficient past which Wald's test fades as the link grows (Hauck and Donner 1977)
SETTLED = 1e-6


def is_plain(term: Term) -> bool:
    return len(term.parts) == 1 and term.parts[0] == Part(term.parts[0].column)


def holds(term: Term, names: Collection[str]) -> bool:
    return any(part.column in names for part in term.parts)


class Evidence:
    def __init__(self, model: Adjusted) -> None:
        self.model = model
        self._by_column: dict[str, list[int]] = {}
        for index, product in enumerate(model.design.products):
            for name in {factor.column for factor in product if factor.kind != "gap"}:
                self._by_column.setdefault(name, []).append(index)

    def columns(self, members: Collection[str], accept: Callable[[Term], bool] = bool) -> list[int]:
        """The design columns that hold any of `members`, in the terms that `accept` takes."""
        design = self.model.design
        held = sorted({index for name in members for index in self._by_column.get(name, ())})
        return [index for index in held if accept(design.terms[design.owners[index]])]

    def terms(self, members: Collection[str]) -> list[Term]:
        design = self.model.design
        return [
            design.terms[owner] for owner in dict.fromkeys(design.owners[i] for i in self.columns(members))
        ]

    @cached_property
    def _undetermined(self) -> dict[str, Floats]:
        """Each coefficient's weights in the combinations of plain columns that are zero in every row.

        "No garage" as a level of two columns is one. Which of the two was dropped must not matter.
        """
        offered, design, data = self.model.offered, self.model.design, self.model.fitted.data
        dropped = (
            [
                index
                for index, (key, owner) in enumerate(zip(offered.keys, offered.owners, strict=True))
                if key not in design.keys
                and is_plain(term := offered.terms[owner])
                and CONTROL not in term.name
            ]
            if offered.width > design.width
            else []
        )
        rows = spaced(len(data), ALIASING_ROWS)
        lost = offered.with_columns([0, *dropped]).matrix(data.columns, rows, len(rows))[:, 1:]
        dropped, lost = (
            [index for index, column in zip(dropped, lost.T, strict=True) if column.any()],
            lost[:, lost.any(axis=0)],
        )
        if not dropped or data.absorbed:
            return {}
        matrix = design.matrix(data.columns, rows, len(rows))
        gram = matrix.T @ matrix
        weights = np.linalg.solve(gram + 1e-13 * np.diag(np.diag(gram) + 1), matrix.T @ lost)
        keys = [*design.keys, *(offered.keys[index] for index in dropped)]
        weights = np.vstack([weights * (np.abs(weights) > INVOLVED), -np.eye(len(dropped))])
        return {key: row for key, row in zip(keys, weights, strict=True) if row.any()}

    def _tangles(self, members: Collection[str]) -> dict[int, Floats]:
        """The same for the offered columns of `members`, by position."""
        offered, found = self.model.offered, self._undetermined
        products = enumerate(offered.products) if found else ()
        return {
            i: found[offered.keys[i]]
            for i, p in products
            if offered.keys[i] in found and len(p) == 1 and p[0].column in members
        }

    def comparable(self, members: Sequence[str], counts: Floats) -> Bools:
        """The levels of a label whose differences the rows determine."""
        tangles = self._tangles(members[:1]) if len(members) == 1 else {}
        if not tangles:
            return counts > 0
        marks = np.zeros((len(counts), len(next(iter(tangles.values())))))
        for index, row in tangles.items():
            marks[self.model.offered.products[index][0].code] = row
        kinds = np.unique(marks.round(4) + 0.0, axis=0, return_inverse=True)[1].ravel()
        return (kinds == np.bincount(kinds, counts).argmax()) & (counts > 0)

    def _constraints(self, members: Collection[str], columns: list[int]) -> Floats | None:
        """The combinations of the coefficients of `columns` that the rows determine; None for all."""
        tangles, offered = self._tangles(members), self.model.offered
        if not tangles:
            return None
        keys = [self.model.design.keys[index] for index in columns]
        by_key = {offered.keys[index]: row for index, row in tangles.items()}
        none = np.zeros_like(next(iter(by_key.values())))
        weights = np.array([by_key.get(key, none) for key in dict.fromkeys([*keys, *by_key])])
        axes, sizes, _ = np.linalg.svd(weights)
        free = axes[: len(keys), int((sizes > INVOLVED).sum()) :].T
        return np.kron(np.eye(len(self.model.fitted.coefficients)), free)

    def test(self, columns: list[int], constraints: Floats | None = None) -> Test:
        if not columns or (constraints is not None and not len(constraints)):
            return Test(1.0, -np.inf)
        return self.model.uncertainty.test(self.model.parameters, self.model.places(columns), constraints)

    def joint(self, members: Collection[str], tries: int) -> Test:
        """Of all the terms of `members`. `tries` is how many others a search chose its shapes and pairs from.

        The straight line is tested as if nothing had been added to it, so it owes nothing for the search.
        """
        columns = self.columns(members)
        whole = self._steadied(self.test(columns, self._constraints(members, columns)), columns)
        straight = self.columns(members, _is_straight)
        if not tries or straight == columns:
            return whole
        p_value = min(1.0, SPARE * tries * whole.p_value)
        if straight and p_value > SETTLED and not self._tangles(members):
            places = self.model.places(columns)
            precision = np.linalg.pinv(
                self.model.uncertainty.assumed.covariance[np.ix_(places, places)], hermitian=True
            )
            p_value = min(
                p_value, self.test(columns, precision[np.isin(places, self.model.places(straight))]).p_value
            )
        return Test(p_value, whole.gain)

    def _steadied(self, wald: Test, columns: list[int]) -> Test:
        """Near separation, the likelihood ratio takes the place of Wald's test."""
        model, fitted = self.model, self.model.fitted
        if not fitted.family.has_firth or model.errors != "robust" or wald.p_value < SETTLED or not columns:
            return wald
        if not self._is_steep(columns):
            return wald
        others: Design = model.design.with_columns([i for i in range(model.design.width) if i not in columns])
        gained = max(fit(fitted.data, others).deviance - fitted.deviance, 0.0) / max(fitted.scale, 1.0)
        df = len(model.places(columns))
        return Test(float(chdtrc(df, gained)), gained - df) if gained - df > 2 * max(wald.gain, 0) else wald

    def _is_steep(self, columns: list[int]) -> bool:
        fitted = self.model.fitted
        rows = spaced(len(fitted.data), 2000)
        part = fitted.design.with_columns([0, *columns]).matrix(fitted.data.columns, rows, len(rows))[:, 1:]
        return bool((part @ fitted.coefficients[:, columns].T).std(axis=0).max() > STEEP / 2)


def _is_straight(term: Term) -> bool:
    """A log is so like the column itself that choosing between them is hardly a search."""
    return len(term.parts) == 1 and term.parts[0] == term.parts[0].line


def holm(p_values: Sequence[float], count: int) -> Floats:
    """Holm's adjusted p-values, for `count` tests of which the others were surely not significant."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * (count - np.arange(len(order))))
    return np.minimum(adjusted, 1.0)[np.argsort(order)]
