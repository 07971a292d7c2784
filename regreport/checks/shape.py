"""How far a model's shape is from the data's, and the refit that comes closest."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.checks.evidence import Evidence
from regreport.checks.leverage_and_curvature import Bend
from regreport.checks.refits import error, is_costly, refitted
from regreport.checks.residuals import Residuals
from regreport.checks.verdicts import DEVIANCE_SHARE, VARIANCE_SHARE, among, flagged
from regreport.checks.view import View
from regreport.design.encode import encode
from regreport.design.terms import Part, Term
from regreport.errors import CannotRun
from regreport.inference.fitted import FinalFit
from regreport.report.checks import SEVERITY, Remedy, Test, Verdict

MAX_INTERACTING = 8  # the strongest terms, whose pairs are looked at
MAX_INTERACTION_WIDTH = 30


class Departure(NamedTuple):
    verdict: Verdict
    reason: str  # curve: in the predictors `bends`; shape: more in the fitted values as a whole
    share: float
    p_value: float
    bends: list[Bend]  # largest first
    curvature: Test | None  # of the most curved predictor, allowing for that choice


class Change(NamedTuple):
    remedy: Remedy
    refit: FinalFit


def most_bent(evidence: Evidence) -> tuple[View, Departure]:
    judged = [(view, _departure(view, len(evidence.views))) for view in evidence.views]
    return max(judged, key=lambda pair: (SEVERITY[pair[1].verdict], pair[1].share))


def reshaped(evidence: Evidence) -> Change | None:
    """The first refit that removes most of a departure, or else the one that removes the most."""
    if "reshaped" not in evidence.shared:
        evidence.shared["reshaped"] = _best_change(evidence.trial)
    return evidence.shared["reshaped"]


def _best_change(evidence: Evidence) -> Change | None:
    if is_costly(evidence.fitted):
        return None
    view, before = most_bent(evidence)
    changes = []
    with suppress(CannotRun):  # a refit that has no rows to spare
        for kind, names, refit in _refits(evidence, view, before):
            try:
                after = most_bent(refit)[1]
            except CannotRun as stop:
                if stop.reason != "perfect_fit":
                    continue
                after = Departure("ok", "", 0.0, 1.0, [], None)
            # A share of a smaller residual is a smaller fault. On the log scale sizes cannot be compared.
            shrunk = 1 if kind == "log_target" else refit.fitted.deviance / evidence.fitted.deviance
            left = after.share * shrunk
            helped = not flagged(after.verdict) or left < before.share / 2
            measures = _measures(before, evidence), _measures(after, refit)
            remedy = Remedy(kind, *measures, helped, names, sample=evidence.sample_size)
            changes.append((not helped, left, Change(remedy, refit.fitted)))
            if helped:
                break
    return min(changes, key=lambda change: change[:2])[2] if changes else None


def _departure(view: View, views: int) -> Departure:
    found = view.survey
    limits = DEVIANCE_SHARE if view.residuals.of_classes else VARIANCE_SHARE

    def allowed(bend: Bend) -> float:
        columns, factor = view.residuals.fitted.data.columns, bend.variable.factor
        return among(
            _in_time(bend.gain.p_value, view.residuals, columns[factor.column].values), found.screened * views
        )

    bends = found.bends
    curvature = Test(bends[0].gain.statistic, allowed(bends[0])) if bends else None
    bent = list(takewhile(lambda bend: flagged(limits.grade(bend.gain.share, allowed(bend))), bends))
    options = [("curve", bend.gain.share, allowed(bend)) for bend in bends[:1]]
    if found.reset:
        p_value = _in_time(found.reset.p_value, view.residuals, view.residuals.index)
        options.append(("shape", found.reset.share, among(p_value, views)))

    def rank(option: tuple[str, float, float]) -> tuple[int, bool, float]:
        return SEVERITY[limits.grade(*option[1:])], option[0] == "curve" and bool(bent), -option[2]

    reason, share, p_value = max(options, key=rank, default=("", 0.0, 1.0))
    verdict = limits.grade(share, p_value)
    return Departure(verdict, reason if flagged(verdict) else "", share, p_value, bent, curvature)


def _in_time(p_value: float, residuals: Residuals, along: Floats) -> float:
    """Errors that wander in time pass for a curve in whatever moves slowly.

    Their chi-squared is too large by the usual factor for two autoregressions. With two degrees of freedom,
    dividing it takes a root of the p-value.
    """
    order = residuals.time_order
    if order is None or residuals.fitted.data.summary.frequency:
        return p_value
    both = 1.0
    for values in (residuals.comparable[order], along[order]):
        values = np.nan_to_num(values - np.nanmean(values))
        values /= np.abs(values).max() or 1.0
        both *= max(float(values[1:] @ values[:-1] / (values @ values or 1.0)), 0.0)
    return p_value ** ((1 - both) / (1 + both))


def _measures(departure: Departure, evidence: Evidence) -> dict[str, float | None]:
    return {"share": departure.share, "p_value": departure.p_value, "error": error(evidence.fitted)}


def _refits(evidence: Evidence, view: View, before: Departure) -> Iterator[tuple[str, list[str], Evidence]]:
    fitted = evidence.fitted
    bends = before.bends
    if bends:
        yield "curved_terms", *_with_terms(fitted, [term for bend in bends for term in _powers(bend)])
    if evidence.logged is not None:
        yield "log_target", [], evidence.logged
    if product := _best_product(view.residuals):
        yield "interaction", *_with_terms(fitted, [product])
    if not bends and view.survey.bends:
        yield "curved_terms", *_with_terms(fitted, _powers(view.survey.bends[0]))


def _powers(bend: Bend) -> list[Term]:
    factor, highest = bend.variable.factor, bend.variable.powers[0 if bend.first_power_suffices else 1]
    return [Term((Part(factor.column, factor.transform, power),)) for power in range(1, highest + 1)]


def _with_terms(fitted: FinalFit, terms: list[Term]) -> tuple[list[str], Evidence]:
    added = [term for term in terms if term not in fitted.design.terms]
    design = encode([*fitted.design.terms, *added], fitted.data.columns, like=fitted.design)
    return [term.name for term in added], Evidence(refitted(fitted, design))


def _best_product(residuals: Residuals) -> Term | None:
    """The pair of strong terms whose joint contribution to the fit best matches the residuals."""
    design, sample = residuals.fitted.design, residuals.sample[:: 1 + residuals.fitted.design.width // 100]
    outputs = residuals.fitted.coefficients
    weights = outputs[np.argmax(np.abs(outputs[:, 1:]).sum(axis=1))]
    matrix = design.matrix(residuals.fitted.data.columns, sample, len(sample))
    plain = [index for index, term in enumerate(design.terms) if term.degree == 1]
    parts = {index: matrix[:, design.owner == index] @ weights[design.owner == index] for index in plain}
    strongest = sorted(sorted(plain, key=lambda index: -parts[index].std())[:MAX_INTERACTING])
    centred = {index: (parts[index] - parts[index].mean()) / residuals.unit for index in strongest}
    present = {frozenset(term.parts) for term in design.terms}
    widths = np.bincount(design.owner[1:], minlength=len(design.terms))
    values = residuals.weights.counted(residuals.values)[sample]

    best, best_match = None, 0.0
    for first, second in combinations(strongest, 2):
        term = Term(design.terms[first].parts + design.terms[second].parts)
        if frozenset(term.parts) in present or widths[first] * widths[second] > MAX_INTERACTION_WIDTH:
            continue
        product = centred[first] * centred[second]
        match = abs(product @ values) / (np.linalg.norm(product) or 1.0)
        if match > best_match:
            best, best_match = term, match
    return best
