"""Numbers that are really labels: one indicator for each value seen in training."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.bases.basis import Basis, Shape, spelled
from regreport.design.dataset import Column
from regreport.report.factor import Factor


def as_labels(
    word: str, shape: Shape, read: Callable[[Floats], Floats], spell: Callable[[float], str]
) -> Basis:
    """`read` gives each row's label as a number, or NaN. A label unseen in training gets the average."""

    def name(factor: Factor) -> str:
        return f"{word}({factor.column})"

    def learn(factor: Factor, column: Column) -> list[Factor]:
        labels = read(column.values)
        values, counts = np.unique(labels[~np.isnan(labels)], return_counts=True)
        knots, shares = tuple(values.tolist()), (counts / counts.sum()).tolist()
        return [replace(factor, knots=knots, code=code, fill=share) for code, share in enumerate(shares)]

    def evaluate(factor: Factor, raw: Floats) -> Floats:
        labels, seen = read(raw), np.array(factor.knots)
        known = seen.take(np.searchsorted(seen, labels), mode="clip") == labels
        return np.where(known, labels == seen[factor.code], factor.fill)

    def label(factor: Factor, column: Column) -> str:
        return f"{factor.column}[{spell(factor.knots[factor.code])}]"

    return Basis(shape, name, learn, evaluate, label, has_reference=True, holds_line=shape == "labels")


LABELS = as_labels("labels", "labels", lambda numbers: numbers, spelled)
