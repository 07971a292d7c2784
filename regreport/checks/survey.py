"""One pass over the design matrix that gathers what the checks need from it.

Curvature is tested by asking what a few extra columns would add to the fit. That needs only their
products with the model's columns, so nothing is refitted.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtrc, fdtrc

from regreport.arrays import Floats
from regreport.checks.residuals import Residuals
from regreport.design.matrix import evaluate, row_blocks, transformed
from regreport.design.terms import Part
from regreport.records.model import Factor

MAX_INSIDE = 12  # predictors whose curvature is tested on every row: those of the model,
FEW = 3  # and those left out of it, as a U shape with no overall slope would be
RANK_TOLERANCE = 1e-9


class Gain(NamedTuple):
    """What some extra columns would add: a partial F test, or a score test for classes."""

    statistic: float
    df: int
    p_value: float
    share: float  # of the unexplained variation, less what chance would give


@dataclass(frozen=True)
class Variable:
    """A numeric predictor, and the two lowest powers of it that the model lacks."""

    factor: Factor
    inside: bool
    powers: tuple[int, int]
    given: tuple[Factor, ...]  # absent from the model, but no evidence of a curve: the slope and the gaps

    @property
    def name(self) -> str:
        return Part(self.factor.column, self.factor.transform).name


class Bend(NamedTuple):
    variable: Variable
    gain: Gain
    first_power_suffices: bool


@dataclass(frozen=True)
class Survey:
    leverage: Floats  # (rows,)
    reset: Gain | None  # the squared and cubed fitted values
    variables: list[Variable]  # those worth a plot, in the table's order
    bends: list[Bend]  # of those tested that take enough values to curve
    screened: int  # the predictors among which those were chosen
    squares_explained: float  # the sum of squares that the model's columns explain in squared residuals


def survey(residuals: Residuals) -> Survey:
    fitted = residuals.fitted
    columns, count = fitted.data.columns, len(fitted.data)
    candidates = _variables(residuals)
    drawn, variables = _most_curved(candidates, residuals)
    centre, spread = float(residuals.index.mean()), float(residuals.index.std())
    spread = spread if fitted.design.width > 1 and spread > 1e-9 * residuals.unit else np.inf
    # Rows of `extra`: the residual, two powers of the fitted value, then each variable's columns.
    starts = np.cumsum([3] + [len(variable.given) + 2 for variable in variables])
    leverage, on_squares = np.empty(count), np.zeros(fitted.design.width)
    cross, gram = np.zeros((starts[-1], fitted.design.width)), np.zeros((starts[-1], starts[-1]))
    inner = 1e-12 * np.eye(fitted.design.width)

    for rows in row_blocks(count, fitted.design.width + starts[-1]):
        basis = residuals.root.T @ fitted.design.matrix(columns, rows, rows.stop - rows.start).T
        extra = np.empty((starts[-1], basis.shape[1]))
        extra[0] = residuals.values[rows]
        _fill_powers(extra[1:3], (residuals.index[rows] - centre) / spread, (2, 3))
        for variable, start, stop in zip(variables, starts, starts[1:], strict=False):
            _fill(extra[start:stop], variable, residuals, rows)
        leverage[rows] = np.einsum("ij,ij->j", basis, basis)
        if residuals.variances is None:
            on_squares += basis @ extra[0] ** 2
        else:
            leverage[rows] *= residuals.variances[rows]
            basis *= _weigh(extra, residuals.variances[rows])
            inner += basis @ basis.T
        cross += extra @ basis.T
        gram += extra @ extra.T

    # For a numeric target the basis is orthonormal.
    through = cross.T if residuals.variances is None else np.linalg.solve(inner, cross.T)
    sizes, left, deviance = np.diag(gram), gram - cross @ through, residuals.deviance

    def gain(start: int, stop: int, given: int) -> Gain | None:
        own = np.r_[0, start:stop]
        return _gain(_added(left[own[:, None], own], sizes[own], given), residuals, deviance)

    bends = []
    for variable, start, stop in zip(variables, starts, starts[1:], strict=False):
        both, first = (gain(start, end, len(variable.given)) for end in (stop, stop - 1))
        if both:
            bends.append(Bend(variable, both, first is not None and first.share > 0.8 * both.share))
    # The first column of the basis is the intercept's, which explains only the mean.
    explained = float(on_squares[1:] @ on_squares[1:])
    return Survey(
        np.minimum(leverage, 1.0, out=leverage), gain(1, 3, 0), drawn, bends, len(candidates), explained
    )


def _most_curved(variables: list[Variable], residuals: Residuals) -> tuple[list[Variable], list[Variable]]:
    """Those to draw and those to test on every row, chosen by a quick look at each predictor alone."""
    # A full sample of a numeric target shows any curve large enough to matter, so the top few will do.
    certain = residuals.outcome is None and len(residuals.sample) < len(residuals.values)
    drawn, tested = set(), set()
    for inside, limit in ((True, MAX_INSIDE), (False, FEW)):
        group = [variable for variable in variables if variable.inside == inside]
        if len(group) > (FEW if certain else limit):
            group.sort(key=lambda variable: -_quick_look(variable, residuals))
        drawn.update(group[:limit])
        tested.update(group[: FEW if certain else limit])
    return [v for v in variables if v in drawn], [v for v in variables if v in tested]


def _variables(residuals: Residuals) -> list[Variable]:
    design, data = residuals.fitted.design, residuals.fitted.data
    transforms: dict[str, set] = {}
    alone = set()
    for factors in design.products:
        for factor in factors:
            if factor.kind == "value":
                transforms.setdefault(factor.column, set()).add(factor.transform)
            if len(factors) == 1:
                alone.add((factor.column, factor.kind, factor.transform, factor.power))
    variables = []
    for name, column in data.columns.items():
        for transform in sorted(transforms.get(name, {"none"})) if column.levels is None else ():
            values = transformed(column.values[residuals.sample], transform)
            known = values[~np.isnan(values)]
            if not len(known) or not (span := float(np.ptp(known))):
                continue
            mean = float(known.mean())
            factor = Factor(name, "value", transform=transform, centre=mean, scale=span / 4, fill=mean)
            lacking = (k for k in range(2, 99) if (name, "value", transform, k) not in alone)
            given = [] if (name, "value", transform, 1) in alone else [factor]
            if len(known) < len(values) and name not in transforms:
                given.append(replace(factor, kind="gap"))
            powers = next(lacking), next(lacking)
            variables.append(Variable(factor, name in transforms, powers, tuple(given)))
    return variables


def _quick_look(variable: Variable, residuals: Residuals) -> float:
    sample = residuals.sample
    rows = np.ones((5, len(sample)))
    rows[0] = residuals.values[sample]
    rows[2] = evaluate([[variable.factor]], residuals.fitted.data.columns, sample, len(sample))[:, 0]
    _fill_powers(rows[3:], rows[2], variable.powers)
    if residuals.variances is not None:
        _weigh(rows, residuals.variances[sample])
    gram = rows @ rows.T
    return _added(gram, np.diag(gram), 2)[0]


def _weigh(extra: Floats, variances: Floats) -> Floats:
    """Weight a class's residuals (row 0) and the other rows for a score test; return the weights.

    The variance is halfway between the model's and the squared residual. Both are right on average, but
    with the model's alone one surprising row far out would pass for overwhelming evidence of a curve.
    """
    deviation = np.sqrt((variances + extra[0] ** 2) / 2)
    extra[1:] *= deviation
    extra[0] /= deviation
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


def _added(gram: Floats, sizes: Floats, given: int) -> tuple[float, int, float, int]:
    """Sweep out columns 1, 2, ... from column 0, skipping those with next to nothing of their size left.

    Returns the sum of squares explained and the rank, for those after the first `given`, then for all.
    """
    gram = gram.copy()
    gains = []
    for column in range(1, len(gram)):
        pivot = gram[column, column]
        if pivot > RANK_TOLERANCE * sizes[column] and sizes[column] > 0:
            gains.append((column > given, float(gram[0, column] ** 2 / pivot)))
            gram -= gram[column, :, None] * (gram[column] / pivot)
    tested = [gain for counts, gain in gains if counts]
    return sum(tested), len(tested), sum(gain for _, gain in gains), len(gains)


def _gain(added: tuple[float, int, float, int], residuals: Residuals, deviance: float) -> Gain | None:
    explained, df, all_explained, all_df = added
    left = residuals.fitted.df_resid - all_df
    if not df or left < 1:
        return None
    if residuals.outcome is not None:
        share = (explained - df) / deviance
        return Gain(explained, df, float(chdtrc(df, explained)), min(max(share, 0.0), 1.0))
    variance = max(deviance - all_explained, 1e-15 * deviance) / left
    statistic = explained / df / variance
    share = (explained - df * variance) / (explained + left * variance)
    return Gain(statistic, df, float(fdtrc(df, left, statistic)), max(share, 0.0))
