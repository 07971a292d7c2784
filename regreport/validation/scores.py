"""How good predictions are."""

import numpy as np
from scipy.special import logit

from regreport.arrays import Bools, Floats, Ints
from regreport.report.plots import Curve, Number, Panel
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.penalties import Subset

LEAST_CHANCE = 1e-15
Z95 = 1.959963984540054


def row_losses(target: Floats, predictions: Floats, classes: bool) -> tuple[Floats, Floats]:
    """Squared and absolute error for (..., rows); log loss and Brier score for (..., rows, classes)."""
    if not classes:
        error = np.abs(predictions - target)
        return error**2, error
    right = predictions[..., np.arange(len(target)), target.astype(np.int64)]
    squared = (predictions**2).sum(axis=-1) - 2 * right + 1
    # Two classes: the usual Brier score counts the event's error only.
    return -np.log(np.maximum(right, LEAST_CHANCE)), squared / (2 if predictions.shape[-1] == 2 else 1)


def score(target: Floats, predictions: Floats) -> dict[str, Number]:
    """rmse, mae and r2 of (rows,) predictions; log_loss, brier and auc of (rows, classes) probabilities."""
    classes = predictions.ndim == 2
    first, second = (float(losses.mean()) for losses in row_losses(target, predictions, classes))
    if classes:
        return {"log_loss": first, "brier": second, "auc": mean_auc(target, predictions)}
    variance = float(target.var())
    return {"rmse": first**0.5, "mae": second, "r2": 1 - first / variance if variance else None}


def auc(events: Bools, scores: Floats) -> Number:
    """The chance that an event outranks a non-event, ties counting half."""
    hits, others = np.sort(scores[events]), np.sort(scores[~events])
    if not len(hits) or not len(others):
        return None
    ranks = np.searchsorted(others, hits, "left").sum() + np.searchsorted(others, hits, "right").sum()
    return float(ranks / (2 * len(hits) * len(others)))


def mean_auc(codes: Floats, probabilities: Floats) -> Number:
    """For more than two classes, the mean of each class against the rest."""
    classes = probabilities.shape[1]
    areas = [auc(codes == k, probabilities[:, k]) for k in range(1 if classes == 2 else 0, classes)]
    known = [area for area in areas if area is not None]
    return sum(known) / len(known) if known else None


def pooled_events(codes: Floats, probabilities: Floats) -> tuple[Bools, Floats]:
    """Outcomes and their forecasts: of the event, or of every class in turn. Rows with NaN are skipped."""
    known = ~np.isnan(probabilities[:, 0])
    classes = np.arange(1 if probabilities.shape[1] == 2 else 0, probabilities.shape[1])
    return (codes[known, None] == classes).ravel(), probabilities[known][:, classes].ravel()


def calibration_bins(events: Bools, chances: Floats) -> Panel:
    """Observed against predicted share in bins of equal size, with Wilson intervals."""
    bins = int(np.clip(len(events) // 25, 2, 10))
    edges = np.quantile(chances, np.arange(1, bins) / bins)
    if edges[-1] < chances.max() / 2:  # a rare event: split the top bin, where decisions are made
        edges = np.append(edges, [e for e in (0.2, 0.4, 0.6) if e > edges[-1] and (chances > e).sum() >= 25])
    which = np.searchsorted(np.unique(edges), chances)
    counts = np.bincount(which)
    used = counts > 0
    n = counts[used]
    predicted = np.bincount(which, chances)[used] / n
    observed, low, high = wilson(np.bincount(which, events)[used], n)
    return Panel(x=predicted.tolist(), y=observed, curve=Curve(predicted.tolist(), observed, low, high))


def wilson(hits: Floats | Ints, counts: Floats | Ints) -> list:
    """The shares, then the low and high ends of their Wilson intervals."""
    middle = (hits + Z95**2 / 2) / (counts + Z95**2)
    half = Z95 * np.sqrt(hits * (counts - hits) / counts + Z95**2 / 4) / (counts + Z95**2)
    return np.clip([hits / counts, middle - half, middle + half], 0, 1).tolist()


def calibration_slope(events: Bools, chances: Floats) -> tuple[Number, Number]:
    """The slope of the outcome on the forecast log-odds, and its standard error. Under 1 overstates."""
    log_odds = logit(np.clip(chances, 1e-9, 1 - 1e-9))
    if log_odds.std() < 0.05:
        return None, None
    matrix = np.vstack([np.ones_like(log_odds), log_odds]).T
    loss = Likelihood(WeightedProducts(matrix), events[None].astype(float), np.ones((1, len(events))))
    only = np.array([0])
    beta, _, separated = loss.minimise(only, Subset(np.ones((1, 2), dtype=bool)), np.array([[0.0, 1.0]]))
    if separated[0]:
        return None, None
    return float(beta[0, 1]), float(np.sqrt(np.linalg.pinv(loss.derivatives(only, beta)[2][0])[1, 1]))
