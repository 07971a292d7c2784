"""What the model predicts as one column varies and the others stay as they are, averaged over rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from regreport.arrays import Floats, Ints
from regreport.confidence import Z95
from regreport.design.dataset import Column
from regreport.design.matrix import evaluate
from regreport.design.row_sample import sample_rows
from regreport.families.softmax import class_probabilities
from regreport.inference.classification import is_rare
from regreport.inference.dependence import declared_dependence
from regreport.inference.fitted import FinalFit
from regreport.report.model import Effect, TermTest
from regreport.report.plots import Curve, Groups, Panel

PANELS = 6
GRID = 25
MAX_LEVELS = 12
AVERAGED_CELLS = 150_000
QUANTILE_ROWS = 100_000


@dataclass(frozen=True)
class Averages:
    """Predictions for each value of a column, and their gradients in the weights."""

    mean: Floats  # (values, outcomes): one outcome, or every class
    gradient: Floats  # (values, outcomes, parameters)


class Effects:
    def __init__(self, fitted: FinalFit, smearing: float) -> None:
        self.fitted, self.smearing = fitted, smearing
        self.critical = float(stdtrit(fitted.df_resid, 0.975)) if fitted.family.least_squares else Z95
        count = max(
            200,
            min(AVERAGED_CELLS // fitted.coefficients.size, 500 if fitted.family.least_squares else 10_000),
        )
        self._dependence = declared_dependence(fitted)
        # A rare event happens in the tails, and the middle half of a column can miss all of it.
        self._tail = 0.05 if is_rare(fitted.data.summary.class_counts) else 0.25
        self._rows = sample_rows(len(fitted.data), count)
        self._matrix = fitted.design.matrix(fitted.data.columns, self._rows, len(self._rows))
        self._linear = self._matrix @ fitted.coefficients.T
        self._touched: dict[str, list[int]] = {}
        for index, factors in enumerate(fitted.design.products):
            for name in dict.fromkeys(factor.column for factor in factors):
                self._touched.setdefault(name, []).append(index)

    def main(self, tests: dict[str, TermTest]) -> tuple[list[Effect], list[Panel]]:
        """Columns come in order of what the model would lose without them (Harrell's chi-squared less df).

        By size alone, a rare level or one of two columns that cancel each other could lead the page.
        """
        strength = dict.fromkeys(self._touched, -np.inf)
        for term in self.fitted.design.terms:
            test = tests[term.name]
            chi_squared = (test.statistic or 0) * (test.df if self.fitted.family.least_squares else 1)
            for part in term.parts:
                strength[part.column] = max(strength.get(part.column, -np.inf), chi_squared - test.df)
        names = sorted(self._touched, key=lambda name: -strength[name])
        effects = [self._effect(self.fitted.data.columns[name]) for name in names]
        return effects, [self._panel(effect) for effect in effects[:PANELS]]

    def curve(self, column: Column, grid: Floats | Ints, outcome: int, extra_variance: float = 0.0) -> Curve:
        """With the error variance as `extra_variance`, the band is for single rows."""
        averages = self._averages(column, grid)
        mean = averages.mean[:, outcome]
        half = np.hypot(self._margin(averages.gradient[:, outcome]), self.critical * extra_variance**0.5)
        low, high = mean - half, mean + half
        if not self.fitted.family.least_squares:  # on the log-odds scale the band stays between 0 and 1
            mean = np.clip(mean, 1e-12, 1 - 1e-12)
            low, high = (expit(logit(mean) + side * half / (mean * (1 - mean))) for side in (-1, 1))
        elif self.fitted.log_target:
            band = 1.0 if extra_variance else self.smearing
            mean, low, high = self.smearing * np.exp(mean), band * np.exp(low), band * np.exp(high)
        return Curve(grid.tolist(), mean.tolist(), low.tolist(), high.tolist())

    def _margin(self, gradient: Floats) -> Floats:
        """Half a 95% interval: the classical one, or a wider one that allows for dependent rows."""
        margin = self.critical * self.fitted.scale**0.5 * np.linalg.norm(gradient @ self.fitted.root, axis=-1)
        for covariance, df in self._dependence:
            variance = (gradient @ covariance * gradient).sum(axis=-1)
            margin = np.maximum(margin, stdtrit(df, 0.975) * np.sqrt(variance.clip(min=0)))
        return margin

    def _averages(self, column: Column, values: Floats | Ints) -> Averages:
        fitted, count = self.fitted, len(self._rows)
        touched = self._touched.get(column.name, [])
        products = [fitted.design.products[index] for index in touched]
        others = {factor.column for factors in products for factor in factors} - {column.name}
        spread = count if others else 1  # without an interaction every row changes alike
        columns = {
            n: Column(n, np.tile(fitted.data.columns[n].values[self._rows], len(values))) for n in others
        }
        columns[column.name] = Column(column.name, np.repeat(values, spread))
        own = evaluate(products, columns, slice(None), len(values) * spread).reshape(len(values), spread, -1)
        weights = fitted.coefficients[:, touched].T
        linear = self._linear - self._matrix[:, touched] @ weights + own @ weights  # (values, rows, outputs)

        predicted: Floats
        slopes: Floats
        if fitted.family.least_squares:
            predicted, slopes = linear, np.ones((len(values), 1, 1, count))
        else:
            predicted = class_probabilities(linear.reshape(-1, linear.shape[2])).reshape(
                len(values), count, -1
            )
            chance = predicted.swapaxes(1, 2)
            slopes = chance[:, :, None] * (np.eye(chance.shape[1])[:, 1:, None] - chance[:, None, 1:])
        gradient = slopes @ self._matrix  # (values, outcomes, outputs, columns)
        gradient[..., touched] = (slopes if others else slopes.sum(axis=-1, keepdims=True)) @ own[:, None]
        return Averages(predicted.mean(axis=1), gradient.reshape(*gradient.shape[:2], -1) / count)

    def _effect(self, column: Column) -> Effect:
        fitted = self.fitted
        values = _common_levels(column) if column.levels else _contrast(column, self._tail)
        averages = self._averages(column, values)
        change = averages.mean - averages.mean[0]
        margin = self._margin(averages.gradient - averages.gradient[0])
        end = (
            1 + int(np.argmax((np.abs(change) / np.maximum(margin, 1e-300))[1:].max(axis=1)))
            if column.levels
            else -1
        )
        outcome = int(np.abs(change[end]).argmax()) if change.shape[1] > 2 else -1
        size, sides = change[end, outcome], margin[end, outcome] * np.array([0, -1, 1])
        interval = size + sides
        if not fitted.family.least_squares:  # a change in probability lies between -1 and 1
            interval = interval.clip(-1, 1)

        factors = [f for index in self._touched[column.name] for f in fitted.design.products[index]]
        curved = any(f.column == column.name and (f.power > 1 or f.transform != "none") for f in factors)
        turns, per_unit = False, None
        if curved:
            path = np.diff(self._averages(column, _grid(column, 0.05, 9)).mean[:, outcome])
            turns = bool(min(path.clip(min=0).sum(), -path.clip(max=0).sum()) > 0.1 * np.abs(path).sum())
        elif not column.levels and fitted.family.least_squares:
            per_unit = float(self._in_units(interval[0] / (values[-1] - values[0])))
        ends = [column.levels[int(v)] if column.levels else float(v) for v in (values[0], values[end])]
        estimate, low, high = self._in_units(interval).tolist()
        terms = [term for term in fitted.design.terms if any(p.column == column.name for p in term.parts)]
        partners = dict.fromkeys(p.column for term in terms for p in term.parts if p.column != column.name)
        return Effect(
            column.name,
            ends[0],
            ends[1],
            "percent" if fitted.log_target else "target" if fitted.family.least_squares else "points",
            estimate,
            low,
            high,
            per_unit=per_unit,
            curved=curved,
            turns=turns,
            outcome=None if fitted.family.least_squares else fitted.data.summary.classes[outcome],
            terms=[term.name for term in terms],
            depends_on=list(partners),
        )

    def _in_units(self, change: Floats) -> Floats:
        if self.fitted.log_target:
            return 100 * np.expm1(np.minimum(change, 600))
        return change if self.fitted.family.least_squares else 100 * change

    def _panel(self, effect: Effect) -> Panel:
        column = self.fitted.data.columns[effect.column]
        outcome = 0 if effect.outcome is None else self.fitted.data.summary.classes.index(effect.outcome)
        if not column.levels:
            return Panel(column.name, curve=self.curve(column, _grid(column, 0.01, GRID), outcome))
        counts = np.bincount(column.values)
        codes = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
        curve = self.curve(column, codes, outcome)
        levels = [column.levels[code] for code in codes]
        return Panel(
            column.name, groups=Groups(levels, counts[codes].tolist(), curve.y, curve.low, curve.high)
        )


def _known(column: Column) -> Floats:
    values = column.values[:: max(1, len(column.values) // QUANTILE_ROWS)]
    values = values[~np.isnan(values)]
    return values if values.size and np.ptp(values) else column.values[~np.isnan(column.values)]


def _contrast(column: Column, tail: float = 0.25) -> Floats:
    known = _known(column)
    ends = np.quantile(known, [tail, 1 - tail], method="nearest")
    if ends[0] < ends[1]:
        return ends
    others = known[known != ends[0]]
    if not others.size:
        return ends + [0, 1]  # only its gaps vary
    return np.sort([ends[0], np.quantile(others, 0.5, method="nearest")])


def _grid(column: Column, tail: float, points: int) -> Floats:
    known = _known(column)
    if np.isin(known, [known.min(), known.max()]).all():
        return _contrast(column)
    low, high = np.quantile(known, [tail, 1 - tail])
    start, end = _contrast(column)
    return np.linspace(min(low, start), max(high, end), points)


def _common_levels(column: Column) -> Ints:
    """The most common first; of two levels, the reference, as in the coefficient table."""
    counts = np.bincount(column.values)
    if len(counts) == 2:
        return np.arange(2)
    order = np.argsort(-counts, kind="stable")
    return order[: int(np.clip((counts >= 0.02 * counts.sum()).sum(), 2, 2 * MAX_LEVELS))]
