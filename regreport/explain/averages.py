"""What a model predicts when some columns are set and the others stay as they are, averaged over rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Column
from regreport.design.matrix import Product, evaluate
from regreport.explain.estimation import Adjusted
from regreport.explain.rows import spaced, weights_of
from regreport.report.effects import Unit

MAX_ROWS, MIN_ROWS = 2000, 200
WORK = 400_000  # rows times parameters times outputs
NUDGE = 1e-6
MAX_LOG = 600.0
# For each column, (values,) or (values, rows): what it is set to, in every row or in each.
Setting = Mapping[str, Any]


@dataclass(frozen=True)
class Scale:
    """How the linear predictor becomes what the reader is told."""

    unit: Unit
    log_target: bool = False
    exponentiate: bool = False  # a model of the log mean, told in the target's own units

    def told(self, change: Floats) -> Floats:
        if self.unit == "percent":
            return 100 * np.expm1(np.minimum(change, MAX_LOG))
        return 100 * change.clip(-1, 1) if self.unit == "points" else change


class Predicted(NamedTuple):
    mean: Floats  # (values,)
    gradient: Floats  # (values, parameters)

    def change(self, start: int | Ints, end: int | Ints) -> "Predicted":
        return Predicted(self.mean[end] - self.mean[start], self.gradient[end] - self.gradient[start])


class Averages:
    def __init__(self, model: Adjusted, scale: Scale, order: Ints) -> None:
        """`order` is one of the rows in hand that does not depend on the file's."""
        self.model, self.scale, fitted = model, scale, model.fitted
        outputs, width = fitted.coefficients.shape
        count = int(np.clip(WORK // (width * outputs**2), MIN_ROWS, MAX_ROWS))
        self.rows = order[spaced(len(order), count)]
        self.sample = fitted.data.take(self.rows)
        self._shares = weights_of(self.sample) / weights_of(self.sample).sum()
        self.coefficients = model.parameters.reshape(outputs, width)
        self._matrix = model.design.matrix(self.sample.columns, slice(None), len(self.rows))
        self.linear = self.linear_at(self.rows, self._matrix)
        self.is_linear = scale.unit != "points" and not scale.exponentiate
        self.outcomes = self.on_scale(self.linear[:1]).shape[-1]

    def linear_at(self, rows: Ints, matrix: Floats | None = None) -> Floats:
        """(rows, outputs): the linear predictors of these rows in hand, with their absorbed effects."""
        fitted = self.model.fitted
        matrix = fitted.design.matrix(fitted.data.columns, rows, len(rows)) if matrix is None else matrix
        if fitted.data.absorbed:
            return fitted.linear[rows] + matrix @ (self.coefficients - fitted.coefficients).T
        return matrix @ self.coefficients.T

    def on_scale(self, linear: Floats, nudge: Floats | float = 0.0) -> Floats:
        """(..., outputs) to (..., outcomes)."""
        if self.scale.exponentiate:
            return np.exp(np.minimum(linear, MAX_LOG))
        fitted = self.model.fitted
        return fitted.family.effect_scale(linear, fitted.extra + nudge)

    def _moved(self, setting: Setting, only: Callable[[Product], bool]) -> tuple[list[int], Floats, Floats]:
        """The columns that change, their values (values, rows or 1, columns), and the linear predictors."""
        products = self.model.design.products
        touched = [i for i, p in enumerate(products) if any(f.column in setting for f in p) and only(p)]
        needed = {factor.column for index in touched for factor in products[index]}
        count = len(next(iter(setting.values())))
        alike = all(name in setting and np.ndim(setting[name]) == 1 for name in needed)
        rows = 1 if alike else len(self.rows)
        columns = {}
        for name in needed:
            values = (
                np.reshape(setting[name], (count, -1))
                if name in setting
                else self.sample.columns[name].values
            )
            columns[name] = Column(name, np.broadcast_to(values, (count, rows)).ravel())
        own = evaluate([products[index] for index in touched], columns, slice(None), count * rows)
        own = own.reshape(count, rows, len(touched))
        slopes = self.coefficients[:, touched].T
        rest = self.linear - self._matrix[:, touched] @ slopes
        if self.is_linear:
            own, rest = (own if alike else (self._shares @ own)[:, None]), (self._shares @ rest)[None]
        return touched, own, rest + own @ slopes

    def means(self, setting: Setting, only: Callable[[Product], bool] = bool) -> Floats:
        """(values, outcomes). Only the design columns that `only` accepts are changed."""
        linear = self._moved(setting, only)[2]
        return linear[:, 0] if self.is_linear else self._shares @ self.on_scale(linear)

    def at(self, setting: Setting, outcome: int, only: Callable[[Product], bool] = bool) -> Predicted:
        touched, own, linear = self._moved(setting, only)
        if self.is_linear:
            gradient = np.tile(self._shares @ self._matrix, (len(own), 1))
            gradient[:, touched] = own[:, 0]
            return Predicted(linear[:, 0, 0], gradient)

        def outcomes(shift: Floats | float = 0.0, nudge: Floats | float = 0.0) -> Floats:
            return self.on_scale(linear + shift, nudge)[..., outcome] * self._shares

        base = outcomes()
        slopes = np.stack([outcomes(step) - base for step in NUDGE * np.eye(linear.shape[2])], axis=1) / NUDGE
        gradient = slopes @ self._matrix  # (values, outputs, columns)
        gradient[..., touched] = (slopes if own.shape[1] > 1 else slopes.sum(axis=-1, keepdims=True)) @ own
        gradient = gradient.reshape(len(own), -1)
        through = self.model.fitted.scorer.through_extra  # cut points follow the coefficients
        for nudge, follows in zip(NUDGE * np.eye(len(through)), through, strict=True):
            gradient -= np.outer((outcomes(nudge=nudge) - base).sum(axis=1) / NUDGE, follows)
        return Predicted(base.sum(axis=1), gradient)

    def interval(self, change: Predicted) -> Floats:
        """(..., 3): the estimate and its ends, in the reader's unit."""
        margin = self.model.uncertainty.margin(change.gradient)
        return self.scale.told(np.stack([change.mean, change.mean - margin, change.mean + margin], axis=-1))

    def clarity(self, change: Predicted) -> Floats:
        """Over 1 where the interval leaves out zero."""
        return np.abs(change.mean) / np.maximum(self.model.uncertainty.margin(change.gradient), 1e-300)

    def band(self, predicted: Predicted) -> Floats:
        """(3, values): predictions in the target's own units, and the ends of their 95% band."""
        mean, sides = predicted.mean, np.outer([0, -1, 1], self.model.uncertainty.margin(predicted.gradient))
        if self.scale.unit == "points":  # on the log-odds scale the band stays between 0 and 1
            mean, data = mean.clip(1e-12, 1 - 1e-12), self.sample.summary
            return expit(logit(mean) + sides / (mean * (1 - mean))) * (data.specs[data.target].ceiling or 1)
        if self.scale.unit == "target":
            return mean + sides
        centre = self._shares @ self.linear[:, 0]
        spread = 1.0 if self.scale.log_target else self._shares @ np.exp(self.linear[:, 0] - centre)
        return spread * np.exp(np.minimum(mean + sides, MAX_LOG))
