"""Read each column of a Table in the role that it was given."""

from dataclasses import dataclass

import pyarrow as pa

from regreport.arrays import Bools
from regreport.errors import RegreportError
from regreport.prepare.roles import Roles
from regreport.prepare.screening import why_constant, why_identifier
from regreport.prepare.target import objection
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.interpret import interpret
from regreport.read.cells.quantities import check_finite
from regreport.read.cells.variable import Variable
from regreport.read.names import listed, quoted
from regreport.read.table import Table
from regreport.report.data import Decision

SUGGESTED_FROM = 100  # columns that are tried as targets for an error message


@dataclass(frozen=True)
class ColumnReader:
    table: Table
    roles: Roles
    file: Conventions

    def target(self) -> Variable:
        variable = self._read(self.roles.target.column, is_target=True)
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

    def groups(self) -> Variable | None:
        name = self.roles.group
        return None if name is None else self._read(name, categorical=True)

    def time(self) -> Variable | None:
        name = self.roles.time
        if name is None:
            return None
        variable = interpret(name, self.table.columns[name], self.table.rows, self.file)
        if variable.labels is not None or not variable.extent[0] < variable.extent[1]:
            raise RegreportError(
                f"--time needs dates or numbers that vary, and {quoted(name)} has none. Choose another."
            )
        check_finite(variable, self.table.rows)
        return variable

    def predictors(self, has_target: Bools, excluded: dict[str, str]) -> dict[str, Variable]:
        """Those that pass screening; the others join `excluded`. Empties the table, to free its memory."""
        first = next(iter(self.table.columns))
        unnamed_first = first in self.table.unnamed and len(self.table.unnamed) < len(self.table.columns)
        passed, counters = {}, {}
        for name in self.roles.candidates:
            variable = self._read(name)
            del self.table.columns[name]
            reason = why_constant(variable.only(has_target))
            if not reason and name not in self.roles.insisted:
                reason = why_identifier(variable, unnamed_first and name == first)
            if reason == "row_counter":
                counters[name] = variable
            if reason:
                excluded[name] = reason
            else:
                check_finite(variable, self.table.rows)
                passed[name] = variable
        self.table.columns.clear()
        pa.default_memory_pool().release_unused()
        if not passed and counters:  # with nothing else to go on, a trend over the rows is what was meant
            name = next(iter(counters))
            del excluded[name]
            return {name: counters[name]}
        return passed

    def _read(self, name: str, is_target: bool = False, categorical: bool = False) -> Variable:
        variable = interpret(
            name,
            self.table.columns[name],
            self.table.rows,
            self.file,
            categorical=categorical or name in self.roles.categorical,
            as_written=name in self.roles.as_written,
            is_target=is_target,
        )
        if name in self.table.notes:
            variable.decisions.append(self.table.notes[name])
        if name in self.roles.categorical:
            variable.decisions.append(Decision("retyped", "categorical", [name], option="--categorical"))
        return variable

    def _can_be_target(self, name: str) -> bool:
        try:
            variable = self._read(name, is_target=True)
        except RegreportError:
            return False
        return objection(variable, guessed=True) is None and why_identifier(variable) is None
