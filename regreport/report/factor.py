"""How a design column is computed from the table's columns."""

from typing import Literal

from msgspec import Struct

Transform = Literal["none", "log", "sqrt"]
Season = Literal["month", "weekday", "hour"]
BasisName = Literal["value", "level", "gap", "spline", "hinge", "step", "ramp", "label", "wave"] | Season


class Factor(Struct, frozen=True, omit_defaults=True):
    """One multiplicand of a design column. With x the column after its `transform`, each kind is:

    value    ((x - centre) / scale) ** power
    level    1 in the rows whose label has this `code`
    gap      1 where x is blank
    spline   the natural cubic spline that is 1 at knots[code], 0 at the other knots and 0 beyond them
    hinge    max(x - knots[0], 0) / scale
    step     1 where x >= knots[0]
    ramp     straight lines through the `heights` at the `knots`, flat beyond them
    label    1 where x is knots[code]; `knots` are the values seen in training
    month, weekday, hour    the same for that part of a date; January and Monday are 1, midnight is 0
    wave     a sine (odd `code`) or cosine that repeats (code + 1) // 2 times a year

    `fill` stands in for a blank x in a "value", and in the other kinds for the result at a blank x or an
    unknown label. `floor`, the lowest x in training, stands in for a value that has no log or root.
    """

    column: str
    kind: BasisName
    code: int = 0
    transform: Transform = "none"
    power: int = 1
    centre: float = 0.0
    scale: float = 1.0
    fill: float = 0.0
    floor: float = 0.0
    knots: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
