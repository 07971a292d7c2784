"""Read each column of a Table in the role that it was given."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from regreport.errors import RegreportError
from regreport.prepare.cases import check_amounts
from regreport.prepare.gap_codes import find_gap_codes, without_codes
from regreport.prepare.levels import ENOUGH_ROWS
from regreport.prepare.partition import partition
from regreport.prepare.ratios import ratio
from regreport.prepare.roles import Roles
from regreport.prepare.screening import why_constant, why_identifier
from regreport.prepare.target import objection
from regreport.prepare.weighting import why_weight
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.interpret import interpret, quantity
from regreport.read.cells.quantities import check_finite
from regreport.read.cells.variable import Variable
from regreport.read.names import listed, quoted
from regreport.read.table import Table
from regreport.report.data import Decision

SUGGESTED_FROM = 100  # columns that are tried as targets for an error message


@dataclass
class Variables:
    """The columns in their roles, before any row is dropped."""

    target: Variable
    group: Variable | None
    time: Variable | None
    amounts: dict[str, Variable]  # see Roles
    absorbed: list[Variable]
    excluded: dict[str, str]  # column: reason code
    predictors: dict[str, Variable] = field(default_factory=dict)
    identifiers: dict[str, Variable] = field(default_factory=dict)  # set aside, but they may name groups
    ledger: list[Decision] = field(default_factory=list)


@dataclass(frozen=True)
class ColumnReader:
    table: Table
    roles: Roles
    file: Conventions

    def read_all(self) -> Variables:
        """Empties the table, to free its memory."""
        roles = self.roles
        variables = Variables(
            target=self._target(),
            group=None if roles.group is None else self.read(roles.group, categorical=True),
            time=None if roles.time is None else self._time(roles.time),
            amounts={option: self._amount(option, name) for option, name in roles.amounts.items()},
            absorbed=[self.read(name, categorical=True) for name in roles.absorbed],
            excluded=dict(roles.left_out),
        )
        check_amounts(variables.amounts, variables.target, self.table.rows)
        variables.predictors = self._predictors(variables)
        self.table.columns.clear()
        pa.default_memory_pool().release_unused()
        return variables

    def _target(self) -> Variable:
        variable = self.read(self.roles.target.column, is_target=True)
        guessed = self.roles.target_guessed
        if reason := objection(variable, guessed, self.file.settings.event):
            subject = f"The last column, {quoted(variable.name)}," if guessed else quoted(variable.name)
            possible = [
                name for name in list(self.table.columns)[-SUGGESTED_FROM:] if self._can_be_target(name)
            ]
            advice = (
                f"Choose one with --target: {listed(possible)}."
                if possible
                else "Nor can any other; check the file."
            )
            raise RegreportError(f"{subject} cannot be the target, because it {reason}. {advice}")
        check_finite(variable, self.table.rows)
        return variable

    def _quantity(self, name: str) -> Variable | None:
        return quantity(name, self.table.columns[name], self.table.rows, self.file)

    def _amount(self, option: str, name: str) -> Variable:
        variable = self._quantity(name)
        if variable is None or variable.spec.kind != "number":
            raise RegreportError(f"--{option} needs numbers, and {quoted(name)} has none. Choose another.")
        check_finite(variable, self.table.rows)
        return variable

    def _time(self, name: str) -> Variable:
        variable = self._quantity(name)
        if variable is None or not variable.extent[0] < variable.extent[1]:
            raise RegreportError(
                f"--time needs dates or numbers that vary, and {quoted(name)} has none. Choose another."
            )
        check_finite(variable, self.table.rows)
        return variable

    def _predictors(self, variables: Variables) -> dict[str, Variable]:
        """Those that pass screening; the others join `variables.excluded`."""
        has_target, excluded = ~variables.target.gaps, variables.excluded
        names = list(self.table.columns)
        first = names[0]
        unnamed_first = first in self.table.unnamed and len(self.table.unnamed) < len(self.table.columns)
        passed, counters = {}, {}
        for name in self.roles.candidates:
            variable = self.read(name)
            if not self.roles.ratios:
                del self.table.columns[name]
            reason = why_constant(variable.only(has_target))
            if not reason and name not in self.roles.insisted:
                reason = why_identifier(variable, unnamed_first and name == first)
                if reason == "too_many_levels" and "frequency" in variables.amounts:
                    reason = why_identifier(_as_if_expanded(variable, variables.amounts["frequency"]))
                weight = None if "weights" in self.roles.amounts else why_weight(variable, names)
                if weight == "may_be_weight":
                    variable.decisions.append(Decision("role", weight, [name], option="--weights"))
                else:
                    reason = reason or weight
            if reason in ("identifier", "too_many_levels") and partition(variable):
                variables.identifiers[name] = variable
            if reason == "row_counter":
                counters[name] = variable
            if reason:
                excluded[name] = reason
            else:
                check_finite(variable, self.table.rows)
                passed[name] = variable
        if not passed and counters:  # with nothing else to go on, a trend over the rows is what was meant
            name = next(iter(counters))
            del excluded[name]
            return {name: counters[name]}
        return passed

    def read(self, name: str, is_target: bool = False, categorical: bool = False) -> Variable:
        if name in self.roles.ratios:
            above, below = map(self.read, self.roles.ratios[name])
            return ratio(name, above, below, self.table.rows)
        variable = interpret(
            name,
            self.table.columns[name],
            self.table.rows,
            self.file,
            categorical=categorical or name in self.roles.categorical,
            as_written=name in self.roles.as_written,
            is_target=is_target,
        )
        if name not in self.roles.as_written:
            variable = without_codes(variable, find_gap_codes(variable), self.table.rows)
        if name in self.table.notes:
            variable.decisions.append(self.table.notes[name])
        if name in self.roles.categorical - self.roles.order.keys() - self.roles.reference.keys():
            variable.decisions.append(Decision("retyped", "categorical", [name], option="--categorical"))
        return variable

    def _can_be_target(self, name: str) -> bool:
        try:
            variable = self.read(name, is_target=True)
        except RegreportError:
            return False
        return objection(variable, guessed=True) is None and why_identifier(variable) is None


def _as_if_expanded(labels: Variable, frequency: Variable) -> Variable:
    """Each row repeated, though no more often than it takes to show that its label is not rare."""
    times = np.nan_to_num(frequency.values).clip(0, ENOUGH_ROWS).astype(np.int64)
    return Variable(labels.spec, np.repeat(labels.values, times), labels.labels)
