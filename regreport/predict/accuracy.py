"""The error on new rows, against what the report promised."""

from dataclasses import dataclass
from math import isnan, sqrt
from typing import Literal, NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.changes import thresholds
from regreport.families import family_of
from regreport.inference.equation import Prediction
from regreport.report.expected_error import Promise, promise
from regreport.report.plots import Number
from regreport.report.results import Results


@dataclass(frozen=True)
class Accuracy:
    rows: int  # those with a known target
    error: float  # by the measure of the promise
    promised: Promise
    verdict: Literal["as_promised", "worse", "better"]
    coverage: Number  # the share of targets inside their prediction intervals


class Misses(NamedTuple):
    """Sums over the rows with a known target."""

    rows: int
    sums: Floats  # see Family.error_sums
    covered: float  # by their intervals; NaN for classes


def misses(
    report: Results, target: Floats, prediction: Prediction, sizes: Floats | None
) -> Misses | tuple[()]:
    """`target` is NaN, or the code -1, where it is blank or a class that the model never saw."""
    known = np.isfinite(target) if prediction.probabilities is None else target >= 0
    if sizes is not None:
        known &= sizes > 0
    if not known.any():
        return ()
    predicted, covered = prediction.probabilities, np.nan
    if predicted is None:
        predicted, lower, upper = (np.asarray(values) for values in prediction[:3])
        covered = float((known & (lower <= target) & (target <= upper)).sum())
    sizes = None if sizes is None else sizes[known]
    sums = family_of(report.data).error_sums(target[known], predicted[known], sizes, None)[1]
    return Misses(int(known.sum()), sums, covered)


def accuracy(report: Results, found: Misses) -> Accuracy:
    rows, promised = found.rows, promise(report)
    error = family_of(report.data).errors(found.sums, rows, 0.0)[promised.measure] or 0.0
    expected, coverage = (
        promised.errors[promised.measure] or 0.0,
        None if isnan(found.covered) else found.covered / rows,
    )
    # The promise is itself an estimate. The new rows' noise is scaled from it, and not measured on them,
    # since wild errors would widen their own margin and a single row has no spread.
    noise = (promised.standard_error or 0.0) * sqrt(1 + report.data.rows_used / rows)
    margin = max(thresholds.NOISE * noise, thresholds.ERROR * expected, promised.rounding)
    if abs(error - expected) <= margin:
        return Accuracy(rows, error, promised, "as_promised", coverage)
    return Accuracy(rows, error, promised, "worse" if error > expected else "better", coverage)
