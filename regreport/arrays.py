"""Names for the array types, and for tuples of them that add up. Docstrings give the shapes."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Sums = TypeVar("Sums", bound=tuple)  # what a batch of rows reduces to


def added(first: Sums, second: Sums) -> Sums:
    """A batch with no rows in use gives the empty tuple."""
    if not first or not second:
        return first or second
    parts: Any = tuple(a + b for a, b in zip(first, second, strict=True))
    return parts
