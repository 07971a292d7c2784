"""One indicator for each level of a column of labels."""

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.bases.basis import Basis, subject
from regreport.design.dataset import Column
from regreport.report.factor import Factor


def _learn(factor: Factor, column: Column) -> list[Factor]:
    """An unknown label gets each level's share, which predicts the average over the levels."""
    shares = np.bincount(column.values, minlength=len(column.levels or ())) / len(column.values)
    return [replace(factor, code=code, fill=share) for code, share in enumerate(shares.tolist())]


def _evaluate(factor: Factor, codes: Floats) -> Floats:
    indicator = (codes == factor.code).astype(float)
    indicator[codes < 0] = factor.fill
    return indicator


def _label(factor: Factor, column: Column) -> str:
    return f"{factor.column}[{(column.levels or ())[factor.code]}]"


LEVELS = Basis("labels", subject, _learn, _evaluate, _label, has_reference=True)
