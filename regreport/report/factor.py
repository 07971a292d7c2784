"""How a design column is computed from the table's columns."""

from typing import Literal

from msgspec import Struct

Transform = Literal["none", "log", "sqrt"]


class Factor(Struct, frozen=True, omit_defaults=True):
    """One multiplicand of a design column.

    A "value" is ((transform(x) - centre) / scale) ** power, a "level" is 1 in the rows with that level's
    code, and a "gap" is 1 where x is blank. `fill` stands in for a blank value or an unknown level, and
    `floor`, the lowest transformed value in training, for a value that has no log or root.
    """

    column: str
    kind: Literal["value", "level", "gap"]
    code: int = 0
    transform: Transform = "none"
    power: int = 1
    centre: float = 0.0
    scale: float = 1.0
    fill: float = 0.0
    floor: float = 0.0
