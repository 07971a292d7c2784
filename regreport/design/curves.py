"""The logs, powers and products that the polynomial candidate may use."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Column
from regreport.design.terms import Part, Term
from regreport.errors import CannotRun
from regreport.settings import Settings

MAX_CURVED_PARAMETERS = 700
PROBE_ROWS = 5000
LONG_TAIL = 1.5  # skewness past which a power of the column hangs on a few rows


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
    distinct = {name: len(np.unique(_probe(columns[name]))) for name in numbers}
    highest = {name: max(count - 2, min(count - 1, 2)) for name, count in distinct.items()}
    degree = settings.degree or (5 if len(numbers) <= 2 else 3 if 2 * len(numbers) <= room else 2)
    curved = [
        Term((Part(name, power=power),))
        for power in range(2, degree + 1)
        for name in highest
        if power <= highest[name]
    ]
    logs = [
        Term((Part(name, "log"),)) for name in numbers if distinct[name] > 4 and _long_tailed(columns[name])
    ]
    if degree > 1 and len(curved) + len(logs) <= room:
        curved = logs + curved
    curved = [term for term in curved if term.name not in columns]  # a column may already be called log(x)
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


def _probe(column: Column) -> Floats:
    probe = column.values[:: max(1, len(column.values) // PROBE_ROWS)]
    return probe[~np.isnan(probe)]


def _long_tailed(column: Column) -> bool:
    """Positive, skewed to the right, and spread widely enough for its log to differ from it."""
    probe = _probe(column)
    if probe.min() <= 0 or probe.max() < 3 * probe.min():
        return False
    deviations = probe / probe.max()
    deviations -= deviations.mean()
    skewness = (deviations**3).mean() / (deviations**2).mean() ** 1.5
    return bool(skewness > LONG_TAIL and np.nanmin(column.values) > 0)
