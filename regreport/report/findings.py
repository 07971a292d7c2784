"""Facts that a reader should weigh before trusting the model."""

from typing import Literal

from msgspec import Struct

from regreport.report.model import Coefficient
from regreport.report.plots import Number


class Finding(Struct, frozen=True):
    """`columns` and `values` by kind:

    possible_leak: the column; `share` of the target that it explains alone, and the headline error keys
        (rmse, mae, r2 or log_loss, brier, auc) of the analysis without it.
    separation: the terms that separate the classes; `complete` is 1 if they predict every row, `rows`
        counts those that the model is certain about, and `in_model` is 0 if that is the all-in model
        and not the one shown.
    aliased: the column set aside, then those that it repeats.
    few_rows: `per_parameter`, the rows (or rows of the rarest class) for each candidate parameter.
    more_columns_than_rows: `parameters` and `rows`.
    perfect_fit: the model's terms.
    unstable: the model's terms that under half of the resamples select.
    absurd_rows: the columns of their far cells; `rows`, which the searches and the predicting model leave
        out; and the headline error keys of the analysis with them.
    not_converged: the model's terms.
    possible_exposure: the column to which a count is nearly proportional.
    below_zero (format 1): the `share` of rows whose interval starts below zero, where the target never is.
    """

    kind: Literal[
        "possible_leak",
        "separation",
        "aliased",
        "few_rows",
        "more_columns_than_rows",
        "perfect_fit",
        "unstable",
        "below_zero",
        "not_converged",
        "absurd_rows",
        "possible_exposure",
    ]
    columns: list[str] = []
    values: dict[str, Number] = {}
    rows: list[int] = []


class CompleteCases(Struct, frozen=True):
    """The model refitted on the rows that have no gap in its columns."""

    rows: int
    coefficients: dict[str, Coefficient]
    largest_shift: Number  # in standard errors of the complete-case fit
    shifted: str  # the coefficient that moved most
