"""Score new rows with a saved model."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from regreport.arrays import Bools, Floats
from regreport.design.dataset import Column
from regreport.inference.equation import Prediction, apply, needed_columns
from regreport.predict.accuracy import Accuracy, accuracy
from regreport.prepare.new_rows import NewRows, read_new_rows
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
class Scored:
    frame: pd.DataFrame
    renamed: dict[str, str]  # an added column whose name the input had taken: its name instead
    flags: list[Flag]
    flagged_rows: int
    notices: list[Decision]
    accuracy: Accuracy | None


def predict(report: Results, source: pd.DataFrame | str | os.PathLike[str], **reading: Any) -> Scored:
    equation = report.model.equation
    settings = replace(report.settings, **(FILE_OPTIONS | reading))
    rows = read_new_rows(source, report.data, settings, needed_columns(equation))
    count = len(rows.frame)
    prediction = apply(equation, report.data, rows.columns | rows.absorbed, count, _sizes(rows))
    flags = [flag for flag in _flags(report, rows, prediction) if flag.rows.any()]
    notes = _joined(flags, count)

    frame, renamed = rows.frame.copy(deep=False), {}
    for name, values in (_answers(report, prediction) | {"flags": notes}).items():
        free, copies = name, 1
        while free in frame.columns:
            copies += 1
            free = renamed[name] = f"{name}_{copies}"
        frame[free] = values
    checked = (
        None
        if rows.target is None or _lacks_sizes(report, rows)
        else accuracy(report, rows.target.values, prediction, rows.sizes)
    )
    return Scored(frame, renamed, flags, int((notes != "").sum()), rows.notices, checked)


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
            np.ones(len(rows.frame), dtype=bool) if rows.sizes is None else np.isnan(rows.sizes),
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
