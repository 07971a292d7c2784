"""Linear algebra on stacks of small symmetric matrices that may be singular."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats, Ints

PIVOT_TOLERANCE = 1e-11  # of a unit diagonal: a column with less left over adds no rank
JITTER = 1e-13  # of a diagonal entry, or of the intercept's: keeps a singular system solvable
LOOP_WIDTH = 16  # wider matrices are split, so that matrix products do the work
MAX_PAIR_CELLS = 8_000_000


def flip(stack: Floats) -> Floats:
    return stack.swapaxes(-1, -2)


def diagonal(stack: Floats) -> Floats:
    """A view that can be written to."""
    return np.einsum("...ii->...i", stack)


def times(stack: Floats, vectors: Floats) -> Floats:
    return (stack @ vectors[..., None])[..., 0]


def whiten(stack: Floats, tolerance: float = PIVOT_TOLERANCE) -> tuple[Floats, Bools]:
    """The inverse Cholesky factor W, skipping each column that earlier ones account for.

    Returns W, with W'W a generalised inverse, and which columns count towards the rank.
    """
    width = stack.shape[-1]
    if width > LOOP_WIDTH:
        half = width // 2
        first, first_kept = whiten(stack[..., :half, :half], tolerance)
        cross = first @ stack[..., :half, half:]
        second, second_kept = whiten(stack[..., half:, half:] - flip(cross) @ cross, tolerance)
        root = np.zeros_like(stack)
        root[..., :half, :half], root[..., half:, half:] = first, second
        root[..., half:, :half] = -second @ flip(cross) @ first
        return root, np.concatenate([first_kept, second_kept], axis=-1)
    root = np.zeros_like(stack)
    for k in range(width):
        pivot = stack[..., k, k]
        root[..., k, k] = 1.0
        if k:
            known = root[..., :k, :k]
            cross = known @ stack[..., :k, k, None]
            pivot = pivot - (flip(cross) @ cross)[..., 0, 0]
            root[..., k, :k] = -(flip(cross) @ known)[..., 0, :]
        root[..., k, : k + 1] *= ((pivot > tolerance) / np.sqrt(np.maximum(pivot, tolerance)))[..., None]
    return root, diagonal(root) > 0


def explained(stack: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    """v'M⁻¹v and the rank of M, skipping columns as `whiten` does."""
    width = stack.shape[-1]
    if width > LOOP_WIDTH:  # most wide blocks are of full rank, and then need no inverse
        bordered = np.full((*stack.shape[:-2], width + 1, width + 1), 1e300)
        bordered[..., :-1, :-1], bordered[..., -1, :-1] = stack, vectors
        empty = diagonal(stack) == 0
        diagonal(bordered)[..., :-1] += empty
        with suppress(np.linalg.LinAlgError):
            lower = np.linalg.cholesky(bordered)
            if (diagonal(lower)[..., :-1] ** 2 > PIVOT_TOLERANCE).all():
                return (lower[..., -1, :-1] ** 2).sum(axis=-1), width - empty.sum(axis=-1)
    root, kept = whiten(stack)
    return (times(root, vectors) ** 2).sum(axis=-1), kept.sum(axis=-1)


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


class WeightedProducts:
    """X' diag(w) X for many weight vectors w, each of one sign."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix

    @cached_property
    def _pairs(self) -> tuple[Floats, Ints]:
        """Every product of two columns, which turns the whole batch into one matrix product."""
        width = self.matrix.shape[1]
        left, right = np.triu_indices(width)
        position = np.empty((width, width), dtype=np.int64)
        position[left, right] = position[right, left] = np.arange(len(left))
        columns = np.ascontiguousarray(self.matrix.T)
        return columns[left] * columns[right], position

    def __call__(self, weights: Floats, used: Bools | None = None) -> Floats:
        """`used` (batch, columns) allows the other columns' entries to be left zero."""
        rows, width = self.matrix.shape
        if rows * width * width // 2 <= MAX_PAIR_CELLS and len(weights) >= 4:
            pairs, position = self._pairs
            return (weights @ pairs.T)[:, position]
        out = np.zeros((len(weights), width, width))
        step = max(512, 65536 // width)  # a slice that stays in cache
        for index, weight in enumerate(weights):
            kept = np.arange(width) if used is None else np.flatnonzero(used[index])
            total, roots = np.zeros((len(kept), len(kept))), np.sqrt(np.abs(weight))
            for start in range(0, rows, step):
                part = self.matrix.T[kept, start : start + step]
                part *= roots[start : start + step]
                total += part @ part.T  # symmetric, which halves the work
            out[index][np.ix_(kept, kept)] = total if weight.sum() > 0 else -total
        return out
