"""Which rows a plot shows."""

import numpy as np

from regreport.arrays import Ints

MAX_POINTS = 600


def sample_rows(count: int, limit: int = MAX_POINTS) -> Ints:
    """Sorted positions: all of them, or a fixed random sample."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, limit, replace=False))
