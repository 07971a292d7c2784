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
from regreport.families.family import Family
from regreport.inference.fitted import FinalFit
from regreport.inference.scorer import Cases, Scorer
from regreport.report.model import Method
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.firth import firth
from regreport.solvers.fixed_effects import fit_fixed_effects
from regreport.solvers.likelihood import RUNAWAY_STEP, STEADYING, Likelihood
from regreport.solvers.over_rows import Step, converge, newton_step, slopes_at
from regreport.solvers.penalties import Subset
from regreport.solvers.submodels import steadying

NO_ROWS: Ints = np.empty(0, dtype=np.int64)
ONLY = np.array([0])
CONVERGED = 1e-6  # the fall in deviance that one more Newton step may still promise, per unit of dispersion
ARRIVED = 1e-8  # the same, at which the last step is taken without another pass
HOPELESS_GAIN = 0.01  # a long step that promises less has found no maximum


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
    rows, weight_sum = data.total(cases.counts, reads=None if callable(without) else ())
    weights = cases.weights(data)
    within = within_of(design, data, weights)
    response = cases.observed(data).values[0]
    centre = float(response.mean())
    level_means = (
        Levels(data.absorbed).effects(response[:, None] - centre, weights)[:, 0] if data.absorbed else None
    )
    columns = partial(_with_response, cases, design, within, centre, level_means)
    # A likelihood needs the factor only to find aliased columns, and a sample that has none rules them out.
    for some in (
        [data] if data.rows is None or cases.family.least_squares else [replace(data, rows=None), data]
    ):
        triangle = triangular_factor(columns, design.width + 1, some)
        if not (aliased := aliased_columns(triangle[:-1, :-1], design)):
            break
    if aliased:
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
    if separated[0] and loss.takes_firth and data.rows is None:
        method, (found, information, converged) = "firth", firth(matrix, observed.values, weights)
        if len(information) < found.size:
            independent = np.flatnonzero(found.any(axis=0) | (np.arange(design.width) == 0)).tolist()
            return _maximum_likelihood(data, design.with_columns(independent), cases, None, rows, weight_sum)
        beta = found.reshape(1, -1)
    elif separated[0]:
        method, beta = "steadied", loss.steadied(ONLY, everything).beta
    elif data.rows is None:
        beta = loss.minimise(ONLY, Subset(everything), beta, 1e-12).beta  # a step or two reach full precision
    extra, coefficients = loss.extra(ONLY, beta)[0], beta[0] + shift

    if data.rows is None:
        slopes = slopes_at(replace(loss, observed=observed, fixed_extra=extra), coefficients)
        step = newton_step(family, coefficients, extra, slopes)
    else:
        step, method = _on_every_row(
            data, design, cases, (coefficients, extra), matrix if separated[0] else None
        )
        coefficients, extra = step.taken(family)
    deviance, expected = step.slopes.deviance, step.slopes.expected
    if method == "maximum_likelihood":
        unbounded = extra + step.change[len(shift) :]
        converged = _distance(family, rows, step) < CONVERGED or not np.allclose(
            step.taken(family)[1], unbounded
        )

    size = len(shift)
    through = np.linalg.solve(expected[size:, size:], expected[size:, :size])
    if information is None:
        information = (
            expected[:size, :size]
            - expected[:size, size:] @ through
            + (method == "steadied") * STEADYING * np.eye(size)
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


def _on_every_row(
    data: Dataset, design: Design, cases: Cases, start: tuple[Floats, Floats], separated: Floats | None
) -> tuple[Step, Method]:
    """`separated` is the sample's matrix, if its fit diverges. The other rows may yet hold it back."""
    family, loss = cases.family, partial(_batch_loss, cases, design)

    def is_there(step: Step) -> bool:
        return _distance(family, data.all_rows, step) < ARRIVED

    def runs_away(step: Step) -> bool:
        if separated is None or step.gain > HOPELESS_GAIN:
            return False
        change = step.change[: len(step.coefficients)].reshape(family.outputs, -1)
        return bool(np.abs(change @ separated.T).max() > RUNAWAY_STEP)

    step = converge(data, family, loss, start, lambda step: is_there(step) or runs_away(step))
    if separated is None or is_there(step) and not runs_away(step):
        return step, "maximum_likelihood"
    ridge = steadying(np.ones((1, len(start[0])), dtype=bool), family.outputs).strength[0]
    return converge(data, family, loss, start, is_there, ridge), "steadied"


def _distance(family: Family, rows: int, step: Step) -> float:
    return step.gain / (max(step.slopes.deviance / rows, 1e-12) if family.estimates_dispersion else 1.0)


def _batch_loss(cases: Cases, design: Design, extra: Floats, batch: Dataset) -> Likelihood:
    products = WeightedProducts(matrix_of(design, batch))
    return Likelihood(products, cases.family, cases.observed(batch), cases.weights(batch)[None], None, extra)
