"""One model's coefficients and their uncertainty, by the method that the rows' structure calls for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.encode import encode
from regreport.design.matrix import Design
from regreport.design.terms import Term
from regreport.explain.sandwich import Clusters, Scored, by_group, by_label, by_period
from regreport.explain.series import UNIT_ROOT, Series, still_correlated
from regreport.explain.structure import Comparison, Structure
from regreport.explain.uncertainty import MANY, Spread, Uncertainty, pooled
from regreport.inference.covariance import FULL_LEVERAGE
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.inference.scorer import RowScores
from regreport.report.effects import ErrorKind

MIN_PANEL_LENGTH = 8  # times in the average group, to learn how errors follow each other
MIN_CLUSTERS = 8  # for a clustering that nobody asked for
PERFECT = 1e-24  # the residuals' share of the fitted values' squares, when they are only rounding


@dataclass(frozen=True)
class Adjusted:
    fitted: FinalFit  # on the first imputation, with its rows taken as independent
    offered: Design  # before aliased columns were dropped
    parameters: Floats  # the coefficients, output by output
    uncertainty: Uncertainty
    errors: ErrorKind

    @property
    def design(self) -> Design:
        return self.fitted.design

    def places(self, columns: Iterable[int]) -> list[int]:
        """Where these columns of the design are among the parameters."""
        outputs, width = self.fitted.coefficients.shape
        listed = list(columns)
        return [output * width + column for output in range(outputs) for column in listed]


def adjust(
    tables: Iterable[Dataset],
    terms: list[Term],
    log_target: bool,
    structure: Structure,
    comparison: Comparison,
) -> Adjusted:
    """The model of `terms` and the structure's controls, pooled over the imputed `tables`."""
    each: list[Adjusted] = []
    for table in tables:
        data, controlled = structure.controlled(table, terms, comparison)
        if not each:
            offered = encode(controlled, data.columns)
            fitted = fit(data, offered, log_target)
        elif all(term.parts[0].column in data.columns for term in each[0].design.terms):
            fitted = fit(data, each[0].design, log_target, start=each[0].fitted.coefficients)
            if fitted.design.width < each[0].design.width:
                continue
        else:
            continue
        in_time = _is_series(fitted, structure, comparison)
        found = _in_time(fitted, structure, comparison) if in_time else _as_fitted(fitted, comparison)
        each.append(Adjusted(each[0].fitted if each else fitted, offered, *found))
    parameters, uncertainty = pooled([one.parameters for one in each], [one.uncertainty for one in each])
    return replace(each[0], parameters=parameters, uncertainty=uncertainty)


def unadjusted(
    data: Dataset, design: Design, log_target: bool, without: Callable[[Dataset], Bools] | Ints
) -> Adjusted:
    """With nothing held fixed. A gap has its indicator, so only the rows that have the value count."""
    fitted = fit(replace(data, absorbed={}), design, log_target, without)
    return Adjusted(fitted, design, *_as_fitted(fitted, Comparison()))


def _as_fitted(fitted: FinalFit, comparison: Comparison) -> tuple[Floats, Uncertainty, ErrorKind]:
    data, surveyed = fitted.data, bool(fitted.data.summary.weights)
    scored = Scored(data, fitted.scorer, fitted.root)
    df = fitted.estimate.df or MANY
    assumed = Spread(fitted.scale * fitted.root @ fitted.root.T, df)
    sandwiches = [scored.jackknife(clusters) for clusters in _clusterings(data, comparison)]
    kind: ErrorKind = "clustered" if sandwiches else "survey" if surveyed else "robust"
    if data.groups is None:
        sandwiches.append(Spread((fitted.estimate if surveyed else fitted.robust).covariance, df))
    elif fitted.family.outputs == 1 and not surveyed:
        shared = scored.random_intercept(fitted.df_resid, 0.0 if fitted.family.estimates_dispersion else 1.0)
        assumed = Spread(shared, df if comparison.within_groups else sandwiches[0].df)
    return fitted.coefficients.ravel(), Uncertainty(assumed, sandwiches), kind


