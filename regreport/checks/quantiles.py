"""Does the target follow the family's distribution? If so, its quantile residuals are standard normal."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtrc, ndtri

from regreport.arrays import Floats, Ints
from regreport.checks.bell_curve import bell_tests, outside, qq, shape_of
from regreport.checks.evidence import TRIAL_ROWS, Evidence
from regreport.checks.verdicts import Limits, flagged
from regreport.checks.view import MAX_MARKS
from regreport.describe.bins import largest
from regreport.describe.weights import Weights
from regreport.design.row_sample import sample_rows
from regreport.families.family import Spread
from regreport.inference.fitted import FinalFit
from regreport.report.checks import SEVERITY, Check

DEVIATION = Limits(1.2, 1.6)  # either way from 1
LEAST_TAIL = 1e-15
GOLDEN = (5**0.5 - 1) / 2


class Scores(NamedTuple):
    """Quantile residuals, and the chance of as wide and of as narrow a spread."""

    rows: Ints
    values: Floats
    weights: Weights
    deviation: float
    p_wide: float
    p_narrow: float


def quantile_residuals(evidence: Evidence) -> Check:
    evidence.require_spare_rows()
    rows, scores, weights, deviation, p_wide, p_narrow = scores_of(evidence)
    centred = scores - np.average(scores, weights=weights.counts)
    shape = shape_of(centred, weights)
    tests = bell_tests(centred, shape, weights)
    p_value = next(iter(tests.values())).p_value or 0.0
    verdict, reason = shape.judge(p_value)
    p_spread = min(p_wide, p_narrow)
    spread = DEVIATION.grade(max(deviation, 1 / max(deviation, 1e-9)), p_spread)
    if flagged(spread) and SEVERITY[spread] >= SEVERITY[verdict]:
        verdict, reason, p_value = spread, "too_wide" if deviation > 1 else "too_narrow", p_spread
    size = shape._asdict() | outside(scores, weights) | {"deviation": deviation, "p_value": p_value}
    far = largest(np.abs(scores), MAX_MARKS)
    far = far[np.abs(scores[far]) > -ndtri(0.025 / len(scores))]
    numbers, first = np.unique(evidence.fitted.data.row_numbers[rows[far]], return_index=True)
    return Check(verdict, reason, tests, size, plots={"qq": qq(scores, weights, scores[far[first]], numbers)})


def scores_of(evidence: Evidence) -> Scores:
    if "quantile_scores" not in evidence.shared:
        fitted = evidence.views[0].residuals.fitted
        rows = sample_rows(len(fitted.data), TRIAL_ROWS)
        # A row that stands for many cases still has only one random place in its step.
        weights = Weights.as_sample(evidence.weights.take(rows).counts)
        values, cases = quantile_scores(fitted, rows), weights.cases(len(rows))
        squares, spare = float(weights.counted(values) @ values), fitted.df_resid / fitted.cases
        # The fit uses up degrees of freedom of the target's own variation, but none of the random part.
        p_wide, p_narrow = min(2 * chdtrc(cases, squares), 1), min(2 * chdtr(cases * spare, squares), 1)
        deviation = (squares / cases / (spare if squares < cases * spare else 1.0)) ** 0.5
        found = Scores(rows, values, weights, deviation, float(p_wide), float(p_narrow))
        evidence.shared["quantile_scores"] = found
    return evidence.shared["quantile_scores"]


def quantile_scores(fitted: FinalFit, rows: Ints) -> Floats:
    """Dunn and Smyth's (1996) randomised quantile residuals of these rows."""
    data, family = fitted.data.take(rows), fitted.family
    at = fitted.means[rows], data.sizes, Spread(fitted.scale, fitted.extra)
    chances = family.at_most(data.target.values, *at)
    if family.whole_numbers:
        below = family.at_most(data.target.values - 1, *at)
        chances = below + (chances - below) * _places(below + chances, data.weights)
    return ndtri(chances.clip(LEAST_TAIL, 1 - LEAST_TAIL))


def _places(keys: Floats, weights: Floats | None) -> Floats:
    """Uniform numbers, dealt out by the rows' own values so that their order in the file does not matter.

    They step by the golden ratio from a seeded start, and so are too even to raise an alarm themselves.
    """
    order = np.lexsort([*([] if weights is None else [weights]), keys.astype(np.float32)])
    places = np.empty(len(keys))
    places[order] = (np.random.default_rng(0).random() + GOLDEN * np.arange(len(keys))) % 1
    return places
