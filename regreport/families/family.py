"""What a family must say about itself. The defaults suit a number with one linear predictor."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.report.model import Link
from regreport.report.plots import Number
from regreport.report.traits import Traits
from regreport.settings import FamilyName

MAX_LOG = 300.0  # its square is still a float


@dataclass(frozen=True)
class Observed:
    """The target as a likelihood sees it."""

    values: Floats  # (outputs, rows): numbers, or each class's indicator
    sizes: Floats | float = 1.0  # (rows,) trials
    offset: Floats | float = 0.0  # (rows,), added to the linear predictor

    def take(self, rows: Ints | slice) -> "Observed":
        sizes, offset = (v[rows] if isinstance(v, np.ndarray) else v for v in (self.sizes, self.offset))
        return Observed(self.values[:, rows], sizes, offset)

    @cached_property
    def distinct(self) -> tuple[Floats, Ints]:
        """The different values, and each row's place among them: special functions are slow."""
        return np.unique(self.values[0], return_inverse=True)


class Derivatives(NamedTuple):
    """Row by row, in the linear predictors. Score and curvature are the log-likelihood's."""

    deviance: Floats  # (problems, rows)
    score: Floats  # (problems, outputs, rows)
    curvature: Floats  # (problems, outputs, rows); see Family.coupling


class ExtraDerivatives(NamedTuple):
    """The same in the extra parameters."""

    score: Floats  # (problems, extras, rows)
    cross: Floats  # (problems, extras, rows): the curvature shared with the linear predictor
    information: Floats  # (problems, extras, extras), summed over the weighted rows
    lift: Floats | float = 0.0  # what was added to that to keep a step short; the rest adds up over batches


@dataclass(frozen=True)
class Response:
    """The scale that resampling works on: coefficients of zero give the target's average."""

    centre: float = 0.0
    scale: float = 1.0
    log: bool = False

    def of(self, target: Floats) -> Floats:
        return ((np.log(target) if self.log else target) - self.centre) / self.scale

    def unscale(self, working: Floats) -> Floats:
        """Coefficients for the standardised response, in the response's own units."""
        coefficients = working * self.scale
        coefficients[..., 0] += self.centre
        return coefficients


class Uncertainty(NamedTuple):
    """What a prediction interval needs beside the linear predictor."""

    variance: Floats  # (rows,) of the linear predictor
    sigma: Floats | float  # the root of the dispersion
    tails: tuple[float, float]  # of a standardised error
    extra: Floats


class Spread(NamedTuple):
    """What fixes a row's distribution beside its mean."""

    dispersion: float
    extra: Floats


