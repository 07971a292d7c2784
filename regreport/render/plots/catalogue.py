"""Which plots a report has, what each shows and how large it is. Imports no matplotlib."""

from collections.abc import Sequence

from regreport.render import arrange
from regreport.render.plots import answer
from regreport.render.plots.panels import arranged, grid, stepped
from regreport.report.comparison import Descent, Tuning
from regreport.report.model import Coefficient
from regreport.report.plots import Panel, bulk
from regreport.report.profile import ColumnProfile
from regreport.report.results import Results

Size = tuple[float, float]

FULL, HALF, PHONE = 6.7, 3.25, 3.6
STANDARD: Size = (HALF, 2.0)
MOST_ROWS, MOST_PANELS, MOST_CLASSES = 20, 24, 4
COOK_CONTOURS = (0.5, 1.0)
ROW, TALL = 0.23, 0.42  # inches: a row of the effects, and the room that names on end add to a row of panels

# Each plot is the function of its name in one of these modules.
MODULES = {
    "differences": "effects groups",
    "estimates": "coefficients",
    "fits": "line observed series",
    "shapes": "curve effect_panels subgroups seasons",
    "columns": "target columns correlations",
    "residuals": "residuals_fitted residuals_predictors residuals_order scale_location qq leverage vif "
    "binned_residuals",
    "ranking": "criterion_by_size candidates",
    "tuning": "ridge_path ridge_error lasso_path lasso_error components_error explained_variance "
    "degree descent",
    "classes": "roc precision_recall calibration check_calibration tradeoff boundary discriminant",
}
TUNING_PLOTS = {
    "ridge": ("ridge_path", "ridge_error"),
    "lasso": ("lasso_path", "lasso_error"),
    "components": ("components_error", "explained_variance"),
    "degree": ("degree",),
}
DRAWN_BY = {name: module for module, names in MODULES.items() for name in names.split()}


def sizes(report: Results) -> dict[str, Size]:
    """The plots that the written report shows, each with its width and height in inches."""
    spare = _spare(report)
    return {name: size for name, size in all_sizes(report).items() if name not in spare}


def all_sizes(report: Results) -> dict[str, Size]:
    groups = (_effect_plots, _model_plots, _data_plots, _check_plots, _comparison_plots, _class_plots)
    return {
        name: (size[0], round(size[1], 2)) for group in groups for name, size in group(report).items() if size
    }


def _spare(report: Results) -> set[str]:
    """Plots that only an analyst asks for: the tuning of models that lost, and inflation that is harmless."""
    mattering = {report.model.name, report.recommended, report.validation.best}
    tuned = mattering | {tuning.parameter for name, tuning in tunings(report).items() if name in mattering}
    overlap = report.checks.get("multicollinearity")
    spare = {plot for owner, plots in TUNING_PLOTS.items() if owner not in tuned for plot in plots}
    return spare | ({"vif"} if overlap and overlap.verdict == "ok" else set())


def phone_size(report: Results) -> Size:
    """Of page one's plot. Its rows take two lines each there."""
    name = answer.page_one(report)
    rows = len(answer.group_differences(report)) if name == "groups" else len(answer.effect_rows(report))
    return PHONE, all_sizes(report)[name or ""][1] + 0.13 * rows * (name in ("effects", "groups"))


def _effect_plots(report: Results) -> dict[str, Size | None]:
    rows, levels, first = answer.effect_rows(report), answer.compared_groups(report), answer.page_one(report)
    return {
        "effects": (FULL, 0.62 + ROW * len(rows)) if len(rows) > (first != "effects") else None,
        "groups": (FULL, 0.9 + ROW * (len(levels) + len(answer.group_differences(report))))
        if first == "groups"
        else None,
        "curve": (FULL, 2.0) if first == "curve" else None,
        "series": (FULL, 2.1) if report.explanation.series else None,
        "effect_panels": _grid_size(panels_of(report, "effect_panels"), 1.25),
        "subgroups": (FULL, 1.9) if answer.with_subgroups(report) else None,
        "seasons": (FULL, 1.6) if answer.with_seasons(report) else None,
    }


def _model_plots(report: Results) -> dict[str, Size | None]:
    model, rows = report.explained, len(coefficient_labels(report))
    heading = 0.2 if report.traits.predicts == "class" else 0.0
    beside_observed = rows <= 16 and model.observed is not None
    half = (HALF, max(2.0, 0.4 + 0.13 * rows) if beside_observed else 2.2)
    coefficients = half if beside_observed else (FULL, 0.5 + heading + 0.14 * max(rows, 2))
    return {
        "line": (FULL, 2.2) if answer.has_line(report) else None,
        "coefficients": coefficients if rows else None,
        "observed": half if model.observed and model.terms else None,
    }


