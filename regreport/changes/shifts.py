"""How the model moved between two reports of one target: terms, coefficients and held-out error."""

import re
from collections.abc import Mapping
from math import hypot, log

from regreport.changes import thresholds
from regreport.changes.records import Shift, TermChange, Unjudged
from regreport.report.expected_error import promise
from regreport.report.model import Coefficient, Model
from regreport.report.results import Results

RETRIED = ("terms", "scale", "no_error")  # what the all-in models may be free of


def terms(old: Results, new: Results) -> list[TermChange]:
    return [
        TermChange(
            term, has is new, old.stability.get(term), new.stability.get(term), _decisive(term, has, lacks)
        )
        for has, lacks in ((new, old), (old, new))
        for term in has.explained.terms
        if term not in lacks.explained.terms
    ]


def _decisive(term: str, has: Results, lacks: Results) -> bool:
    """A borderline term comes and goes with the folds. It matters when the evidence for it has changed."""
    same_search = has.resampling and lacks.resampling and has.resampling.search == lacks.resampling.search
    if same_search and term in has.stability and term in lacks.stability:
        return has.stability[term] - lacks.stability[term] >= thresholds.STABILITY
    # Stabilities under two different searches say nothing about the data, so ask the same search instead.
    test = has.explained.term_tests.get(term)
    certain = test is not None and test.p_value is not None and test.p_value < thresholds.CERTAIN_TERM
    twin = lacks.candidates.get(has.explained.name, lacks.explained)
    return certain and has.stability.get(term, 1.0) >= thresholds.STABILITY and term not in twin.terms


def coefficients(old: Results, new: Results) -> tuple[list[Shift], list[Shift]]:
    """Those of the models, and those of the all-in models if the models cannot decide.

    A coefficient means something else beside other terms, so only like against like can be material.
    """
    a, b = old.explained, new.explained
    moved: dict[str, Unjudged] = {
        name: "reference"
        for name, spec in old.data.specs.items()
        if name in new.data.specs and spec.levels[:1] != new.data.specs[name].levels[:1]
        if name != old.data.target
    }
    own_moved = _with_partners(moved | {name: "basis" for name, _ in _knots(a) ^ _knots(b)}, a)
    alike = set(a.terms) == set(b.terms) and old.data.absorbed == new.data.absorbed
    own = _shifts(old, new, a.coefficients, b.coefficients, own_moved, alike)
    # A column and its powers blur each other's coefficients, which can hide a change of slope.
    if set(a.terms) <= set(old.terms) and own and not any(shift.not_judged in RETRIED for shift in own):
        return own, []
    return own, _shifts(old, new, old.all_in, new.all_in, moved, alike=True)


def _knots(model: Model) -> set[tuple[str, tuple[float, ...]]]:
    return {(f.column, f.knots) for product in model.equation.columns for f in product if f.knots}


def _with_partners(moved: dict[str, Unjudged], model: Model) -> dict[str, Unjudged]:
    """Of the model's columns. One that is multiplied with another is measured at the other's reference."""
    products = [[factor.column for factor in product] for product in model.equation.columns]
    return {name: moved[cause] for names in products for cause in names if cause in moved for name in names}


def _shifts(
    old: Results,
    new: Results,
    before: Mapping[str, Coefficient],
    after: Mapping[str, Coefficient],
    moved: Mapping[str, Unjudged],
    alike: bool,
) -> list[Shift]:
    """`moved` has the columns whose coefficients, and with them the intercept, have changed their meaning."""
    shifts = []
    for key, a in before.items():
        b = after.get(key)
        if b is None or a.estimate is None or b.estimate is None:
            continue
        size, material = None, False
        unjudged = next((why for name, why in moved.items() if a.term is None or _holds(a.term, name)), None)
        errors = _error(a), _error(b)
        if unjudged or not all(errors):
            unjudged = unjudged or "no_error"
        elif old.explained.log_target != new.explained.log_target:  # only the direction survives a logarithm
            low, high = sorted([a.estimate / errors[0], b.estimate / errors[1]])
            material, unjudged = a.term is not None and min(-low, high) >= thresholds.NOISE, "scale"
        else:
            change = b.estimate - a.estimate
            size, unjudged = change / hypot(*errors), None if alike else "terms"
            unit = max(abs(a.estimate), abs(b.estimate)) if a.term else old.explained.fit.get("sigma") or 1.0
            material = abs(size) >= thresholds.NOISE and abs(change) >= thresholds.COEFFICIENT * unit
        label = None if a.term is None and a.label == "Intercept" else a.label
        shifts.append(
            Shift(key, a.estimate, b.estimate, size, material and alike, unjudged, label, a.outcome)
        )
    return sorted(shifts, key=lambda shift: (not shift.material, -abs(shift.standard_errors or 0.0)))


def _holds(term: str, column: str) -> bool:
    return bool(re.search(rf"(?<![^(:`]){re.escape(column)}(?![^):*,`])", term))


def _error(coefficient: Coefficient) -> float:
    """Rows of one group move together, so chance alone shifts a coefficient by its clustered error."""
    return max(coefficient.std_error or 0.0, coefficient.cluster_std_error or 0.0)


def errors(old: Results, new: Results) -> list[Shift]:
    """Held-out error is in the target's own units whatever the model, so it can always be compared."""
    a, b = promise(old), promise(new)
    shifts = {key: Shift(key, value, b.errors.get(key), None) for key, value in a.errors.items()}
    before, after = a.errors.get(a.measure), b.errors.get(a.measure)
    floor = a.rounding
    if before is not None and after is not None and max(before, after) > floor:
        # An error's uncertainty grows with the error, so the comparison is of logarithms.
        x, y = max(before, floor), max(after, floor)
        noise = hypot((a.standard_error or 0.0) / x, (b.standard_error or 0.0) / y)
        material = abs(log(y / x)) >= max(log(1 + thresholds.ERROR), thresholds.NOISE * noise)
        shifts[a.measure] = Shift(a.measure, before, after, log(y / x) / noise if noise else None, material)
    return list(shifts.values())
