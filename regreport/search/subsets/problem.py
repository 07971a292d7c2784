"""What is to be minimised, and the exact fit of any model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.algebra import PIVOT_TOLERANCE, cholesky

PERFECT = 1e-12  # a smaller share of the total sum of squares is rounding
BATCH = 2**17  # matrix entries worked on at once: enough to hide NumPy's overhead, few enough for the cache


@dataclass(frozen=True)
class Problem:
    """For each sample and criterion, minimise RSS * scale[size] + offset[size] over valid models.

    Throughout the search, an RSS is a share of its sample's total sum of squares.
    """

    gram: Floats  # (samples, columns + 1, columns + 1)
    owner: Ints
    needs: Bools
    keep: Bools
    scale: Floats  # (samples, criteria, sizes)
    offset: Floats
    by_terms: bool  # a model's size is its number of terms, not its rank

    @cached_property
    def widths(self) -> Ints:
        return np.bincount(self.owner, minlength=len(self.keep))

    @cached_property
    def firsts(self) -> Ints:
        """Each term's first column."""
        return np.unique(self.owner, return_index=True)[1]

    @cached_property
    def varying(self) -> Bools:
        """(samples, columns): the columns that are not constant."""
        return self.gram.diagonal(axis1=1, axis2=2)[:, :-1] > PIVOT_TOLERANCE

    @cached_property
    def target_scale(self) -> Floats:
        """What gives y a unit sum of squares, unless it is constant."""
        total = self.gram[:, -1, -1]
        return np.where(total > 0, total, np.inf) ** -0.5

    @cached_property
    def hierarchical(self) -> bool:
        return bool(self.needs.any())

    def completed(self, inside: Bools) -> Bools:
        """The smallest valid models that hold these terms."""
        if self.hierarchical:
            inside = inside | (inside.astype(np.float32) @ self.needs > 0)
        return inside | self.keep

    def factor(self, sample: Ints, columns: Ints, used: Bools) -> tuple[Floats, Bools]:
        """Cholesky factors of [columns y], and which columns add rank. The others become unit vectors."""
        count, width = columns.shape
        index = np.column_stack([columns, np.full(count, len(self.owner))])
        mask = np.column_stack([used, self.target_scale[sample]])
        matrices = self.gram[sample[:, None, None], index[:, :, None], index[:, None, :]]
        matrices *= mask[:, :, None] * mask[:, None, :]
        diagonal = np.einsum("nii->ni", matrices)
        diagonal[:, :width] += ~used
        diagonal[:, width] += 1  # keeps a perfect fit positive definite
        lower, independent = cholesky(matrices)
        return lower, used & independent[:, :width]

    def fit(self, sample: Ints, inside: Bools) -> tuple[Floats, Ints]:
        """The RSS and size of each model, computed afresh from its sample's cross-products."""
        used = inside[:, self.owner] & self.varying[sample]
        rss, rank = np.empty(len(used)), np.empty(len(used), np.int64)
        step = max(1, BATCH // self.gram[0].size)
        for start in range(0, len(used), step):
            part = slice(start, start + step)
            columns = np.argsort(~used[part], axis=1, kind="stable")[:, : used[part].sum(1).max()]
            present = np.arange(columns.shape[1]) < used[part].sum(1, keepdims=True)
            lower, live = self.factor(sample[part], columns, present)
            rss[part] = unexplained(lower)
            rank[part] = live.sum(1)
        return rss, inside.sum(1) if self.by_terms else rank


def unexplained(lower: Floats) -> Floats:
    """The RSS of the models that `Problem.factor` factored."""
    return np.square(lower[:, -1, -1]) - 1
