"""The folds that every candidate shares, with the inner folds that tune it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.sampling.units import Units


@dataclass(frozen=True)
class Folds:
    """Samples are weights over the units: the whole table, then the outer training sets, then inner ones.

    A trial fits on one sample and tests on one fold. The whole table and each outer training set are tuned
    by the trials that touch none of the rows that they hold out.
    """

    count: int  # outer folds in one repeat
    repeats: int
    training: Floats  # (samples, units)
    testing: Floats  # (folds, units); outer fold i, first in this list, is held out of sample i + 1
    trial_samples: Ints
    trial_folds: Ints
    tunes: Bools  # (outer, trials)

    @property
    def outer(self) -> int:
        """The samples on which candidates are fitted."""
        return 1 + self.count * self.repeats

    def pooled(self, trial_totals: Floats, fold_rows: Floats) -> Floats:
        """(..., trials) summed losses to (..., outer) mean losses."""
        return trial_totals @ self.tunes.T / (self.tunes @ fold_rows[self.trial_folds])


def make_folds(units: Units, count: int, repeats: int, rng: np.random.Generator) -> Folds:
    if units.scheme == "time":
        return _forward_chain(units, count)
    count = min(count, len(units))
    if count == len(units) or units.blocked:
        repeats = 1
    testing = np.vstack([_deal(units, count, rng) == np.arange(count)[:, None] for _ in range(repeats)])
    tested = len(testing)
    training, trials = (
        [np.ones(len(units), dtype=bool), *~testing],
        [(fold + 1, fold, 0) for fold in range(tested)],
    )
    for first in range(0, tested, count):  # leaving out two folds serves the tuning of both
        for a, b in combinations(range(first, first + count), 2):
            trials += [(len(training), a, b + 1), (len(training), b, a + 1)]
            training.append(~(testing[a] | testing[b]))
    samples, folds, tuned = np.array(trials).T
    tunes = tuned == np.arange(tested + 1)[:, None]
    return Folds(
        count, repeats, np.array(training, dtype=float), testing.astype(float), samples, folds, tunes
    )


def _deal(units: Units, count: int, rng: np.random.Generator) -> Ints:
    """Each unit's fold. Dealing in order of class or size spreads both evenly."""
    order = (
        np.arange(len(units)) if units.blocked and units.scheme != "group" else rng.permutation(len(units))
    )
    order = order[
        np.argsort(-units.sizes[order] if units.scheme == "group" else units.strata[order], kind="stable")
    ]
    folds = np.empty(len(units), dtype=np.int64)
    folds[order] = np.arange(len(units)) % count
    return folds


def _forward_chain(units: Units, count: int) -> Folds:
    """The later half is tested a segment at a time, each on a fit to everything before it."""
    share = (units.sizes.cumsum() - units.sizes) / units.sizes.sum()
    segment = np.unique((share * max(2 * count, 4)).astype(int), return_inverse=True)[1]
    if segment.max() < 3:  # a few moments hold nearly all the rows
        segment = np.arange(len(units)) * 4 // len(units)
    segments = int(segment.max()) + 1
    first_outer = max(2, segments - count, segments // 2)
    tested = np.array([*range(first_outer, segments), *range(max(1, first_outer // 2), first_outer)])
    training = np.vstack([np.ones(len(units)), segment < tested[:, None]])
    trials = np.arange(len(tested))
    ends = np.array([segments, *range(first_outer, segments)])
    testing = (segment == tested[:, None]).astype(float)
    return Folds(segments - first_outer, 1, training, testing, trials + 1, trials, tested < ends[:, None])
