"""Read any batch of a long table as its sample was read."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from msgspec import structs

from regreport.arrays import Bools, Floats
from regreport.design.bases.basis import transformed
from regreport.design.dataset import Column, Dataset
from regreport.prepare.gap_codes import without_codes
from regreport.prepare.long.keys import group_keys
from regreport.prepare.ratios import ratio
from regreport.prepare.recode import Recoded, different_texts, recode
from regreport.prepare.roles import SIZES, Roles
from regreport.prepare.rows import usable
from regreport.read.cells.arrow import Cells, as_text
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.interpret import quantity
from regreport.read.cells.variable import Variable
from regreport.read.table import Table
from regreport.report.data import ColumnSpec, Data, Decision


@dataclass(frozen=True)
class Reading:
    """A batch's columns, before any row is dropped."""

    target: Variable  # a label's values are already the codes of its levels
    predictors: dict[str, Variable]
    amounts: dict[str, Variable]  # see Roles
    time: Variable | None
    labels: dict[str, Recoded]
    used: Bools
    dropped: list[Decision]
    incomplete: dict[str, Bools]  # by column, the usable rows that are dropped for a gap in it


@dataclass(frozen=True)
class Encoder:
    """It holds no rows. Its batches still have keys for groups, and weights as the file has them."""

    summary: Data
    file: Conventions
    amounts: dict[str, ColumnSpec]
    time: ColumnSpec | None
    within_year: tuple[str, dict[str, float]] | None  # a month or quarter, and what each adds to the time
    drops_incomplete: bool

    @property
    def names(self) -> set[str]:
        """The columns of the file that it reads."""
        specs = [self.summary.specs[name] for name in [self.summary.target, *self.summary.predictors]]
        specs += [*self.amounts.values(), *filter(None, [self.time])]
        others = [self.summary.group, self.within_year and self.within_year[0]]
        return {name for spec in specs for name in spec.sources} | {name for name in others if name}

    def only(self, names: Collection[str]) -> "Encoder":
        kept = [name for name in self.summary.predictors if name in names]
        return replace(self, summary=structs.replace(self.summary, predictors=kept))

    def __call__(self, batch: Table) -> Dataset:
        return self.dataset(batch, self.read(batch))

    def read(self, batch: Table) -> Reading:
        specs, labels = self.summary.specs, {}

        def variable(spec: ColumnSpec) -> Variable:
            if spec.kind != "label":
                return self._numbers(batch, spec)
            found = labels[spec.name] = recode(batch.columns[spec.name], spec, self.file)
            return Variable(spec, found.column.values, pa.array(spec.levels, pa.string()))

        target = variable(specs[self.summary.target])
        predictors = {name: variable(specs[name]) for name in self.summary.predictors}
        amounts = {option: variable(spec) for option, spec in self.amounts.items()}
        time = None if self.time is None else self._times(batch, self.time)
        used, dropped = usable(target, time, [], amounts, batch.rows)
        incomplete = {}
        for name, own in predictors.items():
            is_kept = own.labels is None and (own.spec.gap_means_none or not self.drops_incomplete)
            if not is_kept and (gaps := own.gaps).any():
                incomplete[name] = gaps & used
        for gaps in incomplete.values():
            used = used & ~gaps
        return Reading(target, predictors, amounts, time, labels, used, dropped, incomplete)

    def dataset(self, batch: Table, reading: Reading) -> Dataset:
        def column(variable: Variable) -> Column:
            return Column(variable.name, variable.values, tuple(variable.spec.levels) or None)

        def amount(*options: str) -> Floats | None:
            return next((reading.amounts[one].values for one in options if one in reading.amounts), None)

        target, group = column(reading.target), self.summary.group
        if (transform := reading.target.spec.transform) != "none":
            target = replace(target, values=transformed(target.values, transform))
        data = Dataset(
            target,
            {name: column(variable) for name, variable in reading.predictors.items()},
            batch.rows,
            self.summary,
            groups=None if group is None else group_keys(batch.columns[group], batch.rows),
            times=None if reading.time is None else reading.time.values,
            weights=amount("weights", "frequency"),
            sizes=amount(*SIZES),
        )
        return data if reading.used.all() else data.take(np.flatnonzero(reading.used))

    def _numbers(self, batch: Table, spec: ColumnSpec) -> Variable:
        above, *below = (
            without_codes(self._quantity(name, batch, spec), spec.gap_codes, batch.rows)
            for name in spec.sources
        )
        found = ratio(spec.name, above, below[0], batch.rows) if below else above
        return Variable(spec, found.values, None, found.decisions)

    def _quantity(self, name: str, batch: Table, spec: ColumnSpec) -> Variable:
        """In a sorted table, a batch may hold little but the column's stray words."""
        cells, count = batch.columns[name], len(batch.rows)
        found = quantity(name, cells, batch.rows, self.file, spec)
        if found is None:
            sound = pa.repeat(
                pa.scalar("0" if spec.kind == "number" else "2000-01-01", pa.large_string()), count
            )
            padded: Cells = pa.chunked_array([*as_text(cells).chunks, sound])
            found = quantity(name, padded, np.tile(batch.rows, 2), self.file, spec)
            assert found is not None
        return Variable(found.spec, found.values[:count], None, found.decisions)

    def _times(self, batch: Table, spec: ColumnSpec) -> Variable:
        values = self._numbers(batch, spec).values
        if self.within_year is not None:
            name, added = self.within_year
            texts, places = different_texts(batch.columns[name])
            values = values + np.array([added.get(text, np.nan) for text in texts.to_pylist()])[places]
        return Variable(spec, values)


def encoder_of(learned: Dataset, sample: Table, roles: Roles) -> Encoder:
    summary, file = learned.summary, sample.conventions

    def read(name: str) -> Variable:
        variable = quantity(name, sample.columns[name], sample.rows, file)
        assert variable is not None
        return variable

    time, within_year = None if summary.time is None else read(summary.time), None
    for line in summary.ledger:
        if line.reason == "found_time" and len(line.columns) == 2:
            assert time is not None and learned.times is not None
            used = np.searchsorted(sample.rows, learned.row_numbers)
            texts, places = different_texts(sample.columns[line.columns[1]])
            added = (learned.times - time.values[used]).round(9).tolist()
            within_year = line.columns[1], dict(zip(texts.take(places[used]).to_pylist(), added, strict=True))
    amounts = {option: read(name).spec for option, name in roles.amounts.items()}
    drops = any(line.reason == "incomplete" for line in summary.ledger)
    return Encoder(summary, file, amounts, time.spec if time else None, within_year, drops)
