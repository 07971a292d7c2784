"""The record of the model that is shown."""

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtrc

from regreport.arrays import Bools, Floats, Ints
from regreport.design.absorb import Levels
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.design.row_sample import sample_rows
from regreport.inference import spread
from regreport.inference.coefficients import coefficient_table, records
from regreport.inference.fitted import FinalFit
from regreport.inference.goodness import goodness
from regreport.inference.panels import line_panels, observed_panel
from regreport.inference.term_tests import on_design, term_tests, wald_tests
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.report.comparison import Candidate
from regreport.report.model import Equation, Model
from regreport.sampling.samples import Samples
from regreport.validation.predictions import held_out_predictions, level_effects

OVERDISPERSED = 0.01


def ordinary_model(
    name: str, fit: FoldFits, fitted: FinalFit, whole: Samples, plain: Design, all_in_variance: float | None
) -> Model:
    """A least-squares, maximum-likelihood or Firth fit, with its tests."""
    design, offered, data = fitted.design, fit.chosen_design, fitted.data
    equation = replace(_equation(fit, design, fitted.coefficients, data), extra=fitted.extra.tolist())
    if not fitted.family.classes:
        sigma = _dispersion(fitted) ** 0.5
        equation = replace(
            equation, sigma=sigma, df=fitted.estimate.df, covariance_root=(sigma * fitted.root).tolist()
        )
    if fitted.family.least_squares:
        rows = sample_rows(len(data), spread.MAX_ROWS)
        errors = fitted.residuals[rows] * (fitted.cases / fitted.df_resid) ** 0.5
        equation = spread.following_errors(equation, data.take(rows), plain, fitted.linear[rows, 0], errors)
    if fitted.scorer.level_effects is not None and fitted.scorer.level_information is not None:
        equation = _with_levels(equation, data, fitted.scorer.level_effects, fitted.scorer.level_information)
    tested, inside = _holding(whole, fit, data)
    tests = wald_tests(fitted, offered) if data.summary.weights else term_tests(tested, inside)
    line, line_prediction = line_panels(fitted, equation)
    return Model(
        name=name,
        terms=offered.names,
        method=fitted.method,
        coefficients=coefficient_table(fitted, _deviations(tested, design)),
        fit=goodness(fitted, all_in_variance, whole.table.working.worth),
        equation=equation,
        log_target=fitted.log_target,
        references=_references(whole, offered),
        aliased=[key for key in offered.keys if key not in design.keys],
        term_tests=tests,
        observed=observed_panel(data, equation),
        line=line,
        line_prediction=line_prediction,
    )


def penalised_model(
    name: str, fit: FoldFits, cv: CrossValidation, candidate: Candidate, plain: Design, companion: Model
) -> Model:
    """Estimates only. Its intervals rest on the held-out errors, or on the companion's dispersion."""
    table, coefficients = cv.samples.table, fit.coefficients[0]
    data, shared = table.data, fit.design is table.design
    # A candidate's own design also holds the columns that only some fold used.
    kept = np.arange(coefficients.shape[1]) if shared else _in_use(fit.design, coefficients)
    design, coefficients = fit.design.with_columns(kept.tolist()), coefficients[:, kept]
    columns = {"estimate": (coefficients @ design.to_raw().T).ravel()}
    if shared:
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
    if fit.family.least_squares:
        equation = _with_held_out_errors(equation, fit, cv, plain)
    else:
        equation = replace(equation, sigma=companion.equation.sigma)
    if data.absorbed:
        effects, information = level_effects(cv, [fit], 0)
        equation.weights[0][0] += float(effects[0, 0])
        equation = _with_levels(equation, data, effects[:, 0], information)
    return Model(
        name=name,
        terms=candidate.terms,
        method="penalised",
        coefficients=records(design, data.summary, fit.family, columns, fit.extra[0]),
        fit=dict(candidate.apparent) | dict.fromkeys(("log_likelihood", "aic", "bic")),
        equation=equation,
        log_target=fit.log_target,
        references=_references(cv.whole, design) if shared else {},
    )


def _in_use(design: Design, coefficients: Floats) -> Ints:
    """With the plain columns that a centred product rests on."""
    used = np.union1d(0, np.flatnonzero(coefficients.any(axis=0)))
    products = [design.products[column] for column in used]
    centred = any(f.centre and (len(factors) > 1 or f.power > 1) for factors in products for f in factors)
    return np.union1d(used, np.flatnonzero(design.to_raw()[:, used].any(axis=1))) if centred else used


def _equation(fit: FoldFits, design: Design, coefficients: Floats, data: Dataset) -> Equation:
    limited = fit.limits is not None and np.isfinite(fit.limits[0]).all()
    return Equation(
        fit.link,
        [list(factors) for factors in design.products],
        coefficients.tolist(),
        smearing=float(fit.smearing[0]),
        limits=tuple(fit.limits[0].tolist()) if fit.limits is not None and limited else None,
        floor=data.floor,
        family=fit.family.name,
        extra=fit.extra[0].tolist(),
    )


def _dispersion(fitted: FinalFit) -> float:
    """Also where the family fixes it at 1, if the rows clearly vary more."""
    if fitted.family.estimates_dispersion:
        return fitted.scale
    return (
        fitted.pearson / fitted.df_resid if chdtrc(fitted.df_resid, fitted.pearson) < OVERDISPERSED else 1.0
    )


def _with_held_out_errors(equation: Equation, fit: FoldFits, cv: CrossValidation, plain: Design) -> Equation:
    data = cv.samples.table.data
    predicted = held_out_predictions(cv, [fit] * cv.folds.count, spread.MAX_ROWS)
    rows = np.flatnonzero(~np.isnan(predicted))
    some, linear = data.take(rows), predicted[rows]
    if fit.log_target:
        linear = np.log(np.maximum(linear / equation.smearing, 1e-3 * data.target.values.min()))
    errors = (np.log(some.target.values) if fit.log_target else some.target.values) - linear
    equation = replace(
        equation, sigma=float(np.average(errors**2, weights=some.weights) ** 0.5), df=data.all_rows - 1
    )
    return spread.following_errors(equation, some, plain, linear, errors)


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
    # A long table's likelihood is known only near one fit, which must then hold the model's curves.
    is_far = table.expands_all and len(fit.selected) > whole.space.terms
    if fit.design is table.design and fit.family == table.family and not is_far:
        return (whole.with_curves if len(fit.selected) > whole.space.terms else whole).of_response(
            response
        ), fit.selected
    own = on_design(whole, data, fit.chosen_design, response)
    return own, own.space.offered


def _deviations(whole: Samples, design: Design) -> Floats:
    """Of the working columns; NaN for the intercept."""
    (totals,), (squares,), _ = whole.with_curves.column_sums
    position = {key: i for i, key in enumerate(whole.table.design.keys)}
    variances = (squares - totals**2 / totals[0]) / (totals[0] - 1)
    variances[0] = np.nan
    return np.sqrt(variances.clip(min=0)[[position[key] for key in design.keys]])


def _references(whole: Samples, design: Design) -> dict[str, str]:
    columns = (whole.table.data.columns[part.column] for term in design.terms for part in term.parts)
    return {column.name: column.levels[0] for column in columns if column.levels}
