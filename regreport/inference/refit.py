"""The model that a report shows, as statsmodels' results, for an analyst to carry on with."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as replace_record

from regreport.design.absorb import absorbed_df
from regreport.design.dataset import Column
from regreport.design.matrix import Design, evaluate
from regreport.errors import RegreportError
from regreport.families import family_of, under
from regreport.inference.equation import needed_columns
from regreport.prepare.pipeline import prepare
from regreport.read.names import quoted
from regreport.report.results import Results

MAX_DUMMIES = 5000


def refit(report: Results, table: Any) -> Any:
    """In the data's own units, under the report's names. A penalised model gives its companion."""
    model, saved = report.explained, report.data
    equation = model.equation
    settings = replace_record(report.settings, target=report.settings.target or _target(report))
    data = prepare(table, settings, whole=True)[0]
    data = under(data, equation.family or saved.family)
    family = family_of(data.summary)
    for name in [saved.target, *needed_columns(equation)]:
        if name not in data.summary.specs or data.summary.specs[name].levels != saved.specs[name].levels:
            raise RegreportError(
                f"{quoted(name)} is not in this table as it was in the report's. Give the same table."
            )
    if absorbed_df(data) > MAX_DUMMIES or (data.weights is not None and family.classes > 2):
        raise RegreportError(
            "statsmodels cannot fit this model: it needs a column for each absorbed level, "
            "and it takes no weights for more than two classes."
        )
    left_out = [row for finding in report.findings for row in finding.rows]
    data = data.take(np.flatnonzero(~np.isin(data.row_numbers, left_out)))
    if model.log_target:
        data = replace(data, target=Column(data.target.name, np.log(data.target.values)))

    products = tuple(tuple(factors) for factors in equation.columns)
    raw = [[replace_record(factor, centre=0.0, scale=1.0) for factor in factors] for factors in products]
    labels = [row.label for row in model.coefficients.values() if row.term is not None][: len(products) - 1]
    frame = pd.DataFrame(
        evaluate(raw, data.columns, slice(None), len(data)), data.row_numbers, ["Intercept", *labels]
    )
    start = np.array(equation.weights) @ Design((), products, (), (), ()).to_raw().T
    for name, column in data.absorbed.items():
        effects = np.array(equation.levels[name])
        names = [f"{name}[{level}]" for level in (column.levels or ())[1:]]
        dummies = (column.values[:, None] == np.arange(1, len(effects))) * 1.0
        frame = pd.concat([frame, pd.DataFrame(dummies, frame.index, names)], axis=1)
        start[0, 0] += effects[0]
        start = np.hstack([start, [effects[1:] - effects[0]]])
    return family.statsmodels_fit(frame, data, start, np.array(equation.extra))


def _target(report: Results) -> str | None:
    """A guessed target is named, so that another column order cannot change it."""
    return None if report.settings.formula else report.data.target
