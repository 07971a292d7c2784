"""A series' or a panel's estimate: generalised least squares, or for a likelihood one such step."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.dataset import Dataset
from regreport.explain.sandwich import Scored, by_group, by_period
from regreport.explain.series import UNIT_ROOT, Errors, Series, still_correlated
from regreport.explain.structure import Comparison, Structure
from regreport.explain.uncertainty import Spread, Uncertainty
from regreport.inference.covariance import FULL_LEVERAGE
from regreport.inference.fitted import FinalFit
from regreport.inference.scorer import RowScores
from regreport.report.effects import ErrorKind

MIN_LENGTH = 8  # times in the average group, to learn how errors follow each other
PERFECT = 1e-24  # the residuals' share of the fitted values' squares, when they are only rounding


class Regression(NamedTuple):
    """Of whitened residuals on whitened columns."""

    basis: Floats  # (rows, k), orthonormal
    root: Floats  # (width, k): from coefficients of `basis` to those of the design
    step: Floats  # (k,)
    left: Floats  # (rows,)


def in_time(
    fitted: FinalFit, structure: Structure, comparison: Comparison
) -> tuple[Floats, Uncertainty, ErrorKind] | None:
    """None where it does not apply, as to a panel's columns that differ only between groups or periods."""
    data = fitted.data
    if structure.series is None or fitted.family.outputs > 1 or data.absorbed:
        return None
    order, starts = structure.series
    groups = int(starts.sum())
    is_long = groups == 1 or (comparison == structure.fullest and len(data) >= MIN_LENGTH * groups)
    if not is_long or fitted.df_resid - groups < MIN_LENGTH:
        return None
    rows = fitted.scorer(data)
    roots = np.sqrt(rows.curvatures[0, order].clip(min=1e-12))
    matrix, residuals = rows.matrix[order] * roots[:, None], rows.errors[0, order] / roots
    if residuals @ residuals <= PERFECT * ((matrix @ fitted.coefficients[0]) ** 2).sum():
        return None
    series = Series(starts, None if data.groups is None else roots)
    moved = series.identified(matrix)

    def regress(errors: Errors) -> Regression:
        white = series.whitened(np.column_stack([matrix[:, moved], residuals]), errors)[0]
        basis, triangle = np.linalg.qr(white[:, :-1])
        root = np.zeros((len(moved), len(triangle)))
        root[moved] = np.linalg.inv(triangle)
        root[0] -= roots @ matrix @ root / (roots @ roots)  # differences say nothing of the level: it stays
        step = basis.T @ white[:, -1]
        return Regression(basis, root, step, white[:, -1] - basis @ step)

    errors, cautious = series.likeliest(matrix[:, moved], residuals)
    if (bends := _bends_of_time(fitted, structure) & moved).any():
        # A curve that a search drew through the series may be nothing but the errors' own wandering.
        wandering = residuals + matrix[:, bends] @ fitted.coefficients[0, bends]
        cautious = max(cautious, series.likeliest(matrix[:, moved & ~bends], wandering)[0])
    found, df = regress(errors), series.df(int(moved.sum()))
    basis, root, step, left = found
    # A trend's uncertainty hangs on the errors' persistence, which is itself uncertain.
    assumed, *others = (
        Spread(r.root @ r.root.T * (r.left @ r.left) / df, df, modelled=True)
        for r in (found, regress(cautious))
    )
    slack = 1 - (basis**2).sum(axis=1)
    deleted = basis @ root.T * (left * (slack > 1 - FULL_LEVERAGE) / slack.clip(min=1e-8))[:, None]
    others.append(Spread(deleted.T @ deleted, df))

    clusterings = [] if data.groups is None else [by_group(data)]
    doubtful = still_correlated(left) or not fitted.family.least_squares
    if doubtful if data.groups is None else not comparison.within_periods:
        clusterings.append(by_period(data))
    placed = replace(data, row_numbers=np.argsort(order))
    scored = Scored(placed, partial(_whitened_rows, found), np.eye(len(step)))
    others += [
        s._replace(covariance=root @ s.covariance @ root.T) for s in map(scored.jackknife, clusterings)
    ]
    for spread in (assumed, *others):
        spread.covariance[0, 0] += residuals @ residuals / fitted.df_resid / (roots @ roots)
    kind: ErrorKind = "differences" if errors.persistence == UNIT_ROOT else "autoregressive"
    return fitted.coefficients[0] + root @ step, Uncertainty(assumed, others), kind


def _bends_of_time(fitted: FinalFit, structure: Structure) -> Bools:
    """The design's columns that a search added to the straight trend."""
    bent = [
        not structure.as_written
        and any(p.column == structure.time and p.shape in ("curve", "step") for p in term.parts)
        for term in fitted.design.terms
    ]
    return np.array([*bent, False])[fitted.design.owner]


def _whitened_rows(regression: Regression, batch: Dataset) -> RowScores:
    """The batch's row numbers are places in the regression."""
    matrix, errors = regression.basis[batch.row_numbers], regression.left[None, batch.row_numbers]
    return RowScores(matrix, errors, np.ones_like(errors), matrix * errors.T, (matrix**2).sum(axis=1), 1.0)
