"""The numeric predictors along which a model could bend."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from regreport.checks.residuals import Residuals
from regreport.design.bases.basis import transformed
from regreport.design.terms import Part
from regreport.report.factor import Factor


@dataclass(frozen=True)
class Variable:
    """A numeric predictor, and the two lowest powers of it that the model lacks."""

    factor: Factor
    inside: bool  # the model uses it
    powers: tuple[int, int]
    given: tuple[Factor, ...]  # absent from the model, but no evidence of a curve: the slope and the gaps

    @property
    def name(self) -> str:
        return Part(self.factor.column, self.factor.transform).name


def variables_of(residuals: Residuals) -> list[Variable]:
    """Each number in the table, on the scale on which the model has it."""
    design, data = residuals.fitted.design, residuals.fitted.data
    transforms: dict[str, set] = {}
    alone, used = set(), {part.column for term in design.terms for part in term.parts}
    for factors in design.products:
        for factor in factors:
            if factor.kind != "gap":
                transforms.setdefault(factor.column, set()).add(factor.transform)
            if len(factors) == 1:
                alone.add((factor.column, factor.kind, factor.transform, factor.power))
    variables = []
    for name, column in data.columns.items():
        for transform in sorted(transforms.get(name, {"none"})) if column.levels is None else ():
            values = transformed(column.values[residuals.sample], transform)
            known = values[~np.isnan(values)]
            if not len(known) or not (span := float(np.ptp(known))):
                continue
            mean = float(known.mean())
            factor = Factor(name, "value", transform=transform, centre=mean, scale=span / 4, fill=mean)
            lacking = (k for k in range(2, 99) if (name, "value", transform, k) not in alone)
            given = [] if (name, "value", transform, 1) in alone else [factor]
            if len(known) < len(values) and name not in used:
                given.append(replace(factor, kind="gap"))
            powers = next(lacking), next(lacking)
            variables.append(Variable(factor, name in used, powers, tuple(given)))
    return variables
