"""One pass over the design matrix that gathers what the checks need from it.

Curvature is tested by asking what a few extra columns would add to the fit. That needs only their
products with the model's columns, so nothing is refitted.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.checks.additions import Additions, Gain
from regreport.checks.residuals import Residuals
from regreport.checks.variables import Variable, variables_of
from regreport.checks.verdicts import CAUTION_LEVEL
from regreport.design.absorb import ALL_EXPLAINED, Levels
from regreport.design.matrix import evaluate, row_blocks
from regreport.solvers.algebra import explained

MAX_INSIDE = 12  # of the model's predictors
FEW = 3  # of those left out of it, as a U shape with no overall slope would be; and of curves to name


class Bend(NamedTuple):
    variable: Variable
    gain: Gain
    first_power_suffices: bool


@dataclass(frozen=True)
class Survey:
    leverage: Floats  # (rows,)
    reset: Gain | None  # the squared and cubed fitted values
    variables: list[Variable]  # those worth a plot, in the table's order
    bends: list[Bend]  # the clearest first, each given those before it
    screened: int  # the predictors among which those were chosen
    squares_explained: float  # the sum of squares that the model's columns explain in squared residuals


def survey(residuals: Residuals) -> Survey:
    fitted, weights = residuals.fitted, residuals.weights
    data, width = fitted.data, fitted.design.width
    candidates = variables_of(residuals)
    drawn, variables = _most_curved(candidates, residuals)
    # Rows of `extra`: the residual, two powers of the fitted value, then each variable's columns.
    starts = np.cumsum([3] + [len(variable.given) + 2 for variable in variables])
    own = {v: range(start, stop) for v, start, stop in zip(variables, starts, starts[1:], strict=False)}
    leverage, on_squares, index = np.empty(len(data)), np.zeros(width), _scaled_index(residuals)
    gram, (cross, as_fitted) = np.zeros((starts[-1], starts[-1])), np.zeros((2, starts[-1], width))
    inner = 1e-12 * np.eye(width)

    for rows in [slice(0, len(data))] if data.absorbed else row_blocks(len(data), width + starts[-1]):
        basis = residuals.root.T @ residuals.matrix(rows).T
        extra = np.empty((starts[-1], basis.shape[1]))
        extra[0] = residuals.values[rows]
        _fill_powers(extra[1:3], index[rows], (2, 3))
        for variable, places in own.items():
            _fill(extra[places.start : places.stop], variable, residuals, rows)
        if data.absorbed:
            _remove_levels(extra[1:], residuals)
        leverage[rows] = np.einsum("ij,ij->j", basis, basis)
        on_squares += basis @ weights.take(rows).counted(extra[0] ** 2)
        if weights.sampled:
            as_fitted[1:] += (extra[1:] * residuals.information[rows]) @ basis.T
        if (deviation := _weigh(extra, residuals, rows)) is not None:
            basis *= deviation
        if not residuals.exact:
            inner += basis @ basis.T
        cross += extra @ basis.T
        gram += extra @ extra.T

    if weights.sampled:  # the fit takes out other multiples of its columns than the scores' variances would
        left = gram - cross @ as_fitted.T - as_fitted @ cross.T + as_fitted @ inner @ as_fitted.T
    else:  # under least squares the basis is orthonormal
        left = gram - cross @ (cross.T if residuals.exact else np.linalg.solve(inner, cross.T))
    additions = _additions(left, np.diag(gram), residuals, residuals.deviance)
    return Survey(
        leverage=_leverage(residuals, leverage),
        reset=additions.gain([1, 2]),
        variables=drawn,
        bends=_bends(additions, own),
        screened=len(candidates),
        # The first column of the basis is the intercept's, which explains only the mean.
        squares_explained=float(on_squares[1:] @ on_squares[1:]) * fitted.weight_sum / residuals.cases,
    )


def _scaled_index(residuals: Residuals) -> Floats:
    """Standardised, or zero where it does not vary."""
    fitted, index = residuals.fitted, residuals.index
    effects = fitted.scorer.level_effects
    if effects is not None and not residuals.exact:  # a small level's effect holds its rows' own errors
        index = index - Levels(fitted.data.absorbed).spread(effects)
    spread = float(index.std())
    varies = fitted.design.width > 1 and spread > 1e-9 * residuals.unit
    return (index - np.average(index, weights=residuals.weights.counts)) / (spread if varies else np.inf)


def _remove_levels(columns: Floats, residuals: Residuals) -> None:
    levels, before = Levels(residuals.fitted.data.absorbed), (columns**2).sum(axis=1)
    columns -= levels.spread(levels.effects(columns.T, residuals.information)).T
    columns[(columns**2).sum(axis=1) < ALL_EXPLAINED * before] = 0


def _leverage(residuals: Residuals, lengths: Floats) -> Floats:
    """Of one of a row's copies, from the squared lengths of the rows in the fit's basis."""
    fitted = residuals.fitted
    if fitted.data.absorbed:
        lengths = fitted.scorer(fitted.data).leverage
    elif residuals.weights.sampled:
        lengths *= residuals.information
    elif residuals.variances is not None:
        lengths *= residuals.variances
    return np.clip(lengths, 0.0, 1.0, out=lengths)


def _additions(gram: Floats, sizes: Floats, residuals: Residuals, deviance: float) -> Additions:
    return Additions(gram, sizes, deviance, residuals.fitted.df_resid, residuals.exact)


def _bends(additions: Additions, own: dict[Variable, range]) -> list[Bend]:
    """One after another, so that predictors which move together are not all blamed for one curve."""
    bends: list[Bend] = []
    while len(bends) < FEW and (not bends or bends[-1].gain.p_value < CAUTION_LEVEL):
        gains = [(additions.gain(columns[-2:], columns[:-2]), variable) for variable, columns in own.items()]
        ranked = [(gain, variable) for gain, variable in gains if gain]
        if not ranked:
            break
        gain, variable = min(ranked, key=lambda pair: (pair[0].p_value, -pair[0].share))
        columns = own.pop(variable)
        first = additions.gain(columns[-2:-1], columns[:-2])
        # A second power that adds next to nothing is not worth a term.
        suffices = first is not None and first.share > 0.9 * gain.share
        bends.append(Bend(variable, gain, suffices))
        additions = additions.after(columns[:-1] if suffices else columns)
    return bends


def _most_curved(variables: list[Variable], residuals: Residuals) -> tuple[list[Variable], list[Variable]]:
    """Those to draw and those to test on every row, chosen by a quick look at each predictor alone."""
    # A full sample of a numeric target shows any curve large enough to matter, so the top few will do.
    certain = residuals.exact and len(residuals.sample) < len(residuals.values)
    drawn, tested = set(), set()
    for inside, limit in ((True, MAX_INSIDE), (False, FEW)):
        group = [variable for variable in variables if variable.inside == inside]
        if len(group) > (FEW if certain else limit):
            group = [group[i] for i in np.argsort(-_quick_looks(group, residuals), kind="stable")]
        drawn.update(group[:limit])
        tested.update(group[: FEW if certain else limit])
    return [v for v in variables if v in drawn], [v for v in variables if v in tested]


def _quick_looks(variables: list[Variable], residuals: Residuals) -> Floats:
    """What each one's two powers add to its straight line, in a sample."""
    sample, columns = residuals.sample, residuals.fitted.data.columns
    rows, grams = np.ones((5, len(sample))), np.empty((len(variables), 5, 5))
    rows[0] = residuals.values[sample]
    deviation = _weigh(rows[:2], residuals, sample)
    for variable, gram in zip(variables, grams, strict=True):
        rows[2] = evaluate([[variable.factor]], columns, sample, len(sample))[:, 0]
        _fill_powers(rows[3:], rows[2], variable.powers)
        if deviation is not None:
            rows[2:] *= deviation
        gram[:] = rows @ rows.T
    lengths = np.sqrt(np.einsum("vii->vi", grams)).clip(1e-150)
    grams /= lengths[:, None] * lengths[..., None]
    curved, straight = (explained(grams[:, 1:stop, 1:stop], grams[:, 0, 1:stop])[0] for stop in (5, 3))
    return curved - straight


