"""Every candidate's errors, on the rows it was fitted to and on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.families.family import Family
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.parallel import in_background
from regreport.report.plots import Number
from regreport.validation.predictions import held_out_predictions, predict_rows

MEDIAN_ROWS = 50_000


@dataclass(frozen=True)
class Errors:
    """Totals are the four sums of Family.error_sums."""

    family: Family
    apparent: Floats  # (candidates, 4)
    by_fold: Floats  # (candidates, folds, 4)
    by_unit: Floats  # (candidates, repeats, units), the main loss
    fold_rows: Floats
    tested: Floats  # (units,) rows; zero where a unit is never held out
    variances: tuple[float, float]  # of the target: over all rows, and over the tested ones
    rows: float

    def summary(self, totals: Floats, held_out: bool = True) -> dict[str, Number]:
        return self.family.errors(
            totals, self.fold_rows.sum() if held_out else self.rows, self.variances[held_out]
        )


def measure(cv: CrossValidation, fits: Sequence[FoldFits]) -> Errors:
    table, folds = cv.samples.table, cv.folds
    # Searches often agree in every fold, and then share their errors.
    keys = [
        (id(fit.design), fit.link, fit.coefficients.tobytes(), fit.limits is None or fit.limits.tobytes())
        for fit in fits
    ]
    distinct = dict(zip(keys, fits, strict=True))
    position = [list(distinct).index(key) for key in keys]
    testing = folds.testing[: folds.outer - 1]

    totals = np.zeros((len(distinct), folds.outer, 4))
    by_unit = np.zeros((len(distinct), folds.repeats, len(table.units)))

    data = table.data

    def add_up(sample: int) -> None:
        rows = np.flatnonzero(testing[sample - 1].astype(bool)[table.units.of_row]) if sample else None
        for part, predictions in predict_rows(cv, list(distinct.values()), sample, rows):
            target, units = data.target.values[part], table.units.of_row[part].astype(np.intp)
            sizes, weights = (
                None if values is None else values[part] for values in (data.sizes, data.weights)
            )
            for index, predicted in enumerate(predictions):
                losses, sums = table.family.error_sums(target, predicted, sizes, weights)
                totals[index, sample] += sums
                if sample:
                    by_unit[index, (sample - 1) // folds.count] += np.bincount(
                        units, losses, len(table.units)
                    )

    apparent = in_background(lambda: add_up(0), table.units.blocked)
    for sample in range(1, folds.outer):
        add_up(sample)
    apparent()

    tested = table.units.sizes * testing.any(axis=0)
    overall = _variance(data, slice(None))
    later = overall if tested.all() else _variance(data, np.flatnonzero(tested[table.units.of_row]))
    return Errors(
        table.family,
        totals[position, 0],
        totals[position, 1:],
        by_unit[position],
        testing @ table.units.sizes,
        tested,
        (overall, later),
        float(table.units.sizes.sum()),
    )


def _variance(data: Dataset, rows: Ints | slice) -> float:
    target, weights = data.target.values[rows], None if data.weights is None else data.weights[rows]
    return float(np.average((target - np.average(target, weights=weights)) ** 2, weights=weights))


def usual_miss(cv: CrossValidation, fits: Sequence[FoldFits]) -> dict[str, Number]:
    """The size that half of the held-out misses stay within. `fits` has an entry for each fold."""
    data = cv.samples.table.data
    if data.target.levels:
        return {}
    misses = np.abs(held_out_predictions(cv, fits, MEDIAN_ROWS) - data.target.values)
    known = ~np.isnan(misses)
    if data.weights is None:
        return {"median_miss": float(np.median(misses[known]))}
    order = np.argsort(misses[known])
    running = data.weights[known][order].cumsum()
    return {"median_miss": float(misses[known][order][np.searchsorted(running, running[-1] / 2)])}
