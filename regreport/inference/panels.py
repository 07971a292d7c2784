"""What a model predicts, as plot coordinates."""

import numpy as np

from regreport.design.dataset import Column, Dataset
from regreport.design.row_sample import sample_rows
from regreport.inference.equation import apply
from regreport.inference.fitted import FinalFit
from regreport.report.model import Equation
from regreport.report.plots import Curve, Panel

LINE_POINTS = 80
BAND_ROWS = 3000
BAND_POINTS = 20


def observed_panel(data: Dataset, equation: Equation) -> Panel | None:
    """Observed against predicted. The band is the average interval of the rows with like predictions."""
    if data.target.levels:
        return None
    some = data.take(sample_rows(len(data), BAND_ROWS))
    found = apply(equation, data.summary, some.columns | some.absorbed, len(some), some.sizes)
    predicted, lower, upper = (np.asarray(values) for values in found[:3])
    grid = np.unique(np.quantile(predicted, np.linspace(0, 1, BAND_POINTS)))
    near = np.argsort(np.abs(predicted - grid[:, None]), axis=1, kind="stable")[
        :, : len(some) // BAND_POINTS + 1
    ]
    if equation.link == "log" and predicted.min() > 0:
        low, high = (grid * (ends / predicted)[near].mean(axis=1) for ends in (lower, upper))
    else:
        low, high = (grid + (ends - predicted)[near].mean(axis=1) for ends in (lower, upper))
    low, high = low.clip(lower.min()), high.clip(max=upper.max())
    rows = sample_rows(len(some))
    band = Curve(grid.tolist(), grid.tolist(), low.tolist(), high.tolist())
    return Panel("", predicted[rows].tolist(), some.target.values[rows].tolist(), len(rows) < len(data), band)


def line_panels(fitted: FinalFit, equation: Equation) -> tuple[Panel | None, Panel | None]:
    """For a table with one numeric predictor: points, fit and confidence band; and the prediction band."""
    data, family = fitted.data, fitted.family
    column, *others = data.columns.values()
    if others or column.levels or family.classes > 2 or data.absorbed:
        return None, None
    spaced = np.geomspace if f"log({column.name})" in fitted.design.names else np.linspace
    grid = spaced(np.nanmin(column.values), np.nanmax(column.values), LINE_POINTS)
    along = {column.name: Column(column.name, grid)}
    matrix = fitted.design.matrix(along, slice(None), len(grid))
    half = fitted.estimate.critical * np.maximum(fitted.estimate.errors(matrix), fitted.robust.errors(matrix))
    linear = matrix @ fitted.coefficients[0] + np.array([[0], [-1], [1]]) * half
    means = equation.smearing * family.mean(linear[..., None], fitted.extra, equation.link)
    middle, low, high = (means[..., -1] if family.classes else means.clip(equation.floor, np.inf)).tolist()
    rows = sample_rows(len(data))
    sampled, rows = len(rows) < len(data), rows[~np.isnan(column.values[rows])]
    heights = data.target.values[rows] / (1.0 if data.sizes is None else data.sizes[rows])
    line = Panel(
        column.name,
        column.values[rows].tolist(),
        heights.tolist(),
        sampled,
        Curve(grid.tolist(), middle, low, high),
    )
    if family.classes or data.sizes is not None:  # a rate's band would differ from row to row
        return line, None
    mean, lower, upper = (
        np.asarray(values).tolist() for values in apply(equation, data.summary, along, len(grid))[:3]
    )
    return line, Panel(column.name, curve=Curve(grid.tolist(), mean, lower, upper))