def _clusterings(data: Dataset, comparison: Comparison) -> list[Clusters]:
    """Rows of one group or one stretch of time may share errors. So may those of a panel's unit."""
    found = [] if data.groups is None else [by_group(data)]
    if data.groups is None:
        units = (by_label(data, name) for name in data.absorbed)
        found += [clusters for clusters in units if clusters.count >= MIN_CLUSTERS][:1]
    if data.times is not None and not comparison.within_periods:
        periods = _stretches(data)
        if periods.count >= MIN_CLUSTERS:
            found.append(periods)
    return found


def _stretches(data: Dataset) -> Clusters:
    assert data.times is not None
    return by_period(data, int(np.clip(len(np.unique(data.times)) ** 0.5 * 0.75, MIN_CLUSTERS, 40)))


def _is_series(fitted: FinalFit, structure: Structure, comparison: Comparison) -> bool:
    """A comparison between a panel's groups is left alone: differences would wipe it out."""
    data = fitted.data
    if structure.series is None or fitted.family.outputs > 1 or data.absorbed:
        return False
    groups = int(structure.series[1].sum())
    enough = fitted.df_resid - groups >= MIN_PANEL_LENGTH
    return enough and (groups == 1 or comparison.within_groups and len(data) >= MIN_PANEL_LENGTH * groups)


def _in_time(
    fitted: FinalFit, structure: Structure, comparison: Comparison
) -> tuple[Floats, Uncertainty, ErrorKind]:
    """Generalised least squares; for a likelihood, one such step on its working residuals."""
    assert structure.series is not None
    (order, starts), data, rows = structure.series, fitted.data, fitted.scorer(fitted.data)
    roots = np.sqrt(rows.curvatures[0, order].clip(min=1e-12))
    matrix, residuals = rows.matrix[order] * roots[:, None], rows.errors[0, order] / roots
    if residuals @ residuals <= PERFECT * ((matrix @ fitted.coefficients[0]) ** 2).sum():
        return _as_fitted(fitted, Comparison())
    series = Series(starts, roots if data.groups is not None else None)
    moved = series.identified(matrix)
    errors = series.likeliest(matrix[:, moved], residuals)
    white = series.whitened(np.column_stack([matrix[:, moved], residuals]), errors)[0]
    basis, triangle = np.linalg.qr(white[:, :-1])
    step = basis.T @ white[:, -1]
    left, df = white[:, -1] - basis @ step, series.df(int(moved.sum()))

    # Differences say nothing about the level, so the average prediction stays where it was.
    root = np.zeros((fitted.design.width, int(moved.sum())))
    root[moved] = np.linalg.inv(triangle)
    root[0] -= roots @ matrix @ root / (roots @ roots)
    level = np.zeros((len(root), len(root)))
    level[0, 0] = residuals @ residuals / fitted.df_resid / (roots @ roots)

    places = np.argsort(order)
    scored = Scored(
        replace(data, row_numbers=places), partial(_whitened_rows, basis, left), np.eye(len(step))
    )
    clusterings = [] if data.groups is None else [by_group(data)]
    if still_correlated(left) if data.groups is None else not comparison.within_periods:
        clusterings.append(_stretches(data))
    scale = left @ left / df
    leverage = (basis**2).sum(axis=1)
    deleted = (
        basis * np.where(leverage < FULL_LEVERAGE, left / (1 - leverage).clip(min=1e-8), scale**0.5)[:, None]
    )
    spreads = [
        Spread(scale * np.eye(len(step)), df),
        Spread(deleted.T @ deleted, df),
        *map(scored.jackknife, clusterings),
    ]
    assumed, *sandwiches = (s._replace(covariance=root @ s.covariance @ root.T + level) for s in spreads)
    kind: ErrorKind = "differences" if errors.persistence == UNIT_ROOT else "autoregressive"
    return fitted.coefficients[0] + root @ step, Uncertainty(assumed, sandwiches), kind


def _whitened_rows(basis: Floats, errors: Floats, batch: Dataset) -> RowScores:
    """The batch's row numbers are places in `basis`."""
    matrix, own = basis[batch.row_numbers], errors[batch.row_numbers]
    return RowScores(
        matrix, own[None], np.ones((1, len(own))), matrix * own[:, None], (matrix**2).sum(axis=1), 1.0
    )
