"""The sweep operator on a stack of cross-product matrices, with its updates held back.

Sweeping a column enters it into the regression; sweeping it with the opposite sign takes it out. A search
reads only a few rows between sweeps, so updates wait in low-rank form and are applied many at a time.
"""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.losses.algebra import diagonal, flip, true_first, whiten

WAITING = 48


class SweptStack:
    """The last row and column belong to the target."""

    def __init__(self, gram: Floats) -> None:
        count, size, _ = gram.shape
        self.swept = np.zeros((count, size - 1), dtype=bool)
        self.target_row = gram[:, -1].copy()  # kept current: coefficients or cross-products, then the RSS
        self._base = gram  # shared with the caller, so never written to
        self._diagonal_shift = np.zeros((count, size))
        self._updates = np.zeros((count, WAITING, size))
        self._signs = np.zeros((count, WAITING, 1))
        self._used = 0

    def rows(self, samples: Ints, index: Ints) -> Floats:
        """(samples, len(index[0]), size) of the current matrices."""
        at = samples[:, None]
        rows = self._base[at, index]
        if self._used:
            updates = self._updates[samples, : self._used]
            left = np.take_along_axis(updates, index[:, None, :], axis=2) * self._signs[samples, : self._used]
            rows -= flip(left) @ updates
        rows[np.arange(len(index))[:, None], np.arange(index.shape[1]), index] += self._diagonal_shift[
            at, index
        ]
        return rows

    def sweep(self, samples: Ints, columns: Bools, signs: Floats) -> tuple[Floats, Bools]:
        """Enter (sign 1) or remove (sign -1) each sample's `columns`, skipping any that add no rank.

        Returns U and the columns swept. The matrix fell by sign * U'U, and by 2 * sign on their diagonal.
        """
        index, real = true_first(columns)
        each, sign = np.arange(len(samples))[:, None], signs[:, None, None]
        rows = self.rows(samples, index) * real[:, :, None]
        block = np.take_along_axis(rows, index[:, None, :], axis=2) * real[:, None, :]
        root, kept = whiten(sign * block)
        rows[each, np.arange(index.shape[1]), index] -= signs[:, None]
        update = root @ rows

        changed = np.zeros_like(columns)
        changed[each, index] = kept
        self.swept[samples] ^= changed
        self._diagonal_shift[samples, :-1] -= 2 * signs[:, None] * changed
        self.target_row[samples] -= (flip(update[:, :, -1:]) @ update)[:, 0] * signs[:, None]
        self._hold(samples, update, sign)
        return update, changed

    def _hold(self, samples: Ints, update: Floats, sign: Floats) -> None:
        end = self._used + update.shape[1]
        if end <= WAITING:
            self._updates[samples, self._used : end], self._signs[samples, self._used : end] = update, sign
            self._used = end
            return
        held = self._updates[:, : self._used]
        self._base = self._base - flip(held * self._signs[:, : self._used]) @ held
        self._base[samples] -= flip(update * sign) @ update
        diagonal(self._base)[:] += self._diagonal_shift
        self._diagonal_shift[:], self._signs[:], self._used = 0.0, 0.0, 0
