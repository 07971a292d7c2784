"""Sums over rows for several linear predictors, whose curvature in a row is a small matrix."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.algebra import WeightedProducts, flip, triangle


def information(
    products: WeightedProducts, variance: Floats, coupling: Floats, weights: Floats, used: Bools | None = None
) -> Floats:
    """(problems, parameters, parameters), from (problems, outputs, rows) curvatures: see Family.coupling."""
    count, outputs, _ = variance.shape
    if outputs == 1:
        return products(variance[:, 0] * weights, used)
    first, second, place = triangle(outputs)
    width = products.matrix.shape[1]
    if products.prefers_pairs(count * len(first)):
        packed = np.zeros((count * len(first), width * (width + 1) // 2))
        for rows, pairs in products.pairs(len(packed)):
            weight = weights[:, None, rows]
            each = coupling[:, first, rows] * (coupling[:, :, rows] * -weight)[:, second]
            each[:, first == second] = variance[:, :, rows] * weight
            packed += each.reshape(len(packed), -1) @ pairs.T
        blocks = np.take(packed.reshape(count, len(first), -1), triangle(width)[2], axis=2)
    else:
        each_pair = (
            variance[:, a] if a == b else -coupling[:, a] * coupling[:, b]
            for a, b in zip(first, second, strict=True)
        )
        blocks = np.stack([products(one * weights, used) for one in each_pair], axis=1)
    rows_of: Ints = place[:, None, :] * width + np.arange(width)[:, None]
    return blocks.reshape(count, -1, width)[:, rows_of].reshape(count, outputs * width, -1)


def predictor_spread(products: WeightedProducts, chance: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """(outputs, rows): each predictor's variance, and its covariance with their chance-weighted sum."""
    outputs, width = len(chance), products.matrix.shape[1]
    first, second, place = triangle(outputs)
    blocks = covariance.reshape(outputs, width, outputs, width)[first, :, second]
    if products.prefers_pairs(len(blocks)):
        left, right, _ = triangle(width)
        packed = (blocks + flip(blocks))[:, left, right] / (1 + (left == right))
        forms = np.hstack([packed @ pairs for _, pairs in products.pairs(len(blocks))])
    else:
        columns = products.matrix.T
        forms = np.array([np.einsum("ji,ji->i", block @ columns, columns) for block in blocks])
    return forms[first == second], np.array([np.einsum("bi,bi->i", forms[own], chance) for own in place])
