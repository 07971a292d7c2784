"""The sweep operator on a stack of cross-product matrices, with its updates held back.

Sweeping a column enters it into the regression; sweeping it with the opposite sign takes it out. A search
reads only a few rows between sweeps, so updates wait in low-rank form and are applied many at a time.
"""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.algebra import flip, true_first, whiten

WAITING = 64


class Change(NamedTuple):
    """The matrices fell by sign * U'U, and then the swept rows and columns were replaced."""

    update: Floats  # U: (samples, most columns swept, size)
    sample: Ints  # for each swept column: its sample,
    column: Ints
    row: Floats  # and its new row


class SweptStack:
    """The last row and column belong to the target."""

    def __init__(self, gram: Floats) -> None:
        count, size, _ = gram.shape
        self.swept = np.zeros((count, size - 1), dtype=bool)
        self.target_row = gram[:, -1].copy()  # kept current: coefficients or cross-products, then the RSS
        self._base = gram.copy()
        self._updates = np.zeros((count, min(WAITING, size), size))
        self._signs = np.zeros((count, min(WAITING, size), 1))
        self._used = np.zeros(count, dtype=np.int64)

    def rows(self, samples: Ints, index: Ints) -> Floats:
        """(samples, len(index[0]), size) of the current matrices."""
        rows = self._base[samples[:, None], index]
        if used := self._used[samples].max():
            left = self._updates[samples[:, None], :used, index] * flip(self._signs[samples, :used])
            rows -= left @ self._updates[samples, :used]
        return rows

    def sweep(self, samples: Ints, columns: Bools, signs: Floats) -> Change:
        """Enter (sign 1) or remove (sign -1) each sample's `columns`, skipping any that add no rank."""
        index, real = true_first(columns)
        sign = signs[:, None, None]
        rows = self.rows(samples, index)
        block = rows[np.arange(len(samples))[:, None], :, index]
        root, kept = whiten(sign * block * (real[:, :, None] & real[:, None, :]))
        at, place = np.nonzero(kept)
        sample, column = samples[at], index[at, place]
        # Swept entries are written, never reached by subtraction, which would lose a small pivot's digits.
        rows[at, :, column] = 0.0
        update = root @ rows
        rows[at, place, column] = -signs[at]
        new = (flip(root) @ (root @ rows))[at, place]

        self.swept[sample, column] ^= True
        self.target_row[samples] -= (flip(update[:, :, -1:]) @ update)[:, 0] * signs[:, None]
        self.target_row[sample, column] = new[:, -1]
        self._hold(samples, update, signs, kept)
        self._updates[sample, :, column] = 0.0
        self._base[sample, column] = self._base[sample, :, column] = new
        return Change(update, sample, column, new)

    def _hold(self, samples: Ints, update: Floats, signs: Floats, kept: Bools) -> None:
        counts = kept.sum(axis=1)
        full = self._used[samples] + counts > self._updates.shape[1]
        for position in np.flatnonzero(full):
            sample, used = samples[position], self._used[samples[position]]
            held = np.vstack([self._updates[sample, :used], update[position]])
            held_signs = np.append(self._signs[sample, :used], np.full(update.shape[1], signs[position]))
            self._base[sample] -= (held.T * held_signs) @ held
            self._signs[sample], self._used[sample] = 0.0, 0
        at, place = np.nonzero(kept & ~full[:, None])
        slot = self._used[samples[at]] + kept.cumsum(axis=1)[at, place] - 1
        self._updates[samples[at], slot], self._signs[samples[at], slot, 0] = update[at, place], signs[at]
        self._used[samples] += counts * ~full
