"""How far a curved model may predict. Powers and exponentials run away on a row unlike any they have seen."""

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.row_sample import sample_rows
from regreport.sampling.samples import Samples

REACH = 0.5  # of the target's range
LIMIT_ROWS = 20_000


def prediction_limits(
    outer: Samples, has_powers: Bools | bool = False, reach: float = REACH
) -> Floats | None:
    """(outer, 2), from each sample's own training rows; infinite where its model needs none."""
    table = outer.table
    if not table.family.least_squares:
        return None
    # In time order, growth past everything seen so far is what a log model is for.
    exponential = table.responses[outer.response].log and table.units.scheme != "time"
    target = table.data.target.values
    rows = np.append(sample_rows(len(target), LIMIT_ROWS), [target.argmin(), target.argmax()])
    seen = np.where(outer.weights[:, table.units.of_row[rows]] > 0, target[rows], np.nan)
    low, high = np.nanmin(seen, axis=1), np.nanmax(seen, axis=1)
    margin = np.where(has_powers | exponential, reach * (high - low), np.inf)
    return np.column_stack([low - margin, high + margin])
