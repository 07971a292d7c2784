"""Linear algebra on stacks of small symmetric matrices that may be singular."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.parallel import cached_property

PIVOT_TOLERANCE = 1e-11  # of a unit diagonal: a column with less left over adds no rank
JITTER = 1e-13  # of a diagonal entry, or of the intercept's: keeps a singular system solvable
LOOP_WIDTH = 16  # wider matrices are split, so that matrix products do the work
MAX_PAIR_CELLS = 8_000_000
CACHE_CELLS = 1_000_000


def flip(stack: Floats) -> Floats:
    return stack.swapaxes(-1, -2)


def diagonal(stack: Floats) -> Floats:
    """A view that can be written to."""
    return np.einsum("...ii->...i", stack)


def times(stack: Floats, vectors: Floats) -> Floats:
    return (stack @ vectors[..., None])[..., 0]


def cholesky(stack: Floats, tolerance: float | Floats = PIVOT_TOLERANCE) -> tuple[Floats, Bools]:
    """The lower factor, and which columns add rank. One that earlier ones account for becomes a unit vector.

    `tolerance` is the least pivot that counts, for all columns or for each.
    """
    width, pivots = stack.shape[-1], diagonal(stack)
    if width == 1:
        kept = pivots > tolerance
        return np.sqrt(np.where(kept, pivots, 1.0))[..., None], kept
    empty = pivots == 0
    with suppress(np.linalg.LinAlgError):  # LAPACK cannot step over an aliased column
        lower = np.linalg.cholesky(stack + empty[..., None] * np.eye(width) if empty.any() else stack)
        if ((diagonal(lower) ** 2 > tolerance) | empty).all():
            return lower, ~empty
    least, lower = np.broadcast_to(tolerance, width), np.zeros_like(stack)
    if width > LOOP_WIDTH:
        half = width // 2
        first, first_kept = cholesky(stack[..., :half, :half], least[:half])
        cross = stack[..., half:, :half] @ flip(_invert_lower(first) * first_kept[..., None])
        second, second_kept = cholesky(stack[..., half:, half:] - cross @ flip(cross), least[half:])
        lower[..., :half, :half], lower[..., half:, :half], lower[..., half:, half:] = first, cross, second
        return lower, np.concatenate([first_kept, second_kept], axis=-1)
    for k in range(width):
        column = stack[..., k:, k] - times(lower[..., k:, :k], lower[..., k, :k])
        lower[..., k:, k] = column / np.sqrt(np.where(column[..., :1] > least[k], column[..., :1], np.inf))
    kept = diagonal(lower) > 0
    diagonal(lower)[~kept] = 1.0
    return lower, kept


def whiten(stack: Floats, tolerance: float | Floats = PIVOT_TOLERANCE) -> tuple[Floats, Bools]:
    """The inverse Cholesky factor W, with W'W a generalised inverse, and which columns add rank."""
    lower, kept = cholesky(stack, tolerance)
    return _invert_lower(lower) * kept[..., None], kept


