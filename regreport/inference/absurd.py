"""Rows with a cell so far from the rest, and so far from their pattern, that they would decide every fit."""

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.plan import Plan
from regreport.design.row_sample import sample_rows
from regreport.errors import CannotRun
from regreport.inference.fitting import NO_ROWS, fit
from regreport.settings import Settings

MOST = 3
ROWS_PER_SUSPECT = 20
LEAST_DISTINCT = 10
FIT_ROWS = 5000
WIDE_SPAN = 20.0  # in a column that spans this ratio, large gaps are common
MAX_WIDTH = 300
DECISIVE = 0.5  # of all that there is to explain in the other rows
FAR = 50.0  # times the deviance of their average row


def absurd_rows(plan: Plan, settings: Settings) -> tuple[Ints, list[str]]:
    """Their positions, and the columns of their far cells. A model that was asked for keeps every row."""
    data, plain = plan.data, plan.plain
    if settings.model or settings.formula:
        return NO_ROWS, []
    numbers = [c for c in (data.target, *data.columns.values()) if c.levels is None]
    far = {
        c.name: _far_cells(c.values / data.sizes if c is data.target and data.sizes is not None else c.values)
        for c in numbers
    }
    suspects = np.unique(np.concatenate([NO_ROWS, *far.values()]))
    if not suspects.size or plain.width > MAX_WIDTH or data.absorbed:
        return NO_ROWS, []
    rest = np.setdiff1d(sample_rows(len(data), FIT_ROWS), suspects)
    try:
        model, null = (fit(data.take(rest), design) for design in (plain, plain.with_columns([0])))
    except CannotRun:
        return NO_ROWS, []
    odd = data.take(suspects)
    linear = model.scorer.linear(odd).T[None]
    own = model.family.deviance(linear, model.scorer.cases.observed(odd), model.extra[None])[0]
    # A far row that the others' fit predicts as well as its distance allows is no mistake.
    doubt = (
        1
        + ((model.scorer(odd).matrix @ model.root[: model.design.width]) ** 2).sum(axis=1)
        * model.family.least_squares
    )
    decisive = own > DECISIVE * null.deviance * data.all_rows / len(rest)
    rows = suspects[decisive & (own / doubt > FAR * model.deviance / model.df_resid)]
    if len(rows) > min(MOST, len(data) // ROWS_PER_SUSPECT):
        return NO_ROWS, []
    return rows, [name for name, cells in far.items() if np.isin(cells, rows).any()]


def _far_cells(values: Floats) -> Ints:
    """Up to MOST at either end, beyond a gap wider than the others' whole range.

    The long tail of an amount is no mistake, so a positive column must show such a gap on the log scale too.
    """
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    probe = values[:: len(values) // 2000 + 1]
    probe = np.sort(probe[~np.isnan(probe)])
    if len(np.unique(probe)) < LEAST_DISTINCT or high - low < 2 * (probe[-MOST - 1] - probe[MOST]):
        return NO_ROWS
    known = values[~np.isnan(values)]
    ends = np.partition(known, [*range(MOST + 1), *range(-MOST - 1, 0)])
    bottom, top = ends[MOST], ends[-MOST - 1]
    above, below = top + (top - bottom), bottom - (top - bottom)
    if low >= 0:
        least = max(bottom, np.quantile(probe[probe > 0], 0.02))
        span = top / least
        above = max(above, top * (span if span > WIDE_SPAN else span**0.5))
    return np.flatnonzero((values > above) | (values < below))
