"""The powers and products that the polynomial candidate may use."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from regreport.data.dataset import Column
from regreport.design.terms import Part, Term
from regreport.errors import CannotRun
from regreport.settings import Settings

MAX_CURVED_PARAMETERS = 700
PROBE_ROWS = 5000


def curved_terms(
    terms: Sequence[Term],
    widths: Sequence[int],
    columns: Mapping[str, Column],
    settings: Settings,
    outputs: int,
) -> list[Term]:
    """`widths` are the plain terms' numbers of columns. Raises CannotRun if there is nothing to offer."""
    if settings.formula:
        raise CannotRun("formula_given")
    room = MAX_CURVED_PARAMETERS // outputs - sum(widths)
    numbers = [term.name for term in terms if columns[term.name].levels is None]
    if room < len(numbers):
        raise CannotRun("too_many_columns")
    # One power short of passing through every distinct value, unless only a parabola is possible.
    highest = {
        name: max(count - 2, min(count - 1, 2)) for name in numbers if (count := _distinct(columns[name]))
    }
    degree = settings.degree or (5 if len(numbers) <= 2 else 3 if 2 * len(numbers) <= room else 2)
    curved = [
        Term((Part(name, power=power),))
        for power in range(2, degree + 1)
        for name in highest
        if power <= highest[name]
    ]
    added = len(curved)
    if settings.interactions:
        for (a, a_width), (b, b_width) in combinations(zip(terms, widths, strict=True), 2):
            curved.append(Term(a.parts + b.parts))
            added += a_width * b_width
    if added > room:
        raise CannotRun("too_many_columns")
    if not curved:
        raise CannotRun("nothing_to_curve")
    return curved


def _distinct(column: Column) -> int:
    probe = column.values[:: max(1, len(column.values) // PROBE_ROWS)]
    return len(np.unique(probe[~np.isnan(probe)]))
