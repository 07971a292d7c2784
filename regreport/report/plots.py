"""Plot coordinates. Their size is capped, so a report does not grow with the rows."""

from collections.abc import Iterable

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
    # In place of the points, where no single row may be shown: the means of neighbouring points along x,
    # with a standard deviation either side.
    bins: Curve | None = None


def bulk(values: Iterable[Number]) -> tuple[float, float]:
    """The range that an axis shows: that of all the values, unless a few far ones would flatten the rest."""
    known = sorted(value for value in values if value is not None)
    if len(known) < 12:
        return (known[0], known[-1]) if known else (0.0, 0.0)
    few = max(1, len(known) // 50)
    low, high = known[few], known[-1 - few]
    near = [value for value in known if 2 * low - high <= value <= 2 * high - low]
    flattened = 0 < near[-1] - near[0] < 0.4 * (known[-1] - known[0])
    return (near[0], near[-1]) if flattened else (known[0], known[-1])
