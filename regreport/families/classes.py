"""What the families of classes share: their predictions are probabilities, judged by log loss."""

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.families.family import Family
from regreport.report.plots import Number

LEAST_CHANCE = 1e-15


class Classes(Family):
    loss_per_deviance = 0.5

    def error_sums(
        self, target: Floats, predicted: Floats, sizes: Floats | None, weights: Floats | None
    ) -> tuple[Floats, Floats]:
        right = predicted[np.arange(len(target)), target.astype(np.int64)]
        losses = -np.log(np.maximum(right, LEAST_CHANCE))
        # Two classes: the usual Brier score counts the event's error only.
        brier = ((predicted**2).sum(axis=-1) - 2 * right + 1) / (2 if self.classes == 2 else 1)
        rows = len(target)
        if weights is not None:
            losses, brier, rows = losses * weights, brier * weights, weights.sum()
        area = mean_auc(target, predicted, weights)
        return losses, np.array(
            [losses.sum(), brier.sum(), *((0, 0) if area is None else (area * rows, rows))]
        )

    def errors(self, sums: Floats, rows: float, variance: float) -> dict[str, Number]:
        return {
            "log_loss": float(sums[0] / rows),
            "brier": float(sums[1] / rows),
            "auc": float(sums[2] / sums[3]) if sums[3] else None,
        }


def auc(events: Bools, scores: Floats, weights: Floats | None = None) -> Number:
    """The chance that an event outranks a non-event, ties counting half."""
    if events.all() or not events.any():
        return None
    if weights is None:
        hits, others = np.sort(scores[events]), np.sort(scores[~events])
        shares, below = None, np.arange(len(others) + 1.0)
    else:
        order = np.argsort(scores[~events])
        hits, others = scores[events], scores[~events][order]
        shares, below = weights[events], np.append(0, weights[~events][order].cumsum())
    beaten = below[np.searchsorted(others, hits, "left")] + below[np.searchsorted(others, hits, "right")]
    return float(np.average(beaten, weights=shares) / (2 * below[-1]))


def mean_auc(codes: Floats, probabilities: Floats, weights: Floats | None = None) -> Number:
    """For more than two classes, the mean of each class against the rest."""
    classes = probabilities.shape[1]
    areas = [auc(codes == k, probabilities[:, k], weights) for k in range(1 if classes == 2 else 0, classes)]
    known = [area for area in areas if area is not None]
    return sum(known) / len(known) if known else None
