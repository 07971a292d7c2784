"""The joint test of a column, allowing for the search over its shape, and which columns are named."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from scipy.special import chdtrc

from regreport.arrays import Floats
from regreport.design.matrix import evaluate
from regreport.design.terms import Part, Term
from regreport.explain.determined import Determined
from regreport.explain.estimation import Adjusted
from regreport.explain.rows import spaced
from regreport.explain.uncertainty import Test
from regreport.inference.fitting import fit

SPARE = 3  # the tries count this many times, so that they add little to the straight line's 5%
# The range of a column's log-odds past which Wald's test fades as the link grows (Hauck and Donner 1977).
STEEP = 6.0
REFIT_WORK = 5e8  # in rows times parameters squared
SETTLED = 1e-6


def is_plain(term: Term) -> bool:
    return len(term.parts) == 1 and term.parts[0] == Part(term.parts[0].column)


class Evidence:
    def __init__(self, model: Adjusted) -> None:
        self.model, self.determined = model, Determined(model)
        self._work = REFIT_WORK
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

    def test(self, columns: list[int], constraints: Floats | None = None) -> Test:
        if not columns or (constraints is not None and not len(constraints)):
            return Test(1.0, -np.inf)
        return self.model.uncertainty.test(self.model.parameters, self.model.places(columns), constraints)

    def joint(self, members: Collection[str], tries: int) -> Test:
        """Of all the terms of `members`. `tries` is how many others a search chose its shapes and pairs from.

        The straight line is tested as if nothing had been added to it, so it owes nothing for the search.
        """
        model, columns = self.model, self.columns(members)
        testable = self.determined.combinations(members, columns)
        constraints = None if testable is None else np.kron(np.eye(model.fitted.family.outputs), testable)
        whole = self._steadied(self.test(columns, constraints), columns)
        straight = self.columns(members, _is_straight)
        if not tries or straight == columns:
            return whole
        # Doubt about a trend must not drown a season.
        seasons = self.test(self.columns(members, lambda term: any(part.season for part in term.parts)))
        p_value = min(1.0, SPARE * tries * min(whole.p_value, seasons.p_value))
        if straight and p_value > SETTLED and testable is None:
            places = model.places(columns)
            precision = np.linalg.pinv(
                model.uncertainty.assumed.covariance[np.ix_(places, places)], hermitian=True
            )
            p_value = min(
                p_value, self.test(columns, precision[np.isin(places, model.places(straight))]).p_value
            )
        return Test(p_value, whole.gain)

    def _steadied(self, wald: Test, columns: list[int]) -> Test:
        """Near separation, the likelihood ratio says what a column adds, and tests it if Wald's fails."""
        model, fitted = self.model, self.model.fitted
        if (
            not fitted.family.has_firth
            or model.errors != "robust"
            or not columns
            or not self._is_steep(columns)
        ):
            return wald
        self._work -= fitted.data.summary.rows_used * len(fitted.root) ** 2
        if self._work < 0:
            return wald
        others = model.design.with_columns([i for i in range(model.design.width) if i not in columns])
        df = len(model.places(columns))
        gained = max(fit(fitted.data, others).deviance - fitted.deviance, 0.0) / max(fitted.scale, 1.0)
        faded = gained > 2 * (wald.gain + df) * (1 if model.uncertainty.between is None else 2)
        return Test(min(wald.p_value, float(chdtrc(df, gained))) if faded else wald.p_value, gained - df)

    def _is_steep(self, columns: list[int]) -> bool:
        fitted = self.model.fitted
        rows = spaced(len(fitted.data), 2000)
        part = evaluate([fitted.design.products[i] for i in columns], fitted.data.columns, rows, len(rows))
        return bool(np.ptp(part @ fitted.coefficients[:, columns].T, axis=0).max() > STEEP)


def _is_straight(term: Term) -> bool:
    """A log is so like the column itself that choosing between them is hardly a search."""
    return len(term.parts) == 1 and term.parts[0] == term.parts[0].line


def holm(p_values: Sequence[float], count: int) -> Floats:
    """Holm's adjusted p-values, for `count` tests of which the others were surely not significant."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * (count - np.arange(len(order))))
    return np.minimum(adjusted, 1.0)[np.argsort(order)]
