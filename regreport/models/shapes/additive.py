"""A penalised sum of curves, steps and pairs.

Each block's coefficients are drawn towards zero by a variance of its own, found by marginal likelihood
(MacKay's updates), so no inner folds are needed. Each round drops the blocks that have shrunk to nothing and
adds those that the residuals ask for. The last rounds are averaged, which steadies the choices.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.models.shapes.blocks import Block, Blocks
from regreport.models.shapes.problem import Problem, State, cross_products, factorise, inverted
from regreport.models.shapes.screen import Patterns, Screen, Side

ROUNDS = 4
AVERAGED = 3
UPDATES = 2  # of the variances, in each round
DESCENT_STEPS = 6
ADDED = 24  # blocks in each round
SHORTLIST = 24  # pairs
WORK = 1.6e9  # rows * width ** 2; least squares, which reuses its cross-products, gets three times as much
WIDTHS = 150, 700
# The score that a block needs. Steps and pairs are the best of many, so they need more.
LEAST_SCORE = {"step": 4.5, "pair": -2.0, "corner": 7.0}
LEAST_BAND_SCORE = 3.0
POOLING = 2.0  # degrees of freedom with which a variance is drawn to that of its kind,
CHOSEN_POOLING = 1.5  # and the same for blocks that were chosen for their large effect,
CHOICE_COST = 3.0  # which are also charged this many for the choice
LEAST_FREEDOM = 0.05  # degrees, to stay in the model
LARGEST_VARIANCE, FIRST_VARIANCE = 3.0, 0.1  # as shares of the null deviance
FALSE_ALARMS = 0.1  # the chance of going on with a table that holds nothing but lines
NEGLIGIBLE = 0.002  # score for each row
KINDS = ("line", "gap", "slow", "quick", "fine", "levels", "step", "pair", "corner")
UNCHOSEN = 3  # the first kinds are in the model from the start


class AdditiveFit(NamedTuple):
    intercept: Floats  # (outputs,), turned
    coefficients: dict[Block, Floats]  # (outputs, width) each
    linear: Floats  # (outputs, rows)
    freedom: float  # effective parameters for each output


class Growing:
    """The model of one training set. Column 0 is the intercept."""

    def __init__(self, problem: Problem, blocks: Blocks) -> None:
        self.problem, self.source = problem, blocks
        self.coefficients, self.state = problem.null
        self.total = max(self.state.deviance / problem.rows / problem.outputs, 1e-12)
        self.blocks: list[Block] = []
        self.matrix = np.ones((1, len(problem.weights)))
        self.gram = cross_products(self.matrix, self.state.weights)
        self.owner = np.empty(0, dtype=np.int64)
        self.variances = self.freedom = np.empty(0)
        work = WORK * (3 if problem.family.least_squares else 1)
        self.room = int(np.clip(np.sqrt(work / len(problem.weights)), *WIDTHS))

    def renew(self, offers: list[Block], share: float = 1.0) -> int:
        """Drops idle blocks, and adds as many offers as fit in a share of the room."""
        stays = self.freedom > LEAST_FREEDOM
        columns = np.flatnonzero(np.append(True, stays[self.owner]))
        free, added = share * self.room - len(columns), []
        for block in offers:
            if self.source.width(block) <= free:
                added.append(block)
                free -= self.source.width(block)
        self.blocks = [block for block, kept in zip(self.blocks, stays, strict=True) if kept] + added
        self.owner = np.repeat(np.arange(len(self.blocks)), [self.source.width(b) for b in self.blocks])
        self.matrix = np.concatenate([self.matrix[columns], *map(self.source.values, added)])
        new, kept = self.matrix[len(columns) :], len(columns)
        coefficients = np.zeros((self.problem.outputs, len(self.matrix)))
        coefficients[:, :kept] = self.coefficients[:, columns]
        self.coefficients, self.state = (
            coefficients,
            self.problem.at(coefficients @ self.matrix, self.state.extra),
        )
        weighted = new * self.state.weights
        if self.problem.family.least_squares:
            gram = np.empty((len(self.matrix),) * 2)
            gram[:kept, :kept], gram[kept:] = self.gram[columns][:, columns], weighted @ self.matrix.T
            gram[:kept, kept:] = gram[kept:, :kept].T
            self.gram = gram
        else:
            self.gram = cross_products(self.matrix, self.state.weights)
        owner = self.owner[kept - 1 :] - stays.sum()
        pulls = np.bincount(owner, ((self.state.residuals @ new.T) ** 2).mean(axis=0), len(added))
        first = 2 * pulls / (np.bincount(owner, self.gram.diagonal()[kept:] ** 2, len(added)) + 1e-12)
        self.variances = np.append(
            self.variances[stays], first.clip(1e-6 * self.total, FIRST_VARIANCE * self.total)
        )
        self.freedom = np.append(self.freedom[stays], np.zeros(len(added)))
        return len(added)

    def settle(self, updates: int) -> None:
        """Alternates between the coefficients and their variances, and ends with the coefficients."""
        problem, count = self.problem, len(self.blocks)
        kinds = np.array([KINDS.index(block.kind) for block in self.blocks], dtype=np.int64)
        for update in range(updates + 1):
            dispersion = problem.dispersion(self.state, 1 + self.freedom.sum())
            penalties = np.append(0.0, dispersion / self.variances[self.owner])
            lower = factorise(self.gram, penalties)
            self.coefficients, self.state = problem.descend(
                self.matrix, penalties, lower, self.coefficients, self.state, DESCENT_STEPS
            )
            if update < updates:
                used = 1 - penalties * (inverted(lower) ** 2).sum(axis=0)
                self.freedom = np.bincount(self.owner, used[1:], count).clip(1e-9)
                squares = np.bincount(self.owner, (self.coefficients[:, 1:] ** 2).mean(axis=0), count)
                variances = _variances(squares, self.freedom, kinds, problem.outputs)
                self.variances = variances.clip(1e-12 * self.total, LARGEST_VARIANCE * self.total)

    def fit(self) -> AdditiveFit:
        own = np.split(self.coefficients[:, 1:], np.flatnonzero(np.diff(self.owner)) + 1, axis=1)
        coefficients = dict(zip(self.blocks, own, strict=False))
        return AdditiveFit(self.coefficients[:, 0], coefficients, self.state.linear, 1 + self.freedom.sum())


def fit_additive(
    problem: Problem, blocks: Blocks, screen: Screen, with_pairs: bool, may_decline: bool
) -> AdditiveFit | None:
    """None, if it may decline and straight lines leave nothing to find."""
    model, axes = Growing(problem, blocks), screen.axes
    patterns = screen.of(model.state)
    lines = [
        Block("line", (Side(axis),)) for axis in np.argsort(-patterns.bands["line"], kind="stable").tolist()
    ]
    gaps = [Block("gap", (Side(index),)) for index, axis in enumerate(axes) if _has_gaps(blocks, index)]
    model.renew(lines + gaps, share=0.5)
    model.settle(UPDATES)
    patterns = screen.of(model.state)
    seasonal = any(
        axes[b.sides[0].axis].part.season and used > 1
        for b, used in zip(model.blocks, model.freedom, strict=True)
    )
    if may_decline and not seasonal and not _worth_going_on(patterns, problem, with_pairs):
        return None
    bending = np.argsort(-patterns.bands["slow"], kind="stable").tolist()
    model.renew(
        [Block("slow", (Side(i),)) for i in bending if screen.numeric[i] and axes[i].size > 2], share=0.7
    )
    model.settle(UPDATES)
    fits = [model.fit()]
    for _ in range(ROUNDS - 1):
        present = set(model.blocks)
        offers = sorted(_offers(screen, model.state, with_pairs), reverse=True)
        if not model.renew([block for _, block in offers if block not in present][:ADDED]):
            break
        model.settle(UPDATES)
        fits.append(model.fit())
    return _averaged(fits[-AVERAGED:] if len(fits) > AVERAGED else fits[1:] or fits)


def _has_gaps(blocks: Blocks, index: int) -> bool:
    axis = blocks.axes[index]
    return axis.knots is not None and axis.piece.max() == axis.size


def _variances(squares: Floats, freedom: Floats, kinds: np.ndarray, outputs: int) -> Floats:
    own = np.log(squares / freedom + 1e-30)
    typical = np.exp(np.bincount(kinds, freedom * own)[kinds] / np.bincount(kinds, freedom)[kinds])
    chosen = kinds >= UNCHOSEN
    pooling = np.where(chosen, CHOSEN_POOLING, POOLING) / outputs
    charge = chosen * CHOICE_COST * np.minimum(freedom, 1) / outputs
    return (squares + pooling * typical) / (freedom + pooling + charge)


def _worth_going_on(patterns: Patterns, problem: Problem, with_pairs: bool) -> bool:
    count = len(patterns.screen.axes)
    curves = max(scores.max() for band, scores in patterns.bands.items() if band != "line")
    tried = [(curves, count), (patterns.steps[0].max(), 8 * count)]
    tried += [(score, count**2 / 2) for score, _, _ in (patterns.pairs(1) if with_pairs else ())]
    # A score is a bound, and about 3 under -2 log p.
    return any(
        score > max(2 * np.log(tries / FALSE_ALARMS) - 1, NEGLIGIBLE * problem.rows) for score, tries in tried
    )


def _offers(screen: Screen, state: State, with_pairs: bool) -> Iterator[tuple[float, Block]]:
    """Blocks, each with the margin by which it passes."""
    patterns = screen.of(state)
    for band, scores in patterns.bands.items():
        for axis in np.flatnonzero(scores > LEAST_BAND_SCORE).tolist():
            yield scores[axis] - LEAST_BAND_SCORE, Block(band, (Side(axis),))
    scores, places = patterns.steps
    for axis in np.flatnonzero(scores > LEAST_SCORE["step"]).tolist():
        yield scores[axis] - LEAST_SCORE["step"], Block("step", (Side(axis, int(places[axis]), True),))
    crowd = np.log(len(screen.axes) ** 2 / 2) / 2
    for score, first, second in patterns.pairs(SHORTLIST) if with_pairs else ():
        if (margin := score - LEAST_SCORE["pair"] - crowd) > 0:
            yield margin, Block("pair", (Side(first), Side(second)))
        if score > crowd and screen.axes[first].size * screen.axes[second].size > 4:
            score, *sides = patterns.corner(first, second)
            if (margin := score - LEAST_SCORE["corner"] - crowd) > 0:
                yield margin, Block("corner", tuple(sides))


def _averaged(fits: list[AdditiveFit]) -> AdditiveFit:
    """Later rounds count for more."""
    shares = np.arange(1, len(fits) + 1) / sum(range(len(fits) + 1))
    coefficients: dict[Block, Floats] = {}
    for share, fit in zip(shares, fits, strict=True):
        for block, own in fit.coefficients.items():
            coefficients[block] = coefficients.get(block, 0.0) + share * own
    intercept, linear, freedom = (
        np.average([getattr(fit, name) for fit in fits], axis=0, weights=shares)
        for name in ("intercept", "linear", "freedom")
    )
    return AdditiveFit(intercept, coefficients, linear, float(freedom))
