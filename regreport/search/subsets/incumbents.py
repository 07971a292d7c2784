"""The best model so far for each sample and criterion, and the RSS that it takes to match it."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.problem import PERFECT, Problem

TIE = 1e-13  # RSS values closer than this, as a share of the total, are equal
NEVER = 1e9  # stands for infinity in sums of RSS, which itself is at most 1


class Incumbents:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        shape = problem.scale.shape[:2]
        self.inside = np.tile(problem.keep, (*shape, 1))
        self.value = np.full(shape, np.inf)
        self.size = np.zeros(shape, np.int64)
        self.version = 0  # counts changes, so that what is derived from the incumbents can be kept

    def offer(self, sample: Ints, inside: Bools) -> None:
        """Fit valid models, and keep each for every criterion by which it is the best."""
        if len(sample):
            self.record(sample, inside, *self.problem.fit(sample, inside))

    def record(self, sample: Ints, inside: Bools, rss: Floats, size: Ints) -> None:
        """As `offer`, for models whose fit is known."""
        scale = self.problem.scale[sample, :, size]
        values = np.maximum(rss, PERFECT)[:, None] * scale + self.problem.offset[sample, :, size]
        lowest = self.value.copy()
        np.minimum.at(lowest, sample, values)
        model, criterion = np.nonzero((values <= lowest[sample] + TIE * scale) & (values < np.inf))
        if not len(model):
            return
        goal = sample[model], criterion
        # A holder that is not beaten outright joins the tie-break.
        holds = self.value[goal] <= lowest[goal] + TIE * scale[model, criterion]
        held = goal[0][holds], goal[1][holds]
        models = np.concatenate([inside[model], self.inside[held]])
        sizes = np.concatenate([size[model], self.size[held]])
        goals = np.concatenate([goal[0], held[0]]) * lowest.shape[1] + np.concatenate([goal[1], held[1]])
        order = np.lexsort((*np.packbits(~models, axis=1).T[::-1], models @ self.problem.widths, goals))
        winners = order[np.diff(goals[order], prepend=-1) > 0]
        won = np.divmod(goals[winners], lowest.shape[1])
        self.inside[won], self.size[won], self.value = models[winners], sizes[winners], lowest
        self.version += 1

    def ceilings(self) -> Floats:
        """(samples, criteria, sizes): a model with a higher RSS at that size cannot take over."""
        problem = self.problem
        room = np.minimum(self.value, np.finfo(float).max)[:, :, None] - problem.offset
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ceiling = np.minimum(room / problem.scale, 2) + TIE
        # Every superset of a perfect fit ties with it, and none of them is preferred.
        larger = problem.by_terms | (np.arange(ceiling.shape[2]) > self.size[:, :, None])
        return np.where(ceiling >= PERFECT + 2 * TIE * larger, ceiling, -NEVER)
