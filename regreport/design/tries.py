"""How many shapes and pairs the search tries for a column. Tests of what it found allow for them."""

from typing import NamedTuple

from regreport.design.dataset import Dataset
from regreport.settings import Settings

# Curves, and steps or hinges at neighbouring places, are so alike that they count as fewer than they are.
SHAPES_FOR_A_NUMBER = 20


class Tries(NamedTuple):
    shapes: int  # beside the column as it is
    pairs: int


def tries(name: str, data: Dataset, settings: Settings) -> Tries:
    if settings.formula:
        return Tries(0, 0)
    shapes = SHAPES_FOR_A_NUMBER if data.columns[name].levels is None else 0
    return Tries(shapes, 0 if settings.no_interactions else len(data.columns) - 1)
