"""How the model moved between two reports of one target: terms, coefficients and held-out error."""

from collections.abc import Mapping
from math import hypot, log

from regreport.changes import thresholds
from regreport.changes.records import Shift, TermChange
from regreport.report.expected_error import promise
from regreport.report.model import Coefficient, Model
from regreport.report.results import Results


def columns_used(model: Model) -> set[str]:
    return {factor.column for product in model.equation.columns for factor in product}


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
    alike = set(a.terms) == set(b.terms) and a.log_target == b.log_target
    alike &= "penalised" not in (a.method, b.method)
    own = _shifts(old, new, a.coefficients, b.coefficients, decides=alike)
    # A column and its powers blur each other's coefficients, which can hide a change of slope.
    if alike and set(a.terms) <= set(old.terms):
        return own, []
    return own, _shifts(old, new, old.all_in, new.all_in, decides=True)


def _shifts(
    old: Results,
    new: Results,
    before: Mapping[str, Coefficient],
    after: Mapping[str, Coefficient],
    decides: bool,
) -> list[Shift]:
    same_scale = old.explained.log_target == new.explained.log_target
    rebased = [
        f"{name}["
        for name, spec in old.data.specs.items()
        if name in new.data.specs and spec.levels[:1] != new.data.specs[name].levels[:1]
    ]
    shifts = []
    for key, a in before.items():
        b = after.get(key)
        if b is None or a.estimate is None or b.estimate is None:
            continue
        # A new reference level changes what that column's coefficients, and the intercept, are measured from.
        same_base = not rebased if a.term is None else not any(start in a.label for start in rebased)
        size, material = None, False
        if same_base and a.std_error and b.std_error:
            change = b.estimate - a.estimate
            if same_scale:
                size = change / hypot(a.std_error, b.std_error)
                unit = (
                    max(abs(a.estimate), abs(b.estimate)) if a.term else old.explained.fit.get("sigma") or 1.0
                )
                material = abs(size) >= thresholds.NOISE and abs(change) >= thresholds.COEFFICIENT * unit
            elif a.term:  # only the direction survives a logarithm
                low, high = sorted([a.estimate / a.std_error, b.estimate / b.std_error])
                material = min(-low, high) >= thresholds.NOISE
        shifts.append(Shift(key, a.estimate, b.estimate, size, material and decides))
    return sorted(shifts, key=lambda shift: (not shift.material, -abs(shift.standard_errors or 0.0)))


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
