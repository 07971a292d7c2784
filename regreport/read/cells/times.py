"""Read a column as dates or as hours, if that is what it holds. `trained` is as for numbers."""

import numpy as np

from regreport.errors import RegreportError
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.dates import Dates, in_one_century, read_clock_times, read_dates
from regreport.read.cells.strays import with_gaps
from regreport.read.cells.variable import Texts, Variable
from regreport.read.names import quoted
from regreport.report.data import ColumnSpec, Decision

HOURS = {"hours": 1, "days": 24}


def as_clock_times(column: Texts, file: Conventions, trained: ColumnSpec | None) -> Variable | None:
    spec = ColumnSpec(column.name, "number", unit=trained.unit if trained else "hours")
    variable = with_gaps(column, read_clock_times(column.texts) / HOURS[spec.unit], file, spec, trained)
    if variable:
        variable.decisions.append(Decision("retyped", "clock_time", [column.name], option="--categorical"))
    return variable


def as_dates(column: Texts, file: Conventions, trained: ColumnSpec | None) -> Variable | None:
    dates = read_dates(column.texts)
    either = np.fmin(dates.dmy, dates.mdy)
    if with_gaps(column, either, file, ColumnSpec(column.name, "date"), trained) is None:
        return None
    order = _date_order(column, dates, file, trained)
    spec = ColumnSpec(column.name, "date", date_order=order)
    written = dates.under(order or "dmy")
    values = in_one_century(written, dates.short, (trained.low, trained.high) if trained else None)
    variable = with_gaps(column, values, file, spec, trained)
    if variable is None:
        row, text = column.first(dates.found & np.isnan(dates.under(order or "dmy")))
        raise RegreportError(
            f"In row {row}, {quoted(column.name)} holds {quoted(text)}, which is no date in the order "
            f"{order}. Change --date-order, or leave it out."
        )
    variable.decisions.append(date_decision(column.name))
    variable.decisions += column.decision("read", "last_century", values < written, "--categorical")
    if dates.ambiguous.any():
        variable.decisions.append(Decision("read", f"dates_{order}", [column.name], option="--date-order"))
    return variable


def date_decision(name: str) -> Decision:
    return Decision("retyped", "date", [name], option="--categorical")


def _date_order(column: Texts, dates: Dates, file: Conventions, trained: ColumnSpec | None) -> str | None:
    if file.settings.date_order:
        return file.settings.date_order
    shown = [order for order in ("dmy", "mdy") if dates.only(order).any()]
    if len(shown) == 2:
        (row, text), (other_row, other) = (column.first(dates.only(order)) for order in shown)
        raise RegreportError(
            f"{quoted(column.name)} has the day first in row {row} ({quoted(text)}) and the month first in "
            f"row {other_row} ({quoted(other)}). Correct one, or choose with --date-order dmy or mdy."
        )
    if shown or not dates.ambiguous.any():
        return shown[0] if shown else None
    if order := file.date_order or (trained.date_order if trained else None):
        return order
    row, text = column.first(dates.ambiguous)
    raise RegreportError(
        f"In row {row}, {quoted(column.name)} holds {quoted(text)}, and nothing in the file shows whether "
        "the day or the month comes first. Give --date-order dmy or --date-order mdy."
    )
