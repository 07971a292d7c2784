"""Every candidate's errors, on the rows it was fitted to and on held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.matrix import evaluate, row_blocks
from regreport.inference.equation import through_link
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.parallel import in_background
from regreport.report.plots import Number
from regreport.sampling.resampler import Resampler
from regreport.validation.scores import mean_auc, row_losses


@dataclass(frozen=True)
class Errors:
    """Totals are sums over rows of the main loss, the second loss, and the AUC with its weight."""

    apparent: Floats  # (candidates, 4)
    by_fold: Floats  # (candidates, folds, 4)
    by_unit: Floats  # (candidates, repeats, units), the main loss
    fold_rows: Floats
    tested: Floats  # (units,) rows; zero where a unit is never held out
    variances: tuple[float, float] | None  # of a numeric target: over all rows, and over the tested ones
    rows: int

    def summary(self, totals: Floats, held_out: bool = True) -> dict[str, Number]:
        first, second = (totals[:2] / (self.fold_rows.sum() if held_out else self.rows)).tolist()
        if self.variances is None:
            return {
                "log_loss": first,
                "brier": second,
                "auc": float(totals[2] / totals[3]) if totals[3] else None,
            }
        variance = self.variances[held_out]
        return {"rmse": first**0.5, "mae": second, "r2": 1 - first / variance if variance else None}


def measure(cv: CrossValidation, fits: Sequence[FoldFits]) -> Errors:
    table, folds = cv.samples.table, cv.folds
    # Searches often agree in every fold, and then share their errors.
    keys = [(fit.link, fit.weights.tobytes()) for fit in fits]
    distinct = dict(zip(keys, fits, strict=True))
    position = [list(distinct).index(key) for key in keys]
    testing = folds.testing[: folds.finals - 1]

    totals = np.zeros((len(distinct), folds.finals, 4))
    by_unit = np.zeros((len(distinct), folds.repeats, len(table.units)))

    def add_up(final: int) -> None:
        rows = np.flatnonzero(testing[final - 1].astype(bool)[table.units.of_row]) if final else None
        for part, predictions in predict_rows(table, list(distinct.values()), final, rows):
            target, units = table.data.target.values[part], table.units.of_row[part].astype(np.intp)
            for index, predicted in enumerate(predictions):
                first, second = row_losses(target, predicted, classes=not table.responses)
                area = None if table.responses else mean_auc(target, predicted)
                weight = 0 if area is None else len(target)
                totals[index, final] += first.sum(), second.sum(), (area or 0) * weight, weight
                if final:
                    by_unit[index, (final - 1) // folds.count] += np.bincount(units, first, len(table.units))

    apparent = in_background(lambda: add_up(0), table.units.blocked)
    for final in range(1, folds.finals):
        add_up(final)
    apparent()

    tested, variances = table.units.sizes * testing.any(axis=0), None
    if table.responses:
        overall = table.responses[0].scale ** 2
        later = overall if tested.all() else table.data.target.values[tested[table.units.of_row] > 0].var()
        variances = overall, float(later)
    fold_rows = testing @ table.units.sizes
    return Errors(
        totals[position, 0],
        totals[position, 1:],
        by_unit[position],
        fold_rows,
        tested,
        variances,
        len(table.data),
    )


def held_out_probabilities(cv: CrossValidation, fit: FoldFits) -> Floats:
    """(rows, classes) from the first repeat; NaN for rows that are never held out."""
    table = cv.samples.table
    probabilities = np.full((len(table.data), table.outputs + 1), np.nan)
    for fold in range(cv.folds.count):
        rows = np.flatnonzero(cv.folds.testing[fold][table.units.of_row])
        for part, (predicted,) in predict_rows(table, [fit], fold + 1, rows):
            probabilities[part] = predicted
    return probabilities


def predict_rows(
    table: Resampler, fits: Sequence[FoldFits], final: int, rows: Ints | None
) -> Iterator[tuple[Ints | slice, Iterator[Floats]]]:
    """Each fit's predictions for `rows` (all, if None): in blocks, unless an AUC needs them at once."""
    ends = np.cumsum([fit.weights.shape[1] for fit in fits])
    weights = np.zeros((ends[-1], table.design.width))
    for fit, end in zip(fits, ends, strict=True):
        weights[end - fit.weights.shape[1] : end, : fit.weights.shape[2]] = fit.weights[final]
    used = np.flatnonzero(weights.any(axis=0))
    count = len(table.data) if rows is None else len(rows)
    streamed = bool(table.responses) and table.units.blocked
    for block in row_blocks(count, len(used) + 1) if streamed else [slice(0, count)]:
        part = block if rows is None else rows[block]
        if streamed:
            products = [table.design.products[column] for column in used]
            linear = (
                weights[:, used] @ evaluate(products, table.data.columns, part, block.stop - block.start).T
            )
        else:
            linear = weights @ table.matrix[part].T
        pieces = zip(fits, np.split(linear, ends[:-1]), strict=True)
        yield part, (_predictions(fit, final, piece.T) for fit, piece in pieces)


def _predictions(fit: FoldFits, final: int, linear: Floats) -> Floats:
    predicted = through_link(linear, fit.link, fit.smearing[final])
    return predicted if fit.limits is None else predicted.clip(*fit.limits[final])
