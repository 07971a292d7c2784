"""How well probabilities match the shares that happen."""

import numpy as np
from scipy.special import logit

from regreport.arrays import Bools, Floats
from regreport.describe.bins import wilson
from regreport.families.family import Observed
from regreport.families.softmax import Logistic
from regreport.report.plots import Curve, Number, Panel
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.penalties import Subset


def pooled_events(codes: Floats, probabilities: Floats) -> tuple[Bools, Floats]:
    """Outcomes and their forecasts: of the event, or of every class in turn. Rows with NaN are skipped."""
    known = ~np.isnan(probabilities[:, 0])
    classes = np.arange(1 if probabilities.shape[1] == 2 else 0, probabilities.shape[1])
    return (codes[known, None] == classes).ravel(), probabilities[known][:, classes].ravel()


def calibration_bins(events: Bools, chances: Floats, weights: Floats | None = None) -> Panel:
    """Observed against predicted share in bins of equal size, with Wilson intervals."""
    bins = int(np.clip(len(events) // 25, 2, 10))
    edges = np.quantile(chances, np.arange(1, bins) / bins)
    if edges[-1] < chances.max() / 2:  # a rare event: split the top bin, where decisions are made
        edges = np.append(edges, [e for e in (0.2, 0.4, 0.6) if e > edges[-1] and (chances > e).sum() >= 25])
    which = np.searchsorted(np.unique(edges), chances)
    weights = np.ones(len(events)) if weights is None else weights
    sums = np.array([np.bincount(which, weights * values) for values in (1.0, chances, events, weights)])
    counts, expected, hits, squares = sums[:, sums[0] > 0]
    predicted, worth = expected / counts, counts / squares  # unequal weights leave fewer rows' worth
    observed, low, high = wilson(np.minimum(hits, counts) * worth, counts * worth)
    return Panel(x=predicted.tolist(), y=observed, curve=Curve(predicted.tolist(), observed, low, high))


def calibration_slope(events: Bools, chances: Floats, weights: Floats | None = None) -> tuple[Number, Number]:
    """The slope of the outcome on the forecast log-odds, and its standard error. Under 1 overstates."""
    log_odds = logit(np.clip(chances, 1e-9, 1 - 1e-9))
    if log_odds.std() < 0.05:
        return None, None
    counts = np.ones(len(events)) if weights is None else weights * weights.sum() / (weights @ weights)
    matrix = np.vstack([np.ones_like(log_odds), log_odds]).T
    loss = Likelihood(WeightedProducts(matrix), Logistic(2), Observed(events[None] * 1.0), counts[None])
    only = np.array([0])
    beta, _, separated = loss.minimise(only, Subset(np.ones((1, 2), dtype=bool)), np.array([[0.0, 1.0]]))
    if separated[0]:
        return None, None
    return float(beta[0, 1]), float(np.sqrt(np.linalg.pinv(loss.derivatives(only, beta)[2][0])[1, 1]))
