"""Least squares, maximum likelihood, or a finite estimate where that diverges."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.absorb import Levels, Within, absorbed_df, matrix_of, within_of
from regreport.design.aliasing import aliased_columns, triangular_factor
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.errors import CannotRun
from regreport.families import family_of
from regreport.inference.fitted import FinalFit
from regreport.inference.scorer import Cases, Scorer
from regreport.report.model import Method
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.firth import firth
from regreport.solvers.fixed_effects import fit_fixed_effects
from regreport.solvers.likelihood import STEADYING, Likelihood
from regreport.solvers.penalties import Subset

NO_ROWS: Ints = np.empty(0, dtype=np.int64)
ONLY = np.array([0])
CONVERGED = 1e-6  # the fall in deviance that one more Newton step may still promise, per unit of dispersion
MAX_PASSES = 12


def fit(
    data: Dataset,
    design: Design,
    log_target: bool = False,
    without: Ints | Callable[[Dataset], Bools] = NO_ROWS,
    start: Floats | None = None,
) -> FinalFit:
    """`without` holds the positions of rows to leave out, or marks them in a batch.

    `start` is (outputs, width), and saves steps. Raises CannotRun if no degree of freedom is left.
    """
    left_out = without if callable(without) else data.row_numbers[without] if len(without) else None
    cases = Cases(family_of(data.summary), log_target, left_out)
    rows, weight_sum = data.total(cases.counts)
    weights = cases.weights(data)
    within = within_of(design, data, weights)
    response = cases.observed(data).values[0]
    centre = float(response.mean())
    level_means = (
        Levels(data.absorbed).effects(response[:, None] - centre, weights)[:, 0] if data.absorbed else None
    )
    columns = partial(_with_response, cases, design, within, centre, level_means)
    triangle = triangular_factor(columns, design.width + 1, data)
    if aliased := aliased_columns(triangle[:-1, :-1], design):
        kept = [column for column in range(design.width) if column not in aliased]
        return fit(
            data, design.with_columns(kept), log_target, without, None if start is None else start[:, kept]
        )
    if (rows if data.summary.weights else weight_sum) <= design.width + absorbed_df(data):
        raise CannotRun("more_columns_than_rows")
    if not cases.family.least_squares:
        return _maximum_likelihood(data, design, cases, start, rows, weight_sum)

    coefficients = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1])
    coefficients[0] += centre
    nothing = np.empty((0, design.width))
    scorer = Scorer(
        cases, design, coefficients[None], nothing[:, 0], np.linalg.inv(triangle[:-1, :-1]), nothing
    )
    if within is not None and level_means is not None:
        scorer = _with_levels(scorer, within, level_means - within.effects @ coefficients, weights, data)
    deviance = float(triangle[-1, -1] ** 2)
    return FinalFit(
        data, scorer, triangle[:-1, :-1], nothing[:, :0], deviance, rows, weight_sum, "least_squares"
    )


def _with_response(
    cases: Cases,
    design: Design,
    within: Within | None,
    centre: float,
    level_means: Floats | None,
    batch: Dataset,
) -> Floats:
    both = np.empty((len(batch), design.width + 1), order="F")
    both[:, :-1], both[:, -1] = matrix_of(design, batch, within), cases.observed(batch).values[0] - centre
    if level_means is not None:
        both[:, -1] -= Levels(batch.absorbed).spread(level_means)
    if batch.weights is not None or cases.without is not None:
        both *= np.sqrt(cases.weights(batch))[:, None]
    return both


def _with_levels(scorer: Scorer, within: Within, effects: Floats, weights: Floats, data: Dataset) -> Scorer:
    """The intercept takes the effects' constant, so that an unknown level needs none."""
    coefficients, effects = scorer.coefficients.copy(), effects.copy()
    coefficients[0, 0], effects[0] = coefficients[0, 0] + effects[0], 0.0
    information = weights @ Levels(data.absorbed).members
    return replace(
        scorer, coefficients=coefficients, within=within, level_effects=effects, level_information=information
    )


