"""What each fold's fits predict, in the target's units."""

from collections.abc import Iterator, Sequence

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.absorb import Levels
from regreport.design.dataset import Dataset, row_blocks
from regreport.design.matrix import evaluate
from regreport.design.row_sample import sample_rows
from regreport.models.cross_validation import CrossValidation, FoldFits

Part = Ints | slice


def predict_rows(
    cv: CrossValidation, fits: Sequence[FoldFits], sample: int, rows: Ints | None
) -> Iterator[tuple[Part, Iterator[Floats]]]:
    """Each fit's predictions for `rows` (all, if None): in blocks, unless an AUC needs them at once."""
    data = cv.samples.table.data
    count = len(data) if rows is None else len(rows)
    levels = level_effects(cv, fits, sample)[0] if data.absorbed else None
    for block in [slice(0, count)] if data.target.levels else row_blocks(count, 16):
        part = block if rows is None else rows[block]
        linear = _linear(cv, fits, sample, part, block.stop - block.start)
        if levels is not None:
            effects = Levels({name: column.take(part) for name, column in data.absorbed.items()}).spread(
                levels
            )
            linear = [own + effect[:, None] for own, effect in zip(linear, effects.T, strict=True)]
        yield part, (predictions(fit, sample, own, data, part) for fit, own in zip(fits, linear, strict=True))


def held_out_predictions(cv: CrossValidation, fits: Sequence[FoldFits], most: int | None = None) -> Floats:
    """Of the first repeat, each fold by its own entry of `fits`; NaN for rows that are never held out.

    With `most`, a longer table gets them only for a sample of that many rows.
    """
    table = cv.samples.table
    classes = table.family.classes
    predicted = np.full((len(table.data), classes) if classes else len(table.data), np.nan)
    wanted = sample_rows(len(table.data), most or len(table.data))
    units = table.units.of_row[wanted]
    for fold in range(cv.folds.count):
        rows = wanted[cv.folds.testing[fold][units] > 0]
        for part, (own,) in predict_rows(cv, [fits[fold]], fold + 1, rows):
            predicted[part] = own
    return predicted


def predictions(fit: FoldFits, sample: int, linear: Floats, data: Dataset, part: Part) -> Floats:
    predicted = fit.family.mean(linear, fit.extra[sample], fit.link)
    if fit.log_target:
        predicted = predicted * fit.smearing[sample]
    if data.sizes is not None:
        predicted = predicted * data.sizes[part]
    if data.floor is not None:
        predicted = predicted.clip(data.floor)
    return predicted if fit.limits is None else predicted.clip(*fit.limits[sample])


def _linear(
    cv: CrossValidation, fits: Sequence[FoldFits], sample: int, part: Part, count: int
) -> list[Floats]:
    """(rows, outputs) for each fit. Those that share a design share one product with it."""
    table = cv.samples.table
    found: dict[int, Floats] = {}
    for design in {id(fit.design): fit.design for fit in fits}.values():
        own = [fit for fit in fits if fit.design is design]
        parts = [fit.coefficients[sample] for fit in own]
        stacked = np.vstack([np.pad(one, ((0, 0), (0, design.width - one.shape[1]))) for one in parts])
        if design is table.design and not table.units.blocked and not table.data.absorbed:
            linear = stacked @ table.matrix[part].T
        else:
            used = np.flatnonzero(stacked.any(axis=0))
            products, linear = [design.products[column] for column in used], np.empty((len(stacked), count))
            for block in row_blocks(count, len(used) + 1):
                rows = (
                    part[block]
                    if isinstance(part, np.ndarray)
                    else slice(part.start + block.start, part.start + block.stop)
                )
                linear[:, block] = (
                    stacked[:, used]
                    @ evaluate(products, table.data.columns, rows, block.stop - block.start).T
                )
        pieces = np.split(linear, np.cumsum([len(one) for one in parts])[:-1])
        found |= {id(fit): piece.T for fit, piece in zip(own, pieces, strict=True)}
    return [found[id(fit)] for fit in fits]


def level_effects(cv: CrossValidation, fits: Sequence[FoldFits], sample: int) -> tuple[Floats, Floats]:
    """(1 + levels, fits), from what each fit leaves of the sample's own rows; and each level's weight."""
    table = cv.samples.table
    data, levels, found = table.data, Levels(table.data.absorbed), table.fixed_effects
    if found is None:
        asked = [np.log(data.target.values) if fit.log_target else data.target.values for fit in fits]
        weights = table.row_weights(cv.outer_samples.weights[[sample]])[0]
    else:  # one Newton step from the whole table's levels reaches the sample's
        asked, weights = (
            [found.working] * len(fits),
            found.weights * cv.outer_samples.weights[sample, table.units.of_row],
        )
    linear = _linear(cv, fits, sample, slice(0, len(data)), len(data))
    left = np.array([one - own[:, 0] for one, own in zip(asked, linear, strict=True)]).T
    return levels.effects(left, weights), levels.sums(weights[:, None], None)[:, 0]
