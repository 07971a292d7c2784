"""Read new rows as the training rows were read, for prediction."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from regreport.arrays import Bools, Floats, Ints
from regreport.design.bases.basis import transformed
from regreport.design.dataset import Column
from regreport.errors import RegreportError
from regreport.prepare.cases import check_not_negative
from regreport.prepare.gap_codes import without_codes
from regreport.prepare.ledger import condense
from regreport.prepare.ratios import divided
from regreport.prepare.recode import recode
from regreport.read.cells.arrow import Cells, as_text, blank, matches
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.interpret import quantity
from regreport.read.cells.numbers import CURRENCY
from regreport.read.cells.quantities import check_finite, same_sign
from regreport.read.cells.variable import Variable
from regreport.read.names import find, listed, quoted
from regreport.read.source import Source, read_table
from regreport.read.table import Table
from regreport.report.data import ColumnSpec, Data, Decision
from regreport.settings import Settings

_TOLD = ("stray_words", "beyond_limit", "flags", "gap_codes")


@dataclass(frozen=True)
class NewRows:
    table: Table
    columns: dict[str, Column]  # NaN for a gap; -1 for a label that has no level
    unseen: dict[str, Bools]  # for each column of labels, the rows whose label training never saw
    target: Column | None  # NaN or -1 where it is blank or unknown
    notices: list[Decision] = field(default_factory=list)  # how the rows were read
    sizes: Floats | None = None  # exposures or trials, if the file has them; NaN for a gap
    absorbed: dict[str, Column] = field(default_factory=dict)  # -1 for a blank or an unseen label
    given: pd.DataFrame | None = None

    @property
    def frame(self) -> pd.DataFrame:
        """The input: a DataFrame as it is, or a file's cells as text."""
        if self.given is not None:
            return self.given.copy(deep=False)
        frame = pa.table({name: as_text(cells) for name, cells in self.table.columns.items()}).to_pandas()
        return frame.set_axis(self.headings, axis=1)

    @property
    def headings(self) -> list[str]:
        return [self.table.headings.get(name, name) for name in self.table.columns]


def read_new_rows(source: Source, data: Data, settings: Settings, needed: Collection[str]) -> NewRows:
    rows = new_rows_of(read_table(source, settings, every_row=True)[0], data, needed)
    return replace(rows, given=source) if isinstance(source, pd.DataFrame) else rows


def new_rows_of(table: Table, data: Data, needed: Collection[str]) -> NewRows:
    file = table.conventions
    # A name that differs only in case is the same column, unless training had both.
    folded = {name.casefold(): name for name in table.columns if name not in data.specs}

    def cells_of(name: str) -> Cells | None:
        return table.columns.get(name, table.columns.get(folded.get(name.casefold(), "")))

    def lacking(name: str) -> list[str]:
        return [source for source in data.specs[name].sources if cells_of(source) is None]

    def numbers(spec: ColumnSpec) -> Floats:
        above, *below = (
            _numbers(name, cells_of(name), spec, table.rows, file, notices) for name in spec.sources
        )
        return transformed(divided(above, below[0]) if below else above, spec.transform)

    needed = list(dict.fromkeys([*needed, *data.absorbed]))
    if absent := list(dict.fromkeys(source for name in needed for source in lacking(name))):
        if len(absent) == 1:
            find(absent[0], table.columns, "The model", "column in the new rows")
        raise RegreportError(f"The new rows lack columns that the model needs: {listed(absent)}. Add them.")

    notices = [line for line in table.ledger if line.reason not in ("blank_header", "repeated_header")]
    columns, unseen = {}, {}
    for name in needed:
        spec = data.specs[name]
        if spec.kind == "label":
            labels = recode(cells_of(name), spec, file)
            columns[name], unseen[name] = labels.column, labels.unseen[labels.places]
        else:
            columns[name] = Column(name, numbers(spec))
    absorbed = {name: columns.pop(name) for name in data.absorbed}

    size, sizes = data.exposure or data.trials, None
    if size is not None and not lacking(size):
        sizes = numbers(data.specs[size])
        check_not_negative(size, sizes, table.rows)

    spec = data.specs[data.target]
    target = None
    if not lacking(spec.name) and spec.kind == "label":
        target = recode(cells_of(spec.name), spec, file).column
    elif not lacking(spec.name):
        try:
            target = Column(spec.name, numbers(spec))
        except RegreportError:  # a placeholder such as "TBD"; the predictions do not need the target
            notices.append(Decision("read", "unreadable_target", spec.sources))

    return NewRows(table, columns, unseen, target, condense(notices), sizes, absorbed)


def _numbers(
    name: str, cells: Cells, spec: ColumnSpec, rows: Ints, file: Conventions, notices: list[Decision]
) -> Floats:
    variable = quantity(name, cells, rows, file, spec)
    if variable is None:
        first = int(np.argmin(blank(cells)))
        text = as_text(cells)[first].as_py()
        raise RegreportError(
            f"The model needs {spec.kind}s in {quoted(name)}, but most of its new cells are something else; "
            f"row {rows[first]} holds {quoted(text)}. Check that this is the right column."
        )
    variable = without_codes(variable, spec.gap_codes, rows)
    check_finite(variable, rows)
    _check_unit(name, variable, spec)
    notices += [decision for decision in variable.decisions if decision.reason in _TOLD]
    return variable.values


def _check_unit(name: str, variable: Variable, trained: ColumnSpec) -> None:
    """A workbook stores 45% as 0.45, and its CSV says 45%."""
    if trained.kind != "number" or trained.source or trained.high is None:
        return
    unit, high = variable.spec.unit, variable.extent[1]
    is_money = matches(pa.array([unit]), f"^({CURRENCY})$")[0]  # a 2k among the amounts is just a stray
    if is_money and trained.unit and same_sign(unit) != same_sign(trained.unit):
        cause = f"holds amounts in {quoted(unit)}, but the model learned from {quoted(trained.unit)}"
    elif trained.unit == "%" and not unit and 0 < 50 * high <= trained.high and high % 1:
        cause = (
            f"holds fractions up to {high:g}, but the model learned from percentages up to {trained.high:g}%"
        )
    elif unit == "%" and not trained.unit and high > 10 * trained.high and trained.high <= 2:
        cause = (
            f"holds percentages up to {high:g}%, but the model learned from fractions up to {trained.high:g}"
        )
    else:
        return
    raise RegreportError(
        f"In the new rows, {quoted(name)} {cause}. Write them as the training rows were written."
    )
