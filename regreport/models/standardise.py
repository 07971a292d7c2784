"""Gap filling, centring and scaling, learned from each sample's own sums."""

from collections.abc import Sequence

import numpy as np

from regreport.design.matrix import Product
from regreport.sampling.samples import ColumnSums
from regreport.solvers.coordinates import Standardised
from regreport.solvers.quadratic import unit_scale


def standardiser(sums: ColumnSums, products: Sequence[Product]) -> Standardised:
    """To an intercept and then columns of mean 0 and deviation 1.

    Filling a number's gaps with another value only adds a multiple of their indicator to its column. An
    unpenalised fit cannot tell the difference; a penalised one can, so each sample fills with its own mean.
    """
    indicator = {p[0].column: index for index, p in enumerate(products) if p and p[0].kind == "gap"}
    numbers = {
        index: p[0]
        for index, p in enumerate(products)
        if len(p) == 1 and p[0].kind == "value" and p[0].column in indicator
    }
    filled = np.array(list(numbers), dtype=np.int64)
    gaps = np.array([indicator[factor.column] for factor in numbers.values()], dtype=np.int64)
    fill = np.array([((f.fill - f.centre) / f.scale) ** f.power for f in numbers.values()])
    totals, squares, rows, blank = (
        sums.totals.copy(),
        sums.squares.copy(),
        sums.totals[:, :1],
        sums.totals[:, gaps],
    )
    own_mean = (totals[:, filled] - fill * blank) / np.maximum(rows - blank, 1)
    totals[:, filled] += (own_mean - fill) * blank
    squares[:, filled] += (own_mean**2 - fill**2) * blank
    centre = totals / rows
    scale = unit_scale(squares / rows - centre**2, squares / rows)
    centre[:, 0], scale[:, 0] = 0.0, 1.0
    return Standardised(centre, scale, filled, gaps, own_mean - fill, np.eye(1))
