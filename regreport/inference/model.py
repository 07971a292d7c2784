"""The record of the model that is shown."""

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Bools, Floats
from regreport.design.absorb import Levels
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.design.row_sample import sample_rows
from regreport.inference.coefficients import coefficient_table, records
from regreport.inference.effects import Effects
from regreport.inference.fitted import FinalFit
from regreport.inference.goodness import goodness
from regreport.inference.term_tests import term_tests, wald_tests
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.report.comparison import Candidate
from regreport.report.model import Equation, Model
from regreport.report.plots import Curve, Panel
from regreport.sampling.resampler import Resampler
from regreport.sampling.samples import Samples, samples_of
from regreport.validation.predictions import level_effects

LINE_POINTS = 80


def ordinary_model(
    name: str, fit: FoldFits, fitted: FinalFit, whole: Samples, all_in_variance: float | None
) -> Model:
    """A least-squares, maximum-likelihood or Firth fit, with its tests."""
    design, offered, data = fitted.design, fit.chosen_design, fitted.data
    equation = replace(_equation(fit, design, fitted.coefficients, data), extra=fitted.extra.tolist())
    if not fitted.family.classes:
        sigma = fitted.scale**0.5
        root = (sigma * fitted.root).tolist()
        equation = replace(equation, sigma=sigma, df=fitted.estimate.df, covariance_root=root)
    if fitted.scorer.level_effects is not None and fitted.scorer.level_information is not None:
        equation = _with_levels(equation, data, fitted.scorer.level_effects, fitted.scorer.level_information)
    tested, inside = _holding(whole, fit, data)
    tests = wald_tests(fitted, offered) if data.summary.weights else term_tests(tested, inside)
    main, panels, line, line_prediction = [], [], None, None
    if fitted.family.name in ("linear", "logistic", "multinomial"):
        effects = Effects(fitted, equation.smearing)
        line, line_prediction = _line(effects, fitted)
        main, panels = effects.main(tests)
    return Model(
        name=name,
        terms=offered.names,
        method=fitted.method,
        coefficients=coefficient_table(fitted, _deviations(tested, design)),
        fit=goodness(fitted, all_in_variance),
        equation=equation,
        log_target=fitted.log_target,
        references=_references(whole, offered),
        aliased=[key for key in offered.keys if key not in design.keys],
        term_tests=tests,
        effects=main,
        effect_panels=panels,
        observed=_observed(fitted, equation, fitted.estimate.critical)
        if fitted.family.least_squares
        else None,
        line=line,
        line_prediction=line_prediction,
    )


def penalised_model(name: str, fit: FoldFits, cv: CrossValidation, candidate: Candidate) -> Model:
    """Estimates only. Its prediction intervals rest on the held-out error."""
    table, coefficients = cv.samples.table, fit.coefficients[0]
    data, design = table.data, fit.design.with_columns(range(coefficients.shape[1]))
    columns = {"estimate": (coefficients @ design.to_raw().T).ravel()}
    if fit.design is table.design:
        columns["standardized"] = (
            coefficients * _deviations(cv.whole, design) / table.responses[0].scale
        ).ravel()
    used = np.union1d(0, np.flatnonzero(coefficients.any(axis=0)))
    equation = _equation(fit, design, coefficients, data)
    equation = replace(
        equation,
        columns=[equation.columns[column] for column in used],
        weights=coefficients[:, used].tolist(),
    )
    if not fit.family.classes:
        equation = replace(equation, sigma=candidate.cv["rmse"], df=len(data) - 1)
    if data.absorbed:
        effects, information = level_effects(cv, [fit], 0)
        equation.weights[0][0] += float(effects[0, 0])
        equation = _with_levels(equation, data, effects[:, 0], information)
    table_rows = records(design, data.summary, fit.family, columns, fit.extra[0])
    if fit.design is not table.design:  # it also holds the columns that only some fold used
        table_rows = {key: row for key, row in table_rows.items() if row.estimate}
    return Model(
        name=name,
        terms=candidate.terms,
        method="penalised",
        coefficients=table_rows,
        fit=dict(candidate.apparent) | dict.fromkeys(("log_likelihood", "aic", "bic")),
        equation=equation,
        log_target=fit.log_target,
        references=_references(cv.whole, design),
    )


def _equation(fit: FoldFits, design: Design, coefficients: Floats, data: Dataset) -> Equation:
    limited = fit.limits is not None and np.isfinite(fit.limits[0]).all()
    return Equation(
        fit.link,
        [list(factors) for factors in design.products],
        coefficients.tolist(),
        smearing=float(fit.smearing[0]),
        limits=tuple(fit.limits[0].tolist()) if fit.limits is not None and limited else None,
        family=fit.family.name,
        extra=fit.extra[0].tolist(),
    )


def _with_levels(equation: Equation, data: Dataset, effects: Floats, information: Floats) -> Equation:
    starts = Levels(data.absorbed).starts[:-1]
    own, rows = (
        dict(zip(data.absorbed, map(np.ndarray.tolist, np.split(values, starts)[1:]), strict=True))
        for values in (effects, information)
    )
    return replace(equation, levels=own, level_rows=rows)


def _holding(whole: Samples, fit: FoldFits, data: Dataset) -> tuple[Samples, Bools]:
    """The whole table with the fit's terms on offer, on its scale, and which terms those are."""
    table = whole.table
    response = len(table.responses) - 1 if fit.log_target else 0
    if fit.design is table.design and fit.family == table.family:
        return (whole.with_curves if len(fit.selected) > whole.space.terms else whole).of_response(
            response
        ), fit.selected
    design = fit.chosen_design
    responses = (
        table.responses[response : response + 1] if fit.family == table.family else fit.family.responses(data)
    )
    own = Resampler(data, design, design.width, table.units, fit.family, responses)
    inside = np.ones(len(design.terms), dtype=bool)
    return samples_of(own, whole.weights, whole.settings, ~inside), inside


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
    half = critical * np.sqrt(
        fitted.scale * (1 + fitted.coefficients.size / fitted.rows)
    )  # at average leverage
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
    if others or column.levels or len(fitted.coefficients) > 1:
        return None, None
    spaced = np.geomspace if f"log({column.name})" in fitted.design.names else np.linspace
    grid = spaced(np.nanmin(column.values), np.nanmax(column.values), LINE_POINTS)
    rows = sample_rows(len(data))
    rows = rows[~np.isnan(column.values[rows])]
    x, y = column.values[rows].tolist(), data.target.values[rows].astype(float).tolist()
    line = Panel(column.name, x, y, len(sample_rows(len(data))) < len(data), effects.curve(column, grid, -1))
    if not fitted.family.least_squares:
        return line, None
    return line, Panel(column.name, curve=effects.curve(column, grid, -1, fitted.scale or 1e-300))
