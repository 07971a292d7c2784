"""From held-out probabilities to decisions."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Bools, Floats
from regreport.design.dataset import Column, Dataset
from regreport.design.row_sample import sample_rows
from regreport.families.classes import auc
from regreport.inference.equation import apply
from regreport.models.cross_validation import CrossValidation
from regreport.models.discriminant import discriminant_axes
from regreport.report.classification import Classification, ClassResult, Map, Tradeoff
from regreport.report.model import Equation
from regreport.report.plots import Curve, Number
from regreport.settings import Settings
from regreport.validation.scores import calibration_bins, calibration_slope, pooled_events

RARE = 0.15
CURVE_POINTS = 120
MAP_GRID = 40


def classification(
    cv: CrossValidation, held_out: Floats, scores: dict[str, Number], equation: Equation, with_lda: bool
) -> Classification:
    """`scores` are the model's cross-validated log_loss, brier and auc."""
    data, settings = cv.samples.table.data, cv.samples.settings
    known = ~np.isnan(held_out[:, 0])
    codes, chances = data.target.values[known], held_out[known]
    classes, weights = chances.shape[1], np.ones(len(codes)) if data.weights is None else data.weights[known]
    threshold = _threshold(settings)
    predicted = (chances[:, 1] >= threshold).astype(int) if classes == 2 else chances.argmax(axis=1)
    confusion = np.bincount(codes * classes + predicted, weights, classes**2).reshape(classes, classes)
    counts, called = confusion.sum(axis=1), confusion.sum(axis=0)
    per_class = {}
    for k, label in enumerate(data.summary.classes):
        hits, false_alarms = _running_counts(codes == k, chances[:, k], weights)
        per_class[label] = ClassResult(
            count=round(counts[k]),
            recall=float(confusion[k, k] / counts[k]) if counts[k] else None,
            precision=float(confusion[k, k] / called[k]) if called[k] else None,
            auc=scores["auc"]
            if classes == 2
            else auc(codes == k, chances[:, k], None if data.weights is None else weights),
            roc=_thinned(_share(np.append(0, false_alarms)), _share(np.append(0, hits))),
        )
    pooled = pooled_events(codes, chances)
    each = np.repeat(weights, len(pooled[0]) // len(codes))
    result = Classification(
        log_loss=scores["log_loss"],
        brier=scores["brier"],
        auc=scores["auc"],
        accuracy=float(np.trace(confusion) / counts.sum()),
        baseline_accuracy=float(counts.max() / counts.sum()),
        rare=is_rare(data.summary.class_counts),
        confusion=confusion.round().astype(int).tolist(),
        per_class=per_class,
        calibration=calibration_bins(*pooled, each),
        calibration_slope=calibration_slope(*pooled, each)[0],
        boundary=_boundary(data, equation),
        discriminant=_discriminant(cv) if with_lda and classes > 2 else None,
    )
    return _with_decisions(result, codes == 1, chances[:, 1], weights, settings) if classes == 2 else result


def is_rare(counts: Sequence[int]) -> bool:
    """Whether the smallest class is far below an even share. A numeric target has no classes."""
    return bool(counts) and min(counts) / sum(counts) < RARE * 2 / len(counts)


def _threshold(settings: Settings) -> float:
    """Expected cost is least when an event is called at odds of 1 to the cost ratio."""
    return settings.threshold or 1 / (1 + (settings.cost_ratio or 1.0))


def _with_decisions(
    result: Classification, events: Bools, chances: Floats, weights: Floats, settings: Settings
) -> Classification:
    hits, false_alarms = _running_counts(events, chances, weights)
    recall, precision = _share(hits), hits / (hits + false_alarms)
    thresholds = np.union1d(np.arange(101) / 100, _threshold(settings))
    places = np.searchsorted(thresholds, chances, "right")
    below = [
        _share(np.bincount(places, weights * side, len(thresholds) + 1).cumsum())[:-1]
        for side in (events, ~events)
    ]
    return replace(
        result,
        threshold=_threshold(settings),
        threshold_source="option"
        if settings.threshold
        else "cost_ratio"
        if settings.cost_ratio
        else "default",
        average_precision=float(np.diff(recall, prepend=0) @ precision),
        top_tenth=float(
            np.interp(weights.sum() / 10, np.append(0, hits + false_alarms), np.append(0, recall))
        ),
        precision_recall=_thinned(recall, precision),
        tradeoff=Tradeoff(thresholds.tolist(), below[0].tolist(), (1 - below[1]).tolist()),
    )


def _running_counts(events: Bools, chances: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Events and non-events at or above each distinct forecast, from the highest down."""
    order = np.argsort(-chances)
    last = np.flatnonzero(np.diff(chances[order], append=-1.0))
    return (weights * events)[order].cumsum()[last], (weights * ~events)[order].cumsum()[last]


def _share(counts: Floats) -> Floats:
    return counts / max(counts[-1], 1e-300)


def _thinned(x: Floats, y: Floats) -> Curve:
    """Points spaced evenly along the curve, so that its steep part keeps its shape."""
    length = np.cumsum(np.abs(np.diff(x, prepend=x[0])) + np.abs(np.diff(y, prepend=y[0])))
    kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], CURVE_POINTS)).clip(max=len(x) - 1))
    return Curve(x[kept].tolist(), y[kept].tolist())


def _boundary(data: Dataset, equation: Equation) -> Map | None:
    if len(data.columns) != 2 or data.absorbed or any(column.levels for column in data.columns.values()):
        return None
    first, second = data.columns.values()
    rows = sample_rows(len(data))
    rows = rows[~np.isnan(first.values[rows] + second.values[rows])]
    axes = []
    for column in (first, second):
        low, high = np.nanmin(column.values), np.nanmax(column.values)
        axes.append(np.linspace(low - (high - low) / 25, high + (high - low) / 25, MAP_GRID))
    plane = {
        c.name: Column(c.name, grid.ravel())
        for c, grid in zip((first, second), np.meshgrid(*axes), strict=True)
    }
    chances = np.asarray(apply(equation, data.summary, plane, MAP_GRID**2).probabilities)
    x, y, codes = (values[rows].tolist() for values in (first.values, second.values, data.target.values))
    grid = chances.T.reshape(-1, MAP_GRID, MAP_GRID).tolist()
    return Map(first.name, second.name, x, y, codes, axes[0].tolist(), axes[1].tolist(), grid)


def _discriminant(cv: CrossValidation) -> Map | None:
    table, axes = cv.samples.table, discriminant_axes(cv)
    if axes.shape[1] < 2:
        return None
    rows = sample_rows(len(table.data))
    x, y = (table.matrix[rows, : table.plain_width] @ axes[:, :2]).T.tolist()
    return Map("LD1", "LD2", x, y, table.data.target.values[rows].tolist())
