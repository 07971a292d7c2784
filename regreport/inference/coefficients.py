"""Coefficient tables in the data's own units."""

import numpy as np

from regreport.arrays import Floats
from regreport.design.matrix import Design
from regreport.inference.fitted import FinalFit
from regreport.inference.robust import hc3_covariance
from regreport.report.data import Data
from regreport.report.model import Coefficient

MAX_LOG_ODDS = 700.0


def outcomes(data: Data, outputs: int) -> list[str | None]:
    """The class of each linear predictor, where there are several."""
    return [None] if outputs == 1 else [*data.classes[-outputs:]]


def keyed(design: Design, data: Data, outputs: int) -> list[str]:
    return [
        key if label is None else f"{label}:{key}" for label in outcomes(data, outputs) for key in design.keys
    ]


def coefficient_table(fitted: FinalFit, spreads: Floats | None = None) -> dict[str, Coefficient]:
    """Estimates with classical inference; given the columns' deviations, also HC3 and standardised ones."""
    from statsmodels.regression.linear_model import OLS

    # The triangular factor stands in for the rows: it gives the same estimates and covariance.
    weights, size = fitted.weights.ravel(), fitted.weights.size
    model = OLS(
        np.append(fitted.triangle @ weights, 1.0),
        np.vstack([fitted.triangle, np.zeros(size)]),
        hasconst=False,
    )
    model.df_resid = fitted.df_resid
    results = model.fit("qr", "fixed scale", {"scale": 1.0}, use_t=fitted.is_linear)
    change = np.kron(np.eye(len(fitted.weights)), fitted.design.to_raw())
    unit = np.abs(change).max(axis=1)  # keeps variances within range whatever the data's units
    change /= unit[:, None]
    covariance = results.cov_params() * fitted.scale
    with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit has no error
        raw = results.t_test(change, cov_p=covariance)
    estimate = fitted.raw_weights.ravel()
    half = np.diff(raw.conf_int(), axis=1)[:, 0] / 2 * unit
    columns = {
        "estimate": estimate,
        "std_error": np.ravel(raw.sd) * unit,
        "p_value": np.ravel(raw.pvalue),
        "ci_low": estimate - half,
        "ci_high": estimate + half,
    }
    if spreads is not None:
        robust = ((change @ hc3_covariance(fitted)) * change).sum(axis=1)
        columns["robust_std_error"] = np.sqrt(robust.clip(min=0)) * unit  # rounding can take zero below it
        scale = np.tile(spreads, len(fitted.weights)) / (
            fitted.response.std(ddof=1) if fitted.is_linear else 1
        )
        half = np.diff(results.t_test(np.eye(size), cov_p=covariance + 1e-300).conf_int(), axis=1)[:, 0] / 2
        for suffix, side in (("", 0), ("_low", -1), ("_high", 1)):
            columns["standardized" + suffix] = (weights + side * half) * scale
    return records(fitted.design, fitted.data.summary, columns)


def records(design: Design, data: Data, columns: dict[str, Floats]) -> dict[str, Coefficient]:
    if data.family != "linear":
        for source, name in (("estimate", "odds_ratio"), ("ci_low", "odds_low"), ("ci_high", "odds_high")):
            if source in columns:
                columns[name] = np.exp(np.where(columns[source] < MAX_LOG_ODDS, columns[source], np.nan))
    outputs = len(columns["estimate"]) // design.width
    classes, names = outcomes(data, outputs), [*design.names, None]
    values = np.array(list(columns.values())).T.tolist()
    table = {}
    for index, key in enumerate(keyed(design, data, outputs)):
        output, column = divmod(index, design.width)
        numbers = dict(zip(columns, values[index], strict=True))
        table[key] = Coefficient(
            design.labels[column], names[design.owners[column]], **numbers, outcome=classes[output]
        )
    return table
