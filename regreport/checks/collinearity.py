"""Can the terms' effects be told apart?"""

from dataclasses import replace as replace_field

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Bools, Floats, Ints
from regreport.checks.evidence import Evidence
from regreport.checks.refits import error, is_costly
from regreport.checks.verdicts import Limits, flagged
from regreport.design.aliasing import design_triangle
from regreport.design.matrix import Design
from regreport.errors import CannotRun
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.report.checks import Check, Remedy

INFLATION = Limits(5.0, 10.0)


def multicollinearity(evidence: Evidence) -> Check:
    fitted, design = evidence.shown, evidence.shown.design
    if design.width == 1:
        raise CannotRun("no_predictors")
    triangle = _triangle(fitted)
    judged, condition = _lowest_terms(design, triangle)
    if len(judged) < len(design.terms):
        raw = np.linalg.solve(_uncentring(design)[1:, 1:].T, triangle[1:, 1:].T).T
        gvif = _gvif(np.asarray(raw, float), design.owner[1:])[0]
    else:
        widths = np.bincount(design.owner[1:])
        gvif = {index: value ** widths[index] for index, value in judged.items()}
    ranked = sorted(judged, key=lambda index: -judged[index])
    largest = judged[ranked[0]]
    verdict = INFLATION.grade(largest)
    return Check(
        verdict,
        "one_term" if len(judged) == 1 else "",
        size={"largest": largest, "condition_number": condition},
        columns=[design.names[i] for i in ranked if judged[i] >= INFLATION.caution],
        remedy=_drop(evidence, ranked[0], largest)
        if flagged(verdict) and not is_costly(evidence.trial.fitted)
        else None,
        vif={design.names[index]: float(value) for index, value in gvif.items()},
        vif_per_df={design.names[index]: judged.get(index) for index in gvif},
    )


def _triangle(fitted: FinalFit) -> Floats:
    """The fit's own where it has one per column, as in car::vif. Separation would make its weights absurd."""
    if len(fitted.coefficients) == 1 and (fitted.data.absorbed or not fitted.separated):
        return fitted.triangle
    return design_triangle(fitted.design, fitted.data)


def _lowest_terms(design: Design, triangle: Floats) -> tuple[dict[int, float], float]:
    """GVIF ** (1 / df) among the terms that are not built from others, and their condition number."""
    lowest = np.append(_plainest(design), False)[design.owner]
    owners = design.owner[lowest]
    gvif, scaled = _gvif(triangle[1:, lowest], owners)  # without its first row, the factor is centred
    widths = np.bincount(owners)
    return {i: value ** (1 / int(widths[i])) for i, value in gvif.items()}, float(np.linalg.cond(scaled))


def _plainest(design: Design) -> Bools:
    """(terms,): each column's simplest term. Its logs, curves, steps and pairs overlap it by construction."""

    def complexity(index: int) -> tuple[int, int, bool]:
        term = design.terms[index]
        return len(term.parts), term.degree, term.name != term.parts[0].column

    plainest, seen = np.zeros(len(design.terms), dtype=bool), set[str]()
    for index in sorted(range(len(design.terms)), key=complexity):
        columns = {part.column for part in design.terms[index].parts}
        plainest[index] = seen.isdisjoint(columns)
        seen |= columns if plainest[index] else set()
    return plainest


def _gvif(factor: Floats, owners: Ints) -> tuple[dict[int, float], Floats]:
    """Fox and Monette's (1992), from F with F'F the centred cross products; and F with unit columns.

    It is det(C[term]) * det(inverse(C)[term]) for the correlations C, found without ever forming C.
    """
    factor = factor / np.linalg.norm(factor, axis=0)
    if factor.shape[0] > factor.shape[1] or np.tril(factor, -1).any():
        factor = np.asarray(np.linalg.qr(factor, mode="r"))
    inverse = np.linalg.inv(factor)
    values = {}
    for index in np.unique(owners).tolist():
        own = np.flatnonzero(owners == index)
        log = _log_volume(factor[:, own]) + _log_volume(inverse[own].T)
        values[index] = max(float(np.exp(min(log, 700.0))), 1.0)
    return values, factor


def _log_volume(columns: Floats) -> float:
    """log det(columns' columns)."""
    if columns.shape[1] == 1:
        return float(np.log(columns[:, 0] @ columns[:, 0]))
    return 2 * float(np.log(np.abs(np.diag(np.linalg.qr(columns, mode="r")))).sum())


def _uncentring(design: Design) -> Floats:
    """Like `to_raw`, but leaving the columns scaled: a VIF ignores units, and these cannot overflow."""
    products = tuple(
        tuple(replace(f, centre=f.centre / f.scale, scale=1.0) for f in factors)
        for factors in design.products
    )
    return replace_field(design, products=products).to_raw()


def _drop(evidence: Evidence, term: int, largest: float) -> Remedy:
    fitted, design = evidence.trial.fitted, evidence.shown.design
    dropped = {part.column for part in design.terms[term].parts}
    kept = np.array([dropped.isdisjoint(part.column for part in other.parts) for other in design.terms])
    refit = fit(fitted.data, design.with_terms(kept), fitted.log_target)
    after = max(_lowest_terms(refit.design, _triangle(refit))[0].values()) if refit.design.width > 1 else 1.0
    return Remedy(
        "drop_term",
        {"largest": largest, "error": error(fitted)},
        {"largest": after, "error": error(refit)},
        helped=after < INFLATION.caution,
        columns=[design.names[term]],
        sample=evidence.trial.sample_size,
    )
