"""Score new rows with a saved model."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from regreport.arrays import Bools, Floats, added
from regreport.design.dataset import Column
from regreport.inference.equation import Prediction, apply, needed_columns
from regreport.predict.accuracy import Accuracy, Misses, accuracy, misses
from regreport.prepare.ledger import merged
from regreport.prepare.new_rows import NewRows, new_rows_of, read_new_rows
from regreport.read.long.source import is_dask_frame, open_batches
from regreport.read.source import Source
from regreport.report.data import Decision
from regreport.report.results import Results

# These described the training file. The new one is detected afresh, unless the user repeats them.
FILE_OPTIONS = dict.fromkeys(("sheet", "sep", "encoding", "decimal", "date_order"))


@dataclass(frozen=True)
class Flag:
    column: str
    reason: str  # as the `flags` column spells it
    rows: Bools


@dataclass(frozen=True)
class Batch:
    rows: NewRows
    added: dict[str, Any]  # the columns that scoring adds

    @property
    def frame(self) -> pd.DataFrame:
        frame = self.rows.frame
        for name, values in self.added.items():
            frame[name] = values
        return frame


@dataclass
class Scoring:
    """It scores a batch at a time, and keeps only totals."""

    report: Results
    rows: int = 0
    renamed: dict[str, str] = field(default_factory=dict)  # an added column whose name was taken: its new one
    flags: Counter[tuple[str, str]] = field(default_factory=Counter)  # (column, reason): rows
    flagged_rows: int = 0
    _notices: dict[tuple[str, ...], Decision] = field(default_factory=dict)
    _misses: Misses | tuple[()] = ()

    @property
    def notices(self) -> list[Decision]:
        return list(self._notices.values())

    @property
    def accuracy(self) -> Accuracy | None:
        return accuracy(self.report, Misses(*self._misses)) if self._misses else None

    def batches(self, source: Source, **reading: Any) -> Iterator[Batch]:
        """A folder of Parquet files, or a long one, is never held whole."""
        settings = replace(self.report.settings, **(FILE_OPTIONS | reading))
        data, needed = self.report.data, needed_columns(self.report.model.equation)
        if (long := open_batches(source, settings)) is None:
            yield self._scored(read_new_rows(source, data, settings, needed))
        else:
            yield from (
                self._scored(new_rows_of(table, data, needed)) for part in long.parts for table in part(None)
            )

    def _scored(self, rows: NewRows) -> Batch:
        report, count = self.report, len(rows.table.rows)
        prediction = apply(
            report.model.equation, report.data, rows.columns | rows.absorbed, count, _sizes(rows)
        )
        flags = [flag for flag in _flags(report, rows, prediction) if flag.rows.any()]
        notes = _joined(flags, count)
        taken, columns = list(rows.headings if rows.given is None else rows.given.columns), {}
        for name, values in (_answers(report, prediction) | {"flags": notes}).items():
            free, copies = name, 1
            while free in taken or free in columns:
                copies += 1
                free = self.renamed[name] = f"{name}_{copies}"
            columns[free] = values

        self.rows += count
        self.flags.update({(flag.column, flag.reason): int(flag.rows.sum()) for flag in flags})
        self.flagged_rows += int((notes != "").sum())
        for line in rows.notices:
            earlier = self._notices.get(key := (line.reason, *line.columns))
            self._notices[key] = merged([earlier, line]) if earlier else line
        if rows.target is not None and not _lacks_sizes(report, rows):
            self._misses = added(self._misses, misses(report, rows.target.values, prediction, rows.sizes))
        return Batch(rows, columns)


def predict(report: Results, source: Any, **reading: Any) -> Any:
    """A pandas DataFrame; or for a Dask one, another that is scored when it is computed."""
    if is_dask_frame(source):
        return _on_partitions(report, source, reading)
    frames = [batch.frame for batch in Scoring(report).batches(source, **reading)]
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)


def _on_partitions(report: Results, frame: Any, reading: dict[str, Any]) -> Any:
    empty = predict(report, frame.head(1, npartitions=-1), **reading)[:0]

    def scored(partition: pd.DataFrame) -> pd.DataFrame:
        return predict(report, partition, **reading) if len(partition) else empty

    return frame.map_partitions(scored, meta=empty)


def _sizes(rows: NewRows) -> Floats | None:
    """Where a row has none, the prediction is for one."""
    return None if rows.sizes is None else np.nan_to_num(rows.sizes, nan=1.0)


def _lacks_sizes(report: Results, rows: NewRows) -> bool:
    return rows.sizes is None and bool(report.data.exposure or report.data.trials)


def _answers(report: Results, prediction: Prediction) -> dict[str, Any]:
    chances, classes = prediction.probabilities, report.data.classes
    if chances is None:
        return {"prediction": prediction.mean, "lower": prediction.lower, "upper": prediction.upper}
    threshold = report.classification.threshold if report.classification else None
    codes = chances.argmax(axis=1) if threshold is None else (chances[:, 1] >= threshold).astype(np.intp)
    by_class = {f"probability[{label}]": chances[:, code] for code, label in enumerate(classes)}
    return {"prediction": np.array(classes, dtype=object)[codes]} | by_class


def _flags(report: Results, rows: NewRows, prediction: Prediction) -> Iterator[Flag]:
    """Only the columns that the model uses can make a prediction doubtful."""
    columns: Mapping[str, Column] = rows.columns
    for name in needed_columns(report.model.equation):
        spec, values = report.data.specs[name], columns[name].values
        if spec.kind == "label":
            unseen = rows.unseen.get(name, np.zeros(len(values), dtype=bool))
            yield Flag(name, "unseen level", unseen)
            gap = spec.levels.index(spec.missing_level) if spec.missing_level in spec.levels else -1
            yield Flag(name, "gap filled", (values == gap) & ~unseen)
        else:
            yield Flag(name, "below training range", values < spec.low)
            yield Flag(name, "above training range", values > spec.high)
            yield Flag(name, "gap filled", np.isnan(values))
    for name, column in rows.absorbed.items():
        yield Flag(name, "unseen level", column.values < 0)
    if size := report.data.exposure or report.data.trials:
        yield Flag(
            size,
            "taken as 1",
            np.ones(len(rows.table.rows), dtype=bool) if rows.sizes is None else np.isnan(rows.sizes),
        )
    if (limits := report.model.equation.limits) and prediction.mean is not None:
        yield Flag(report.data.target, "held at its limit", np.isin(prediction.mean, limits))


def _joined(flags: list[Flag], count: int) -> Any:
    """Each row's flags as text. Rows share few combinations, so each is spelled only once."""
    texts, codes = [""], np.zeros(count, dtype=np.intp)
    for flag in flags:
        position, earlier = pd.factorize(codes[flag.rows])
        codes[flag.rows] = len(texts) + position
        texts += [f"{texts[code]}{' | ' if code else ''}{flag.column}: {flag.reason}" for code in earlier]
    return np.array(texts, dtype=object)[codes]
