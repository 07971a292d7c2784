"""Columns that earlier columns already account for."""

from collections.abc import Iterator

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design

CUTOFF = 1e-9  # of a column's length. R's 1e-7 wrongly drops a term of NIST's Filip
MAX_CUTOFF = 1e-5
WELL_CONDITIONED = 1e-3  # least eigenvalue at which cross-products keep 12 digits
LONG = 20_000


def triangular_factor(design: Design, data: Dataset, response: Floats, without: Ints) -> Floats:
    """The square R of the QR decomposition of [X y], a block of rows at a time."""
    width = design.width + 1

    def blocks() -> Iterator[tuple[Floats, Floats]]:
        for rows, block in design.blocks(data.columns, len(data)):
            target = response[rows].copy()
            left_out = without[(without >= rows.start) & (without < rows.stop)] - rows.start
            block[left_out], target[left_out] = 0, 0
            yield block, target

    if len(data) > LONG:  # cross-products are several times faster, where they are safe
        gram = np.zeros((width, width))
        for block, target in blocks():
            gram[:-1, :-1] += block.T @ block
            gram[-1] += np.append(target @ block, target @ target)
        gram[:, -1] = gram[-1]
        lengths = np.sqrt(np.diag(gram))
        if lengths.all() and np.linalg.eigvalsh(gram / lengths / lengths[:, None])[0] > WELL_CONDITIONED:
            return np.linalg.cholesky(gram).T
    triangle = np.zeros((0, width))
    for block, target in blocks():
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, np.column_stack([block, target])]), mode="r"))
    return np.vstack([triangle, np.zeros((width - len(triangle), width))])


def aliased_columns(triangle: Floats, design: Design, order: list[int] | None = None) -> list[int]:
    """Of the columns taken in `order`, those that add nothing to the ones before them."""
    lengths = np.linalg.norm(triangle, axis=0)
    # A number near 1e9 that varies by 1 has lost nine digits before it reaches us.
    offsets = [max((abs(f.centre) / f.scale for f in factors), default=0.0) for factors in design.products]
    cutoffs = np.clip(10 * np.finfo(float).eps * np.array(offsets), CUTOFF, MAX_CUTOFF)
    if order is None and (np.abs(np.diag(triangle)) > cutoffs * lengths).all():
        return []
    basis, rank, aliased, inherited = np.empty_like(triangle), 0, [], CUTOFF
    for column in range(design.width) if order is None else order:
        rest = triangle[:, column]
        for _ in range(2):  # the second pass removes the first one's rounding error
            rest = rest - (basis[:rank] @ rest) @ basis[:rank]
        length = np.linalg.norm(rest)
        inherited = max(inherited, cutoffs[column])
        if length <= inherited * lengths[column]:
            aliased.append(column)
        else:
            basis[rank], rank = rest / length, rank + 1
    return aliased
