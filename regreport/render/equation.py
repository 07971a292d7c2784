"""A model's equation as text, with enough digits that working it by hand gives what `predict` gives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil, comb, floor, log, log10, prod, sqrt
from typing import NamedTuple

from regreport.render.direction import isolated
from regreport.render.labels import shown, shown_value
from regreport.render.numbers import MINUS, SUPERSCRIPTS, about, num
from regreport.report.factor import Factor, Transform
from regreport.report.results import Results

MOST_SUMMANDS = 24
UNWRITTEN = ("spline", "ramp", "wave")  # these have no short formula
PRECISION = 1e-4  # what rounding one number may cost, as a share of the largest term's spread
FAR = 10  # deviations from zero, beyond which a curved column is written about a round centre


class Piece(NamedTuple):
    """A factor as it is written, before its power."""

    text: str
    reach: float  # its largest size over the training rows
    spread: float


Monomial = tuple[tuple[Piece, int], ...]


def written(report: Results) -> list[str]:
    """The right-hand side for each linear predictor; none at all if it is too long to print whole."""
    equation = report.model.equation
    factors = [factor for column in equation.columns for factor in column]
    if len(equation.columns) > MOST_SUMMANDS or any(factor.kind in UNWRITTEN for factor in factors):
        return []
    curved = {f.column for column in equation.columns for f in column if f.power > 1 or len(column) > 1}
    origins = {(f.column, f.transform): _origin(f) for f in factors if f.centre and f.column in curved}
    sides = []
    for weights in equation.weights:
        summands: dict[Monomial, float] = defaultdict(float)
        for column, weight in zip(equation.columns, weights, strict=True):
            for parts in product(*(_expanded(factor, origins, report) for factor in column)):
                monomial = tuple(sorted((piece, power) for piece, power, _ in parts if power))
                summands[monomial] += weight * prod(share for _, _, share in parts)
        sides.append(_sum(summands))
    return sides


def _origin(factor: Factor) -> float:
    if abs(factor.centre) < FAR * factor.scale:
        return 0.0
    return round(factor.centre, -floor(log10(factor.scale)))


def _expanded(
    factor: Factor, origins: dict[tuple[str, Transform], float], report: Results
) -> Iterator[tuple[Piece, int, float]]:
    """The factor as a weighted sum of powers of a piece, by the binomial theorem."""
    name, spec = isolated(shown(factor.column, report, 48)), report.data.specs[factor.column]
    if factor.kind not in ("value", "hinge"):
        yield Piece(_indicator(factor, name, report), 1.0, 1.0), 1, 1.0
        return
    ends = [_transformed(end or 0.0, factor) for end in (spec.low, spec.high)]
    name = _subject(factor, name)
    if factor.kind == "hinge":
        text = f"max({_less(name, factor.knots[0])},\u00a00)"
        yield Piece(text, ends[1] - factor.knots[0], factor.scale), 1, 1 / factor.scale
        return
    origin = origins.get((factor.column, factor.transform), 0.0)
    reach = max(abs(end - origin) for end in ends)
    piece = Piece(f"({_less(name, origin)})" if origin else name, reach, factor.scale)
    shift = (origin - factor.centre) / factor.scale
    for power in range(factor.power + 1) if shift else [factor.power]:
        yield piece, power, comb(factor.power, power) * shift ** (factor.power - power) / factor.scale**power


def _indicator(factor: Factor, name: str, report: Results) -> str:
    if factor.kind == "level":
        level = report.data.specs[factor.column].levels[factor.code]
        return f"{name}[{isolated(shown_value(level, factor.column, report))}]"
    if factor.kind == "gap":
        return f"{name}[missing]"
    if factor.kind == "step":
        return f"[{_subject(factor, name)}\u00a0≥\u00a0{_exact(factor.knots[0])}]"
    value = _exact(factor.knots[factor.code])
    return f"{name}[{value}]" if factor.kind == "label" else f"{factor.kind}({name})[{value}]"


def _subject(factor: Factor, name: str) -> str:
    return name if factor.transform == "none" else f"{factor.transform}({name})"


def _transformed(value: float, factor: Factor) -> float:
    if factor.transform == "none":
        return value
    return factor.floor if value <= 0 else log(value) if factor.transform == "log" else sqrt(value)


def _less(name: str, value: float) -> str:
    return f"{name}\u00a0{'+' if value < 0 else MINUS}\u00a0{_exact(abs(value))}"


def _exact(value: float) -> str:
    return about(value, 15).replace(",", "")


def _sum(summands: dict[Monomial, float]) -> str:
    def size(monomial: Monomial, measure: Sequence[float]) -> float:
        return abs(summands[monomial]) * prod(
            m**power for m, (_, power) in zip(measure, monomial, strict=True)
        )

    spreads = [size(monomial, [piece.spread for piece, _ in monomial]) for monomial in summands if monomial]
    tolerance = PRECISION * max(spreads, default=0.0)
    text = ""
    for monomial, weight in summands.items():
        if weight == 0 and monomial:
            continue
        largest = size(monomial, [piece.reach for piece, _ in monomial])
        digits = min(15, max(4, ceil(log10(largest / tolerance)))) if largest and tolerance else 4
        powers = (p.text + (str(power).translate(SUPERSCRIPTS) if power > 1 else "") for p, power in monomial)
        sign = f" {MINUS if weight < 0 else '+'}\u00a0" if text else MINUS * (weight < 0)
        text += sign + "\u00a0×\u00a0".join([num(abs(weight), digits), *powers])
    return text
