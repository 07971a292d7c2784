"""The best model so far for each sample and criterion, and the RSS that it takes to match it."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.problem import PERFECT, Problem

NEVER = 1e9  # stands for infinity in sums of RSS, which itself is at most 1


def leaders(groups: Ints) -> Bools:
    """The first of each run of equal values."""
    return np.concatenate([[True], groups[1:] != groups[:-1]])


def _tie(value: Floats, scale: Floats) -> Floats:
    """How far apart rounding can put two equal values of a criterion."""
    return 1e-10 * np.abs(value) + 1e-14 * scale


class Incumbents:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        shape = problem.scale.shape[:2]
        self.inside = np.tile(problem.keep, (*shape, 1))
        self.value: Floats = np.full(shape, np.inf)
        self.size: Ints = np.zeros(shape, np.int64)

    def offer(self, sample: Ints, inside: Bools) -> bool:
        """Fit valid models, and keep each for every criterion by which it is the best. True if any is."""
        return len(sample) > 0 and self.record(sample, inside, *self.problem.fit(sample, inside))

    def record(self, sample: Ints, inside: Bools, rss: Floats, size: Ints) -> bool:
        """As `offer`, for models whose fit is known."""
        scale = self.problem.scale[sample, :, size]
        values = np.maximum(rss, PERFECT)[:, None] * scale + self.problem.offset[sample, :, size]
        lowest = self.value.copy()
        np.minimum.at(lowest, sample, values)
        tied = lowest[sample] + _tie(lowest[sample], scale)
        model, criterion = np.nonzero((values <= tied) & (values < np.inf))
        if not len(model):
            return False
        goal = sample[model], criterion
        # A holder that is not beaten outright joins the tie-break.
        holds = self.value[goal] <= tied[model, criterion]
        held = goal[0][holds], goal[1][holds]
        models = np.concatenate([inside[model], self.inside[held]])
        sizes = np.concatenate([size[model], self.size[held]])
        goals = np.concatenate([goal[0], held[0]]) * lowest.shape[1] + np.concatenate([goal[1], held[1]])
        order = np.lexsort((*np.packbits(~models, axis=1).T[::-1], models @ self.problem.widths, goals))
        winners = order[leaders(goals[order])]
        won = np.divmod(goals[winners], lowest.shape[1])
        self.inside[won], self.size[won], self.value = models[winners], sizes[winners], lowest
        return True

    def shed_redundant(self, which: Bools) -> None:
        """Drop terms that add no rank. Such a tie is exact, but near-collinear columns can blur it."""
        problem = self.problem
        columns = (self.inside[:, :, problem.owner] & problem.varying[:, None]).sum(2)
        for sample, criterion in np.argwhere(which & (self.size < columns)):
            model = self.inside[sample, criterion]
            while len(terms := np.flatnonzero(model & ~problem.keep & ~(model @ problem.needs))[::-1]):
                smaller = model & (np.arange(len(model)) != terms[:, None])
                _, rank = problem.fit(np.full(len(terms), sample), smaller)
                if not len(redundant := terms[rank == self.size[sample, criterion]]):
                    break
                model[redundant[problem.widths[redundant].argmax()]] = False

    def ceilings(self) -> Floats:
        """(samples, criteria, sizes): a model with a higher RSS at that size cannot take over."""
        problem = self.problem
        value = np.minimum(self.value, 1e300)[:, :, None]
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ceiling = np.minimum((value - problem.offset) / problem.scale, 2)
            slack = np.minimum(_tie(value, problem.scale) / problem.scale, 1)
        # Every superset of a perfect fit ties with it, and none of them is preferred.
        larger = problem.by_terms | (np.arange(ceiling.shape[2]) > self.size[:, :, None])
        return np.where(ceiling >= PERFECT + np.where(larger, slack, -slack), ceiling + slack, -NEVER)
