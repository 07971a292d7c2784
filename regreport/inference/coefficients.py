"""Coefficient tables in the data's own units."""

from dataclasses import replace

import numpy as np

from regreport.arrays import Floats
from regreport.design.matrix import Design
from regreport.families.family import Family
from regreport.inference.estimate import Estimate
from regreport.inference.fitted import FinalFit
from regreport.inference.statsmodels_fit import printed_estimates
from regreport.models.keys import keyed, outcomes
from regreport.report.data import Data
from regreport.report.model import Coefficient

MAX_LOG_RATIO = 700.0


def coefficient_table(fitted: FinalFit, spreads: Floats | None = None) -> dict[str, Coefficient]:
    """With classical inference; given the columns' deviations, also robust and standardised ones."""
    classical, robust, clustered = printed_estimates(fitted, with_robust=spreads is not None)
    outputs = len(fitted.coefficients)
    change = np.kron(np.eye(outputs), fitted.design.to_raw())
    columns = _inference(classical, change)
    for name, estimate in (("robust_std_error", robust), ("cluster_std_error", clustered)):
        if estimate is not None:
            columns[name] = estimate.errors(change)
    if spreads is not None:
        scale = np.tile(spreads, outputs) / (
            fitted.response.std(ddof=1) if fitted.family.least_squares else 1
        )
        half = classical.critical * np.sqrt(np.diag(classical.covariance).clip(min=0))
        for suffix, side in (("", 0), ("_low", -1), ("_high", 1)):
            columns["standardized" + suffix] = (classical.coefficients + side * half) * scale
    table = records(fitted.design, fitted.data.summary, fitted.family, columns, fitted.extra)
    if names := fitted.family.cut_points(fitted.data.summary.classes):
        table |= _cut_points(fitted, classical, change[0], names)
    return table


def records(
    design: Design, data: Data, family: Family, columns: dict[str, Floats], extra: Floats
) -> dict[str, Coefficient]:
    if ratio := family.traits.ratio:
        fields = (
            ("odds_ratio", "odds_low", "odds_high")
            if ratio == "odds"
            else ("ratio", "ratio_low", "ratio_high")
        )
        for source, name in zip(("estimate", "ci_low", "ci_high"), fields, strict=True):
            if source in columns:
                columns[name] = np.exp(np.where(columns[source] < MAX_LOG_RATIO, columns[source], np.nan))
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
    cuts = family.cut_points(data.classes)
    if cuts or data.absorbed:  # these stand in for the intercept
        del table[design.keys[0]]
    places = (np.append(0, extra) - columns["estimate"][0]).tolist()
    return table | {name: Coefficient(name, None, place) for name, place in zip(cuts, places, strict=False)}


def _inference(estimate: Estimate, contrasts: Floats) -> dict[str, Floats]:
    values, errors = contrasts @ estimate.coefficients, estimate.errors(contrasts)
    with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit has no error
        p_values = estimate.p_values(values / errors)
    half = estimate.critical * errors
    return {
        "estimate": values,
        "std_error": errors,
        "p_value": p_values,
        "ci_low": values - half,
        "ci_high": values + half,
    }


def _cut_points(
    fitted: FinalFit, estimate: Estimate, intercept: Floats, names: list[str]
) -> dict[str, Coefficient]:
    """With the signs of R's polr. Each cut moves with the coefficients, and has some doubt of its own."""
    size, extras = len(intercept), len(fitted.extra)
    follow = np.block(
        [[np.eye(size), np.zeros((size, extras))], [-fitted.scorer.through_extra, np.eye(extras)]]
    )
    apart = np.zeros_like(follow)
    apart[:size, :size], apart[size:, size:] = estimate.covariance, np.linalg.inv(fitted.extra_information)
    joint = replace(
        estimate,
        coefficients=np.append(estimate.coefficients, fitted.extra),
        covariance=follow @ apart @ follow.T,
    )
    columns = _inference(
        joint, np.hstack([np.tile(-intercept, (len(names), 1)), np.eye(len(names), extras, -1)])
    )
    return {
        name: Coefficient(name, None, **{key: values.tolist()[index] for key, values in columns.items()})
        for index, name in enumerate(names)
    }
