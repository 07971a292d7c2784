"""Passes over every row of a long table, as batches that are each a Dataset."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regreport.arrays import Ints, Sums
from regreport.design.dataset import Dataset, Names
from regreport.prepare.long.encoder import Encoder
from regreport.read.long.batches import Batches, on_two_threads
from regreport.read.table import Table
from regreport.report.data import Data


@dataclass(frozen=True)
class Finish:
    """What only the whole table can tell a batch."""

    summary: Data
    keys: Ints  # of the groups, in order
    codes: Ints  # of those groups
    weight_scale: float

    def __call__(self, batch: Dataset) -> Dataset:
        return replace(
            batch,
            summary=self.summary,
            all_groups=len(self.keys),
            groups=None if batch.groups is None else self.codes[np.searchsorted(self.keys, batch.groups)],
            weights=None if batch.weights is None else batch.weights * self.weight_scale,
        )


@dataclass(frozen=True)
class HeldRows:
    batches: list[Dataset]

    def total(self, summarise: Callable[[Dataset], Sums], reads: Names) -> Sums:
        return on_two_threads(summarise, self.batches)


@dataclass(frozen=True)
class StreamedRows:
    batches: Batches
    encoder: Encoder
    finish: Finish
    gappy: list[str]  # the predictors for whose gaps rows are dropped

    def total(self, summarise: Callable[[Dataset], Sums], reads: Names) -> Sums:
        encoder = self.encoder if reads is None else self.encoder.only({*reads, *self.gappy})
        return self.batches.total(partial(_encoded, encoder, self.finish, summarise), encoder.names)


def _encoded(encoder: Encoder, finish: Finish, summarise: Callable[[Dataset], Sums], batch: Table) -> Any:
    data = encoder(batch)
    return summarise(finish(data)) if len(data) else ()
