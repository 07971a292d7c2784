"""What a typed source says about a column, beyond its cells."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Declared:
    label: str = ""
    order: Sequence[str] = ()  # of the levels, if somebody chose it
    ordered: bool = False  # the levels are steps on a scale, and not just listed in an order
    time_unit: str = "days"  # in which a duration is counted
