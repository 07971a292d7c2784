"""Learn a design from the training columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as replace_field
from itertools import product

import numpy as np
from msgspec.structs import replace

from regreport.design.dataset import Column
from regreport.design.matrix import Design, Product, centre_only_where_safe, transformed
from regreport.design.terms import Part, Term
from regreport.errors import RegreportError
from regreport.report.factor import Factor

MAX_WIDTH = 5000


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
    factors |= {part: _factors(part, columns[part.column]) for part in variables - factors.keys()}
    present = {frozenset(term.parts) for term in terms} | {frozenset[Part]()}
    products: list[Product] = [()]
    labels, owners = ["Intercept"], [-1]
    flagged: set[str] = set()

    for index, term in enumerate(terms):
        choices = []
        for part in term.parts:
            options = [replace(f, power=part.power) for f in factors[replace_field(part, power=1)]]
            # As in R, a label drops its reference only if the rest of the term is in the model to carry it.
            has_reference = columns[part.column].levels and frozenset(term.parts) - {part} in present
            choices.append(options[1:] if has_reference else options)
        _refuse_if_wide(len(products) + int(np.prod([float(len(choice)) for choice in choices])))
        own = list(product(*choices))
        for part in term.parts:
            column = columns[part.column]
            if column.levels is None and column.name not in flagged and np.isnan(column.values).any():
                flagged.add(column.name)
                own.append((Factor(column.name, "gap", fill=0.0),))
        products += own
        labels += [":".join(_label(factor, columns[factor.column]) for factor in one) for one in own]
        owners += [index] * len(own)
    return Design(tuple(terms), centre_only_where_safe(products), tuple(labels), _keys(labels), tuple(owners))


def _factors(part: Part, column: Column) -> list[Factor]:
    if column.levels is not None:
        shares = np.bincount(column.values, minlength=len(column.levels)) / len(column.values)
        # An unknown label gets each level's share, which predicts the average over the levels.
        return [Factor(column.name, "level", code, fill=share) for code, share in enumerate(shares.tolist())]
    values = transformed(column.values, part.transform)
    gaps = np.isnan(values)
    known = values[~gaps] if gaps.any() else values
    mean = float(known.mean())
    deviations = known - mean
    largest = float(max(deviations.max(), -deviations.min())) or 1.0
    deviations /= largest  # so that squaring cannot overflow
    scale = largest * float(np.sqrt(deviations @ deviations / len(known))) or 1.0
    factor = Factor(column.name, "value", transform=part.transform, centre=mean, scale=scale, fill=mean)
    return [factor if part.transform == "none" else replace(factor, floor=float(known.min()))]


def _label(factor: Factor, column: Column) -> str:
    if factor.kind == "gap":
        return f"{factor.column}[missing]"
    if column.levels is not None:
        return f"{factor.column}[{column.levels[factor.code]}]"
    return Part(factor.column, factor.transform, factor.power).name


def _keys(labels: Sequence[str]) -> tuple[str, ...]:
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
