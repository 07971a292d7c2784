"""What a table will cost, judged from its shape before any work starts, and what to do if too much."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple

from msgspec.structs import replace as replace_record

from regreport.design.dataset import Dataset
from regreport.design.gather import can_be_gathered, gathered
from regreport.design.terms import Term
from regreport.errors import RegreportError
from regreport.families import family_of
from regreport.read.names import quoted, resolve
from regreport.report.data import Decision
from regreport.sampling.resampler import WIDE
from regreport.settings import Settings

MAX_GIGABYTES = 4
MAX_MINUTES = 30
MANY_LEVELS = 100
MAX_DUMMY_WORK = 5e9  # rows * dummy columns ** 2
COUNTED_ROWS = 1_000_000  # length alone is never a reason to refuse
NAMED_COLUMNS = 5


class Workload(NamedTuple):
    gigabytes: float
    minutes: float

    @property
    def affordable(self) -> bool:
        return self.gigabytes <= MAX_GIGABYTES and self.minutes <= MAX_MINUTES


def workload(rows: int, widths: Sequence[int], outputs: int, least_squares: bool) -> Workload:
    """Rough, from the measured cost of the largest arrays and loops. `widths` are the terms' columns."""
    rows, width = min(rows, COUNTED_ROWS), 1 + sum(widths)
    size = width * outputs
    if width > WIDE and width >= rows:
        cells = size * (20 * rows + 8000) + 100 * (outputs * max(widths)) ** 2
        nanoseconds = 20 * size * rows**2 + 1e6 * size + 30 * (outputs * max(widths)) ** 3
    elif least_squares:
        cells, nanoseconds = 200 * size**2, 0.5 * rows * size**2 + 30 * size**3
    else:
        cells, nanoseconds = 80 * size**2, 4 * rows * size**2 + 10 * size**3
    return Workload(8 * cells / 1e9, nanoseconds / 6e10)


def require_affordable(data: Dataset, terms: Sequence[Term]) -> None:
    family = family_of(data.summary)
    widths = {term.name: prod(_width(data, part.column) for part in term.parts) for term in terms}

    def cost(widths: Sequence[int], outputs: int = family.outputs) -> Workload:
        return workload(data.all_rows, widths, outputs, family.least_squares)

    if (needed := cost(list(widths.values()))).affordable:
        return
    widest = [name for name in sorted(widths, key=lambda name: -widths[name]) if widths[name] > 1][
        :NAMED_COLUMNS
    ]
    blamed = [name for name in widest if widths[name] * 4 * NAMED_COLUMNS > sum(widths.values())]
    causes = [f"{quoted(name)} has {widths[name] + 1:,} levels" for name in blamed]
    remedies = ["group those levels into fewer, or leave those columns out with --exclude"] * bool(blamed)
    if not blamed:
        causes, remedies = [f"there are {len(widths):,} predictors"], ["choose fewer with --predictors"]
    if family.outputs > 1:
        causes.append(f"the target {quoted(data.target.name)} has {family.classes} classes")
        remedies.append("merge classes, or set one against the rest with --event")
    raise RegreportError(
        f"This model would have {(1 + sum(widths.values())) * family.outputs:,} coefficients, because "
        f"{', '.join(causes[:-1])}{' and ' * (len(causes) > 1)}{causes[-1]}. It would need about "
        f"{needed.gigabytes:,.0f} GB and {needed.minutes:,.0f} minutes, and the limits are "
        f"{MAX_GIGABYTES} GB and {MAX_MINUTES} minutes. To go on, {'; or '.join(remedies)}."
    )


def absorb_many_levels(data: Dataset, settings: Settings) -> Dataset:
    """Where dummy columns would be costly, the widest labels become fixed effects, which need none."""
    widths = {name: _width(data, name) for name in data.columns}
    rows = min(data.all_rows, COUNTED_ROWS)
    if not family_of(data.summary).absorbs or settings.formula or sum(widths.values()) >= rows:
        return data
    asked = resolve(
        [*filter(None, [settings.focus]), *settings.keep], [*widths, *data.summary.excluded], "--keep"
    )
    many = [name for name in widths if widths[name] >= MANY_LEVELS and name not in asked]
    moved: list[str] = []
    for name in sorted(many, key=lambda name: -widths[name])[: len(widths) - 1]:
        if rows * sum(widths[other] for other in many if other not in moved) ** 2 > MAX_DUMMY_WORK:
            moved.append(name)
    if not moved or not can_be_gathered(data):
        return data
    data = gathered(data)
    lines = [Decision("role", "many_levels", [name], widths[name] + 1, option="--keep") for name in moved]
    summary = replace_record(
        data.summary,
        predictors=[name for name in data.summary.predictors if name not in moved],
        absorbed=[*data.summary.absorbed, *moved],
        ledger=data.summary.ledger + lines,
    )
    columns = {name: column for name, column in data.columns.items() if name not in moved}
    return replace(
        data,
        columns=columns,
        absorbed=data.absorbed | {name: data.columns[name] for name in moved},
        summary=summary,
    )


def _width(data: Dataset, name: str) -> int:
    levels = data.columns[name].levels
    return len(levels) - 1 if levels else 1
