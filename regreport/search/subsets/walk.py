"""Local search, for the criteria that the tree could not prove within its budget."""

from itertools import count, cycle

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.search.subsets.incumbents import Incumbents
from regreport.search.subsets.problem import PERFECT, Problem
from regreport.search.subsets.work import step_cost
from regreport.solvers.sweep import sweep

DRIFT = 1e-9  # repeated sweeps blur a zero pivot, so the walk is warier of aliasing than the exact fit
TENURES = (5, 12, 8, 20)  # steps for which a flip may not be undone; varied, so that the walk cannot cycle
PATIENCE = 8  # steps for each term without a gain, after which a walk ends


class Tableau:
    """A sample's cross-products, swept on the columns of one model."""

    def __init__(self, problem: Problem, sample: int) -> None:
        self.problem = problem
        self.matrix = problem.gram[sample].copy(order="F")
        self.matrix[-1] *= problem.target_scale[sample]
        self.matrix[:, -1] *= problem.target_scale[sample]
        self.inside = np.zeros(len(problem.keep), bool)
        self.swept = np.zeros(len(problem.owner), bool)
        self.spent = 0.0
        # Terms are scored in stacks, padded to a power of two so that there are few stacks.
        padded = 2 ** np.ceil(np.log2(problem.widths)).astype(int)
        self.stacks = []
        for width in np.unique(padded[padded > 1]):
            terms = np.flatnonzero(padded == width)
            real = np.arange(width) < problem.widths[terms, None]
            self.stacks.append((terms, (problem.firsts[terms, None] + np.arange(width)) * real, real))

    @property
    def rss(self) -> float:
        return float(self.matrix[-1, -1])

    def flip(self, terms: Bools | int) -> None:
        """Add those of the terms that are out, and drop those that are in."""
        self.inside[terms] ^= True
        wanted = self.inside[self.problem.owner]
        leaving = np.flatnonzero(self.swept & ~wanted)
        if leaving.size:
            sweep(self.matrix, leaving, -1.0, 0.0)
            self.swept[leaving] = False
        # This also takes in columns that were aliased with the ones that just left.
        entering = np.flatnonzero(wanted & ~self.swept & (self.matrix.diagonal()[:-1] > DRIFT))
        if entering.size:
            self.swept[entering] = sweep(self.matrix, entering, 1.0, DRIFT)
        self.spent += step_cost(len(wanted), len(leaving) + len(entering), len(self.stacks))

    def neighbours(self) -> tuple[Floats, Ints, Bools]:
        """For each term, the RSS and rank after flipping it, and whether that leaves a valid model."""
        problem, diagonal = self.problem, self.matrix.diagonal()[:-1]
        moving = np.where(self.inside[problem.owner], self.swept, diagonal > DRIFT)
        border, sign = self.matrix[:-1, -1] * moving, np.where(self.inside, -1, 1)
        change = (np.square(border) / (np.abs(diagonal) + PERFECT))[problem.firsts]
        for terms, columns, real in self.stacks:
            used = real & moving[columns]
            blocks = self.matrix[columns[:, :, None], columns[:, None, :]] * sign[terms, None, None]
            blocks *= used[:, :, None] & used[:, None, :]
            diagonals = np.einsum("nii->ni", blocks)
            diagonals += DRIFT * (1 + np.abs(diagonals))
            side = (border[columns] * used)[:, :, None]
            change[terms] = (side * np.linalg.solve(blocks, side)).sum((1, 2))
        rank = self.swept.sum() + sign * np.add.reduceat(moving, problem.firsts, dtype=np.int64)
        valid = ~(problem.keep & self.inside)
        if problem.hierarchical:
            valid &= np.where(self.inside, ~(self.inside @ problem.needs), ~(problem.needs @ ~self.inside))
        return self.rss - sign * change, rank, valid


def tabu_search(best: Incumbents, sample: int, criteria: Ints, budget: float) -> None:
    """From each criterion's incumbent, keep taking the best flip that undoes no recent one, uphill too."""
    problem = best.problem
    tableau = Tableau(problem, sample)
    criteria = criteria[np.argsort(best.size[sample, criteria], kind="stable")]
    for done, criterion in enumerate(criteria):
        difference = tableau.inside ^ best.inside[sample, criterion]
        if tableau.spent + step_cost(len(problem.owner), difference @ problem.widths, 0) > budget:
            return
        tableau.flip(difference)
        limit = tableau.spent + (budget - tableau.spent) / (len(criteria) - done)
        scale, offset = problem.scale[sample, criterion], problem.offset[sample, criterion]
        lowest, found, gained = best.value[sample, criterion], None, 0
        barred = np.zeros(len(problem.keep), np.int64)
        for step in count():
            rss, rank, valid = tableau.neighbours()
            values = np.maximum(rss, PERFECT) * scale[rank] + offset[rank]
            values[~valid | ((barred > step) & (values >= lowest - PERFECT * scale[rank]))] = np.inf
            term = int(values.argmin())
            if tableau.spent > limit or values[term] == np.inf or step > gained + PATIENCE * len(barred):
                break
            tableau.flip(term)
            barred[term] = step + 1 + min(TENURES[step // 23 % len(TENURES)], len(barred) // 3)
            size = tableau.swept.sum()
            value = max(tableau.rss, PERFECT) * scale[size] + offset[size]
            if value < lowest - PERFECT * scale[size]:
                lowest, found, gained = value, tableau.inside.copy(), step
        if found is not None:
            best.offer(np.array([sample]), found[None])


def sweep_sizes(best: Incumbents, budget: float) -> None:
    """Go from the smallest model to the largest and back, in strides that also go some steps the other way.

    The first ascent ignores the budget, because every size needs a model.
    """
    problem, spent = best.problem, 0.0
    for back in range(8):
        tableau = Tableau(problem, 0)
        tableau.flip(problem.keep)
        for rising in (True, False):
            met: dict[int, tuple[float, Bools]] = {}
            for adding in cycle([rising] * (back + 1) + [not rising] * back):
                size = int(tableau.inside.sum())
                if size not in met or tableau.rss < met[size][0]:
                    met[size] = tableau.rss, tableau.inside.copy()
                rss, _, valid = tableau.neighbours()
                moves = np.flatnonzero(valid & (tableau.inside != adding))
                if not len(moves) or (spent + tableau.spent > budget and (back or not rising)):
                    break
                tableau.flip(int(moves[rss[moves].argmin()]))
            fits, models = map(np.array, zip(*met.values(), strict=True))
            best.record(np.zeros(len(met), np.int64), models, fits, models.sum(1))
        spent += tableau.spent
        if spent > budget:
            return
