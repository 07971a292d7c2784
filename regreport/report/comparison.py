"""Every candidate on the same folds, and what follows from them."""

from typing import Literal

from msgspec import Struct

from regreport.report.plots import Number

NullMethod = Literal["shuffle", "shuffle_groups", "flip_rows", "flip_blocks", "flip_time"]


class Tuning(Struct, frozen=True):
    """Error along a tuning value. Errors are RMSE in the target's units, or log loss."""

    parameter: Literal["penalty", "components", "degree"]
    values: list[float]
    chosen: float
    training: list[Number]
    held_out: list[Number]
    held_out_se: list[Number]
    # Ridge and lasso: the largest standardised coefficients along `values`.
    paths: dict[str, list[Number]] = {}
    # Components: cumulative share of the predictors' variance, and the first components' loadings by column.
    explained: list[Number] = []
    loadings: dict[str, list[Number]] = {}
    # Degree: the same errors with every power included and no search, which shows overfitting.
    unsearched_training: list[Number] = []
    unsearched_held_out: list[Number] = []


class Descent(Struct, frozen=True):
    learning_rate: float
    diverged: bool
    steps: list[int]
    loss: list[Number]  # mean squared error, in units of the target's variance
    distance: Number  # from the exact solution, relative to its length
    equivalent_penalty: float  # of the ridge that dropout and noise amount to


class Candidate(Struct, frozen=True):
    """Error keys: rmse, mae and r2 in the target's own units, and perhaps deviance; or log_loss, brier, auc.

    The held-out errors of the model that is shown also have median_miss.
    """

    terms: list[str]
    parameters: int
    kind: Literal["baseline", "plain", "curved", "shrinkage"]  # in order of simplicity
    apparent: dict[str, Number]
    cv: dict[str, Number]
    cv_se: Number  # of the rmse or log_loss
    behind: Number  # held-out rmse or log_loss, less the best candidate's
    behind_se: Number  # of that paired difference
    tied: bool  # not clearly worse than the best
    tuning: Tuning | None = None
    descent: Descent | None = None


class Validation(Struct, frozen=True):
    scheme: Literal["random", "stratified", "group", "time"]
    folds: int
    repeats: int
    blocks: int | None  # large tables are resampled as this many blocks of rows
    approximate_search: bool  # inside resamples, searches used a quadratic form of the likelihood
    best: str  # the candidate with the lowest held-out error
    why: Literal["no_signal", "best", "simplest_tied"]  # the reason for the recommendation
    # The error to expect on new rows, with the choice among candidates repeated without each fold.
    headline: dict[str, Number]
    headline_se: Number
    baseline: dict[str, Number]  # the intercept-only model's held-out error
    clearly_beats_baseline: bool


class NoiseTest(Struct, frozen=True):
    """The search's gain on the real target, against its gain on targets with the link broken."""

    method: NullMethod
    draws: int
    p_value: float
    level: float
    predicts: bool  # some candidate beat the intercept on held-out rows; "found" needs this too
    # A pair or a season that passed its own test and predicts, which the draws are not searched for.
    shapes: bool = False
