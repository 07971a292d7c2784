"""The target and the adjusted model against time."""

import numpy as np

from regreport.design.row_sample import MAX_POINTS
from regreport.explain.averages import MAX_LOG, Averages
from regreport.explain.rows import spaced, sums_by, target_columns, weights_of
from regreport.report.plots import Curve, Panel
from regreport.settings import Settings

MAX_ROWS = 50_000
CONFIDENTIAL_ROWS = 10  # behind each point, where no single row may be shown


def series_panel(averages: Averages, settings: Settings) -> Panel | None:
    """Rows that share a time are averaged, and so are neighbours in a long series."""
    if averages.outcomes > 2:
        return None
    fitted = averages.model.fitted
    rows = spaced(len(fitted.data), MAX_ROWS)
    data, summary = fitted.data.take(rows), fitted.data.summary
    assert data.times is not None
    predicted = averages.on_scale(averages.linear_at(rows))[:, -1]
    if averages.scale.unit == "percent":
        predicted = np.exp(np.minimum(predicted, MAX_LOG))
    predicted = predicted * (summary.specs[summary.target].ceiling or 1)

    times, codes = np.unique(data.times, return_inverse=True)
    most = min(MAX_POINTS, len(data) // CONFIDENTIAL_ROWS) if settings.no_points else MAX_POINTS
    if most < 2:
        return None
    weights = weights_of(data)
    values = np.column_stack([np.ones(len(data)), data.times, target_columns(data)[:, -1], predicted])
    sums = sums_by(codes // -(-len(times) // most), values * weights[:, None])
    x, y, curve = (sums[:, 1:] / sums[:, :1])[sums[:, 0] > 0].T.tolist()
    if settings.no_points:
        return Panel(summary.time or "", curve=Curve(x, curve))
    return Panel(summary.time or "", x, y, curve=Curve(x, curve))
