"""A fitted model: its tables for the reader, and its equation for `predict`."""

from typing import Literal

from msgspec import Struct

from regreport.report.factor import Factor
from regreport.report.plots import Number, Panel
from regreport.settings import FamilyName

Method = Literal["least_squares", "maximum_likelihood", "firth", "steadied", "penalised"]
Link = Literal["identity", "log", "logit", "softmax", "one_vs_rest", "cumulative"]


class ErrorSpread(Struct, frozen=True):
    """How the errors' deviation differs between rows. Its log is the sum of two parts, kept within `span`."""

    columns: list[list[Factor]]
    weights: list[float]
    knots: list[float]  # of the linear predictor, and the broken line through them:
    heights: list[float]
    span: tuple[float, float]


class Equation(Struct, frozen=True):
    """All that `predict` needs. It works on centred columns, where the arithmetic is stable."""

    link: Link
    columns: list[list[Factor]]  # the first is the intercept, a product of nothing
    weights: list[list[float]]  # one row per linear predictor
    # For prediction intervals, on the scale of the linear predictor:
    sigma: Number = None
    df: Number = None
    covariance_root: list[list[float]] = []  # C, with C @ C.T the covariance of the weights, if known
    smearing: float = 1.0  # turns exp(linear predictor) into a mean
    limits: tuple[float, float] | None = None  # a curved model's predictions are held between these
    floor: Number = None  # nothing is predicted below it
    spread: ErrorSpread | None = None  # stands in for `sigma`
    tails: tuple[float, float] | None = None  # the errors' own 2.5% and 97.5% points, in deviations
    family: FamilyName | None = None  # where it is not the table's
    extra: list[float] = []  # the family's parameters beside the weights: the log of theta, or cut points
    levels: dict[str, list[float]] = {}  # each absorbed column's effects, in the order of its spec's levels
    level_rows: dict[str, list[float]] = {}  # and the information behind each, in rows


class Coefficient(Struct, frozen=True):
    label: str  # the key, without the class and without quoting
    term: str | None  # None for the intercept, and for an ordinal model's cut points
    estimate: Number
    std_error: Number = None
    p_value: Number = None
    ci_low: Number = None
    ci_high: Number = None
    robust_std_error: Number = None
    cluster_std_error: Number = None
    standardized: Number = None  # per deviation of the column; for a numeric target, in its deviations
    standardized_low: Number = None  # a curved column is standardised about its mean, so these are not
    standardized_high: Number = None  # always a rescaling of ci_low and ci_high
    odds_ratio: Number = None
    odds_low: Number = None
    odds_high: Number = None
    ratio: Number = None  # of rates or of means, under a log link
    ratio_low: Number = None
    ratio_high: Number = None
    outcome: str | None = None  # the class, in a multinomial model


class TermTest(Struct, frozen=True):
    """The partial F or likelihood-ratio test for dropping a whole term, with any terms that need it."""

    df: int
    statistic: Number
    p_value: Number


class Model(Struct, frozen=True):
    name: str
    terms: list[str]
    # "penalised" covers ridge, lasso, component models, LDA and gradient descent: no p-values.
    # "steadied" is maximum likelihood with a weak prior, where it diverges and Firth's method does not apply.
    method: Method
    coefficients: dict[str, Coefficient]
    # Numeric: r2, adj_r2, mae, mse, rmse, sigma, f_statistic, f_p_value, cp, df_model, df_resid.
    # Likelihoods: mcfadden_r2, deviance, lr_statistic, lr_p_value, and auc or the numeric errors; theta or
    # dispersion where the family has one. All: log_likelihood, aic, bic.
    # With a log target they are on the log scale.
    fit: dict[str, Number]
    equation: Equation
    log_target: bool = False
    references: dict[str, str] = {}  # categorical column: its reference level
    aliased: list[str] = []  # coefficients that the model's other columns already account for
    term_tests: dict[str, TermTest] = {}
    observed: Panel | None = None  # observed (y) against predicted (x), with the prediction band
    line: Panel | None = None  # a table with one numeric predictor: points, fit and confidence band
    line_prediction: Panel | None = None  # the prediction band for `line`
