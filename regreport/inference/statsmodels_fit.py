"""The estimates that a report prints, from statsmodels on the real rows.

Our own solver stands in where statsmodels cannot: under separation, with absorbed levels or left-out rows,
and on tables too long for it.
"""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from regreport.design.absorb import matrix_of
from regreport.design.dataset import Column, Dataset
from regreport.inference import covariance
from regreport.inference.estimate import Estimate
from regreport.inference.fitted import FinalFit

MAX_WORK = 3e7  # rows * parameters ** 2, past which its decompositions would be most of the run


class Estimates(NamedTuple):
    classical: Estimate
    robust: Estimate | None = None
    clustered: Estimate | None = None


def printed_estimates(fitted: FinalFit, with_robust: bool) -> Estimates:
    data, classical, robust, clustered = fitted.data, fitted.estimate, None, None
    results: Any = _results(fitted) if _serves(fitted) else None
    if results is not None:
        classical = replace(classical, coefficients=np.asarray(results.params).ravel(order="F"))
        if not data.summary.weights:  # it has no design-based covariance
            classical = replace(classical, covariance=np.asarray(results.cov_params()))
    if not with_robust:
        return Estimates(classical)
    # It has HC3 for least squares alone, and there divides by zero where a row fits itself.
    ordinary = results is not None and fitted.family.least_squares and data.weights is None
    if ordinary and fitted.scorer(data).leverage.max() < covariance.FULL_LEVERAGE:
        robust = replace(classical, covariance=results.cov_HC3)
    if data.groups is not None:
        matrix = (
            results.get_robustcov_results("cluster", groups=data.groups).cov_params()
            if ordinary
            else covariance.clustered(data, fitted.scorer, fitted.cases)
        )
        clustered = replace(classical, covariance=matrix)
    return Estimates(classical, robust or fitted.robust, clustered)


def on_fitted_scale(fitted: FinalFit) -> Dataset:
    return replace(fitted.data, target=Column(fitted.data.target.name, fitted.response))


def _serves(fitted: FinalFit) -> bool:
    data = fitted.data
    usual = fitted.converged and not (fitted.separated or data.absorbed or data.rows)
    exact = fitted.deviance > 1e-9 * fitted.rows * np.var(fitted.response) or not fitted.family.least_squares
    return (
        usual
        and exact
        and fitted.family.statsmodels_serves(data)
        and len(data) * fitted.coefficients.size**2 <= MAX_WORK
    )


def _results(fitted: FinalFit) -> Any:
    data = on_fitted_scale(fitted)
    if fitted.scorer.cases.without is not None:
        data = data.take(np.flatnonzero(fitted.scorer.cases.weights(data)))
    with warnings.catch_warnings(action="ignore"):  # separation and convergence are judged already
        return fitted.family.statsmodels_fit(
            matrix_of(fitted.design, data), data, fitted.coefficients, fitted.extra
        )
