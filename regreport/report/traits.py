"""What a report's presentation needs to know about its family."""

from typing import Literal

from msgspec import Struct

from regreport.report.effects import Unit


class Traits(Struct, frozen=True):
    predicts: Literal["number", "event", "class", "rank"]  # two classes; several; several in order
    # The error that ranks models. Numbers also have rmse, mae, median_miss and r2; the rest brier and auc.
    metric: Literal["rmse", "deviance", "log_loss"]
    unit: Unit  # of effects, unless the target is logged
    ratio: Literal["odds", "rate", "mean"] | None = None  # what the exponential of a coefficient multiplies
