"""Which models a search may visit."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Ints
from regreport.parallel import cached_property


@dataclass(frozen=True)
class Space:
    """A model is a boolean vector over the terms."""

    owner: Ints  # the term of each design column; -1 for the intercept, which comes first
    needs: Bools  # needs[a, b]: a model with a must hold b
    keep: Bools  # never dropped
    offered: Bools  # may be added

    @property
    def terms(self) -> int:
        return len(self.keep)

    @cached_property
    def widths(self) -> Ints:
        return np.bincount(self.owner[1:], minlength=self.terms)

    @cached_property
    def _needs(self) -> np.ndarray | None:
        return self.needs.astype(np.float32) if self.needs.any() else None

    def needed(self, inside: Bools) -> Bools:
        """The terms that those inside need."""
        return np.zeros_like(inside) if self._needs is None else inside @ self._needs > 0

    def addable(self, inside: Bools) -> Bools:
        free = ~inside & self.offered
        return free if self._needs is None else free & (~inside @ self._needs.T == 0)

    def droppable(self, inside: Bools) -> Bools:
        return inside & ~self.keep & ~self.needed(inside)

    def columns(self, inside: Bools) -> Bools:
        """(..., design columns)"""
        return np.concatenate([np.ones((*inside.shape[:-1], 1), dtype=bool), inside[..., self.owner[1:]]], -1)

    def parameters(self, inside: Bools, outputs: int) -> Bools:
        """(..., outputs * design columns)"""
        return np.concatenate([self.columns(inside)] * outputs, axis=-1)
