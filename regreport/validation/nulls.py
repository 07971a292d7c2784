"""Copies of the target whose link to the predictors is broken, and whose other structure is not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.row_sample import sample_rows
from regreport.report.comparison import NullMethod
from regreport.sampling.samples import Samples

DRAWS = 999
MIN_FLIPPED_UNITS = 16  # with fewer, a few of them dominate every draw
MAX_ROWS = 20_000
CELLS = 500_000


@dataclass(frozen=True)
class Null:
    """Columns and targets are centred and of length 1; the intercept is gone."""

    method: NullMethod
    cross: Floats  # (draws + 1, targets, columns), the real ones first
    gram: Callable[[Ints], Floats]  # those rows of the columns' cross-products
    rows: int


def null_of(whole: Samples, rng: np.random.Generator) -> Null:
    table = whole.table
    data = table.data
    clusters = _clusters(data)
    if (
        table.units.blocked
        and table.units.scheme != "time"
        and not data.absorbed
        and len(table.units) >= MIN_FLIPPED_UNITS
    ):
        return _flipped_blocks(whole, rng)

    rows = sample_rows(len(data), MAX_ROWS)
    rows = rows[np.argsort(table.units.of_row[rows], kind="stable")]  # the file's order must not matter
    some = data.take(rows)
    # Without the division, a few rows with a large exposure or many trials would dominate every draw.
    spreads = 1.0 if some.sizes is None else np.sqrt(some.sizes)
    both = np.column_stack([table.working.matrix(some), (table.working.targets(some) / spreads).T])
    width, clusters = (
        table.design.width,
        None if clusters is None else np.unique(clusters[rows], return_inverse=True)[1],
    )
    many = clusters is not None and clusters.max() + 1 >= MIN_FLIPPED_UNITS
    if some.times is not None:
        both = _innovations(both, table.plain_width, width, some.times, clusters)
    if some.weights is not None:
        both *= np.sqrt(some.weights)[:, None]
    intercept = both[:, :1] / max(float(np.linalg.norm(both[:, 0])), 1e-300)
    both = both[:, 1:] - intercept @ (intercept.T @ both[:, 1:])
    both /= np.maximum(np.linalg.norm(both, axis=0), 1e-6)
    matrix, targets = both[:, : width - 1], both[:, width - 1 :].T

    method: NullMethod
    if clusters is not None and many:
        method, cross = "flip_blocks", _flipped(matrix, targets, clusters, rng)
    elif some.times is not None:
        method, cross = (
            "flip_time",
            _flipped(matrix, targets, np.unique(some.times, return_inverse=True)[1], rng),
        )
    elif clusters is not None and not data.absorbed:
        method, cross = "shuffle_groups", _shuffled(matrix, targets, clusters, rng)
    elif some.weights is not None or some.sizes is not None:  # such rows differ in their variance
        method, cross = "flip_rows", _flipped(matrix, targets, np.arange(len(rows)), rng)
    else:
        method, cross = "shuffle", _shuffled(matrix, targets, None, rng)
    if width > len(rows):
        return Null(method, cross, lambda columns: matrix[:, columns].T @ matrix, len(rows))
    return Null(method, cross, (matrix.T @ matrix).__getitem__, len(rows))


def _clusters(data: Dataset) -> Ints | None:
    """Rows of a group may be alike. So are those of an absorbed level, once its mean is taken out."""
    if data.groups is not None or not data.absorbed:
        return data.groups
    return max(data.absorbed.values(), key=lambda column: len(column.levels or ())).values


def _flipped_blocks(whole: Samples, rng: np.random.Generator) -> Null:
    """Needs no rows, and so uses them all however many there are."""
    table, moments = whole.table, whole.with_curves.moments[0]
    width = table.design.width
    spreads = np.sqrt(np.maximum(np.diag(moments) - moments[0] ** 2 / moments[0, 0], 1e-12))
    cross = np.tensordot(_signs(len(table.units), rng), table.unit_scores(), axes=1).swapaxes(1, 2)
    cross = (cross / spreads[:width] / spreads[width:, None])[:, :, 1:]
    return Null(
        "flip_blocks", cross, whole.with_curves.gram.centred[0, :-1, :-1].__getitem__, table.data.all_rows
    )


def _signs(count: int, rng: np.random.Generator) -> Floats:
    return np.vstack([np.ones(count), rng.choice([-1.0, 1.0], (DRAWS, count))])


def _sums(values: Floats, codes: Ints) -> Floats:
    """(codes, columns); every code must occur."""
    order = np.argsort(codes, kind="stable")
    return np.add.reduceat(values[order], np.flatnonzero(np.diff(codes[order], prepend=-1)))


def _flipped(matrix: Floats, targets: Floats, units: Ints, rng: np.random.Generator) -> Floats:
    count = int(units.max()) + 1
    most = min(count, 1000)  # more would only cost time: neighbours then change sign together
    signs, units = _signs(most, rng), units * most // count
    return np.stack([signs @ _sums(matrix * target[:, None], units) for target in targets], axis=1)


def _shuffled(matrix: Floats, targets: Floats, groups: Ints | None, rng: np.random.Generator) -> Floats:
    """With groups, their means change places, and so do the rows within each."""
    count, parts = len(matrix), [(targets @ matrix)[None]]
    if groups is not None:
        means = _sums(targets.T, groups).T / np.bincount(groups)
        order = np.argsort(groups, kind="stable")
        matrix, targets, groups = matrix[order], (targets - means[:, groups])[:, order], groups[order]
    step = max(1, CELLS // count)
    for start in range(0, DRAWS, step):
        draws = min(step, DRAWS - start)
        if groups is None:
            shuffled = targets[:, rng.permuted(np.tile(np.arange(count), (draws, 1)), axis=1)]
        else:
            places = rng.permuted(np.tile(np.arange(means.shape[1]), (draws, 1)), axis=1)
            shuffled = (
                targets[:, np.argsort(groups + rng.random((draws, count)), axis=1)]
                + means[:, places[:, groups]]
            )
        parts.append((shuffled @ matrix).swapaxes(0, 1))
    return np.concatenate(parts)


def _innovations(both: Floats, plain: int, width: int, times: Floats, groups: Ints | None) -> Floats:
    """Each row less what the moment before it (in its group) carries over, as in Prais and Winsten's method.

    The carry-over is read from a fit's residuals, which understate it. Too much costs a little power and
    too little makes any two slow series look linked, so it is taken from the top of its likely range.
    """
    series = np.zeros(len(both)) if groups is None else groups
    cells, cell = np.unique(np.column_stack([series, times]), axis=0, return_inverse=True)
    cell = cell.ravel()
    means = _sums(both, cell) / np.bincount(cell)[:, None]
    follows = np.append(False, cells[1:, 0] == cells[:-1, 0])
    pairs = max(int(follows.sum()), 1)
    columns = plain if plain <= pairs / 4 else 1
    residuals = (
        means[:, width:]
        - means[:, :columns] @ np.linalg.lstsq(means[:, :columns], means[:, width:], rcond=None)[0]
    )
    before, after = residuals[np.flatnonzero(follows) - 1], residuals[follows]
    carry = float(((before * after).sum(axis=0) / np.maximum((before**2).sum(axis=0), 1e-300)).max())
    carry += (1 + 3 * carry) * (1 + columns / 2) / pairs + 1.5 * np.sqrt(max(1 - carry**2, 0.0) / pairs)
    carry = float(np.clip(carry, 0, 1))
    return np.where(follows[cell, None], both - carry * means[cell - 1], np.sqrt(1 - carry**2) * both)
