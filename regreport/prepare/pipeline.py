"""From a source and the options to the Dataset, with every decision written in its ledger."""

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Ints
from regreport.design.dataset import Column, Dataset
from regreport.design.terms import Term
from regreport.errors import RegreportError
from regreport.prepare.columns import ColumnReader
from regreport.prepare.ledger import condense, with_examples
from regreport.prepare.levels import settle_levels, with_levels
from regreport.prepare.roles import assign
from regreport.prepare.rows import choose_rows
from regreport.prepare.screening import why_constant
from regreport.prepare.target import check_domain, settle_target
from regreport.read.cells.labels import numbers_as_labels
from regreport.read.cells.variable import Variable
from regreport.read.names import clean_name, quoted
from regreport.read.source import Source, read_table
from regreport.read.table import tally
from regreport.report.data import ColumnSpec, Data, Decision
from regreport.settings import Settings

MIN_GROUPS = 3
_OVERRIDES = {
    "excluded": "--exclude",
    "not_in_formula": "--formula",
    "constant": None,
    "empty": None,
}


def prepare(source: Source, settings: Settings) -> tuple[Dataset, list[Term] | None]:
    """The terms are None unless there is a formula."""
    verbatim = [*settings.categorical, *settings.as_written, *filter(None, [settings.group])]
    table, source_name, digest = read_table(source, settings, [clean_name(name) for name in verbatim])
    names = list(table.columns)
    if len(names) < 2:
        raise RegreportError(
            f"The table has just one column, {quoted(names[0])}, and a model needs a target and a predictor. "
            "If the cells were not split, give the separator with --sep."
        )
    roles = assign(names, settings, table.margin_notes())
    file = table.conventions
    if file.sep and file.likely_decimal == ",":
        table.ledger.append(Decision("read", "decimal_comma", option="--decimal"))
    reader = ColumnReader(table, roles, file)
    outcome = reader.target()
    groups, time = reader.groups(), reader.time()
    excluded = dict(roles.left_out)
    predictors = reader.predictors(~outcome.gaps, excluded)

    used, ledger = choose_rows(outcome, time, predictors.values(), table.rows, settings.missing)
    rows = table.rows if used.all() else table.rows[used]
    outcome = outcome.only(used)
    if why_constant(outcome):
        raise RegreportError(
            f"{quoted(outcome.name)} has the same value in all the complete rows. Use --missing fill."
        )
    target = settle_target(outcome, roles.target, rows, settings)
    ledger += [*table.ledger, *outcome.decisions, *target.decisions]
    terms = roles.formula.terms([name for name in roles.dot if name in predictors]) if roles.formula else None
    parts = {part for term in terms or () for part in term.parts}

    columns, specs = {}, {}
    for name in list(predictors):
        variable = predictors.pop(name).only(used)  # one at a time, so that the table is never held twice
        if reason := why_constant(variable):
            excluded[name] = reason
            continue
        for part in sorted(part for part in parts if part.column == name):
            check_domain(variable, part, rows)
        columns[name], specs[name], decisions = _settle(variable, rows, name in roles.as_written)
        ledger += decisions
    if terms is not None:
        terms = [term for term in terms if all(part.column in columns for part in term.parts)]
        for name in columns.keys() - {part.column for term in terms for part in term.parts}:
            excluded[name] = "not_in_formula"
            del columns[name], specs[name]
    excluded = {name: excluded[name] for name in names if name in excluded}
    _check_predictors(columns, excluded, target.column.name)
    for name, reason in excluded.items():
        ledger.append(Decision("set_aside", reason, [name], option=_OVERRIDES.get(reason, "--predictors")))

    specs = {target.column.name: target.spec, **specs}
    summary = Data(
        source=source_name,
        sha256=digest,
        rows_read=len(table.rows),
        rows_used=len(rows),
        target=target.column.name,
        target_guessed=roles.target_guessed,
        family=target.family,
        predictors=list(columns),
        excluded=excluded,
        specs=specs,
        ledger=[with_examples(line, specs.values()) for line in condense(ledger)],
        classes=target.spec.levels,
        class_counts=target.class_counts,
        few_target_values=target.few_values,
    )
    codes = _group_codes(groups.only(used)) if groups else None
    times = time.only(used).values if time else None
    return Dataset(target.column, columns, rows, summary, codes, times), terms


def _settle(variable: Variable, rows: Ints, as_written: bool) -> tuple[Column, ColumnSpec, list[Decision]]:
    """A predictor's final form, from the rows that are used."""
    name, gaps, decisions = variable.name, variable.gaps, list(variable.decisions)
    if variable.spec.kind == "number" and variable.extent[0] == variable.extent[1]:
        variable = numbers_as_labels(variable)
        decisions.append(Decision("retyped", "one_value", [name], option="--exclude"))
    if gaps.any():
        reason = "filled_numbers" if variable.labels is None else "missing_level"
        decisions.append(Decision("filled", reason, [name], *tally(rows[gaps]), option="--missing drop"))
    if variable.labels is None:
        low, high = variable.extent
        return Column(name, variable.values), replace(variable.spec, low=low, high=high), decisions
    spec, pooling = settle_levels(variable, as_written)
    return with_levels(variable, spec), spec, decisions + pooling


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
