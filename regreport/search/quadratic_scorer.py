"""What adding or dropping each term does to a quadratic deviance."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.rules import Moves, Rule
from regreport.search.space import Space
from regreport.solvers.algebra import explained, flip, times, true_first
from regreport.solvers.quadratic import PERFECT_FIT, Quadratic
from regreport.solvers.row_quadratic import DenseGram, RowGram, RowQuadratic
from regreport.solvers.sweep import SweptStack

DEPENDS = 1e-8  # squared weight above which an aliased column depends on a term


@dataclass
class _Bucket:
    """Terms of about the same width, padded to it, with their diagonal blocks kept current."""

    terms: Ints
    index: Ints  # (terms, width)
    real: Bools  # (terms, width): not padding
    place: Ints  # each column's flat position in `index`, or -1
    blocks: Floats  # (samples, terms, width, width)


class QuadraticScorer:
    def __init__(self, loss: Quadratic | RowQuadratic, space: Space, inside: Bools) -> None:
        self.loss, self.space = loss, space
        centred = loss.centred
        gram = centred if isinstance(centred, RowGram) else DenseGram(centred)
        self.inside = np.broadcast_to(inside, (len(loss.rows), space.terms)).copy()
        self._owner = np.repeat(space.owner[1:], loss.outputs)
        self._floor = np.maximum(PERFECT_FIT * gram.target_row[:, -1], 1e-300)
        self._stack = SweptStack(gram)
        self._varies = gram.varies
        self._buckets = []
        size_class = np.ceil(np.log2(np.maximum(space.widths, 1)))
        for size in np.unique(size_class):
            terms = np.flatnonzero(size_class == size)
            sizes = space.widths[terms, None] * loss.outputs
            real = np.arange(max(sizes.max(), loss.outputs)) < sizes
            index = (np.searchsorted(self._owner, terms)[:, None] + np.arange(real.shape[1])) * real
            blocks = gram.blocks(index)
            place = np.full(len(self._owner), -1)
            place[index[real]] = np.flatnonzero(real)
            self._buckets.append(_Bucket(terms, index, real, place, blocks))
        self._enter_waiting(np.arange(len(loss.rows)))

    def copy(self) -> "QuadraticScorer":
        return deepcopy(self, {id(self.loss): self.loss, id(self.space): self.space})

    @property
    def deviance(self) -> Floats:
        return np.maximum(self._stack.target_row[:, -1], self._floor)

    @property
    def rank(self) -> Floats:
        return self._stack.swept.sum(axis=1) + float(self.loss.outputs)

    def moves(self, samples: Ints, allowed: Bools | None = None, rule: Rule | None = None) -> Moves:
        """Exact for every term, so `allowed` and `rule` save nothing here."""
        inside, swept, row = self.inside[samples], self._stack.swept[samples], self._stack.target_row[samples]
        waiting = self._waiting(samples)
        links = None
        if waiting.any():
            index, real = true_first(waiting)
            links = self._stack.rows(samples, index) * real[:, :, None]
            # A term's own aliased columns leave with it.
            links[:, :, :-1] *= self._owner[index][:, :, None] != self._owner
        change, df = np.empty(inside.shape), np.empty(inside.shape)
        for bucket in self._buckets:
            within = inside[:, bucket.terms, None]
            live = bucket.real & (swept[:, bucket.index] | ~within)
            block = bucket.blocks[samples] * (np.where(within, -1.0, 1.0) * live)[..., None]
            vector = row[:, bucket.index] * live
            if bucket.index.shape[1] > 1:
                block *= live[..., None, :]
            if links is not None:
                shared = np.moveaxis(links[:, :, bucket.index], 1, -1) * (live & within)[..., None]
                _keep_unshared(block, vector, shared)
            change[:, bucket.terms], df[:, bucket.terms] = explained(block, vector)
        floor = self._floor[samples, None]
        after = np.maximum(row[:, -1:] + np.where(inside, change, -change), floor)
        rank, rows = self.rank[samples, None], self.loss.rows[samples, None]
        return Moves(
            ~inside, np.maximum(row[:, -1:], floor), after, df, rank, rows, self.loss.estimates_dispersion
        )

    def toggle(self, samples: Ints, terms: Ints) -> None:
        adding = ~self.inside[samples, terms]
        self.inside[samples, terms] = adding
        columns = (self._owner == terms[:, None]) & (adding[:, None] | self._stack.swept[samples])
        self._sweep(samples, columns, np.where(adding, 1.0, -1.0))
        if not adding.all():
            self._enter_waiting(samples[~adding])

    def _waiting(self, samples: Ints) -> Bools:
        """Columns of the model that are not swept, because others account for them."""
        return self.inside[samples][:, self._owner] & ~self._stack.swept[samples] & self._varies[samples]

    def _enter_waiting(self, samples: Ints) -> None:
        waiting = self._waiting(samples)
        if (some := waiting.any(axis=1)).any():
            self._sweep(samples[some], waiting[some], np.ones(some.sum()))

    def _sweep(self, samples: Ints, columns: Bools, signs: Floats) -> None:
        change = self._stack.sweep(samples, columns, signs)
        for bucket in self._buckets:
            part = change.update[:, :, bucket.index].transpose(0, 2, 3, 1)
            fall = part @ flip(part) if part.shape[2] > 1 else (part**2).sum(axis=-1, keepdims=True)
            bucket.blocks[samples] -= fall * signs[:, None, None, None]
            own = np.flatnonzero(bucket.place[change.column] >= 0)
            if own.size:
                term, slot = np.divmod(bucket.place[change.column[own]], bucket.index.shape[1])
                sample, entries = change.sample[own], change.row[own[:, None], bucket.index[term]]
                bucket.blocks[sample, term, slot] = bucket.blocks[sample, term, :, slot] = entries


def _keep_unshared(block: Floats, vector: Floats, shared: Floats) -> None:
    """Dropping a term loses only the directions that no aliased column of another term would restore."""
    tangled = (shared**2).sum(axis=(-1, -2)) > DEPENDS
    if tangled.any():
        weights, directions = np.linalg.eigh(shared[tangled] @ flip(shared[tangled]))
        lost = flip(directions) * (weights < DEPENDS)[..., None]
        block[tangled] = lost @ block[tangled] @ flip(lost)
        vector[tangled] = times(lost, vector[tangled])
