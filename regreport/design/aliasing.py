"""Columns that earlier columns already account for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.arrays import Floats
from regreport.design.absorb import matrix_of, within_of
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design

CUTOFF = 1e-9  # of a column's length. R's 1e-7 wrongly drops a term of NIST's Filip
MAX_CUTOFF = 1e-5
WELL_CONDITIONED = 1e-3  # least eigenvalue at which cross-products keep 12 digits
LONG = 20_000


def triangular_factor(columns: Callable[[Dataset], Floats], width: int, data: Dataset) -> Floats:
    """The square R of the QR decomposition of a matrix that `columns` gives a batch of rows at a time."""
    triangle = _short_factor(columns, width, data)
    return np.vstack([triangle, np.zeros((width - len(triangle), width))])


def _short_factor(columns: Callable[[Dataset], Floats], width: int, data: Dataset) -> Floats:
    """With no more rows than the table has."""
    if len(data) > LONG:  # cross-products are several times faster, where they are safe
        (gram,) = data.total(partial(_cross_products, columns), width)
        lengths = np.sqrt(np.diag(gram))
        if lengths.all() and np.linalg.eigvalsh(gram / lengths / lengths[:, None])[0] > WELL_CONDITIONED:
            return np.linalg.cholesky(gram).T
    (factor,) = data.total(partial(_Factor.of, columns), width)
    return factor.triangle


def design_triangle(design: Design, data: Dataset) -> Floats:
    """Of the columns alone, less what absorbed levels explain."""
    return _short_factor(partial(matrix_of, design, within=within_of(design, data, None)), design.width, data)


def _cross_products(columns: Callable[[Dataset], Floats], batch: Dataset) -> tuple[Floats]:
    block = columns(batch)
    return (block.T @ block,)


@dataclass(frozen=True)
class _Factor:
    """Factors add up like cross-products, without squaring their rounding error."""

    triangle: Floats

    @classmethod
    def of(cls, columns: Callable[[Dataset], Floats], batch: Dataset) -> tuple["_Factor"]:
        return (cls(np.asarray(np.linalg.qr(columns(batch), mode="r"))),)

    def __add__(self, other: "_Factor") -> "_Factor":
        return _Factor(np.asarray(np.linalg.qr(np.vstack([self.triangle, other.triangle]), mode="r")))


def aliased_columns(triangle: Floats, design: Design, order: list[int] | None = None) -> list[int]:
    """Of the columns taken in `order`, those that add nothing to the ones before them."""
    lengths = np.linalg.norm(triangle, axis=0)
    # A number near 1e9 that varies by 1 has lost nine digits before it reaches us.
    offsets = [max((abs(f.centre) / f.scale for f in factors), default=0.0) for factors in design.products]
    cutoffs = np.clip(10 * np.finfo(float).eps * np.array(offsets), CUTOFF, MAX_CUTOFF)
    if (
        order is None
        and len(triangle) == design.width
        and (np.abs(np.diag(triangle)) > cutoffs * lengths).all()
    ):
        return []
    basis, rank, aliased, inherited = np.empty((len(triangle), len(triangle))), 0, [], CUTOFF
    for column in range(design.width) if order is None else order:
        if rank == len(triangle):  # more columns than rows
            aliased.append(column)
            continue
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
