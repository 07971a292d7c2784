"""Straight pieces: a step, a change of slope, and a chain of ramps that is flat beyond its ends."""

from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats
from regreport.design.bases.basis import (
    Basis,
    deviation,
    filled,
    known_numbers,
    spelled,
    subject,
    with_gaps,
)
from regreport.design.dataset import Column
from regreport.report.factor import Factor


def _step(factor: Factor, numbers: Floats) -> Floats:
    return (numbers >= factor.knots[0]).astype(float)


def _step_name(factor: Factor) -> str:
    return f"step({subject(factor)}, {spelled(factor.knots[0])})"


def _hinge(factor: Factor, numbers: Floats) -> Floats:
    return np.maximum(numbers - factor.knots[0], 0.0) / factor.scale


def _hinge_name(factor: Factor) -> str:
    return f"hinge({subject(factor)}, {spelled(factor.knots[0])})"


def _learn_hinge(factor: Factor, column: Column) -> list[Factor]:
    known = known_numbers(factor, column)
    return filled([replace(factor, scale=deviation(_hinge(factor, known)))], known, _hinge)


def _ramp(factor: Factor, numbers: Floats) -> Floats:
    return np.interp(numbers, factor.knots, factor.heights)


def _ramps_name(factor: Factor) -> str:
    return f"segments({subject(factor)})"


def _ramp_label(factor: Factor, column: Column) -> str:
    """A single ramp is named from its foot to its top."""
    if factor.heights == (0, 1, 0):
        return f"{subject(factor)}[near {spelled(factor.knots[1])}]"
    if factor.heights in ((0, 1), (1, 0)):
        foot, top = factor.knots[:: 1 if factor.heights[1] else -1]
        return f"{subject(factor)}[{spelled(foot)} to {spelled(top)}]"
    return _ramps_name(factor)


def _learn_ramps(factor: Factor, column: Column) -> list[Factor]:
    ramps = (replace(factor, knots=ends, heights=(0.0, 1.0)) for ends in pairwise(factor.knots))
    return filled(ramps, known_numbers(factor, column), _ramp)


STEP = Basis(
    "step",
    _step_name,
    learn=lambda factor, column: filled([factor], known_numbers(factor, column), _step),
    evaluate=with_gaps(_step),
    label=lambda factor, _: f"{subject(factor)}[{spelled(factor.knots[0])} or more]",
)
HINGE = Basis(
    "curve",
    _hinge_name,
    _learn_hinge,
    with_gaps(_hinge),
    label=lambda factor, _: f"{subject(factor)}[per unit above {spelled(factor.knots[0])}]",
)
RAMPS = Basis("curve", _ramps_name, _learn_ramps, with_gaps(_ramp), _ramp_label)
