"""Plot coordinates. Their size is capped, so a report does not grow with the rows."""

from msgspec import Struct

Number = float | None  # None where a value is undefined


class Curve(Struct, frozen=True):
    """A line, with a band if `low` and `high` are given."""

    x: list[Number]
    y: list[Number]
    low: list[Number] = []
    high: list[Number] = []


class Mark(Struct, frozen=True):
    """A point to label with its row number in the file."""

    row: int
    x: Number
    y: Number


class Groups(Struct, frozen=True):
    """One value per level, with a range around it (quartiles, or an interval)."""

    levels: list[str]
    counts: list[int]
    middle: list[Number]
    low: list[Number]
    high: list[Number]


class Panel(Struct, frozen=True):
    """One small plot: points, a curve, or groups, in any mix."""

    name: str = ""  # the column on the x axis, where it is one
    x: list[Number] = []
    y: list[Number] = []
    sampled: bool = False  # the points are a sample of the rows; curves and groups use them all
    curve: Curve | None = None
    groups: Groups | None = None
    marks: list[Mark] = []
