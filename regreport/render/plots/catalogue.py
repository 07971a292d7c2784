"""Which plots a report has, what each shows and how large it is. Imports no matplotlib."""

from math import ceil, inf

from regreport.report.comparison import Descent, Tuning
from regreport.report.model import Coefficient, Effect
from regreport.report.plots import Panel
from regreport.report.profile import ColumnProfile
from regreport.report.results import Results

Size = tuple[float, float]

FULL, HALF = 6.7, 3.25
STANDARD: Size = (HALF, 2.0)
MOST_EFFECTS, MOST_ROWS, MOST_PANELS, MOST_CLASSES = 7, 20, 20, 4

# Each plot is the function of its name in one of these modules.
MODULES = {
    "estimates": "effects coefficients",
    "fits": "line observed effect_panels",
    "columns": "target columns correlations",
    "residuals": "residuals_fitted residuals_predictors residuals_order scale_location qq leverage vif "
    "binned_residuals",
    "ranking": "criterion_by_size candidates",
    "tuning": "ridge_path ridge_error lasso_path lasso_error components_error explained_variance "
    "degree descent",
    "classes": "roc precision_recall calibration check_calibration tradeoff boundary discriminant",
}
DRAWN_BY = {name: module for module, names in MODULES.items() for name in names.split()}


def sizes(report: Results) -> dict[str, Size]:
    """The plots that this report has, each with its width and height in inches."""
    groups = (_model_plots, _data_plots, _check_plots, _comparison_plots, _class_plots)
    return {
        name: (size[0], round(size[1], 2)) for group in groups for name, size in group(report).items() if size
    }


def _model_plots(report: Results) -> dict[str, Size | None]:
    model = report.explained
    effects, rows = len(main_effects(report)), len(coefficient_labels(report))
    heading = 0.2 if report.data.family == "multinomial" else 0.0
    beside_observed = rows <= 16 and model.observed is not None
    half = (HALF, max(2.0, 0.4 + 0.13 * rows) if beside_observed else 2.2)
    coefficients = half if beside_observed else (FULL, 0.5 + heading + 0.14 * max(rows, 2))
    return {
        "effects": (FULL, 0.62 + 0.22 * effects) if effects else None,
        "line": (FULL, 2.2) if model.line else None,
        "coefficients": coefficients if rows else None,
        "effect_panels": None if model.line else _grid_size(len(model.effect_panels[:MOST_PANELS]), 1.25),
        "observed": half if model.observed and model.terms else None,
    }


def _data_plots(report: Results) -> dict[str, Size | None]:
    correlated = len(report.profile.correlation_names)
    height = 1.7 if correlated <= 5 else 2.2 if correlated <= 10 else 2.7
    return {
        "target": (HALF, height) if report.profile.target.counts else None,
        "columns": _grid_size(len(main_columns(report)), 1.0),
        "correlations": (HALF, height) if correlated > 2 else None,
    }


def _check_plots(report: Results) -> dict[str, Size | None]:
    plots: dict[str, Size | None] = {name: STANDARD for name in check_panels(report) if name in DRAWN_BY}
    plots["residuals_predictors"] = _grid_size(len(residual_panels(report)), 1.05)
    plots["vif"] = STANDARD if inflation(report) else None
    return plots


def _comparison_plots(report: Results) -> dict[str, Size | None]:
    tuned = tunings(report)
    components = tunings(report, "components").values()
    present = {
        "criterion_by_size": len(report.best_by_size) > 1,
        "ridge_path": "ridge" in tuned and tuned["ridge"].paths,
        "ridge_error": "ridge" in tuned,
        "lasso_path": "lasso" in tuned and tuned["lasso"].paths,
        "lasso_error": "lasso" in tuned,
        "components_error": components,
        "explained_variance": any(tuning.explained for tuning in components),
        "degree": tunings(report, "degree"),
        "descent": gradient_descent(report),
    }
    plots: dict[str, Size | None] = {"candidates": (FULL, 0.65 + 0.14 * len(candidate_rows(report)))}
    return plots | {name: (HALF, 1.8) for name, there in present.items() if there}


