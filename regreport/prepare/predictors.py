"""The predictors' final form, from the rows that are used."""

import numpy as np
from msgspec.structs import replace

from regreport.design.dataset import Column
from regreport.design.terms import Term
from regreport.prepare.cases import Cases
from regreport.prepare.columns import Variables
from regreport.prepare.levels import settle_levels, with_levels, without_small_levels
from regreport.prepare.roles import Roles
from regreport.prepare.screening import why_constant
from regreport.prepare.target import check_domain
from regreport.read.cells.labels import numbers_as_labels
from regreport.read.cells.variable import Variable
from regreport.read.table import tally
from regreport.report.data import ColumnSpec, Decision

MIN_SHOWN_ROWS = 5  # under --no-points; the coefficient of a smaller level gives its rows away


def settle_predictors(
    variables: Variables, roles: Roles, cases: Cases, no_points: bool
) -> tuple[dict[str, Column], dict[str, ColumnSpec], list[Term] | None]:
    """Also a formula's terms. Empties `variables.predictors`, and adds to its `excluded` and `ledger`."""
    waiting = variables.predictors
    terms = roles.formula.terms([name for name in roles.dot if name in waiting]) if roles.formula else None
    parts = {part for term in terms or () for part in term.parts}
    columns, specs = {}, {}
    for name in list(waiting):
        variable = cases.of(waiting.pop(name))  # one at a time, so that the table is never held twice
        if reason := why_constant(variable):
            variables.excluded[name] = reason
            continue
        for part in sorted(part for part in parts if part.column == name):
            check_domain(variable, part, cases.rows)
        column, spec, decisions = _settle(variable, roles, cases, MIN_SHOWN_ROWS if no_points else 1)
        if len(spec.levels) == 1:
            variables.excluded[name] = "too_many_levels"
            continue
        columns[name], specs[name] = column, spec
        variables.ledger += decisions
    if terms is not None:
        terms = [term for term in terms if all(part.column in columns for part in term.parts)]
        for name in columns.keys() - {part.column for term in terms for part in term.parts}:
            variables.excluded[name] = "not_in_formula"
            del columns[name], specs[name]
    return columns, specs, terms


def _settle(
    variable: Variable, roles: Roles, cases: Cases, least: int
) -> tuple[Column, ColumnSpec, list[Decision]]:
    name, gaps, decisions = variable.name, variable.gaps, list(variable.decisions)
    if variable.spec.kind == "number" and variable.extent[0] == variable.extent[1]:
        variable = numbers_as_labels(variable)
        decisions.append(Decision("retyped", "one_value", [name], option="--exclude"))
    if gaps.any() and not variable.spec.gap_means_none:
        reason = "filled_numbers" if variable.labels is None else "missing_level"
        rows = np.unique(cases.rows[gaps])
        decisions.append(Decision("filled", reason, [name], *tally(rows), option="--missing drop"))
    if variable.labels is None:
        low, high = variable.extent
        return Column(name, variable.values), replace(variable.spec, low=low, high=high), decisions
    spec, pooling = settle_levels(variable, roles, least)
    column = with_levels(variable, spec)
    if least > 1 and np.bincount(column.values).min() < least:
        column, spec = without_small_levels(column, spec, least)
        pooling = [Decision("merged", "small_levels", [name], option="--no-points")]
    return column, spec, decisions + pooling
