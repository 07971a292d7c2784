"""One set of residuals row by row: standardised, weighed for influence, and as plots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from regreport.arrays import Floats, Ints
from regreport.checks.leverage_and_curvature import Survey
from regreport.checks.residuals import Residuals
from regreport.checks.verdicts import Limits
from regreport.describe.bins import largest, smooth
from regreport.design.absorb import absorbed_df
from regreport.design.row_sample import MAX_POINTS, sample_rows
from regreport.inference.covariance import FULL_LEVERAGE
from regreport.report.plots import Mark, Panel

COOKS_DISTANCE = Limits(0.5, 1.0)
MAX_MARKS = 3
EXTREME_POINTS = 20


@dataclass(frozen=True)
class View:
    """One set of residuals, with its row-wise diagnostics."""

    residuals: Residuals
    survey: Survey

    @cached_property
    def standardised(self) -> Floats:
        """(rows,); zero for a row that alone decides a coefficient, and so always fits."""
        variances = 1 - self.survey.leverage
        variances[variances < 1 - FULL_LEVERAGE] = np.inf
        if self.residuals.variances is not None:
            variances *= self.residuals.variances
        return np.divide(self.residuals.values, np.sqrt(variances, out=variances), out=variances)

    @property
    def parameters(self) -> int:
        return self.residuals.fitted.design.width + absorbed_df(self.residuals.fitted.data)

    @cached_property
    def pulls(self) -> Floats:
        """The standardised residuals, as hard as their sampling weights make them pull on the fit."""
        counts = self.residuals.weights.counts
        if counts is None or not self.residuals.weights.sampled:
            return self.standardised
        return self.standardised * np.sqrt(counts)

    @cached_property
    def free(self) -> Ints | slice:
        """The rows whose residuals say anything. A panel may have many levels of one row."""
        fixed = self.survey.leverage > FULL_LEVERAGE
        return np.flatnonzero(~fixed) if fixed.any() and not fixed.all() else slice(None)

    def cooks_distance(self, rows: Ints | slice) -> Floats:
        # In place, since h / (1 - h) * r ** 2 / k would hold four vectors at once.
        distance = 1 - np.minimum(self.survey.leverage[rows], FULL_LEVERAGE)
        np.divide(self.survey.leverage[rows], distance, out=distance)
        for factor in (self.pulls[rows], self.pulls[rows], 1 / self.parameters):
            distance *= factor
        return distance

    @cached_property
    def influential(self) -> Ints:
        """Positions of the largest Cook's distances, worst first."""
        return largest(self.cooks_distance(slice(None)), EXTREME_POINTS)

    @cached_property
    def outlying(self) -> Ints:
        return largest(np.abs(self.standardised), EXTREME_POINTS)

    @cached_property
    def wild(self) -> Ints:
        """Rows further out than the worst of this many normal errors should be."""
        limit = -ndtri(0.025 / len(self.standardised))
        return self.outlying[np.abs(self.standardised[self.outlying]) > limit]

    @cached_property
    def marked(self) -> Ints:
        """The rows to label."""
        strong = self.cooks_distance(self.influential) >= COOKS_DISTANCE.caution
        wild = self.wild if self.residuals.variances is None else self.wild[:0]  # others' tails are long
        return self.distinct(np.append(self.influential[strong], wild))[:MAX_MARKS]

    def distinct(self, rows: Ints) -> Ints:
        """One copy of each of the file's rows, which a frequency repeats."""
        return rows[np.sort(np.unique(self.residuals.fitted.data.row_numbers[rows], return_index=True)[1])]

    def shown(self, limit: int = MAX_POINTS) -> Ints:
        """The rows of a scatter plot: a sample that keeps the extremes."""
        count = len(self.standardised)
        if count <= limit:
            return np.arange(count)
        extremes = np.append(self.outlying, self.influential)
        return np.union1d(sample_rows(count, limit - len(extremes)), extremes)

    def marks(self, x: Floats, y: Floats, rows: Ints, unit: float = 1.0) -> list[Mark]:
        numbers = self.residuals.fitted.data.row_numbers
        return [Mark(int(numbers[i]), float(x[i]), float(y[i] * unit)) for i in rows if not np.isnan(x[i])]

    def against(self, x: Floats, name: str = "", limit: int = MAX_POINTS) -> Panel:
        """Residuals against x, with a smooth. Those of a class take two values, so points would not help."""
        residuals = self.residuals
        if residuals.variances is not None and residuals.of_classes:
            return Panel(name, curve=smooth(x, residuals.values, residuals.variances, residuals.weights))
        rows, y = self.shown(limit), residuals.plotted
        sampled, rows = len(rows) < len(x), rows[~np.isnan(x[rows])]
        curve = smooth(x, y, residuals.unit**2, residuals.weights)
        marks = self.marks(x, y, self.marked)
        return Panel(name, (x[rows] * 1.0).tolist(), y[rows].tolist(), sampled, curve, marks=marks)