def _class_plots(report: Results) -> dict[str, Size | None]:
    if report.classification is None:
        return {}
    plots: dict[str, Size | None] = {"roc": (HALF, 2.2)}
    for name in ("precision_recall", "calibration", "tradeoff", "boundary", "discriminant"):
        plots[name] = (HALF, 2.2) if getattr(report.classification, name) else None
    return plots


def grid_shape(panels: int) -> tuple[int, int]:
    """Rows and columns of small multiples: at most six across, with rows filled evenly."""
    rows = ceil(panels / 6)
    return rows, ceil(panels / rows)


def _grid_size(panels: int, row_height: float) -> Size | None:
    if not panels:
        return None
    rows, across = grid_shape(panels)
    return FULL, rows * row_height + (0.4 if across <= 3 else 0.2 if rows == 1 else 0.05)


def main_effects(report: Results) -> list[Effect]:
    """The main effects, in the report's order; with several classes, those of one class together."""
    if report.signal == "none":
        return []
    known = [effect for effect in report.explained.effects if effect.estimate is not None][:MOST_EFFECTS]
    outcomes = [effect.outcome for effect in known]
    return sorted(known, key=lambda effect: outcomes.index(effect.outcome))


def main_coefficients(report: Results) -> list[Coefficient]:
    """Largest first, for the classes that have the largest."""
    known = [c for c in report.explained.coefficients.values() if c.term and c.standardized is not None]
    known.sort(key=lambda coefficient: -abs(coefficient.standardized or 0))
    outcomes = list(dict.fromkeys(coefficient.outcome for coefficient in known))[:MOST_CLASSES]
    return [coefficient for coefficient in known if coefficient.outcome in outcomes]


def coefficient_labels(report: Results) -> list[str]:
    return list(dict.fromkeys(coefficient.label for coefficient in main_coefficients(report)))[:MOST_ROWS]


def main_columns(report: Results) -> list[ColumnProfile]:
    """The columns most related to the target, strongest first."""
    drawable = [column for column in report.profile.columns if column.panel]
    return sorted(drawable, key=lambda column: -(column.r2 or 0))[:MOST_PANELS]


def check_panels(report: Results) -> dict[str, Panel]:
    return {name: panel for check in report.checks.values() for name, panel in check.plots.items()}


def residual_panels(report: Results) -> list[Panel]:
    return report.checks["linearity"].panels[:MOST_PANELS] if "linearity" in report.checks else []


def inflation(report: Results) -> dict[str, float]:
    """The terms with the most inflated variance, worst first. One term alone has nothing to show."""
    check = report.checks.get("multicollinearity")
    known = {term: value for term, value in check.vif_per_df.items() if value} if check else {}
    return dict(sorted(known.items(), key=lambda item: -item[1])[:12]) if len(known) > 1 else {}


def candidate_rows(report: Results) -> list[list[str]]:
    """Lowest held-out error first. Searches that agreed in every fold share a row, the recommended first."""
    rows: dict[object, list[str]] = {}
    for name in sorted(report.candidates, key=lambda name: name != report.recommended):
        candidate = report.candidates[name]
        result = (frozenset(candidate.terms), f"{held_out_error(report, name):.9e}", candidate.tied)
        rows.setdefault(result if name in report.searches else name, []).append(name)
    return sorted(rows.values(), key=lambda names: held_out_error(report, names[0]))


def error_measure(report: Results) -> str:
    return "log_loss" if report.data.classes else "rmse"


def held_out_error(report: Results, name: str) -> float:
    error = report.candidates[name].cv.get(error_measure(report))
    return inf if error is None else error


def tunings(report: Results, parameter: str | None = None) -> dict[str, Tuning]:
    found = {name: c.tuning for name, c in report.candidates.items() if c.tuning and len(c.tuning.values) > 1}
    return {name: tuning for name, tuning in found.items() if parameter in (None, tuning.parameter)}


def gradient_descent(report: Results) -> Descent | None:
    return next((c.descent for c in report.candidates.values() if c.descent and c.descent.steps), None)
