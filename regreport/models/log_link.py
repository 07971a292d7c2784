"""A logged model's terms, refitted so that it is the mean whose log is a straight line.

Where the spread differs between rows, the log of the target describes medians, and no single factor
turns those into means.
"""

from dataclasses import replace

import numpy as np

from regreport.design.dataset import Dataset
from regreport.design.matrix import evaluate
from regreport.design.row_sample import sample_rows
from regreport.families.gamma import Gamma
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.penalties import Subset

WORK = 1e8  # rows * columns ** 2: a long table lends a sample, and the fit that is shown uses every row
LEAST_ROWS = 5000


def log_link(cv: CrossValidation, logged: FoldFits) -> FoldFits:
    table, family, start = cv.samples.table, Gamma(), logged.coefficients[:, 0]
    used = np.flatnonzero(start.any(axis=0))
    rows = sample_rows(len(table.data), max(LEAST_ROWS, int(WORK / len(used) ** 2)))
    some: Dataset = table.data.take(rows)
    matrix = evaluate(
        [logged.design.products[column] for column in used], some.columns, slice(None), len(some)
    )
    centre, observed = start[0, 0] * (used == 0), family.observed(some)
    weights = table.row_weights(cv.outer_samples.weights)[:, rows]
    loss = Likelihood(WeightedProducts(matrix), family, replace(observed, offset=centre[0]), weights)
    coefficients = np.zeros_like(logged.coefficients)
    found = loss.minimise(np.arange(len(start)), Subset(start[:, used] != 0), start[:, used] - centre, 1e-2)
    coefficients[:, 0, used] = found.beta + centre
    return replace(
        logged, coefficients=coefficients, family=family, smearing=np.ones(len(start)), tuning=None
    )
