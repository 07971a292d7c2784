"""One design for all the folds' models, each of which has columns of its own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.dataset import Column
from regreport.design.encode import distinct_keys, label
from regreport.design.matrix import Design, Product
from regreport.design.terms import Term


class Entry(NamedTuple):
    term: Term | None  # None for the intercept
    product: Product
    coefficients: Floats  # (outputs,)


def union(
    plain: Design, models: Sequence[Sequence[Entry]], columns: Mapping[str, Column]
) -> tuple[Design, Floats, Bools]:
    """The plain design and then the other columns, (models, outputs, width), and the first model's terms."""
    terms = {term: index for index, term in enumerate(plain.terms)}
    places, owners = {product: index for index, product in enumerate(plain.products)}, list(plain.owners)
    found = []
    for model in models:
        found.append([places.setdefault(entry.product, len(places)) for entry in model])
        for entry, place in zip(model, found[-1], strict=True):
            if entry.term is not None and place == len(owners):
                owners.append(terms.setdefault(entry.term, len(terms)))
    coefficients = np.zeros((len(models), len(places), len(models[0][0].coefficients)))
    for own, model, where in zip(coefficients, models, found, strict=True):
        np.add.at(own, where, [entry.coefficients for entry in model])
    products = tuple(places)
    labels = (*plain.labels, *(label(product, columns) for product in products[plain.width :]))
    design = Design(tuple(terms), products, labels, distinct_keys(labels), tuple(owners))
    return design, coefficients.swapaxes(1, 2), np.isin(np.arange(len(terms)), design.owner[found[0]])
