"""Is the shape right: straight lines, on the scale of the family's link?"""

from regreport.checks.evidence import Evidence
from regreport.checks.shape import most_bent, reshaped
from regreport.checks.verdicts import flagged
from regreport.checks.view import View
from regreport.describe.distribution import quartiles_by_level
from regreport.design.bases.basis import transformed
from regreport.errors import CannotRun
from regreport.report.checks import Check, Test
from regreport.report.plots import Panel

MAX_PANELS = 12
PANEL_POINTS = 250


def linearity(evidence: Evidence) -> Check:
    if evidence.fitted.design.width == 1 and not evidence.views[0].survey.bends:
        raise CannotRun("no_predictors")
    view, departure = most_bent(evidence)
    found = view.survey
    tests = {"reset": Test(found.reset.statistic, found.reset.p_value)} if found.reset else {}
    if departure.curvature:
        tests["curvature"] = departure.curvature
    verdict, reason = departure.verdict, departure.reason
    if not tests:
        verdict, reason = "not_judged", "nothing_to_curve" if evidence.fitted.df_resid > 2 else "too_few_rows"
    plots = {}
    if not view.residuals.of_classes and evidence.fitted.design.width > 1:
        plots["residuals_fitted"] = view.against(evidence.fitted.means)
    bent = [bend.variable.name for bend in departure.bends]
    left_out = sum(not bend.variable.inside for bend in departure.bends[:1])
    return Check(
        verdict,
        reason,
        tests,
        size={"share": departure.share, "p_value": departure.p_value, "left_out": left_out} if tests else {},
        columns=bent,
        remedy=change.remedy if flagged(verdict) and (change := reshaped(evidence)) else None,
        plots=plots,
        panels=_panels(view, bent),
        outcome=view.residuals.label,
    )


def _panels(view: View, bent: list[str]) -> list[Panel]:
    """The curved predictors, then the model's other numbers, then its labels."""
    fitted = view.residuals.fitted
    columns = fitted.data.columns
    numbers = [v for v in view.survey.variables if v.inside or v.name in bent]
    numbers.sort(key=lambda variable: variable.name not in bent)
    panels = [
        view.against(transformed(columns[v.factor.column].values, v.factor.transform), v.name, PANEL_POINTS)
        for v in numbers[:MAX_PANELS]
    ]
    if view.residuals.of_classes:  # a label's own term makes its mean residuals zero, and there are no others
        return panels
    used = dict.fromkeys(part.column for term in fitted.design.terms for part in term.parts)
    labels = [columns[name] for name in used if columns[name].levels is not None]
    return panels + [
        quartiles_by_level(column, view.residuals.plotted, view.residuals.weights)
        for column in labels[: MAX_PANELS - len(panels)]
    ]
