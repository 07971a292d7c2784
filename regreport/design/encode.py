"""Learn a design from the training columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as replace_field
from itertools import product

import numpy as np
from msgspec.structs import replace

from regreport.design.bases import BASES
from regreport.design.dataset import Column
from regreport.design.matrix import Design, Product, centre_only_where_safe
from regreport.design.terms import Part, Term
from regreport.errors import RegreportError
from regreport.report.factor import Factor

MAX_WIDTH = 12_000


def main_effects(columns: Mapping[str, Column]) -> list[Term]:
    return [Term((Part(name),)) for name in columns]


def encode(terms: Sequence[Term], columns: Mapping[str, Column], like: Design | None = None) -> Design:
    """Treatment coding for labels; a fill and an indicator for a number with gaps.

    `like`, a design on the same rows, saves measuring its numbers again.
    """
    variables = {replace_field(part, power=1) for term in terms for part in term.parts}
    factors = {
        Part(f.column, f.transform): [f]
        for (f, *others) in (like.products[1:] if like else ())
        if f.kind == "value" and f.power == 1 and not others
    }
    factors |= {part: learn(part, columns[part.column]) for part in variables - factors.keys()}
    present = {frozenset(term.parts) for term in terms} | {frozenset[Part]()}
    products: list[Product] = [()]
    labels, owners = ["Intercept"], [-1]
    flagged: set[str] = set()

    for index, term in enumerate(terms):
        choices = []
        for part in term.parts:
            options = [replace(f, power=part.power) for f in factors[replace_field(part, power=1)]]
            # As in R, a label drops its reference only if the rest of the term is in the model to carry it.
            has_reference = BASES[options[0].kind].has_reference and frozenset(term.parts) - {part} in present
            choices.append(options[1:] if has_reference else options)
        _refuse_if_wide(len(products) + int(np.prod([float(len(choice)) for choice in choices])))
        own = list(product(*choices))
        for part in term.parts:
            column = columns[part.column]
            if column.levels is None and column.name not in flagged and np.isnan(column.values).any():
                flagged.add(column.name)
                own.append((Factor(column.name, "gap", fill=0.0),))
        products += own
        labels += [label(one, columns) for one in own]
        owners += [index] * len(own)
    return Design(
        tuple(terms), centre_only_where_safe(products), tuple(labels), distinct_keys(labels), tuple(owners)
    )


def learn(part: Part, column: Column) -> list[Factor]:
    """One factor for each of the part's columns, a reference level's too."""
    template = part.template if column.levels is None else Factor(column.name, "level")
    return BASES[template.kind].learn(template, column)


def label(factors: Product, columns: Mapping[str, Column]) -> str:
    return ":".join(BASES[factor.kind].label(factor, columns[factor.column]) for factor in factors)


def distinct_keys(labels: Sequence[str]) -> tuple[str, ...]:
    """A column may be called `Intercept`, or look like another column's dummy."""
    keys: dict[str, None] = {}
    for key in labels:
        while key in keys:
            key = f"`{key}`"
        keys[key] = None
    return tuple(keys)


def _refuse_if_wide(width: int) -> None:
    if width > MAX_WIDTH:
        raise RegreportError(
            f"The model would have more than {MAX_WIDTH:,} coefficients, which is the limit. "
            "Leave out columns with many levels (--exclude), or choose some with --predictors."
        )
