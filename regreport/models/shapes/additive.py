"""A penalised sum of curves, steps and pairs.

It starts from straight lines and slow bends. Each round drops the blocks that have shrunk to nothing and
adds those that the residuals ask for. The last rounds are averaged, which steadies the choices.
"""

from collections.abc import Iterator

import numpy as np

from regreport.arrays import Floats
from regreport.models.shapes.blocks import Block, Blocks
from regreport.models.shapes.growing import AdditiveFit, Growing
from regreport.models.shapes.problem import Problem
from regreport.models.shapes.screen import Patterns, Screen, Side

ROUNDS = 3
ADDED = 40  # blocks in each round
SHORTLIST = 24  # pairs
# The score that a block needs. A step or a corner is the best of many places, so it needs more.
LEAST_SCORE = {"step": 3.0, "pair": -2.0, "corner": 7.0}
LEAST_BAND_SCORE = 3.0
STRONG = 3.0  # a margin over that score. Weaker offers are taken only in the company of strong ones,
COMPANY = 3  # this many for each;
VENTURED, ROWS_PER_VENTURE = 12, 35  # and a few in the first round, as the rows allow
FALSE_ALARMS = 0.1  # the chance of going on with a table that holds nothing but lines
NEGLIGIBLE = 0.002  # score for each row


def fit_additive(
    problem: Problem, blocks: Blocks, screen: Screen, room: int, with_pairs: bool, may_decline: bool
) -> AdditiveFit | None:
    """None, if it may decline and straight lines leave nothing to find. `room` limits its columns."""
    model, axes = Growing(problem, blocks, room), screen.axes
    lines = [Block("line", (Side(index),)) for index in _ranked(screen.of(model.state).bands["line"])]
    blank = (i for i, axis in enumerate(axes) if axis.knots is not None and axis.piece.max() == axis.size)
    model.renew(lines + [Block("gap", (Side(index),)) for index in blank], share=0.6)
    model.settle()
    patterns = screen.of(model.state)
    if may_decline and not _has_season(model) and not _worth_going_on(patterns, problem, with_pairs):
        return None
    bending = (i for i in _ranked(patterns.bands["slow"]) if screen.numeric[i] and axes[i].size > 2)
    model.renew([Block("slow", (Side(index),)) for index in bending], share=0.75)
    model.settle()
    fits, ventured = [model.fit()], min(VENTURED, int(problem.rows) // ROWS_PER_VENTURE)
    for done in range(ROUNDS):
        present, offers = set(model.blocks), _offers(screen.of(model.state), with_pairs)
        ranked = sorted(((margin, block) for margin, block in offers if block not in present), reverse=True)
        strong = sum(margin > STRONG + NEGLIGIBLE * problem.rows / 2 for margin, _ in ranked)
        count = min((1 + COMPANY) * strong + (0 if done else ventured), ADDED)
        if not count or not model.renew([block for _, block in ranked[:count]]):
            break
        model.settle()
        fits.append(model.fit())
    return _averaged(fits[1:] or fits)


def _ranked(scores: Floats) -> list[int]:
    return np.argsort(-scores, kind="stable").tolist()


def _has_season(model: Growing) -> bool:
    axes = model.source.axes
    seasons = [bool(axes[block.sides[0].axis].part.season) for block in model.blocks]
    return bool((model.freedom[seasons] > 1).any())


def _worth_going_on(patterns: Patterns, problem: Problem, with_pairs: bool) -> bool:
    count = len(patterns.screen.axes)
    curves = max(scores.max() for band, scores in patterns.bands.items() if band != "line")
    tried: list[tuple[float, float]] = [(curves, count), (patterns.steps[0].max(), 8 * count)]
    tried += [
        (score, count**2 / 2) for score, _, _ in (patterns.pairs(1, 2 * np.log(count)) if with_pairs else ())
    ]
    # A score is a bound, and about 3 under -2 log p.
    return any(
        score > max(2 * np.log(tries / FALSE_ALARMS) - 1, NEGLIGIBLE * problem.rows) for score, tries in tried
    )


def _offers(patterns: Patterns, with_pairs: bool) -> Iterator[tuple[float, Block]]:
    """Blocks, each with the margin by which it passes."""
    screen = patterns.screen
    for band, scores in patterns.bands.items():
        for axis in np.flatnonzero(scores > LEAST_BAND_SCORE).tolist():
            yield scores[axis] - LEAST_BAND_SCORE, Block(band, (Side(axis),))
    scores, places = patterns.steps
    for axis in np.flatnonzero(scores > LEAST_SCORE["step"]).tolist():
        yield scores[axis] - LEAST_SCORE["step"], Block("step", (Side(axis, int(places[axis]), True),))
    crowd = np.log(len(screen.axes) ** 2 / 2) / 2
    least = max(LEAST_SCORE["pair"] + crowd, 0.0)
    for score, first, second in patterns.pairs(SHORTLIST, least) if with_pairs else ():
        yield score - least, Block("pair", (Side(first), Side(second)))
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
