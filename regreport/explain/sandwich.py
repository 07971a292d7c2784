"""Covariances from the rows' scores: the jackknife over clusters, and a random intercept."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.explain.rows import spaced, sums_by
from regreport.explain.series import Series
from regreport.explain.uncertainty import Spread
from regreport.inference.covariance import FULL_LEVERAGE
from regreport.inference.scorer import RowScores
from regreport.sampling.units import period_of
from regreport.solvers.algebra import flip, times, whiten

LEVERAGE_ROWS = 20_000
MANY_CLUSTERS = 50  # for each parameter: then none of them has much leverage
MIN_CLUSTERS = 8  # for a clustering that nobody asked for
MAX_STRETCHES, MAX_PERIODS = 40, 300
MAX_INFLATION = 50.0
Scorer = Callable[[Dataset], RowScores]


class Clusters(NamedTuple):
    number: int
    codes: Callable[[Dataset], Ints]


def by_group(data: Dataset) -> Clusters:
    return Clusters(data.group_count, _groups)


def by_label(data: Dataset, absorbed: str) -> Clusters:
    return Clusters(len(data.absorbed[absorbed].levels or ()), partial(_absorbed, absorbed))


def by_period(data: Dataset, most: int | None = None) -> Clusters:
    """Stretches of time with about as many times each: by default, so long as to be nearly independent."""
    assert data.times is not None
    distinct = np.unique(data.times)
    count = min(most or int(np.clip(0.75 * len(distinct) ** 0.5, MIN_CLUSTERS, MAX_STRETCHES)), len(distinct))
    starts = np.array([times[0] for times in np.array_split(distinct, count)[1:]])
    return Clusters(count, partial(period_of, starts))


def _groups(batch: Dataset) -> Ints:
    assert batch.groups is not None
    return batch.groups


def _absorbed(name: str, batch: Dataset) -> Ints:
    return batch.absorbed[name].values


@dataclass(frozen=True)
class Scored:
    """A fit as the sandwiches see it. Its classical covariance is a multiple of root @ root.T."""

    data: Dataset
    scorer: Scorer
    root: Floats

    def _around(self, whitened_meat: Floats) -> Floats:
        return self.root @ whitened_meat @ self.root.T

    def jackknife(self, clusters: Clusters) -> Spread:
        """From how far the estimate moves without each cluster, to one Newton step (CR3)."""
        scores, sizes = self.data.total(partial(_cluster_scores, self.scorer, clusters), len(self.root))
        count = int((sizes > 0).sum())
        if count < MANY_CLUSTERS * len(self.root) or sizes.max() * MANY_CLUSTERS > sizes.sum():
            scores = self._deleted(scores, clusters)
        whitened = scores @ self.root
        return Spread(self._around(whitened.T @ whitened * (count - 1) / count), count - 1, clustered=True)

    def _deleted(self, scores: Floats, clusters: Clusters) -> Floats:
        """Each cluster's score under the fit without it. Classes are corrected one at a time."""
        data = self.data
        sample = data if len(data) <= LEVERAGE_ROWS else data.take(spaced(len(data), LEVERAGE_ROWS))
        rows, codes = self.scorer(sample), clusters.codes(sample)
        order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes, minlength=clusters.number)
        first, width, deleted = np.cumsum(sizes) - sizes, rows.matrix.shape[1], scores.copy()
        for output, curvature in enumerate(rows.curvatures):
            own = slice(output * width, (output + 1) * width)
            weighted = rows.matrix * np.sqrt(curvature.clip(min=0))[:, None]
            gram = weighted.T @ weighted
            units = 1 / np.sqrt(np.diag(gram)).clip(min=1e-150)
            inverse = whiten(gram * units * units[:, None])[0] * units
            white = weighted[order] @ inverse.T
            added = np.zeros((clusters.number, width))
            for size in np.unique(sizes[sizes > 0]):
                same = np.flatnonzero(sizes == size)
                blocks = white[first[same, None] + np.arange(size)]
                added[same] = _feedback(blocks, scores[same, own] @ inverse.T)
            deleted[:, own] += added @ inverse @ gram
        return deleted

    def _moments(self, clusters: Clusters) -> tuple[Floats, float]:
        """(clusters, 2 + width) sums of the errors, curvatures and weighted columns; and Pearson's sum."""
        return self.data.total(partial(_cluster_moments, self.scorer, clusters), len(self.root))

    def persistent_periods(self) -> Spread | None:
        """The covariance if the rows of a period share an error, which lingers into later periods.

        It serves where the rows are no single series: they share times, or are weighted, or are not in hand.
        """
        sums = self._moments(by_period(self.data, MAX_PERIODS))[0]
        sums = sums[sums[:, 1] > 0]
        sizes, series = sums[:, 1:2], Series(np.arange(len(sums)) == 0, None)
        loadings = sums[:, 2:] @ self.root
        # Only what differs mostly between the periods takes much out of their residuals.
        shares, axes = np.linalg.eigh(loadings.T @ (loadings / sizes))
        matrix, residuals = (loadings / sizes) @ axes[:, shares > 0.5][:, ::-1], sums[:, 0] / sizes[:, 0]
        df = series.df(matrix.shape[1])
        if df < MIN_CLUSTERS or not residuals.any():
            return None
        errors = series.likeliest(matrix, residuals)[1]
        white = series.whitened(np.column_stack([matrix, residuals]), errors)[0]
        variance = np.asarray(np.linalg.qr(white, mode="r"))[-1, -1] ** 2 / df
        # The level of a random walk has no bound, and no comparison needs it.
        centred = loadings - sizes * loadings.sum(axis=0) / sizes.sum()
        coloured = np.linalg.solve(series.whitened(np.eye(len(sums)), errors)[0].T, centred)
        return Spread(self._around(variance * coloured.T @ coloured), df)

    def random_intercept(self, df_resid: float, least: float) -> Floats:
        """The covariance if each group's rows share one error, with both variances found by moments.

        Unlike the jackknife, it knows how uncertain a level is that only one group has. `least` is the least
        variance that a row's own error can have.
        """
        sums, squares = self._moments(by_group(self.data))
        errors, sizes, loadings = sums[:, 0], sums[:, 1], sums[:, 2:] @ self.root
        lengths, shared = (loadings**2).sum(axis=1), loadings.T @ loadings
        free = sizes.sum() - lengths.sum()
        expected = np.array(
            [[df_resid, free], [free, sizes @ sizes - 2 * sizes @ lengths + (shared**2).sum()]]
        )
        own, common = squares / df_resid, 0.0
        if np.linalg.det(expected) > 1e-9 * df_resid * (sizes @ sizes):
            found = np.linalg.solve(expected, np.array([squares, errors @ errors]))
            own, common = found if found[1] > 0 else (own, common)
        return self._around(max(own, least, 1e-12 * common) * np.eye(len(shared)) + common * shared)


