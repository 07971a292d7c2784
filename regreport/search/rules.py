"""How a move is judged. A lower score is better, and a negative one qualifies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaln, gammaincc, gammaln

from regreport.arrays import Bools, Floats

UNDERFLOW = 1e-280
CERTAIN = 1e300
MANY_TERMS, LEADERS = 200, 4
Misfit = Callable[[Floats, Floats], Floats]  # from deviance and rows to minus twice the log-likelihood


class Moves(NamedTuple):
    """Adding or dropping each term. Arrays broadcast to (samples, terms)."""

    adding: Bools
    before: Floats  # deviance
    after: Floats
    df: Floats  # the rank that the term adds, or takes with it
    rank: Floats  # of the model before the move, intercepts included
    rows: Floats
    estimates_dispersion: bool

    def log_p(self) -> Floats:
        """Of the partial F or likelihood-ratio test. Logs keep overwhelming terms in order."""
        small = np.where(self.adding, self.after, self.before)
        large = np.maximum(np.where(self.adding, self.before, self.after), small)
        half_df = np.maximum(self.df, 1) / 2
        if not self.estimates_dispersion:
            return log_chi2_tail(large - small, 2 * half_df)
        residual_df = np.maximum(self.rows - self.rank - self.df * self.adding, 1)
        return log_beta(small / large, residual_df / 2, half_df)


def penalty(criterion: str, rows: Floats) -> Floats:
    return np.log(rows) if criterion == "bic" else np.full_like(rows, 2.0)


@dataclass(frozen=True)
class ByCriterion:
    criterion: str
    misfit: Misfit
    surcharge: float = 0.0  # on each parameter
    drops_first = False

    def score(self, moves: Moves, allowed: Bools) -> Floats:
        before, after = (self.misfit(deviance, moves.rows) for deviance in (moves.before, moves.after))
        cost = (penalty(self.criterion, moves.rows) + self.surcharge) * np.where(
            moves.adding, moves.df, -moves.df
        )
        return _settle_empty_moves(after - before + cost, moves, allowed)


@dataclass(frozen=True)
class ByPValue:
    enter: float
    stay: float
    drops_first = True

    def score(self, moves: Moves, allowed: Bools) -> Floats:
        if allowed.shape[1] <= MANY_TERMS:
            log_p = moves.log_p()
        else:
            allowed, log_p = allowed & _leading(moves, allowed), np.zeros(allowed.shape)
            some = (np.broadcast_to(part, allowed.shape)[allowed] for part in moves[:-1])
            log_p[allowed] = Moves._make([*some, moves.estimates_dispersion]).log_p()
        score = np.where(moves.adding, log_p - np.log(self.enter), np.log(self.stay) - log_p)
        return _settle_empty_moves(score, moves, allowed)


Rule = ByCriterion | ByPValue


def _leading(moves: Moves, allowed: Bools) -> Bools:
    """Tail probabilities are slow, and among additions of one df only the largest gains can win."""
    leading = ~moves.adding
    for df in np.unique(moves.df):
        after = np.where(allowed & moves.adding & (moves.df == df), moves.after, np.inf)
        leading = leading | (after < np.inf) & (
            after <= np.partition(after, LEADERS, axis=1)[:, LEADERS, None]
        )
    return leading


def _settle_empty_moves(score: Floats, moves: Moves, allowed: Bools) -> Floats:
    """As in R's step(), a term that adds no rank never enters, and the last such term leaves first."""
    if not moves.df.all():
        last_first = -CERTAIN * (1 + np.arange(score.shape[1]) / score.shape[1])
        score = np.where(moves.df > 0, score, np.where(moves.adding, np.inf, last_first))
    return np.where(allowed, score, np.inf)


def log_beta(x: Floats, a: Floats, b: Floats) -> Floats:
    """The log of the regularised incomplete beta function, also where that underflows."""
    tail = betainc(a, b, x)
    result = np.log(np.maximum(tail, UNDERFLOW))
    if (far := tail < UNDERFLOW).any():
        x, a, b = (np.broadcast_to(value, far.shape)[far] for value in (x, a, b))
        leading = a * np.log(x) + b * np.log1p(-x) - np.log(a) - betaln(a, b)
        result[far] = leading - np.log1p(-x * (a + b) / (a + 1))
    return result


def log_chi2_tail(statistic: Floats, df: Floats) -> Floats:
    tail = gammaincc(df / 2, statistic / 2)
    result = np.log(np.maximum(tail, UNDERFLOW))
    if (far := tail < UNDERFLOW).any():
        x, a = (np.broadcast_to(value / 2, far.shape)[far] for value in (statistic, df))
        result[far] = (a - 1) * np.log(x) - x - gammaln(a) - np.log1p(-(a - 1) / x)
    return result
