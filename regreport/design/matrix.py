"""The design: which columns each term has, and their values for any rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import comb, prod

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Bools, Floats, Ints
from regreport.design.bases import BASES
from regreport.design.dataset import Column, row_blocks
from regreport.design.terms import Term
from regreport.report.factor import Factor

Product = tuple[Factor, ...]
Monomial = frozenset[tuple[str, str, int, str, tuple[float, ...], int]]
Rows = slice | Ints


@dataclass(frozen=True)
class Design:
    """Columns in a working basis of centred and scaled numbers. Column 0 is the intercept."""

    terms: tuple[Term, ...]
    products: tuple[Product, ...]  # one per column
    labels: tuple[str, ...]  # for the reader
    keys: tuple[str, ...]  # for the JSON: the labels, quoted where two would be the same
    owners: tuple[int, ...]  # each column's term; -1 for the intercept

    @property
    def width(self) -> int:
        return len(self.products)

    @cached_property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @cached_property
    def owner(self) -> Ints:
        return np.array(self.owners, dtype=np.int64)

    @cached_property
    def needs(self) -> Bools:
        """(terms, terms): whether the row's term needs the column's term."""
        needs = np.zeros((len(self.terms), len(self.terms)), dtype=bool)
        starting_with = defaultdict(list)
        for index, term in enumerate(self.terms):
            starting_with[term.parts[0].column].append(index)
        for index, term in enumerate(self.terms):
            related = [other for part in term.parts for other in starting_with[part.column]]
            needs[index, related] = [term.needs(self.terms[other]) for other in related]
        return needs

    def matrix(self, columns: Mapping[str, Column], rows: Rows, count: int) -> Floats:
        """(count, width): the values for `rows`, of which there are `count`."""
        return evaluate(self.products, columns, rows, count)

    def blocks(self, columns: Mapping[str, Column], count: int) -> Iterator[tuple[slice, Floats]]:
        """All `count` rows, a block at a time."""
        for rows in row_blocks(count, self.width):
            yield rows, self.matrix(columns, rows, rows.stop - rows.start)

    def with_terms(self, inside: Bools) -> "Design":
        return self.with_columns(np.flatnonzero(np.append(inside, True)[self.owner]).tolist())

    def with_columns(self, kept: Sequence[int]) -> "Design":
        """Only these columns. A term that is left with none goes too."""
        terms = sorted({self.owners[column] for column in kept} - {-1})
        position = {-1: -1} | {old: new for new, old in enumerate(terms)}
        return Design(
            terms=tuple(self.terms[term] for term in terms),
            products=centre_only_where_safe([self.products[column] for column in kept]),
            labels=tuple(self.labels[column] for column in kept),
            keys=tuple(self.keys[column] for column in kept),
            owners=tuple(position[self.owners[column]] for column in kept),
        )

    def to_raw(self) -> Floats:
        """(width, width): turns working coefficients into those of uncentred columns in the data's units."""
        position = {_monomial(factors): index for index, factors in enumerate(self.products)}
        change = np.zeros((self.width, self.width))
        for column, factors in enumerate(self.products):
            for monomial, weight in _expand(factors):
                change[position[monomial], column] += weight
        return change


def evaluate(
    products: Sequence[Sequence[Factor]], columns: Mapping[str, Column], rows: Rows, count: int
) -> Floats:
    """(count, products), column-major."""
    out = np.empty((len(products), count))
    taken = {name: columns[name].values[rows] for name in {f.column for p in products for f in p}}
    done: dict[Factor, Floats] = {}

    def values(factor: Factor) -> Floats:
        if factor not in done:
            done[factor] = BASES[factor.kind].evaluate(factor, taken[factor.column])
        return done[factor]

    for target, factors in zip(out, products, strict=True):
        target[:] = values(factors[0]) if factors else 1.0
        for factor in factors[1:]:
            target *= values(factor)
        if len(factors) == 1:
            done[factors[0]] = target  # which frees the copy
    return out.T


def centre_only_where_safe(products: Sequence[Product]) -> tuple[Product, ...]:
    """Centring a column changes the model unless all its lower-order columns are present; undo it there."""
    present = {_monomial(factors) for factors in products}
    return tuple(
        factors
        if all(monomial in present for monomial, _ in _expand(factors))
        else tuple(replace(factor, centre=0.0) for factor in factors)
        for factors in products
    )


def _monomial(factors: Sequence[Factor], powers: Iterable[int] | None = None) -> Monomial:
    powers = [factor.power for factor in factors] if powers is None else powers
    return frozenset(
        (f.column, f.kind, f.code, f.transform, f.knots + f.heights, power)
        for f, power in zip(factors, powers, strict=True)
        if power
    )


def _expand(factors: Product) -> Iterator[tuple[Monomial, float]]:
    """A working column as a weighted sum of raw monomials, by the binomial theorem."""
    choices = [range(f.power + 1) if f.centre else [f.power] for f in factors]
    for powers in product(*choices):
        with np.errstate(over="ignore", under="ignore"):
            weight = prod(
                comb(f.power, k) * np.float64(-f.centre / f.scale) ** (f.power - k) / np.float64(f.scale) ** k
                for f, k in zip(factors, powers, strict=True)
            )
        yield _monomial(factors, powers), float(weight)
