"""Ordered classes, by proportional odds.

Class k or a higher one has the log-odds `linear - cut[k]`. The first cut is zero, so that the intercept
stays an ordinary column; the extra parameters are the other cuts.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, logit

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.families.classes import Classes
from regreport.families.family import Derivatives, ExtraDerivatives, Observed, Response
from regreport.report.model import Link
from regreport.report.traits import Traits

FAR = 1e4  # stands in for the infinite cuts at both ends
GAP_RANGE = (
    1e-6,
    200.0,
)  # a class that a sample lacks would close up, and a separated one widen, without end


class Ordinal(Classes):
    name = "ordinal"
    traits = Traits("rank", "log_loss", "points", "odds")
    link = "cumulative"
    absorbs = False
    checks = (
        "linearity",
        "proportional_odds",
        "calibration",
        "independence",
        "multicollinearity",
        "influence",
        "events_per_parameter",
    )

    def scarcest(self, counts: Floats) -> tuple[int, float]:
        """All the classes share their slopes, so the most even split of the scale sets the limit."""
        higher = counts.sum() - counts.cumsum()[:-1]
        fewer = np.minimum(higher, counts.sum() - higher)
        return int(np.argmax(fewer)) + 1, float(fewer.max())

    def responses(self, data: Dataset, model: str | None = None) -> tuple[Response, ...]:
        return (Response(float(logit(np.average(data.target.values > 0, weights=data.weights)))),)

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        """A row's probability is reached * (1 - passed) * (1 - exp(-gap)), which loses no digits."""
        lower, upper, codes = _log_odds(linear, observed, extra)
        reached, passed = expit(lower), expit(upper)
        room = np.log(-np.expm1(-np.diff(_cuts(extra))))[:, codes]
        deviance = 2 * (np.logaddexp(0, -lower) + np.logaddexp(0, upper) - room)
        curvature = reached * (1 - reached) + passed * (1 - passed)
        return Derivatives(deviance, (1 - reached - passed)[:, None], curvature[:, None])

    def first_extra(self, observed: Observed) -> Floats:
        counts = np.bincount(observed.values[0].astype(np.intp), minlength=self.classes) + 1e-3
        cuts = logit(counts.cumsum()[:-1] / counts.sum())
        return cuts[1:] - cuts[0]

    def extra_derivatives(
        self, linear: Floats, observed: Observed, extra: Floats, weights: Floats
    ) -> ExtraDerivatives:
        lower, upper, codes = _log_odds(linear, observed, extra)
        reached, passed = expit(lower), expit(upper)
        own = np.arange(2, self.classes)[:, None]
        above, below = (codes == own) * 1.0, (codes == own - 1) * 1.0  # the rows on each side of a cut
        push = 1 / np.expm1(np.minimum(np.diff(_cuts(extra)), 500))
        score = (reached - 1 - push[:, codes])[:, None] * above + (passed + push[:, codes])[:, None] * below
        cross = -(reached * (1 - reached))[:, None] * above - (passed * (1 - passed))[:, None] * below
        counts = weights @ (codes[:, None] == np.arange(self.classes))
        widths = np.diff(np.eye(self.classes + 1)[:, 2:-1], axis=0)  # each class's gap, from the cuts
        information = widths.T * (counts * push * (1 + push))[:, None] @ widths
        information += (1e-9 - np.einsum("per,pr->pe", cross, weights))[:, None] * np.eye(len(own))
        return ExtraDerivatives(score, cross, information)

    def moved_extra(self, extra: Floats, step: Floats) -> Floats:
        gaps, change = np.diff(extra, prepend=0), np.diff(step, prepend=0)
        return np.clip(gaps + np.clip(change, -0.7 * gaps, 1 + gaps), *GAP_RANGE).cumsum(axis=-1)

    def cut_points(self, labels: list[str]) -> list[str]:
        return [f"{low}|{high}" for low, high in pairwise(labels)]

    def mean(self, linear: Floats, extra: Floats, link: Link | None = None) -> Floats:
        return -np.diff(self.effect_scale(linear, extra), append=0)

    def effect_scale(self, linear: Floats, extra: Floats) -> Floats:
        """The probability of each class or a higher one."""
        return expit(linear - np.concatenate([[-np.inf, 0], extra]))

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        slopes = matrix.iloc[:, 1:] if hasattr(matrix, "iloc") else matrix[:, 1:]
        known = np.concatenate([start[0, 1:], -start[0, :1], np.log(np.diff(extra, prepend=0))])
        return OrderedModel(data.target.values, slopes, distr="logit").fit(known, "newton", 5, disp=False)

    def statsmodels_serves(self, data: Dataset) -> bool:
        return False  # it differentiates numerically, and takes no weights


def _cuts(extra: Floats) -> Floats:
    """(problems, classes + 1)"""
    ends = np.ones((len(extra), 1))
    return np.hstack([-FAR * ends, 0 * ends, extra, FAR * ends])


def _log_odds(linear: Floats, observed: Observed, extra: Floats) -> tuple[Floats, Floats, Ints]:
    """(problems, rows): of reaching each row's class, and of passing it; and the rows' classes."""
    cuts, codes = _cuts(extra), observed.values[0].astype(np.intp)
    index = linear[:, 0] + observed.offset
    return index - cuts[:, codes], index - cuts[:, codes + 1], codes
