"""The sweep operator on cross-product matrices.

Sweeping a column enters it into the regression; sweeping it with the opposite sign takes it out.
"""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.algebra import PIVOT_TOLERANCE, flip, true_first, whiten
from regreport.solvers.row_quadratic import DenseGram, RowGram

WAITING = 64


class Change(NamedTuple):
    """The matrices fall by sign * U'U, and then the swept rows and columns are replaced."""

    update: Floats  # U: (samples, most columns swept, size)
    kept: Bools  # (samples, most columns swept): those that add rank; the others are not swept
    sample: Ints  # for each swept column: its sample,
    column: Ints
    row: Floats  # and its new row


def pivot(rows: Floats, index: Ints, signs: Floats, tolerance: float | Floats = PIVOT_TOLERANCE) -> Change:
    """What sweeping does, from the matrices' `rows` (samples, columns, size) at `index`; these are used up.

    A row of zeros is padding.
    """
    block = rows[np.arange(len(rows))[:, None], :, index] * rows.any(axis=2, keepdims=True)
    root, kept = whiten(signs[:, None, None] * block, tolerance)
    sample, place = np.nonzero(kept)
    column = index[sample, place]
    # Swept entries are written, never reached by subtraction, which would lose a small pivot's digits.
    rows[sample, :, column] = 0.0
    update = root @ rows
    rows[sample, place, column] = -signs[sample]
    return Change(update, kept, sample, column, (flip(root) @ (root @ rows))[sample, place])


def sweep(matrix: Floats, columns: Ints, sign: float, tolerance: float | Floats) -> Bools:
    """Sweep one matrix in place. Returns which of the columns added rank."""
    from scipy.linalg.blas import dgemm  # adds in place, which NumPy's product cannot

    change = pivot(matrix[columns][None], columns[None], np.array([sign]), tolerance)
    update, target = change.update[0].T, matrix if matrix.flags.f_contiguous else matrix.T
    target[:] = dgemm(-sign, update, update, 1.0, target, trans_b=True, overwrite_c=True)
    matrix[change.column], matrix[:, change.column] = change.row, change.row.T
    return change.kept[0]


class SweptStack:
    """A stack of matrices whose last row and column belong to the target.

    A search reads only a few rows between sweeps, so updates wait in low-rank form and are applied together.
    """

    def __init__(self, gram: DenseGram | RowGram) -> None:
        count, size = gram.target_row.shape
        self.swept = np.zeros((count, size - 1), dtype=bool)
        self.target_row = gram.target_row.copy()  # kept current: coefficients or cross-products, then the RSS
        self._base = _Whole(gram) if isinstance(gram, DenseGram) else _OnDemand(gram)
        waiting = min(WAITING, size) if isinstance(gram, DenseGram) else 0
        self._updates: Floats = np.zeros((count, waiting, size))
        self._signs: Floats = np.zeros((count, waiting, 1))
        self._used = np.zeros(count, dtype=np.int64)

    def rows(self, samples: Ints, index: Ints) -> Floats:
        """(samples, len(index[0]), size) of the current matrices."""
        rows = self._base.read(samples, index)
        if used := self._used[samples].max():
            left = self._updates[samples[:, None], :used, index] * flip(self._signs[samples, :used])
            rows -= left @ self._updates[samples, :used]
        return rows

    def sweep(self, samples: Ints, columns: Bools, signs: Floats) -> Change:
        """Enter (sign 1) or remove (sign -1) each sample's `columns`, skipping any that add no rank."""
        index, real = true_first(columns)
        change = pivot(self.rows(samples, index) * real[:, :, None], index, signs)
        update, kept, at, column, new = change
        sample = samples[at]
        self.swept[sample, column] ^= True
        self.target_row[samples] -= (flip(update[:, :, -1:]) @ update)[:, 0] * signs[:, None]
        self.target_row[sample, column] = new[:, -1]
        self._hold(samples, update, signs, kept)
        self._updates[sample, :, column] = 0.0
        self._base.write(sample, column, new)
        return change._replace(sample=sample)

    def _hold(self, samples: Ints, update: Floats, signs: Floats, kept: Bools) -> None:
        counts = kept.sum(axis=1)
        full = self._used[samples] + counts > self._updates.shape[1]
        if isinstance(self._base, _OnDemand):  # there is no matrix to apply them to
            needed, full[:] = (self._used[samples] + counts).max(), False
            self._updates, self._signs = _with_room(self._updates, needed), _with_room(self._signs, needed)
        for position in np.flatnonzero(full):
            sample, used = samples[position], self._used[samples[position]]
            held = np.vstack([self._updates[sample, :used], update[position]])
            held_signs = np.append(self._signs[sample, :used], np.full(update.shape[1], signs[position]))
            self._base.matrix[sample] -= (held.T * held_signs) @ held
            self._signs[sample], self._used[sample] = 0.0, 0
        at, place = np.nonzero(kept & ~full[:, None])
        slot = self._used[samples[at]] + kept.cumsum(axis=1)[at, place] - 1
        self._updates[samples[at], slot], self._signs[samples[at], slot, 0] = update[at, place], signs[at]
        self._used[samples] += counts * ~full


class _Whole:
    def __init__(self, gram: DenseGram) -> None:
        self.matrix = gram.matrix.copy()

    def read(self, samples: Ints, index: Ints) -> Floats:
        return self.matrix[samples[:, None], index]

    def write(self, sample: Ints, column: Ints, rows: Floats) -> None:
        self.matrix[sample, column] = self.matrix[sample, :, column] = rows


class _OnDemand:
    """Its matrix holds only the rows that were written; the others are computed."""

    def __init__(self, gram: RowGram) -> None:
        self.gram, self.slot = gram, np.full(gram.target_row.shape, -1)
        self.matrix: Floats = np.zeros((len(self.slot), 0, gram.target_row.shape[1]))

    def read(self, samples: Ints, index: Ints) -> Floats:
        rows, slot = self.gram.rows(samples, index), self.slot[samples]
        at, column = np.nonzero(slot >= 0)
        rows[at, :, column] = self.matrix[samples[at, None], slot[at, column, None], index[at]]
        own = np.take_along_axis(slot, index, axis=1)
        at, place = np.nonzero(own >= 0)
        rows[at, place] = self.matrix[samples[at], own[at, place]]
        return rows

    def write(self, sample: Ints, column: Ints, rows: Floats) -> None:
        for one, own in zip(sample, column, strict=True):
            if self.slot[one, own] < 0:
                self.slot[one, own] = self.slot[one].max() + 1
        self.matrix = _with_room(self.matrix, self.slot.max() + 1)
        at, other = np.nonzero(self.slot[sample] >= 0)
        self.matrix[sample[at], self.slot[sample[at], other], column[at]] = rows[at, other]
        self.matrix[sample, self.slot[sample, column]] = rows


def _with_room(stack: Floats, needed: int) -> Floats:
    return (
        stack
        if needed <= stack.shape[1]
        else np.pad(stack, ((0, 0), (0, 2 * needed - stack.shape[1]), (0, 0)))
    )
