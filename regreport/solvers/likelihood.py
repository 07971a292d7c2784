"""The deviance of a model of any family, for many samples of one set of rows."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.families.family import Derivatives, Family, Observed
from regreport.parallel import cached_property
from regreport.solvers import submodels
from regreport.solvers.algebra import WeightedProducts, flip, times
from regreport.solvers.coordinates import Coordinates
from regreport.solvers.curvature import information
from regreport.solvers.guide import Guide
from regreport.solvers.newton import RUNAWAY_STEP as RUNAWAY_STEP
from regreport.solvers.newton import newton
from regreport.solvers.penalties import Penalty, Subset
from regreport.solvers.quadratic import Quadratic, Solution, expansion
from regreport.solvers.row_quadratic import RowQuadratic
from regreport.solvers.submodels import STEADYING as STEADYING

CHUNK_CELLS, MAX_CHUNK_CELLS = 100_000, 500_000
# A row that is surely wrong has a slope and no curvature, so an expansion would promise any gain from it.
# At least this share of its squared error bounds that gain, and leaves a sound model's information alone.
STIFFNESS = 0.01
FAR_ROW = 40  # a linear predictor beyond any that a separated fit gives its nearest rows
MAX_FIRTH_WORK = 2e8  # rows * parameters ** 2
MAX_FIRTH_WORK_FOR_CLASSES = 3e6  # with three or more, it takes many times the steps
EXTRA_STEPS = 60
EXTRA_TOLERANCE = 1e-11


class AtZero(NamedTuple):
    """With every coefficient zero. Each has an entry for each sample."""

    rows: Floats
    deviance: Floats
    curvature: Floats
    extra: Floats  # later the sample's latest, from which its next are found in a step or two


@dataclass(frozen=True)
class Likelihood:
    """Samples are weight vectors over one set of rows.

    A family's extra parameters are profiled out: every deviance is the least that they allow.
    """

    products: WeightedProducts  # holds the design matrix
    family: Family
    observed: Observed
    weights: Floats  # (samples, rows)
    basis: Coordinates | None = None  # see `transformed`
    fixed_extra: Floats | None = None  # (extras,), to hold them instead
    guide: Guide | None = None
    wider: "Likelihood | None" = None  # see `narrowed`
    # What searches have learned about (sample, subset) pairs, shared between them.
    memory: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    def outputs(self) -> int:
        return self.family.outputs

    @property
    def estimates_dispersion(self) -> bool:
        return self.family.estimates_dispersion

    @property
    def parameters(self) -> int:
        return self.outputs * (self.products.matrix.shape[1] if self.basis is None else self.basis.width)

    @property
    def rows(self) -> Floats:
        return self.at_zero.rows

    @property
    def typical_curvature(self) -> Floats:
        return self.at_zero.curvature

    @cached_property
    def at_zero(self) -> AtZero:
        if self.wider is not None:
            return self.wider.at_zero
        extra, zero = self._first_extra[None], np.zeros((1, self.outputs, self.weights.shape[1]))
        deviance, _, curvature = self.family.derivatives(zero, self.observed, extra)
        sums = self.weights.sum(axis=1), self.weights @ deviance[0], self.weights @ curvature[0].mean(axis=0)
        return AtZero(*sums, extra.repeat(len(self.weights), axis=0))

    @cached_property
    def _first_extra(self) -> Floats:
        if self.wider is not None:
            return self.wider._first_extra
        return self.family.first_extra(self.observed) if self.fixed_extra is None else self.fixed_extra

    @property
    def _profiles(self) -> bool:
        return self.fixed_extra is None and self._first_extra.size > 0

    def work(self, width: int) -> tuple[float, float]:
        """Of one fit's slope and of its Newton step, on so many columns, in units of about a nanosecond."""
        rows, size = self.weights.shape[1], width * self.outputs
        slope = rows * self.outputs * (12 + 0.15 * width + 150 * self._profiles)
        return slope, slope + rows * size * (1 + (size + width) / 70) + size**2 * (12 + size / 50)

    @property
    def slope_work(self) -> float:
        return self.work(self.products.matrix.shape[1])[0]

    @property
    def newton_work(self) -> float:
        return self.work(self.products.matrix.shape[1])[1]

    @property
    def costly_curvature(self) -> bool:
        return self.newton_work > 3 * (self.slope_work + 1.5e5)  # a step by the slope has a fixed cost too

    def goes_by_slope(self, penalty: Penalty) -> bool:
        return self.costly_curvature

    @property
    def takes_firth(self) -> bool:
        return bool(self.firth_serves(np.array(self.parameters)))

    def firth_serves(self, parameters: Ints) -> Bools:
        """Whether separated models of these sizes get Firth's estimate, and not a steadied one."""
        rows = self.weights.shape[1]
        most = MAX_FIRTH_WORK if self.outputs == 1 else MAX_FIRTH_WORK_FOR_CLASSES
        return (rows * parameters**2 <= most) & (self.family.has_firth and not np.any(self.observed.offset))

    def narrowed(self, columns: Bools) -> "Likelihood":
        """The same loss on some of the design's columns."""
        products = self.products if columns.all() else WeightedProducts(self.products.matrix.T[columns].T)
        return replace(self, products=products, guide=None, wider=self)

    def guided_by(self, guide: Guide) -> "Likelihood":
        """A guide that may answer for the rows is never given up."""
        return (
            self if self.guide and self.guide.lowest is not None else replace(self, guide=guide, wider=self)
        )

    def transformed(self, basis: Coordinates) -> "Likelihood":
        """The same loss in the coefficients of other columns."""
        return replace(self, basis=basis, guide=None)

    def deviance(self, which: Ints, beta: Floats) -> Floats:
        parts = []
        for chunk in self._chunks(len(which)):
            linear, extra = self._position(which[chunk], beta[chunk])
            rows = self.family.deviance(linear, self.observed, extra)
            parts.append(np.einsum("ij,ij->i", rows, self.weights[which[chunk]]))
        return np.concatenate(parts)

    def extra(self, which: Ints, beta: Floats) -> Floats:
        """(problems, extras) at these coefficients."""
        if not self._profiles:
            return self.at_zero.extra[which]
        return np.concatenate([self._position(which[c], beta[c])[1] for c in self._chunks(len(which))])

    def reach(self, which: Ints, beta: Floats, step: Floats) -> Floats:
        """(problems,): the most that a step moves a row's predictor. A far row counts in proportion."""
        most = np.empty(len(which))
        for chunk in self._chunks(len(which)):
            moved = np.abs(self._linear(which[chunk], step[chunk])) * (self.weights[which[chunk], None] > 0)
            if moved.max() > RUNAWAY_STEP:
                moved /= np.maximum(np.abs(self._linear(which[chunk], beta[chunk])) / FAR_ROW, 1)
            most[chunk] = moved.max(axis=(1, 2))
        return most

    def slope(self, which: Ints, beta: Floats) -> tuple[Floats, Floats]:
        """Deviance and score."""
        deviance, gradient = np.empty(len(which)), np.empty(beta.shape)
        for chunk in self._chunks(len(which)):
            found = self._rows_at(*self._position(which[chunk], beta[chunk]))
            deviance[chunk], gradient[chunk] = self._summed(which[chunk], found)
        return deviance, gradient

    def derivatives(
        self, which: Ints, beta: Floats, masks: Bools | None = None, stiffen: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        """Deviance, score and information. With `masks`, only those parameters' information is needed."""
        matrix, parts = self.products.matrix, []
        used = None if masks is None or self.basis is not None else masks[:, : matrix.shape[1]]
        for chunk in self._chunks(len(which)):
            weights, own = self.weights[which[chunk]], None if used is None else used[chunk]
            linear, extra = self._position(which[chunk], beta[chunk])
            found = self._rows_at(linear, extra, stiffen)
            coupling = self.family.coupling(found.score, self.observed) if self.outputs > 1 else found.score
            curvature = information(self.products, found.curvature, coupling, weights, own)
            if self._profiles:  # the extra parameters follow the coefficients, which flattens the deviance
                beside = self.family.extra_derivatives(linear, self.observed, extra, weights)
                shared = (beside.cross * weights[:, None]) @ matrix
                curvature -= flip(shared) @ np.linalg.solve(beside.information, shared)
            if self.basis is not None:
                basis = self.basis[which[chunk]]
                curvature = basis.pull(flip(basis.pull(curvature)))
            parts.append((*self._summed(which[chunk], found), curvature))
        deviance, gradient, curvature = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        return deviance, gradient, curvature

    def near(self, which: Ints, beta: Floats) -> Quadratic:
        """The second-order expansion of each sample's deviance around `beta`."""
        matrix = expansion(beta, *self.derivatives(which, beta, stiffen=True))
        return Quadratic(matrix, self.rows[which], self.outputs, self.estimates_dispersion)

    def near_by_rows(self, which: Ints, beta: Floats) -> RowQuadratic:
        """The same for a wide table, with any extra parameters held."""
        linear, extra = self._position(which, beta)
        rows, score, variance = self._rows_at(linear, extra, stiffen=True)
        coupling, weights = self.family.coupling(score, self.observed), self.weights[which]
        curvature = -coupling[:, None] * coupling[:, :, None]
        np.einsum("saan->san", curvature)[:] = variance
        curvature *= weights[:, None, None]
        score, pushed = score * weights[:, None], np.einsum("sabn,sbn->san", curvature, linear)
        constant = (rows * weights).sum(axis=1) + ((2 * score + pushed) * linear).sum(axis=(1, 2))
        matrix = self.products.matrix
        slope = ((score + pushed).reshape(-1, len(matrix)) @ matrix).reshape(len(which), self.outputs, -1)
        return RowQuadratic(matrix.T, curvature, slope, constant, self.rows[which], self.estimates_dispersion)

    def minimise(
        self,
        which: Ints,
        penalty: Penalty,
        start: Floats | None = None,
        tolerance: float = submodels.TOLERANCE,
    ) -> Solution:
        """Under separation the deviance is its limit, and the coefficients are only large."""
        if not isinstance(penalty, Subset):
            return newton(self, which, penalty, start, tolerance)
        method = partial(submodels.maximum_likelihood, tolerance=tolerance)
        return submodels.fit_each(method, self, which, penalty.masks, start)

    def least_deviance(self, which: Ints, masks: Bools, start: Floats | None = None) -> Solution:
        """As `minimise`, but sooner, and it may overlook separation."""
        return submodels.guided(submodels.least_deviance, self, which, masks, start)

    def estimate(self, which: Ints, masks: Bools, start: Floats | None = None) -> Floats:
        """Maximum likelihood, or where that diverges Firth's or a steadied estimate."""
        return submodels.guided(submodels.finite_estimate, self, which, masks, start).beta

    def steadied(self, which: Ints, masks: Bools, tolerance: float = 1e-10) -> Solution:
        return submodels.fit_each(partial(submodels.steadied, tolerance=tolerance), self, which, masks, None)

    def _chunks(self, count: int) -> list[slice]:
        """A chunk stays in cache, unless reading a large matrix again for each would cost more."""
        step = max(
            1,
            min(max(CHUNK_CELLS, self.products.matrix.size // 3), MAX_CHUNK_CELLS)
            // self.observed.values.size,
        )
        return [slice(start, start + step) for start in range(0, count, step)]

    def _linear(self, which: Ints, beta: Floats) -> Floats:
        matrix, plain = self.products.matrix, beta if self.basis is None else self.basis[which].working(beta)
        return (plain.reshape(-1, matrix.shape[1]) @ matrix.T).reshape(len(plain), self.outputs, -1)

    def _position(self, which: Ints, beta: Floats) -> tuple[Floats, Floats]:
        """The linear predictors, and the extra parameters that suit them."""
        linear, latest = self._linear(which, beta), self.at_zero.extra
        extra = latest[which]
        if self._profiles:
            extra = latest[which] = best_extra(self.family, linear, self.observed, self.weights[which], extra)
        return linear, extra

    def _rows_at(self, linear: Floats, extra: Floats, stiffen: bool = False) -> Derivatives:
        found = self.family.derivatives(linear, self.observed, extra)
        if not stiffen:
            return found
        return found._replace(
            curvature=np.maximum(found.curvature, STIFFNESS * np.minimum(found.score**2, 1))
        )

    def _summed(self, which: Ints, found: Derivatives) -> tuple[Floats, Floats]:
        weights, matrix = self.weights[which], self.products.matrix
        gradient = ((found.score * weights[:, None]).reshape(-1, len(matrix)) @ matrix).reshape(
            len(which), -1
        )
        deviance = np.einsum("ij,ij->i", found.deviance, weights)
        return deviance, gradient if self.basis is None else self.basis[which].pull(gradient)


Loss = Quadratic | Likelihood


def best_extra(family: Family, linear: Floats, observed: Observed, weights: Floats, start: Floats) -> Floats:
    """(problems, extras), by Newton's method with the linear predictors held."""
    extra, todo = start.copy(), np.arange(len(start) if start.size else 0)
    for _ in range(EXTRA_STEPS):
        if not todo.size:
            break
        found = family.extra_derivatives(linear[todo], observed, extra[todo], weights[todo])
        slope = times(found.score, weights[todo])
        moved = family.moved_extra(extra[todo], np.linalg.solve(found.information, slope[..., None])[..., 0])
        gain = np.abs(slope * (moved - extra[todo])).sum(axis=1)
        extra[todo], todo = moved, todo[gain > EXTRA_TOLERANCE**0.5]  # the step just taken leaves its square
    return extra
