"""The pass that counts what a sample's decisions do to every row, and finds rows unlike any in the sample."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Dataset
from regreport.prepare.gap_codes import FAR, may_be_code
from regreport.prepare.ledger import merged
from regreport.prepare.levels import level_codes
from regreport.prepare.long.encoder import Encoder, Reading
from regreport.prepare.roles import AMOUNTS
from regreport.read.cells.arrow import PLAIN_GAPS, among
from regreport.read.cells.quantities import check_finite
from regreport.read.cells.variable import Texts, Variable
from regreport.read.table import Table, tally
from regreport.report.data import Data, Decision

MAX_GROUPS = 500_000  # each has its own sums in a pass
MARKED_ROWS = 10  # of each kind join the sample, and
UNSEEN_ROWS = 200  # of labels that have no level
ABSURD = 10  # times the sample's range, beyond its ends
Mark = tuple[str, str]  # a column, and something about a row's value there that a decision may turn on
Line = tuple[str, str, str]


@dataclass(frozen=True)
class Census:
    rows: int  # that are used
    weight: float
    class_counts: Floats
    ranges: dict[str, tuple[float, float]]
    lines: dict[Line, Decision]
    marks: dict[Mark, Ints]  # the numbers of the first such rows
    groups: Ints | None  # their keys, in order; None past MAX_GROUPS
    batches: list[Dataset]  # if they are to be held

    def __add__(self, other: "Census") -> "Census":
        ranges, lines, marks = dict(self.ranges), dict(self.lines), dict(self.marks)
        for name, (low, high) in other.ranges.items():
            ranges[name] = (
                min(low, ranges.get(name, (low, high))[0]),
                max(high, ranges.get(name, (low, high))[1]),
            )
        for key, line in other.lines.items():
            both = [line, lines[key]] if key in lines else [line]
            lines[key] = merged(sorted(both, key=lambda each: each.rows[:1]))
        for mark, rows in other.marks.items():
            marks[mark] = _first(mark, np.union1d(rows, marks.get(mark, rows)))
        groups = (
            None
            if self.groups is None or other.groups is None
            else _few(np.append(self.groups, other.groups))
        )
        counts = self.rows + other.rows, self.weight + other.weight, self.class_counts + other.class_counts
        return Census(*counts, ranges, lines, marks, groups, self.batches + other.batches)


def take_census(encoder: Encoder, seen: Collection[Mark], hold: bool, batch: Table) -> tuple[Census]:
    """`seen` are the marks that the sample has."""
    reading, summary = encoder.read(batch), encoder.summary
    for variable in filter(
        None, [reading.target, *reading.predictors.values(), *reading.amounts.values(), reading.time]
    ):
        check_finite(variable, batch.rows)
    marks = {
        mark: _first(mark, batch.rows[rows])
        for mark, rows in _marks(reading, encoder.drops_incomplete)
        if mark not in seen and rows.any()
    }
    with np.errstate(invalid="ignore"):  # a root of a negative number has its mark
        data = encoder.dataset(batch, reading)
    weight = len(data) if data.weights is None else data.weights.sum()
    cases = data.weights if summary.frequency else None
    classes = np.bincount(data.target.values, cases, len(summary.classes)) if summary.classes else np.zeros(0)
    numbers = [
        column for column in (data.target, *data.columns.values()) if column.levels is None and len(data)
    ]
    extents = {one.name: Variable(summary.specs[one.name], one.values).extent for one in numbers}
    found = Census(
        len(data),
        float(weight),
        classes.astype(float),
        {name: extent for name, extent in extents.items() if not np.isnan(extent[0])},
        {_key(line): line for line in _lines(reading, batch.rows) if line.count},
        marks,
        _few(np.empty(0, dtype=np.int64) if data.groups is None else data.groups),
        [data] if hold and len(data) else [],
    )
    return (found,)


def counted(summary: Data, found: Census) -> Data:
    """The sample's summary, with the whole table's numbers."""
    cases = found.weight if summary.frequency else found.rows
    lines, ledger = dict(found.lines), []
    for line in summary.ledger:
        if (whole := lines.pop(_key(line), None)) is not None:
            columns = [name for name in summary.specs if name in whole.columns] or whole.columns
            line = replace(line, columns=columns, count=whole.count, rows=whole.rows if line.rows else [])
        elif line.action == "role" and line.reason in AMOUNTS:
            line = replace(line, count=int(cases))
        elif line.reason == "found_group" and found.groups is not None:
            line = replace(line, count=len(found.groups))
        elif line.action == "dropped_rows" and line.columns:  # for gaps in a column that was then set aside
            continue
        ledger.append(line)
    ranges = {
        name: replace(summary.specs[name], low=low, high=high) for name, (low, high) in found.ranges.items()
    }
    return replace(
        summary,
        rows_used=found.rows,
        class_counts=found.class_counts.astype(np.int64).tolist(),
        cases=float(cases) if summary.frequency else None,
        specs=summary.specs | ranges,
        ledger=ledger + [lines[key] for key in sorted(lines) if lines[key].reason != "rare_levels"],
    )


def _key(line: Decision) -> Line:
    return line.action, line.reason, "" if line.reason == "incomplete" else "".join(line.columns)


def _first(mark: Mark, rows: Ints) -> Ints:
    return rows[: UNSEEN_ROWS if mark[1] == "unseen" else MARKED_ROWS]


def _few(keys: Ints) -> Ints | None:
    different = np.unique(keys)
    return different if len(different) <= MAX_GROUPS else None


def _lines(reading: Reading, rows: Ints) -> Iterator[Decision]:
    """The lines of the ledger that count rows or cells."""
    yield from reading.dropped
    if gappy := [name for name, gaps in reading.incomplete.items() if gaps.any()]:
        lost = rows[np.any(list(reading.incomplete.values()), axis=0)]
        yield Decision("dropped_rows", "incomplete", gappy, *tally(lost), option="--missing fill")
    for variable in (reading.target, *reading.predictors.values(), *reading.amounts.values()):
        spec, labels = variable.spec, reading.labels.get(variable.name)
        yield from variable.decisions
        gaps = variable.gaps if labels is None else labels.gaps[labels.places]
        reason = "filled_numbers" if labels is None else "missing_level"
        reason = "gap_means_none" if spec.gap_means_none else reason
        yield Decision(
            "filled", reason, [spec.name], *tally(rows[gaps & reading.used]), option="--missing drop"
        )
        if labels is None:
            continue
        texts, known = (
            Texts(spec.name, labels.texts, labels.places, rows),
            among(labels.texts, level_codes(spec)),
        )
        spelled = labels.gaps & ~among(labels.texts, PLAIN_GAPS if spec.decimal else ["", *PLAIN_GAPS[2:]])
        yield from texts.decision("read", "missing_spellings", spelled, "--as-written")
        if not spec.decimal:
            yield from texts.decision(
                "merged", "label_case", ~(known | labels.gaps | labels.unseen), "--as-written"
            )
            yield from texts.decision("read", "na_is_label", known & among(labels.texts, ["NA"]), "--na")
        if spec.other_level in spec.levels:
            pooled = reading.used & (variable.values == spec.levels.index(spec.other_level))
            yield Decision("merged", "rare_levels", [spec.name], int(pooled.sum()))


def _marks(reading: Reading, drops_incomplete: bool) -> Iterator[tuple[Mark, Bools]]:
    target, has_target = reading.target, ~reading.target.gaps
    for name, labels in reading.labels.items():
        yield (name, "unseen"), labels.unseen[labels.places] & (labels.column.values < 0)
    for name, variable in reading.predictors.items():
        if not drops_incomplete:
            yield (name, "gap"), variable.gaps & (reading.used | reading.incomplete.get(name, False))
    for variable in filter(None, [*reading.amounts.values(), reading.time]):
        yield (variable.name, "gap"), variable.gaps & has_target
    for variable in (target, *reading.predictors.values(), *reading.amounts.values()):
        if variable.labels is None:
            yield from _number_marks(variable, reading.used, variable.name not in reading.predictors)
    for option, amount in reading.amounts.items():
        if target.labels is None and option in ("exposure", "trials"):
            yield (amount.name, "none"), (amount.values == 0) & (target.values > 0)
            yield (amount.name, "exceeded"), (amount.values < target.values) & (option == "trials")


def _number_marks(variable: Variable, used: Bools, sets_family: bool) -> Iterator[tuple[Mark, Bools]]:
    """Logs and roots need a sign, and a family needs whole numbers or shares."""
    name, values, (low, high) = variable.name, variable.values, variable.extent
    first, last = variable.spec.low, variable.spec.high
    if low <= 0 and (first is None or first >= 0):
        yield (name, "zero"), used & (values == 0)
        yield (name, "negative"), used & (values < 0)
    if sets_family:
        yield (name, "fraction"), used & (values % 1 > 0)
        yield (name, "above_1"), used & (values > 1)
        yield (name, "above_100"), used & (values > 100)
    if first is None or last is None:
        return
    reach = ABSURD * (last - first)
    if low < first - reach or high > last + reach:
        yield (name, "absurd"), used & ((values < first - reach) | (values > last + reach))
    for end, usual in ((low, first), (high, last)):
        if abs(end) >= FAR * abs(usual) and may_be_code(end):
            yield (name, repr(end)), values == end
