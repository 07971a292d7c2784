"""The columns of whole terms, made once for all the folds."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.design.bases import BASES
from regreport.design.dataset import Dataset
from regreport.design.encode import learn
from regreport.design.matrix import Design, Product, evaluate
from regreport.design.terms import Part, Term

KEPT_CELLS = 1e7


class Piece(NamedTuple):
    products: list[Product]
    values: Floats  # (products, rows)


@dataclass(frozen=True)
class Pieces:
    """As `encode` would make them in a model that holds all that each term needs."""

    data: Dataset
    plain: Design
    _needs: dict[Term, list[Term]] = field(default_factory=dict)
    _made: dict[Term, Piece] = field(default_factory=dict)

    @cached_property
    def plain_products(self) -> dict[Term, list[Product]]:
        products: dict[Term, list[Product]] = {term: [] for term in self.plain.terms}
        for own, owner in zip(self.plain.products[1:], self.plain.owners[1:], strict=True):
            products[self.plain.terms[owner]].append(own)
        return products

    def __getitem__(self, term: Term) -> Piece:
        if (piece := self._made.get(term)) is None:
            piece = self._made[term] = self._make(term)
        return piece

    def tidy(self) -> None:
        """Between folds: the pairs that each has tried would pile up."""
        if sum(piece.values.size for piece in self._made.values()) > KEPT_CELLS:
            self._made.clear()

    def width(self, part: Part) -> int:
        return len(self[Term((part,))].products)

    def needs(self, term: Term) -> list[Term]:
        """The lower terms, lowest first. A column's plain term also holds the indicator of its gaps."""
        if (needs := self._needs.get(term)) is None:
            choices = [[(), *[(part.line,)] * BASES[part.basis].needs_line, (part,)] for part in term.parts]
            lower = [Term(sum(parts, ())) for parts in product(*choices)]
            gaps = [Term((Part(part.column),)) for part in term.parts if self.has_gaps(part.column)]
            needs = self._needs[term] = [other for other in dict.fromkeys(gaps + lower[1:]) if other != term]
        return needs

    def has_gaps(self, column: str) -> bool:
        return self.plain_products[Term((Part(column),))][-1][0].kind == "gap"

    def _make(self, term: Term) -> Piece:
        if len(term.parts) > 1:
            return reduce(_crossed, (self[Term((part,))] for part in term.parts))
        products = self.plain_products.get(term)
        if products is None:
            (part,) = term.parts
            factors = learn(part, self.data.columns[part.column])[BASES[part.basis].has_reference :]
            products = [(factor,) for factor in factors]
        return Piece(products, evaluate(products, self.data.columns, slice(None), len(self.data)).T)


def _crossed(first: Piece, second: Piece) -> Piece:
    left, right = ([i for i, own in enumerate(p.products) if own[0].kind != "gap"] for p in (first, second))
    values = first.values[left, None] * second.values[right]
    products = [first.products[i] + second.products[j] for i in left for j in right]
    return Piece(products, np.reshape(values, (len(products), -1)))