@dataclass(frozen=True)
class Family:
    """In `linear` arguments the offset is not yet added. `extra` is (problems, extras)."""

    classes: int = 0
    ceiling: float = 1.0

    name: ClassVar[FamilyName]
    traits: ClassVar[Traits]
    link: ClassVar[Link]
    checks: ClassVar[tuple[str, ...]]  # in the order of the report
    candidates: ClassVar[tuple[str, ...]] = ()  # beyond those that every family has
    least_squares: ClassVar[bool] = False  # the deviance is quadratic in the coefficients
    estimates_dispersion: ClassVar[bool] = False
    wider: ClassVar[FamilyName | None] = None  # the family to take instead if the rows vary too much
    absorbs: ClassVar[bool] = True  # it can take fixed effects
    has_firth: ClassVar[bool] = False
    whole_numbers: ClassVar[bool] = False  # the target's distribution has steps
    leak_share: ClassVar[float] = 0.97  # of the target, that one column explains only if it is a leak
    loss_per_deviance: ClassVar[float] = 1.0

    @property
    def outputs(self) -> int:
        return 1

    def scarcest(self, counts: Floats) -> tuple[int, float]:
        """From the classes' rows: the class that limits what can be estimated, and the rows that count."""
        return int(np.argmin(counts)), float(counts.min())

    # The likelihood

    def observed(self, data: Dataset) -> Observed:
        return Observed(data.target.values[None])

    def responses(self, data: Dataset, model: str | None = None) -> tuple[Response, ...]:
        """The scales to try, the target's own first. `model` is the candidate that the user asked for."""
        return (Response(),)

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        """`linear` is (problems, outputs, rows)."""
        raise NotImplementedError

    def deviance(self, linear: Floats, observed: Observed, extra: Floats) -> Floats:
        return self.derivatives(linear, observed, extra).deviance

    def coupling(self, score: Floats, observed: Observed) -> Floats:
        """With several outputs, the curvature between outputs a and b is -coupling[a] * coupling[b]."""
        return np.zeros_like(score)

    def information(self, linear: Floats, observed: Observed, extra: Floats) -> Floats | None:
        """The expected curvature, on which R's standard errors rest, where it is not the observed one."""
        return None

    def null_target(self, observed: Observed, extra: Floats) -> Floats:
        """(outputs, rows): what a column must covary with to improve on the intercept."""
        return self.derivatives(np.zeros((1, *observed.values.shape)), observed, extra[None]).score[0]

    def constant(self, observed: Observed) -> Floats | float:
        """(rows,): the part of minus twice the log-likelihood that no coefficient changes."""
        return 0.0

    def misfit(self, deviance: Floats, rows: float, constant: float) -> Floats:
        """Minus twice the log-likelihood, given the sum of `constant`."""
        if self.estimates_dispersion:
            return rows * (np.log(2 * np.pi * deviance / rows) + 1)
        return deviance + constant

    # Parameters beside the coefficients

    def first_extra(self, observed: Observed) -> Floats:
        """(extras,), to start from."""
        return np.empty(0)

    def extra_derivatives(
        self, linear: Floats, observed: Observed, extra: Floats, weights: Floats
    ) -> ExtraDerivatives:
        raise NotImplementedError

    def moved_extra(self, extra: Floats, step: Floats) -> Floats:
        """After as much of a Newton step as stays in bounds."""
        return extra + step

    def named_extra(self, extra: Floats) -> dict[str, float]:
        """For the measures of fit."""
        return {}

    def cut_points(self, labels: list[str]) -> list[str]:
        """The names of the thresholds that take the intercept's place, if any do."""
        return []

    # Predictions

    def mean(self, linear: Floats, extra: Floats, link: Link | None = None) -> Floats:
        """From (..., outputs) to (...) means for one exposure or trial, or (..., classes) probabilities."""
        raise NotImplementedError

    def effect_scale(self, linear: Floats, extra: Floats) -> Floats:
        """From (..., outputs) to (..., outcomes): what effects are averages and differences of."""
        return linear

    def interval(self, linear: Floats, link: Link, sizes: Floats | float, doubt: Uncertainty) -> Floats:
        """(2, rows): the ends of a prediction interval, from (rows,) linear predictors."""
        raise NotImplementedError

    def at_most(self, values: Floats, means: Floats, sizes: Floats | None, spread: Spread) -> Floats:
        """(rows,): the chance of these values or lower ones, in a family that names a distribution."""
        raise NotImplementedError

    def error_sums(
        self, target: Floats, predicted: Floats, sizes: Floats | None, weights: Floats | None
    ) -> tuple[Floats, Floats]:
        """Each row's weighted loss, by which models are ranked, and the four sums that `errors` reads."""
        miss = np.abs(predicted - target)
        squares = miss**2
        losses = self.row_loss(target, predicted, sizes, squares)
        if weights is not None:
            losses, miss, squares = losses * weights, miss * weights, squares * weights
        return losses, np.array([losses.sum(), miss.sum(), squares.sum(), 0.0])

    def row_loss(self, target: Floats, predicted: Floats, sizes: Floats | None, squares: Floats) -> Floats:
        return squares

    def errors(self, sums: Floats, rows: float, variance: float) -> dict[str, Number]:
        loss, miss, square = (sums[:3] / rows).tolist()
        return {self.traits.metric: loss} | {
            "rmse": square**0.5,
            "mae": miss,
            "r2": 1 - square / variance if variance else None,
        }

    def metric_change(self, change: Floats, *losses: Floats) -> float:
        """A change in mean loss near `losses`, on the scale of the family's metric."""
        return float(change)

    def tuning_error(self, deviance: Floats, response: Response) -> Floats:
        """From the mean deviance on the working scale to the family's metric."""
        return self.loss_per_deviance * deviance

    def tuning_slope(self, deviance: Floats, response: Response) -> Floats | float:
        return self.loss_per_deviance

    # statsmodels

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        """statsmodels' results for these rows, found from our own estimate as a start."""
        raise NotImplementedError

    def statsmodels_serves(self, data: Dataset) -> bool:
        """Whether those results are exact enough for the report's tables."""
        return True


def glm_fit(family: str, matrix: Any, data: Dataset, response: Floats, start: Floats, **options: Any) -> Any:
    """`family` names a class of statsmodels' families. A `link` or `alpha` option goes to that."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    own = {"link": getattr(families.links, options.pop("link"))()} if "link" in options else {}
    own |= {"alpha": options.pop("alpha")} if "alpha" in options else {}
    scale = options.pop("scale", None)
    if data.weights is not None:
        options["freq_weights" if data.summary.frequency else "var_weights"] = data.weights
    model = GLM(response, matrix, getattr(families, family)(**own), **options)
    return model.fit(start_params=start, scale=scale, tol=1e-10)
