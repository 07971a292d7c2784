"""The error on new rows, against what the report promised."""

from dataclasses import dataclass
from math import sqrt
from typing import Literal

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
    errors: dict[str, Number]
    promised: Promise
    verdict: Literal["as_promised", "worse", "better"]
    coverage: Number  # the share of targets inside their prediction intervals


def accuracy(
    report: Results, target: Floats, prediction: Prediction, sizes: Floats | None = None
) -> Accuracy | None:
    """`target` is NaN, or the code -1, where it is blank or a class that the model never saw."""
    coverage = None
    known = np.isfinite(target) if prediction.probabilities is None else target >= 0
    if sizes is not None:
        known &= sizes > 0
    if not known.any():
        return None
    family, predicted = family_of(report.data), prediction.probabilities
    if predicted is None:
        predicted, lower, upper = (np.asarray(values) for values in prediction[:3])
        coverage = float(np.mean(((lower <= target) & (target <= upper))[known]))
    sums = family.error_sums(target[known], predicted[known], None if sizes is None else sizes[known], None)[
        1
    ]
    errors = family.errors(sums, known.sum(), float(target[known].var()))
    rows, promised = int(known.sum()), promise(report)
    error, expected = errors[promised.measure] or 0.0, promised.errors[promised.measure] or 0.0
    # The promise is itself an estimate. The new rows' noise is scaled from it, and not measured on them,
    # since wild errors would widen their own margin and a single row has no spread.
    noise = (promised.standard_error or 0.0) * sqrt(1 + report.data.rows_used / rows)
    margin = max(thresholds.NOISE * noise, thresholds.ERROR * expected, promised.rounding)
    if abs(error - expected) <= margin:
        return Accuracy(rows, errors, promised, "as_promised", coverage)
    return Accuracy(rows, errors, promised, "worse" if error > expected else "better", coverage)
