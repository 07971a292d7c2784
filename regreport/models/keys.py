"""The keys of a model's coefficients."""

from regreport.design.matrix import Design
from regreport.report.data import Data


def outcomes(data: Data, outputs: int) -> list[str | None]:
    """The class of each linear predictor, where there are several."""
    return [None] if outputs == 1 else [*data.classes[-outputs:]]


def keyed(design: Design, data: Data, outputs: int) -> list[str]:
    return [
        key if label is None else f"{label}:{key}" for label in outcomes(data, outputs) for key in design.keys
    ]