def _weigh(extra: Floats, residuals: Residuals, rows: Ints | slice) -> Floats | None:
    """Weight the residuals (row 0) and the other rows for a test; return the weights, if there are any.

    A score test's variance is halfway between the model's and the squared residual. Both are right on
    average, but with the model's alone one surprising row far out would pass for evidence of a curve.
    """
    weights = residuals.weights.take(rows)
    if not residuals.exact:
        variances = 1.0 if residuals.variances is None else residuals.variances[rows]
        deviation = np.sqrt(weights.squared((variances + extra[0] ** 2) / 2)).clip(1e-150)
    elif weights.counts is not None:
        deviation = np.sqrt(weights.counts)
    else:
        return None
    extra[1:] *= deviation
    extra[0] = weights.counted(extra[0]) / deviation
    return deviation


def _fill(out: Floats, variable: Variable, residuals: Residuals, rows: slice) -> None:
    products = [[factor] for factor in (*variable.given, variable.factor)]
    values = evaluate(products, residuals.fitted.data.columns, rows, out.shape[1]).T
    out[:-2] = values[:-1]
    _fill_powers(out[-2:], values[-1], variable.powers)


def _fill_powers(out: Floats, values: Floats, powers: tuple[int, int]) -> None:
    """Repeated multiplication, which is several times faster than pow."""
    base, reached = values, 1
    for target, power in zip(out, powers, strict=True):
        for _ in range(power - reached):
            base = np.multiply(base, values, out=target)
        reached = power