def explained(stack: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    """v'M⁻¹v and the rank of M."""
    if stack.shape[-1] == 1:
        root, kept = whiten(stack)
        return (root[..., 0, 0] * vectors[..., 0]) ** 2, kept.sum(axis=-1)
    # The factor's last row is then the whitened vector, and no inverse is needed.
    bordered = np.empty((*stack.shape[:-2], stack.shape[-1] + 1, stack.shape[-1] + 1))
    bordered[..., :-1, :-1], bordered[..., -1, -1] = stack, 1e300
    bordered[..., -1, :-1] = bordered[..., :-1, -1] = vectors * (diagonal(stack) != 0)
    lower, kept = cholesky(bordered)
    return (lower[..., -1, :-1] ** 2).sum(axis=-1), kept[..., :-1].sum(axis=-1)


def _invert_lower(lower: Floats) -> Floats:
    width = lower.shape[-1]
    if width <= LOOP_WIDTH:
        return 1 / lower if width == 1 else np.linalg.inv(lower)
    half, inverse = width // 2, np.zeros_like(lower)
    first, second = _invert_lower(lower[..., :half, :half]), _invert_lower(lower[..., half:, half:])
    inverse[..., :half, :half], inverse[..., half:, half:] = first, second
    inverse[..., half:, :half] = -second @ lower[..., half:, :half] @ first
    return inverse


def true_first(masks: Bools) -> tuple[Ints, Bools]:
    """The positions of each row's true entries, padded to one length, and which are not padding."""
    counts = masks.sum(axis=1)
    longest = max(int(counts.max(initial=0)), 1)
    return np.argsort(~masks, axis=1, kind="stable")[:, :longest], np.arange(longest) < counts[:, None]


def solve_within(stack: Floats, which: Ints, right: Floats, masks: Bools) -> Floats:
    """Solve stack[which] @ x = right on the unknowns in `masks`; the others are zero."""
    index, real = true_first(masks)
    systems = stack[which[:, None, None], index[:, :, None], index[:, None, :]]
    if not real.all():
        systems *= real[:, :, None] & real[:, None, :]
    own = diagonal(systems)
    own += np.where(real, JITTER * np.maximum(own, np.maximum(stack[which, :1, 0], 1e-3)), 1.0)
    problems = np.arange(len(masks))[:, None]
    solution = np.zeros(masks.shape)
    solution[problems, index] = np.linalg.solve(systems, (right[problems, index] * real)[..., None])[..., 0]
    return solution


@cache
def triangle(size: int) -> tuple[Ints, Ints, Ints]:
    """The rows and columns of an upper triangle's entries, and each entry's place among those."""
    left, right = np.triu_indices(size)
    place = np.empty((size, size), dtype=np.int64)
    place[left, right] = place[right, left] = np.arange(len(left))
    return left, right, place


class WeightedProducts:
    """X' diag(w) X for many weight vectors w, each of one sign."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self._pair_cells = matrix.size * matrix.shape[1] // 2

    def prefers_pairs(self, count: int) -> bool:
        """Every product of two columns turns a batch of `count` weight vectors into one matrix product."""
        return count >= max(4, self.matrix.shape[1] / 2 if self._pair_cells > CACHE_CELLS else 0)

    def pairs(self, count: int) -> Iterator[tuple[slice, Floats]]:
        """Those products, (pairs, rows), in stretches of rows that stay in cache beside the weights."""
        rows, width = self.matrix.shape
        kept = self._pair_cells <= MAX_PAIR_CELLS
        step = max(256, CACHE_CELLS // 4 // (count + (0 if kept else width * width // 2)))
        for start in range(0, rows, step):
            some = slice(start, start + step)
            yield some, self._all_pairs[:, some] if kept else self._pairs_of(some)

    @cached_property
    def _all_pairs(self) -> Floats:
        return self._pairs_of(slice(None))

    def _pairs_of(self, rows: slice) -> Floats:
        columns = np.ascontiguousarray(self.matrix[rows].T)
        pairs, starts = (
            np.empty((len(triangle(len(columns))[0]), columns.shape[1])),
            triangle(len(columns))[2],
        )
        for index, column in enumerate(columns):
            np.multiply(column, columns[index:], out=pairs[starts[index, index] : starts[index, -1] + 1])
        return pairs

    def __call__(self, weights: Floats, used: Bools | None = None) -> Floats:
        """`used` (batch, columns) allows the other columns' entries to be left zero."""
        rows, width = self.matrix.shape
        if self.prefers_pairs(len(weights)):
            packed = np.zeros((len(weights), width * (width + 1) // 2))
            for some, pairs in self.pairs(len(weights)):
                packed += weights[:, some] @ pairs.T
            return packed[:, triangle(width)[2]]
        out = np.zeros((len(weights), width, width))
        step = max(512, 65536 // width)  # a slice that stays in cache
        for index, weight in enumerate(weights):
            kept = slice(None) if used is None or used[index].all() else np.flatnonzero(used[index])
            total, roots = 0.0, np.sqrt(np.abs(weight))
            for start in range(0, rows, step):
                part = self.matrix.T[kept, start : start + step] * roots[start : start + step]
                total += part @ part.T  # symmetric, which halves the work
            place = (index,) if isinstance(kept, slice) else (index, kept[:, None], kept)
            out[place] = total if weight.sum() > 0 else -total
        return out
