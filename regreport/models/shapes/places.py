"""Where knots and steps may lie. They are printed, so in confidential data none may be one row's value."""

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.prepare.predictors import MIN_SHOWN_ROWS
from regreport.report.rounding import round_step, snap

PARTS = 50  # round numbers over the middle four fifths of a column


def places_of(data: Dataset, confidential: bool) -> dict[str, Floats]:
    """For each number, the (rows,) places that stand for its values."""
    numbers = {name: column.values for name, column in data.columns.items() if column.levels is None}
    return {name: _rounded(values) for name, values in numbers.items()} if confidential else numbers


def _rounded(values: Floats) -> Floats:
    """A value that few rows hold becomes a round number, and the farthest few rows are drawn in."""
    known = ~np.isnan(values)
    ordered, places = np.sort(values[known]), np.full(len(values), np.nan)
    if len(ordered) < 2 * MIN_SHOWN_ROWS:
        return places
    drawn_in = values[known].clip(ordered[MIN_SHOWN_ROWS - 1], ordered[-MIN_SHOWN_ROWS])
    distinct, index = np.unique(drawn_in, return_inverse=True)
    holders = np.searchsorted(ordered, distinct, "right") - np.searchsorted(ordered, distinct)
    step = round_step(float(np.ptp(np.quantile(ordered, [0.1, 0.9])) or np.ptp(ordered)), PARTS)
    places[known] = np.where(holders >= MIN_SHOWN_ROWS, distinct, [snap(value, step) for value in distinct])[
        index
    ]
    return places
