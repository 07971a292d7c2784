"""From held-out probabilities to decisions."""

from typing import Literal

from msgspec import Struct

from regreport.report.plots import Curve, Number, Panel


class ClassResult(Struct, frozen=True):
    count: int
    recall: Number
    precision: Number
    auc: Number  # this class against the rest
    roc: Curve  # x: false alarm rate, y: recall


class Tradeoff(Struct, frozen=True):
    thresholds: list[float]
    missed: list[Number]  # share of events missed
    false_alarms: list[Number]  # share of non-events flagged


class Map(Struct, frozen=True):
    """Rows on a plane, coloured by class: two predictors, or two discriminant axes."""

    x_name: str
    y_name: str
    x: list[float]
    y: list[float]
    classes: list[int]  # each point's position in Data.classes
    grid_x: list[float] = []
    grid_y: list[float] = []
    grid: list[list[list[float]]] = []  # [class][y][x]: the model's probability


class Classification(Struct, frozen=True):
    """All from held-out predictions of the model that is shown, except the two maps."""

    log_loss: Number
    brier: Number
    auc: Number
    accuracy: Number
    baseline_accuracy: Number  # of always naming the commonest class
    rare: bool  # the rarest class is so rare that accuracy says nothing
    confusion: list[list[int]]  # [observed][predicted], in the order of Data.classes
    per_class: dict[str, ClassResult]
    calibration: Panel  # binned: x predicted, y observed; the curve holds the bins' intervals
    calibration_slope: Number
    # Two classes only:
    threshold: Number = None
    threshold_source: Literal["default", "event_rate", "option", "cost_ratio"] | None = None
    average_precision: Number = None
    top_tenth: Number = None  # the share of events in the tenth of the rows with the highest probabilities
    precision_recall: Curve | None = None  # x: recall, y: precision
    tradeoff: Tradeoff | None = None
    # Maps:
    boundary: Map | None = None
    discriminant: Map | None = None
