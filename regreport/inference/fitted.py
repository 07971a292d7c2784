"""One unpenalised model, fitted on the rows with full precision."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.absorb import absorbed_df
from regreport.design.dataset import Dataset, row_blocks
from regreport.design.matrix import Design
from regreport.families.family import Family
from regreport.inference import covariance
from regreport.inference.estimate import Estimate
from regreport.inference.scorer import Scorer
from regreport.parallel import cached_property
from regreport.report.model import Method


@dataclass(frozen=True)
class FinalFit:
    """Coefficients are in the design's working basis; `design.to_raw()` converts them.

    Row-wise properties cover every row in hand, also those that the fit left out.
    """

    data: Dataset
    scorer: Scorer
    triangle: Floats  # R, with R'R = X'WX or the information, over coefficients.ravel()
    extra_information: Floats  # (extras, extras), with the coefficients held
    deviance: float  # for least squares, the residual sum of squares
    rows: int
    weight_sum: float
    method: Method
    converged: bool = True

    @property
    def design(self) -> Design:
        return self.scorer.design

    @property
    def family(self) -> Family:
        return self.scorer.cases.family

    @property
    def log_target(self) -> bool:
        return self.scorer.cases.log_target

    @property
    def coefficients(self) -> Floats:
        """(outputs, columns)"""
        return self.scorer.coefficients

    @property
    def extra(self) -> Floats:
        return self.scorer.extra

    @property
    def root(self) -> Floats:
        """The inverse of `triangle`: the classical covariance is scale * root @ root.T."""
        return self.scorer.root

    @property
    def separated(self) -> bool:
        return self.method in ("firth", "steadied")

    @property
    def cases(self) -> float:
        """The independent observations: frequencies add to them, and sampling weights do not."""
        return self.rows if self.data.summary.weights else self.weight_sum

    @property
    def df_resid(self) -> int:
        return round(self.cases) - self.coefficients.size - absorbed_df(self.data)

    @cached_property
    def scale(self) -> float:
        """The error variance, Pearson's estimate of the dispersion, or 1 where the family fixes it."""
        if self.family.least_squares:
            return self.deviance / self.df_resid
        return self.pearson / self.df_resid if self.family.estimates_dispersion else 1.0

    @cached_property
    def pearson(self) -> float:
        return self.data.total(partial(covariance.pearson, self.scorer), self.design.width)[0]

    @cached_property
    def estimate(self) -> Estimate:
        """With the classical covariance, or under sampling weights the design-based one."""
        surveyed = bool(self.data.summary.weights)
        matrix = (
            covariance.design_based(self.data, self.scorer)
            if surveyed
            else self.scale * self.root @ self.root.T
        )
        df = self.df_resid if surveyed or self.family.estimates_dispersion else None
        return Estimate(self.coefficients.ravel(), matrix, df, self.rows, self.weight_sum, self.converged)

    @cached_property
    def robust(self) -> Estimate:
        return replace(self.estimate, covariance=covariance.hc3(self.data, self.scorer, self.scale))

    @cached_property
    def response(self) -> Floats:
        """(rows,) the target, its log, or class codes."""
        return np.log(self.data.target.values) if self.log_target else self.data.target.values

    @cached_property
    def linear(self) -> Floats:
        """(rows, outputs): fitted values or linear predictors, without an exposure."""
        blocks = row_blocks(len(self.data), self.design.width)
        return np.concatenate([self.scorer.linear(self.data.take(rows)) for rows in blocks])

    @cached_property
    def means(self) -> Floats:
        """(rows,) on the scale of `response`, or (rows, classes) probabilities."""
        means = self.family.mean(self.linear, self.extra)
        return means if self.data.sizes is None else means * self.data.sizes

    @cached_property
    def residuals(self) -> Floats:
        """(rows,), for a numeric target."""
        return self.response - self.means

    def errors(self, rows: Ints | slice) -> Floats:
        """(outputs, rows): the log-likelihood's slope in each linear predictor, without case weights."""
        observed = self.scorer.cases.observed(self.data.take(rows))
        return self.family.derivatives(self.linear[rows].T[None], observed, self.extra[None]).score[0]
