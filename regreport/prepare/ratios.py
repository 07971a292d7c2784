"""The columns that a formula derives by dividing one column by another."""

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.errors import RegreportError
from regreport.read.cells.variable import Variable
from regreport.read.names import quoted
from regreport.report.data import ColumnSpec


def ratio(name: str, above: Variable, below: Variable, rows: Ints) -> Variable:
    for variable in (above, below):
        if variable.spec.kind != "number":
            raise RegreportError(
                f"The formula has {quoted(name)}, but {quoted(variable.name)} holds {variable.spec.kind}s, "
                "not numbers. Use the column as it is."
            )
    if (zero := (below.values == 0) & ~above.gaps).any():
        raise RegreportError(
            f"The formula has {quoted(name)}, but {quoted(below.name)} is 0 in row {rows[zero][0]}. "
            "Correct the cell, or leave it blank."
        )
    spec = ColumnSpec(
        name,
        "number",
        decimal=above.spec.decimal,
        source=above.name,
        divisor=below.name,
        gap_codes=sorted({*above.spec.gap_codes, *below.spec.gap_codes}),
    )
    return Variable(spec, divided(above.values, below.values), None, above.decisions + below.decisions)


def divided(above: Floats, below: Floats) -> Floats:
    """A gap where `below` is zero."""
    with np.errstate(over="ignore", invalid="ignore"):
        return above / np.where(below == 0, np.nan, below)
