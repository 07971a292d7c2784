"""A natural cubic spline, as its departure from the straight line between its two ends.

Each coefficient is the curve's height above that line at one inner knot. Beyond the ends only the line is
left, so the curve goes on at its average slope and not at the slope of its last few rows.
"""

from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.bases.basis import Basis, filled, known_numbers, spelled, subject, with_gaps
from regreport.design.dataset import Column
from regreport.report.factor import Factor


def spline_values(knots: tuple[float, ...], numbers: Floats, codes: slice = slice(1, -1)) -> Floats:
    """(codes, rows): the splines that are 1 at one knot each, by default the inner ones."""
    places = np.array(knots)
    numbers = numbers.clip(knots[0], knots[-1])
    piece = np.searchsorted(places[1:-1], numbers, side="right")
    along = (numbers - places[piece]) / np.diff(places)[piece]
    constant, linear, square, cube = _cubics(knots)[:, codes].take(piece, axis=2)
    return constant + along * (linear + along * (square + along * cube))


@lru_cache(maxsize=1024)
def _cubics(knots: tuple[float, ...]) -> Floats:
    """(4 powers, knots, pieces): each spline's polynomial in the share of the piece that has passed."""
    widths, heights = np.diff(knots) / (knots[-1] - knots[0]), np.eye(len(knots))
    system = np.diag(2 * (widths[:-1] + widths[1:])) + np.diag(widths[1:-1], 1) + np.diag(widths[1:-1], -1)
    bends = np.zeros_like(heights)  # second derivatives, which are zero at the ends
    bends[:, 1:-1] = np.linalg.solve(system, 6 * np.diff(np.diff(heights) / widths).T).T
    left, right = bends[:, :-1] * widths**2 / 6, bends[:, 1:] * widths**2 / 6
    return np.array([heights[:, :-1], np.diff(heights) - 2 * left - right, 3 * left, right - left])


def _values(factor: Factor, numbers: Floats) -> Floats:
    return spline_values(factor.knots, numbers, slice(factor.code, factor.code + 1))[0]


def _name(factor: Factor) -> str:
    return f"curve({subject(factor)})"


def _learn(factor: Factor, column: Column) -> list[Factor]:
    inner = (replace(factor, code=code) for code in range(1, len(factor.knots) - 1))
    return filled(inner, known_numbers(factor, column), _values)


def _label(factor: Factor, column: Column) -> str:
    return f"{_name(factor)}[at {spelled(factor.knots[factor.code])}]"


SPLINE = Basis("curve", _name, _learn, with_gaps(_values), _label, needs_line=True)