def _feedback(blocks: Floats, scores: Floats) -> Floats:
    """(I - Z'Z)⁻¹s - s for blocks Z (clusters, rows, width), but not where a cluster alone decides."""
    if blocks.shape[1] > blocks.shape[2]:
        blocks = np.asarray(np.linalg.qr(blocks, mode="r"))
    leverages, axes = np.linalg.eigh(blocks @ flip(blocks))
    factors = (leverages < FULL_LEVERAGE) / np.maximum(1 - leverages, 1 / MAX_INFLATION)
    return times(flip(blocks), times(axes, factors * times(flip(axes), times(blocks, scores))))


def _cluster_scores(scorer: Scorer, clusters: Clusters, batch: Dataset) -> tuple[Floats, Ints]:
    codes = clusters.codes(batch)
    return sums_by(codes, scorer(batch).scores, clusters.number), np.bincount(
        codes, minlength=clusters.number
    )


def _cluster_moments(scorer: Scorer, clusters: Clusters, batch: Dataset) -> tuple[Floats, float]:
    rows = scorer(batch)
    errors, curvature = rows.errors[0], rows.curvatures[0]
    sums = sums_by(
        clusters.codes(batch),
        np.column_stack([errors, curvature, rows.matrix * curvature[:, None]]),
        clusters.number,
    )
    return sums, float(errors**2 @ (1 / np.where(curvature > 1e-12, curvature, np.inf)))
