"""Numbers made coarser, so that they stop being any row's own."""

from collections.abc import Callable, Sequence
from math import ceil, floor, log10

from regreport.report.plots import Number


def round_step(length: float, parts: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that cuts `length` into at most `parts`, if any does."""
    if not 1e-290 < (least := length / parts) < 1e290:
        return 0.0
    power = 10.0 ** floor(log10(least))
    return next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= least)


def snap(value: float, step: float, to: Callable[[float], int] = round) -> float:
    """A multiple of the step, free of binary noise, which would give the JSON seventeen digits."""
    return float(round(to(value / step) * step, 1 - floor(log10(step)))) if step else value


def snapped(values: Sequence[Number], step: float) -> list[Number]:
    return [None if value is None else snap(value, step) for value in values]


def outward(low: float, high: float) -> tuple[float, float]:
    """A round range that holds this one."""
    step = round_step(high - low, 10)
    return snap(low, step, floor), snap(high, step, ceil)


def extent(*series: Sequence[Number]) -> float:
    known = [value for values in series for value in values if value is not None]
    return max(known) - min(known) if known else 0.0
