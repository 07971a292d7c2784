"""A number, its log or its root, raised to a whole power; and the indicator of its gaps."""

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.bases.basis import Basis, deviation, known_numbers, subject, transformed
from regreport.design.dataset import Column
from regreport.report.factor import Factor


def _name(factor: Factor) -> str:
    return subject(factor) if factor.power == 1 else f"I({subject(factor)}**{factor.power})"


def _learn(factor: Factor, column: Column) -> list[Factor]:
    known = known_numbers(factor, column)
    mean, floor = float(known.mean()), 0.0 if factor.transform == "none" else float(known.min())
    return [replace(factor, centre=mean, scale=deviation(known), fill=mean, floor=floor)]


def _evaluate(factor: Factor, raw: Floats) -> Floats:
    base = transformed(raw, factor.transform) - factor.centre
    if (gaps := np.isnan(base)).any():
        base[gaps] = np.where(np.isnan(raw[gaps]), factor.fill, factor.floor) - factor.centre
    base *= 1 / factor.scale
    result = base
    for _ in range(factor.power - 1):  # several times faster than pow
        result = result * base
    return result


def _gap_name(factor: Factor) -> str:
    return f"{factor.column}[missing]"


POWER = Basis("line", _name, _learn, _evaluate, lambda factor, _: _name(factor))
GAP = Basis(
    "labels",
    _gap_name,
    learn=lambda factor, _: [factor],
    evaluate=lambda _, raw: np.isnan(raw).astype(float),
    label=lambda factor, _: _gap_name(factor),
)
