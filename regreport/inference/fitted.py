"""One unpenalised model, fitted on the rows with full precision."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.aliasing import aliased_columns, triangular_factor
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.errors import CannotRun
from regreport.families.softmax import class_probabilities
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.firth import firth
from regreport.solvers.likelihood import Likelihood, indicators
from regreport.solvers.penalties import Subset

NO_ROWS: Ints = np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class FinalFit:
    """Coefficients are in the design's working basis; `design.to_raw()` converts them.

    Row-wise properties cover every row of `data`, also those that the fit left out.
    """

    data: Dataset
    design: Design  # of full rank: aliased columns are gone
    log_target: bool
    response: Floats  # (rows,) the target, its log, or class codes
    weights: Floats  # (outputs, columns): one output, or one for each class but the reference
    triangle: Floats  # R, with R'R = X'X or the information, over weights.ravel()
    deviance: float  # for a numeric target, the residual sum of squares
    rows: int
    firth: bool = False
    memory: dict[str, Floats] = field(
        default_factory=dict, init=False
    )  # results that take a pass over the rows

    @property
    def is_linear(self) -> bool:
        return self.data.summary.family == "linear"

    @property
    def df_resid(self) -> int:
        return self.rows - self.weights.size

    @property
    def scale(self) -> float:
        """The error variance; 1 for classes."""
        return self.deviance / self.df_resid if self.is_linear else 1.0

    @cached_property
    def root(self) -> Floats:
        """The inverse of `triangle`: the weights' covariance is scale * root @ root.T."""
        return np.linalg.inv(self.triangle)

    @cached_property
    def raw_weights(self) -> Floats:
        """(outputs, columns), for uncentred columns in the data's units."""
        return self.weights @ self.design.to_raw().T

    @cached_property
    def linear(self) -> Floats:
        """(rows, outputs): fitted values, or log-odds against the reference class."""
        out = np.empty((len(self.data), len(self.weights)))
        for rows, block in self.design.blocks(self.data.columns, len(self.data)):
            out[rows] = block @ self.weights.T
        return out

    @cached_property
    def residuals(self) -> Floats:
        """(rows,), for a numeric target."""
        return self.response - self.linear[:, 0]

    @cached_property
    def probabilities(self) -> Floats:
        """(rows, classes), the reference first."""
        return class_probabilities(self.linear)

    def errors(self, rows: Ints | slice) -> Floats:
        """(outputs, rows): residuals, or each class's indicator less its probability."""
        if self.is_linear:
            return self.residuals[None, rows]
        return indicators(self.response[rows], len(self.weights) + 1) - self.probabilities[rows, 1:].T


def fit(data: Dataset, design: Design, log_target: bool = False, without: Ints = NO_ROWS) -> FinalFit:
    """Least squares, maximum likelihood, or Firth's estimate under separation.

    `without` holds positions of rows to leave out. Raises CannotRun if no degree of freedom is left.
    """
    linear = data.summary.family == "linear"
    response = np.log(data.target.values) if log_target else data.target.values
    rows = len(data) - len(without)
    centre = float(response.mean())
    triangle = triangular_factor(design, data, response - centre, without)
    aliased = aliased_columns(triangle[:-1, :-1], design)
    if aliased:
        kept = [column for column in range(design.width) if column not in aliased]
        return fit(data, design.with_columns(kept), log_target, without)
    if rows <= design.width:
        raise CannotRun("more_columns_than_rows")
    if not linear:
        return _fit_classes(data, design, without)
    weights = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1])
    weights[0] += centre
    deviance = float(triangle[-1, -1] ** 2)
    return FinalFit(data, design, log_target, response, weights[None], triangle[:-1, :-1], deviance, rows)


def _fit_classes(data: Dataset, design: Design, without: Ints) -> FinalFit:
    matrix = design.matrix(data.columns, slice(None), len(data))
    outcomes = indicators(data.target.values, len(data.summary.classes))
    present = np.ones(len(data))
    present[without] = 0
    loss = Likelihood(WeightedProducts(matrix), outcomes, present[None])
    only, everything = np.array([0]), Subset(np.ones((1, loss.parameters), dtype=bool))
    beta, _, separated = loss.minimise(only, everything, tolerance=1e-7)
    if separated[0]:
        weights, information = firth(matrix, outcomes, present)
        if len(information) < weights.size:
            independent = np.flatnonzero(weights.any(axis=0) | (np.arange(design.width) == 0))
            return _fit_classes(data, design.with_columns(independent.tolist()), without)
        deviance = loss.deviance(only, weights.reshape(1, -1))
    else:
        beta = loss.minimise(only, everything, beta).beta  # one more step reaches full precision
        deviance, _, (information,) = loss.derivatives(only, beta)
        weights = beta.reshape(len(outcomes), -1)
    information[np.diag_indices(weights.size)] *= 1 + 1e-14  # so that rounding cannot make it indefinite
    return FinalFit(
        data,
        design,
        log_target=False,
        response=data.target.values,
        weights=weights,
        triangle=np.linalg.cholesky(information).T,
        deviance=float(deviance[0]),
        rows=int(present.sum()),
        firth=bool(separated[0]),
    )
