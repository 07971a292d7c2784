"""Decide what a table's rows and columns are for, with every decision written in the ledger."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Ints
from regreport.design.dataset import Column, Dataset
from regreport.design.terms import Term
from regreport.errors import RegreportError
from regreport.prepare.absences import mark_absences
from regreport.prepare.cases import gather
from regreport.prepare.columns import ColumnReader, Variables
from regreport.prepare.levels import with_levels
from regreport.prepare.predictors import settle_predictors
from regreport.prepare.roles import SIZES, Roles
from regreport.prepare.rows import choose_rows
from regreport.prepare.screening import why_constant
from regreport.prepare.structure import find_structure, structural_columns
from regreport.prepare.target import settle_target
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import Variable
from regreport.read.names import quoted
from regreport.read.table import Table
from regreport.report.data import ColumnSpec, Data, Decision
from regreport.settings import Settings

MIN_GROUPS = 3
_OVERRIDES = {
    "excluded": "--exclude",
    "not_in_formula": "--formula",
    "survey_weight": "--weights",
    "constant": None,
    "empty": None,
}


def learn(table: Table, roles: Roles, settings: Settings) -> tuple[Dataset, list[Term] | None]:
    """Empties the table. The summary lacks its source, and its ledger is not yet condensed."""
    names, file = list(table.columns), table.conventions
    if file.sep and file.likely_decimal == ",":
        table.ledger.append(Decision("read", "decimal_comma", option="--decimal"))
    reader = ColumnReader(table, roles, file)
    left_out = structural_columns(reader)
    variables = reader.read_all()
    find_structure(variables, left_out, roles, settings)
    if settings.missing != "drop":
        mark_absences(variables.predictors.values(), table.rows)

    used, dropped = choose_rows(variables, table.rows, settings.missing)
    cases = gather(used, table.rows, variables.amounts, settings.seed)
    outcome = cases.of(variables.target)
    if why_constant(outcome):
        raise RegreportError(
            f"{quoted(outcome.name)} has the same value in all the rows that can be used. "
            "If rows were dropped for their gaps, use --missing fill."
        )
    target = settle_target(outcome, roles, cases, settings)
    variables.ledger += [*dropped, *table.ledger, *outcome.decisions, *target.decisions]
    columns, specs, terms = settle_predictors(variables, roles, cases, settings.no_points)
    excluded = {
        name: variables.excluded[name] for name in [*names, *roles.ratios] if name in variables.excluded
    }
    _check_predictors(columns, excluded, target.column.name)
    if settings.focus is not None and roles.kept[0] not in columns:
        raise RegreportError(
            f"--focus names {quoted(roles.kept[0])}, which does not vary in the rows that can be used. "
            "Add rows with another value, or choose another column."
        )

    absorbed = [_absorb(cases.of(variable)) for variable in variables.absorbed]
    sizes = [variable.spec for option, variable in variables.amounts.items() if option in SIZES]
    others = [*sizes, *(spec for _, spec in absorbed)]
    specs = {target.spec.name: target.spec} | {spec.name: spec for spec in others} | specs
    total = len(cases.rows) if cases.counts is None else cases.counts.sum()
    group, time = variables.group, variables.time
    summary = Data(
        source="",
        sha256="",
        rows_read=len(table.rows),
        rows_used=int(used.sum()),
        target=target.column.name,
        target_guessed=roles.target_guessed,
        family=target.family,
        predictors=list(columns),
        excluded=excluded,
        specs=specs,
        ledger=[*variables.ledger, *_role_lines(variables, excluded, int(total))],
        classes=target.spec.levels,
        class_counts=target.class_counts,
        few_target_values=target.few_values,
        group=group.name if group else None,
        time=time.name if time else None,
        exposure=roles.amounts.get("exposure"),
        trials=roles.amounts.get("trials"),
        weights=roles.amounts.get("weights"),
        frequency=roles.amounts.get("frequency"),
        absorbed=roles.absorbed,
        logged=roles.target.transform == "log",
        kept=[name for name in roles.kept if name in columns],
        cases=float(total) if "frequency" in roles.amounts else None,
    )
    dataset = Dataset(
        target.column,
        columns,
        cases.rows,
        summary,
        groups=_group_codes(cases.of(group)) if group else None,
        times=cases.of(time).values if time else None,
        weights=cases.weights,
        sizes=cases.sizes,
        absorbed={column.name: column for column, _ in absorbed},
    )
    return dataset, terms


def _role_lines(variables: Variables, excluded: dict[str, str], cases: int) -> Iterator[Decision]:
    """A line for each column that is no predictor, unless the ledger already tells of its role."""
    told = {name for line in variables.ledger if line.action == "role" for name in line.columns}
    for option, variable in variables.amounts.items():
        yield from variable.decisions
        if variable.name not in told:
            yield Decision("role", option, [variable.name], cases, option=f"--{option}")
    for variable in variables.absorbed:
        yield from variable.decisions
        yield Decision("role", "absorbed", [variable.name], option="--absorb")
    for name, reason in excluded.items():
        if name not in told:
            yield Decision("set_aside", reason, [name], option=_OVERRIDES.get(reason, "--predictors"))


def _absorb(variable: Variable) -> tuple[Column, ColumnSpec]:
    """Fixed effects keep every level, however many or rare."""
    spec = replace(variable.spec, levels=sorted(label_counts(variable)), order=[])
    return with_levels(variable, spec), spec


def _group_codes(variable: Variable) -> Ints:
    """A row without a group is a group of its own."""
    codes = np.where(variable.gaps, -1 - np.arange(len(variable.values)), variable.values)
    groups, codes = np.unique(codes, return_inverse=True)
    if len(groups) < MIN_GROUPS:
        raise RegreportError(
            f"--group needs at least {MIN_GROUPS} groups to form folds, and {quoted(variable.name)} has "
            f"{len(groups)}. Choose another column, or leave --group out."
        )
    return codes.astype(np.int64)


def _check_predictors(columns: dict[str, Column], excluded: dict[str, str], target: str) -> None:
    if target in columns:
        raise RegreportError(f"A predictor has the same name as the target, {quoted(target)}. Exclude it.")
    if not columns:
        reasons = ", ".join(
            f"{quoted(name)} ({why.replace('_', ' ')})" for name, why in list(excluded.items())[:8]
        )
        raise RegreportError(
            f"No column is left to predict {quoted(target)} from. Set aside: {reasons}. "
            "Add a column that varies, or name the ones to use with --predictors."
        )
