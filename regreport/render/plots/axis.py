"""An axis: its range, and ticks that a reader can take in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from math import ceil, exp, floor, log10
from typing import Any, Literal

import numpy as np

from regreport.arrays import Floats
from regreport.render import numbers
from regreport.render.plots.dates import date_ticks
from regreport.render.plots.style import INK, MUTED
from regreport.render.plots.text import width
from regreport.report.years import look_like_years

Style = Literal[
    "number", "whole", "date", "percent", "log", "ratio", "levels"
]  # a ratio is labelled in percent
LONGEST_PLAIN = 13  # characters in a tick label, before powers of ten take over


def floats(values: Any) -> Floats:
    """An array with NaN for None."""
    return np.array(values, dtype=float, ndmin=1)


@dataclass
class Axis:
    low: float
    high: float
    title: str = ""
    style: Style = "number"
    ticks: dict[float, str] = field(default_factory=dict)  # of "levels"; for the others, see `choose_ticks`
    falling: bool = False  # runs from high to low
    upright: bool = False  # its labels stand on end

    @property
    def logarithmic(self) -> bool:
        return self.style in ("log", "ratio")

    @property
    def colour(self) -> str:
        return INK if self.style == "levels" else MUTED

    def share(self, values: Any) -> Floats:
        """How far along the axis the values lie, from 0 to 1."""
        at = floats(values)
        if self.logarithmic:
            along = np.log(np.where(at > 0, at, np.nan) / self.low) / np.log(self.high / self.low)
        else:
            along = (at - self.low) / (self.high - self.low)
        return 1 - along if self.falling else along

    def choose_ticks(self, length: float, size: float, across: bool) -> None:
        """As many round values as leave their labels well apart on an axis `length` points long."""
        if self.style == "levels":
            return
        most = int(np.clip(length / (27 if across else 17), 3, 8 if across else 6))
        calendar = date_ticks(self.low, self.high) if self.style == "date" else []
        numbered = (dict(zip(v, self._labels(v), strict=True)) for v in self._rounds() if len(v) <= most)
        for ticks in chain((few for few in calendar if len(few) <= most), numbered):
            self.ticks = ticks
            halves = [width(label, size) / 2 if across else size / 2 for label in ticks.values()]
            placed = zip(self.share(list(ticks)) * length, halves, strict=True)
            if all(abs(b - a) > reach_a + reach_b + 5 for (a, reach_a), (b, reach_b) in pairwise(placed)):
                return

    def _rounds(self) -> list[list[float]]:
        """Sets of round values within the range, from many to few."""
        sets = []
        if self.logarithmic and self.high / self.low > 4:
            powers = range(floor(log10(self.low)), ceil(log10(self.high)) + 1)
            sets += [[2.0**p for p in range(-3, 4)]] if 1 / 16 < self.low < 1 < self.high < 16 else []
            sets += [[m * 10.0**p for p in powers for m in steps] for steps in ((1, 2, 5), (1, 3))]
            sets += [[10.0**p for p in powers if p % skip == 0] for skip in (1, 2, 3, 5, 10, 20, 50, 100)]
        else:
            unit = 10.0 ** floor(log10((self.high - self.low) / 10))
            for multiple in (1, 2, 2.5, 5, 10, 20, 25, 50, 100):
                step = multiple * unit
                awkward = multiple in (2.5, 25) and step % 1 and self.style != "percent"
                if not awkward and not (self.style in ("whole", "date") and step < 1):
                    first, last = floor(self.low / step), ceil(self.high / step)
                    sets.append([i * step for i in range(first, last + 1)])
        inside = [[value for value in values if self.low <= value <= self.high] for values in sets]
        return [values for values in inside if values]

    def _labels(self, values: list[float]) -> list[str]:
        if self.style == "log":
            return [numbers.about(value, 6) for value in values]
        if self.style == "ratio":
            changes = [round(100 * (value - 1), 9) for value in values]
            return ["+" * (change > 0) + numbers.about(change, 4) + "%" * bool(change) for change in changes]
        shown = [100 * value for value in values] if self.style == "percent" else values
        step = shown[1] - shown[0] if len(shown) > 1 else abs(shown[0]) or 1.0
        decimals = max(0, -floor(log10(step) + 0.01))
        decimals += abs(step * 10**decimals - 2.5) < 0.1
        labels = [numbers.fixed(value, decimals) if value else "0" for value in shown]
        if self.style == "percent":
            return [f"{label}%" for label in labels]
        if self.style == "date" or look_like_years(self.low, self.high):
            return [label.replace(",", "") for label in labels]
        digits = floor(log10(max(map(abs, shown)) or step)) - floor(log10(step)) + 2
        if (max(map(len, labels)) > LONGEST_PLAIN or decimals > 5) and digits < 6:
            return [numbers.about(value, digits) for value in shown]
        return labels


def span(*series: Any, title: str = "", style: Style = "number", pad: float = 0.05) -> Axis:
    """An axis that holds every known value of the series, with a margin."""
    values = np.concatenate([floats(one).ravel() for one in series])
    values = values[np.isfinite(values)]
    if style in ("log", "ratio"):
        inner = span(np.log(values[values > 0]), pad=pad)
        return Axis(exp(max(inner.low, -340)), exp(min(inner.high, 340)), title, style)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if high - low <= 1e-13 * max(abs(low), abs(high), 1e-280):
        reach = 1.0 if style == "whole" or abs(low) < 1e-280 else abs(low) / 2
        low, high = low - reach, high + reach
    return Axis(low - pad * (high - low), high + pad * (high - low), title, style)


def shares(title: str = "") -> Axis:
    """From 0% to 100%."""
    return span([0, 1], title=title, style="percent", pad=0.03)


def levels(labels: Sequence[str], title: str = "", downward: bool = False) -> Axis:
    """Slots at 0, 1, 2 and so on."""
    ticks = {float(i): label for i, label in enumerate(labels) if label}
    return Axis(-0.5, max(len(labels), 1) - 0.5, title, "levels", ticks, downward)
