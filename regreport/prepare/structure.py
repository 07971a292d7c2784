"""Give the roles that no option gave: frequencies, groups and time."""

from contextlib import suppress

from msgspec.structs import replace

from regreport.errors import RegreportError
from regreport.prepare.columns import ColumnReader, Variables
from regreport.prepare.group_names import Says, name_says
from regreport.prepare.groups import find_groups, is_cell_code
from regreport.prepare.partition import partition
from regreport.prepare.roles import Roles, assign
from regreport.prepare.screening import why_constant, why_identifier
from regreport.prepare.series import find_time, name_says_time, periods
from regreport.prepare.weighting import MAX_CELLS, is_frequency, name_says_count
from regreport.read.cells.variable import Variable
from regreport.read.table import Table
from regreport.report.data import Decision
from regreport.settings import Settings


def with_frequency(table: Table, roles: Roles, settings: Settings) -> Roles:
    """The roles as --frequency would give them, if the table is plainly one of frequencies."""
    free = [*roles.dot, *roles.left_out, *([roles.target.column] if roles.target_guessed else [])]
    counts = [name for name in free if name_says_count(name) and name not in roles.insisted]
    if roles.amounts or roles.ratios or len(counts) != 1 or len(table.rows) > MAX_CELLS:
        return roles
    (name,) = counts
    was_last = name == roles.target.column
    if roles.left_out.get(name) == "excluded" or was_last and settings.family is not None:
        return roles
    with suppress(RegreportError):  # a column that cannot be read is reported once its role is known
        found = assign(list(table.columns), replace(settings, frequency=name), table.margin_notes())
        reader = ColumnReader(table, found, table.conventions)
        read = {each: reader.read(each) for each in table.columns}
        count, target = read.pop(name), read[found.target.column]
        others = [
            each
            for each in read.values()
            if each is target or not (why_constant(each) or why_identifier(each))
        ]
        if is_frequency(count, others, target, was_last):
            option = "--target" if was_last else "--keep"
            table.ledger.append(Decision("role", "found_frequency", [name], option=option))
            return found
    return roles


def structural_columns(reader: ColumnReader) -> list[Variable]:
    """Columns that the options leave out, but whose names say that they may tie rows together."""
    found = []
    for name in reader.roles.left_out:
        if name != reader.roles.group and (name_says(name) > Says.NOTHING or name_says_time(name)):
            with suppress(RegreportError):  # it may have been excluded because it cannot be read
                found.append(reader.read(name))
    return found


def find_structure(variables: Variables, left_out: list[Variable], roles: Roles, settings: Settings) -> None:
    """Fills in the group and the time, and moves columns into or out of the predictors to match."""
    if "frequency" in roles.amounts:
        return
    predictors, aside = variables.predictors, list(variables.identifiers.values())
    times = periods([*predictors.values(), *aside, *left_out])
    free = [each for each in predictors.values() if each.name not in roles.insisted]
    if variables.group is None and not settings.no_group:
        candidates = [*free, *aside, *left_out, *variables.absorbed]
        moments = [variables.time] if variables.time else times
        others = [*predictors.values(), *left_out]
        _set_group(variables, find_groups(candidates, others, moments, variables.target), roles)
    for variable in free:
        if variable.name in predictors and is_cell_code(variable, predictors.values()):
            _set_aside(variables, variable.name, "cell_code")
    if variables.time is None and not settings.no_time:
        labels = [each for each in predictors.values() if each.labels is not None]
        time = variables.time = find_time(times, variables.target, variables.group, labels)
        if time is not None:
            told = [line for line in time.decisions if line.reason == "found_time"]
            variables.ledger += told or [Decision("role", "found_time", [time.name], option="--no-time")]


def _set_group(variables: Variables, found: list[Variable], roles: Roles) -> None:
    if not found or set(variables.predictors) == {found[0].name}:  # then comparing the groups is the point
        return
    group, *rest = found
    variables.group = group
    sets = partition(group)
    assert sets is not None
    variables.ledger.append(
        Decision("role", "found_group", [group.name], len(sets.sizes), option="--no-group")
    )
    if group.name not in roles.absorbed and group.name not in roles.left_out:
        _set_aside(variables, group.name, "group")
    for other in rest:  # as numbers, their codes would be read as a slope
        if other.labels is None and other.name in variables.predictors and len(variables.predictors) > 1:
            _set_aside(variables, other.name, "identifier")


def _set_aside(variables: Variables, name: str, reason: str) -> None:
    variables.predictors.pop(name, None)
    variables.excluded[name] = reason