def _maximum_likelihood(
    data: Dataset, design: Design, cases: Cases, start: Floats | None, rows: int, weight_sum: float
) -> FinalFit:
    family, weights, matrix = cases.family, cases.weights(data), matrix_of(design, data)
    observed, centre = cases.observed(data), family.responses(data)[0].centre
    absorbed = None
    if data.absorbed:
        levels = Levels(data.absorbed)
        absorbed = fit_fixed_effects(family, matrix, levels, observed, weights, centre)
        matrix, start = absorbed.within.removed_from(matrix, levels), absorbed.coefficients[None]
        through_levels = absorbed.effects + absorbed.within.effects @ absorbed.coefficients
        observed = replace(observed, offset=observed.offset + levels.spread(through_levels))
    # The solver falls back towards zero, so zero is made to mean the target's average.
    loss = Likelihood(
        WeightedProducts(matrix), family, replace(observed, offset=observed.offset + centre), weights[None]
    )
    shift, everything = centre * (np.arange(loss.parameters) == 0), np.ones((1, loss.parameters), dtype=bool)
    beta, _, separated = loss.minimise(
        ONLY, Subset(everything), None if start is None else start.reshape(1, -1) - shift, 1e-7
    )
    method: Method = "maximum_likelihood"
    information, converged = None, True
    if separated[0] and loss.takes_firth:
        method, (found, information, converged) = "firth", firth(matrix, observed.values, weights)
        if len(information) < found.size:
            independent = np.flatnonzero(found.any(axis=0) | (np.arange(design.width) == 0)).tolist()
            return _maximum_likelihood(data, design.with_columns(independent), cases, None, rows, weight_sum)
        beta = found.reshape(1, -1)
    elif separated[0]:
        method, beta = "steadied", loss.steadied(ONLY, everything).beta
    else:
        beta = loss.minimise(ONLY, Subset(everything), beta, 1e-12).beta  # a step or two reach full precision
    extra, coefficients = loss.extra(ONLY, beta)[0], beta[0] + shift

    # Where the rows in hand are only a sample, Newton's method goes on over all of them.
    in_hand = replace(loss, observed=observed, fixed_extra=extra)
    for _ in range(MAX_PASSES):
        sums = (
            _sums(in_hand, coefficients)
            if data.rows is None
            else data.total(partial(_pass, cases, design, coefficients, extra), design.width)
        )
        deviance, score, curvature, expected = sums
        step = (
            np.linalg.lstsq(curvature, score, rcond=None)[0] if method == "maximum_likelihood" else 0 * score
        )
        distance = step @ score / (max(deviance / rows, 1e-12) if family.estimates_dispersion else 1.0)
        if data.rows is None or distance < 1e-14:
            break
        coefficients, extra = coefficients + step[: len(shift)], family.moved_extra(extra, step[len(shift) :])
    if method == "maximum_likelihood":
        converged = bool(distance < CONVERGED) or not np.allclose(
            family.moved_extra(extra, step[len(shift) :]), extra + step[len(shift) :]
        )

    size = len(shift)
    through = np.linalg.solve(expected[size:, size:], expected[size:, :size])
    if information is None:
        information = (
            expected[:size, :size]
            - expected[:size, size:] @ through
            + separated[0] * STEADYING * np.eye(size)
        )
    information[np.diag_indices(size)] *= 1 + 1e-14  # so that rounding cannot make it indefinite
    triangle = np.linalg.cholesky(information).T
    scorer = Scorer(
        cases, design, coefficients.reshape(family.outputs, -1), extra, np.linalg.inv(triangle), through
    )
    if absorbed is not None:
        scorer = _with_levels(
            scorer,
            absorbed.within,
            through_levels - absorbed.within.effects @ coefficients,
            absorbed.weights,
            data,
        )
        converged = converged and (absorbed.converged or bool(separated[0]))
    return FinalFit(
        data, scorer, triangle, expected[size:, size:], deviance, rows, weight_sum, method, bool(converged)
    )


def _pass(
    cases: Cases, design: Design, coefficients: Floats, extra: Floats, batch: Dataset
) -> tuple[float, Floats, Floats, Floats]:
    products = WeightedProducts(matrix_of(design, batch))
    return _sums(
        Likelihood(products, cases.family, cases.observed(batch), cases.weights(batch)[None], None, extra),
        coefficients,
    )


def _sums(loss: Likelihood, coefficients: Floats) -> tuple[float, Floats, Floats, Floats]:
    """The deviance, then the score, curvature and expected information in the coefficients and the extras."""
    (deviance,), (score,), (curvature,) = loss.derivatives(ONLY, coefficients[None])
    matrix, extra, expected = loss.products.matrix, loss.extra(ONLY, coefficients[None]), curvature
    at = (coefficients.reshape(loss.outputs, -1) @ matrix.T)[None], loss.observed, extra
    if (rows := loss.family.information(*at)) is not None:
        expected = loss.products(rows[0] * loss.weights)[0]
    if not extra.size:
        return float(deviance), score, curvature, expected
    found = loss.family.extra_derivatives(*at, loss.weights)
    cross = (found.cross[0] * loss.weights) @ matrix
    curvature, expected = (
        np.block([[own, cross.T], [cross, found.information[0]]]) for own in (curvature, expected)
    )
    return float(deviance), np.append(score, found.score[0] @ loss.weights[0]), curvature, expected