def _data_plots(report: Results) -> dict[str, Size | None]:
    correlated = len(report.profile.correlation_names)
    height = 1.7 if correlated <= 5 else 2.2 if correlated <= 10 else 2.7
    return {
        "target": (HALF, height) if report.profile.target.counts else None,
        "columns": _grid_size(panels_of(report, "columns"), 1.0),
        "correlations": (HALF, height) if correlated > 2 else None,
    }


def _check_plots(report: Results) -> dict[str, Size | None]:
    plots: dict[str, Size | None] = {name: STANDARD for name in check_panels(report) if name in DRAWN_BY}
    plots["residuals_predictors"] = _grid_size(panels_of(report, "residuals_predictors"), 1.05)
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
    plots: dict[str, Size | None] = {"candidates": (FULL, 0.65 + 0.14 * len(arrange.candidate_rows(report)))}
    return plots | {name: (HALF, 1.8) for name, there in present.items() if there}


def _class_plots(report: Results) -> dict[str, Size | None]:
    if report.classification is None:
        return {}
    plots: dict[str, Size | None] = {"roc": (HALF, 2.2)}
    for name in ("precision_recall", "calibration", "tradeoff", "boundary", "discriminant"):
        plots[name] = (HALF, 2.2) if getattr(report.classification, name) else None
    return plots


def _grid_size(panels: Sequence[Panel], row_height: float) -> Size | None:
    if not panels:
        return None
    rows, across = grid(panels)
    margin = 0.4 if across <= 3 else 0.2 if len(rows) == 1 else 0.05
    return FULL, margin + sum(row_height + TALL * row.tall for row in rows)


def panels_of(report: Results, plot: str) -> list[Panel]:
    """The panels of a plot, as they are drawn."""
    model, lead = report.explained, answer.leading(report)
    found: Sequence[Panel | None]
    match plot:
        case "columns":
            found = [column.panel for column in main_columns(report)]
        case "residuals_predictors":
            found = report.checks["linearity"].panels[:MOST_PANELS] if "linearity" in report.checks else []
        case "effect_panels":
            found = [stepped(e.panel, e) for e in answer.with_panels(report) if e.panel]
        case "curve" if lead and lead.season_panel:
            return [lead.season_panel]
        case "curve" if lead and lead.panel:
            found = [stepped(lead.panel, lead)]
        case "line" | "observed" | "series" | "qq" | "leverage" | "binned_residuals" | "check_calibration":
            own = {"line": model.line, "observed": model.observed, "series": report.explanation.series}
            return [panel] if (panel := own.get(plot) or check_panels(report).get(plot)) else []
        case _:
            found = [check_panels(report).get(plot)]
    return [arranged(panel, report) for panel in found if panel]


def cook_contours(report: Results) -> list[float]:
    """The contours of Cook's distance that come into view."""
    panel, parameters = check_panels(report)["leverage"], report.checks["influence"].size.get("parameters")
    reach = max(3, *map(abs, bulk(panel.y)))
    highest = max(filter(None, panel.x), default=0.0)
    entering = {d: d * parameters / (d * parameters + reach**2) for d in COOK_CONTOURS} if parameters else {}
    return [distance for distance, leverage in entering.items() if leverage < highest]


def main_coefficients(report: Results) -> list[Coefficient]:
    """Largest first, for the classes that have the largest. A curve's pieces mean little alone."""
    model, pieces = report.explained, arrange.jointly_read(report.explained, report)
    known = [c for c in model.coefficients.values() if c.term and c.standardized is not None]
    known = [coefficient for coefficient in known if coefficient.term not in pieces]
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


def inflation(report: Results) -> dict[str, float]:
    """The terms with the most inflated variance, worst first. One term alone has nothing to show."""
    check = report.checks.get("multicollinearity")
    known = {term: value for term, value in check.vif_per_df.items() if value} if check else {}
    return dict(sorted(known.items(), key=lambda item: -item[1])[:12]) if len(known) > 1 else {}


def tunings(report: Results, parameter: str | None = None) -> dict[str, Tuning]:
    found = {name: c.tuning for name, c in report.candidates.items() if c.tuning and len(c.tuning.values) > 1}
    return {name: tuning for name, tuning in found.items() if parameter in (None, tuning.parameter)}


def gradient_descent(report: Results) -> Descent | None:
    return next((c.descent for c in report.candidates.values() if c.descent and c.descent.steps), None)
