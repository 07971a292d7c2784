"""The record of the model that is shown."""

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.matrix import Design
from regreport.design.row_sample import sample_rows
from regreport.inference.coefficients import coefficient_table, records
from regreport.inference.effects import Effects
from regreport.inference.fitted import FinalFit
from regreport.inference.goodness import goodness
from regreport.inference.term_tests import term_tests
from regreport.models.cross_validation import FoldFits
from regreport.report.comparison import Candidate
from regreport.report.model import Equation, Model
from regreport.report.plots import Curve, Panel
from regreport.sampling.samples import Samples

LINE_POINTS = 80


def chosen_design(whole: Samples, fit: FoldFits) -> Design:
    design = whole.table.design
    return design.with_terms(np.pad(fit.inside, (0, len(design.terms) - len(fit.inside))))


def ordinary_model(
    name: str, fit: FoldFits, fitted: FinalFit, whole: Samples, all_in_variance: float | None
) -> Model:
    """A least-squares, maximum-likelihood or Firth fit, with its tests."""
    design, offered = fitted.design, chosen_design(whole, fit)
    smearing = float(fit.smearing[0])
    equation = Equation(fit.link, [list(factors) for factors in design.products], fitted.weights.tolist())
    if fitted.is_linear:
        sigma = fitted.scale**0.5
        root = (sigma * fitted.root).tolist()
        equation = replace(equation, sigma=sigma, df=fitted.df_resid, covariance_root=root, smearing=smearing)
    if fit.limits is not None and np.isfinite(fit.limits[0]).all():
        equation = replace(equation, limits=tuple(fit.limits[0].tolist()))
    effects = Effects(fitted, smearing)
    line, line_prediction = _line(effects, fitted)
    tested = (whole.with_curves if len(fit.inside) > whole.space.terms else whole).of_response(
        fitted.log_target
    )
    tests = term_tests(tested, fit.inside)
    main, panels = effects.main(tests)
    return Model(
        name=name,
        terms=offered.names,
        method="least_squares" if fitted.is_linear else "firth" if fitted.firth else "maximum_likelihood",
        coefficients=coefficient_table(fitted, _deviations(whole, design)),
        fit=goodness(fitted, all_in_variance),
        equation=equation,
        log_target=fitted.log_target,
        references=_references(whole, offered),
        aliased=[key for key in offered.keys if key not in design.keys],
        term_tests=tests,
        effects=main,
        effect_panels=panels,
        observed=_observed(fitted, equation, effects.critical) if fitted.is_linear else None,
        line=line,
        line_prediction=line_prediction,
    )


def penalised_model(name: str, fit: FoldFits, whole: Samples, candidate: Candidate) -> Model:
    """Estimates only. Its prediction intervals rest on the held-out error."""
    table = whole.table
    design = table.design.with_columns(range(table.plain_width))
    weights = fit.weights[0]
    standardised = weights * _deviations(whole, design) / (table.responses[0].scale if table.responses else 1)
    columns = {"estimate": (weights @ design.to_raw().T).ravel(), "standardized": standardised.ravel()}
    used = np.union1d(0, np.flatnonzero(weights.any(axis=0)))
    equation = Equation(
        fit.link, [list(design.products[column]) for column in used], weights[:, used].tolist()
    )
    if table.responses:
        equation = replace(equation, sigma=candidate.cv["rmse"], df=len(table.data) - 1)
    return Model(
        name=name,
        terms=candidate.terms,
        method="penalised",
        coefficients=records(design, table.data.summary, columns),
        fit=dict(candidate.apparent) | dict.fromkeys(("log_likelihood", "aic", "bic")),
        equation=equation,
        references=_references(whole, design),
    )


def _deviations(whole: Samples, design: Design) -> Floats:
    """Of the working columns; NaN for the intercept."""
    moments, position = (
        whole.with_curves.moments[0],
        {key: i for i, key in enumerate(whole.table.design.keys)},
    )
    variances = (np.diag(moments) - moments[0] ** 2 / moments[0, 0]) / (moments[0, 0] - 1)
    variances[0] = np.nan
    return np.sqrt(variances.clip(min=0)[[position[key] for key in design.keys]])


def _references(whole: Samples, design: Design) -> dict[str, str]:
    columns = (whole.table.data.columns[part.column] for term in design.terms for part in term.parts)
    return {column.name: column.levels[0] for column in columns if column.levels}


def _observed(fitted: FinalFit, equation: Equation, critical: float) -> Panel:
    data = fitted.data
    rows = sample_rows(len(data))
    predicted = fitted.linear[rows, 0]
    grid = np.linspace(predicted.min(), predicted.max(), 30)
    half = critical * np.sqrt(fitted.scale * (1 + fitted.weights.size / fitted.rows))  # at average leverage
    low, high = grid - half, grid + half
    if fitted.log_target:
        predicted, grid = (equation.smearing * np.exp(values) for values in (predicted, grid))
        low, high = np.exp(low), np.exp(high)
    if equation.limits:
        predicted = predicted.clip(*equation.limits)
    band = Curve(grid.tolist(), grid.tolist(), low.tolist(), high.tolist())
    return Panel("", predicted.tolist(), data.target.values[rows].tolist(), len(rows) < len(data), band)


def _line(effects: Effects, fitted: FinalFit) -> tuple[Panel | None, Panel | None]:
    data = fitted.data
    column, *others = data.columns.values()
    if others or column.levels or len(fitted.weights) > 1:
        return None, None
    spaced = np.geomspace if f"log({column.name})" in fitted.design.names else np.linspace
    grid = spaced(np.nanmin(column.values), np.nanmax(column.values), LINE_POINTS)
    rows = sample_rows(len(data))
    rows = rows[~np.isnan(column.values[rows])]
    x, y = column.values[rows].tolist(), data.target.values[rows].astype(float).tolist()
    line = Panel(column.name, x, y, len(sample_rows(len(data))) < len(data), effects.curve(column, grid, -1))
    if not fitted.is_linear:
        return line, None
    return line, Panel(column.name, curve=effects.curve(column, grid, -1, fitted.scale or 1e-300))
