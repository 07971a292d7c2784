"""Gap filling, centring and scaling, learned from each sample's own moments."""

from collections.abc import Sequence

import numpy as np

from regreport.arrays import Floats
from regreport.design.matrix import Product
from regreport.solvers.algebra import diagonal, flip


def standardiser(moments: Floats, products: Sequence[Product]) -> Floats:
    """S, such that X @ S has an intercept and then columns of mean 0 and deviation 1.

    Filling a number's gaps with another value only adds a multiple of their indicator to its column. An
    unpenalised fit cannot tell the difference; a penalised one can, so each sample fills with its own mean.
    """
    width = len(products)
    gram, rows = moments[:, :width, :width], moments[:, :1, 0]
    basis = np.tile(np.eye(width), (len(gram), 1, 1))
    gaps = {p[0].column: index for index, p in enumerate(products) if p and p[0].kind == "gap"}
    for index, factors in enumerate(products):
        if len(factors) == 1 and factors[0].kind == "value" and factors[0].column in gaps:
            gap = gaps[factors[0].column]
            blank = gram[:, 0, gap]
            own_mean = (gram[:, 0, index] - gram[:, gap, index]) / np.maximum(rows[:, 0] - blank, 1)
            factor = factors[0]
            basis[:, gap, index] = own_mean - ((factor.fill - factor.centre) / factor.scale) ** factor.power
    if gaps:
        gram = flip(basis) @ gram @ basis
    mean, square = gram[:, 0, 1:] / rows, diagonal(gram)[:, 1:] / rows
    varies = square - mean**2 > 1e-12 * square
    basis[:, 0, 1:] = -mean
    basis[:, :, 1:] *= (varies / np.sqrt(np.where(varies, square - mean**2, 1.0)))[:, None, :]
    return basis
