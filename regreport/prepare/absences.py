"""Gaps that mean "there is none", such as the year of a garage that does not exist."""

from collections.abc import Collection, Iterator

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Bools, Ints
from regreport.prepare.levels import NEVER_POOLED
from regreport.read.cells.variable import Variable
from regreport.read.mentions import mentions
from regreport.read.table import tally
from regreport.report.data import Decision

MIN_GAPS = 3
AGREEMENT = 0.9  # the rows that have both the gap and its sign, over those that have either
SAMPLED_CELLS = 2_000_000
_ABOUT_GAPS = "missing|miss|na|nan|null|observed|measured|recorded|responded|imputed"


def mark_absences(predictors: Collection[Variable], rows: Ints) -> None:
    """A gap is an absence if it comes just where another column is 0, or has one particular label."""
    gappy = [variable for variable in predictors if variable.gaps.sum() >= MIN_GAPS]
    if not gappy:
        return
    size = max(500, SAMPLED_CELLS // len(predictors))
    sample = np.arange(len(rows)) if len(rows) <= size else np.random.default_rng(0).choice(len(rows), size)
    signs = [(variable.name, sign) for variable in predictors for sign in _signs(variable, sample)]
    if not signs:
        return
    gaps = np.array([variable.gaps[sample] for variable in gappy], dtype=np.float32)  # (gappy, rows)
    marks = np.array([sign for _, sign in signs], dtype=np.float32)  # (signs, rows)
    both = gaps @ marks.T
    either = gaps.sum(axis=1)[:, None] + marks.sum(axis=1) - both
    # Where nearly every row has the gap, it is the other rows that must agree.
    agreement = both / np.maximum(either, 1) * (len(sample) - either >= AGREEMENT * (len(sample) - both))
    for variable, scores, shared in zip(gappy, agreement, both, strict=True):
        best = int(scores.argmax())
        if scores[best] >= AGREEMENT and shared[best] >= MIN_GAPS:
            variable.spec = replace(variable.spec, gap_means_none=True)
            where, evidence = tally(rows[variable.gaps]), [signs[best][0]]
            told = Decision("filled", "gap_means_none", [variable.name], *where, evidence, "--missing drop")
            variable.decisions.append(told)


def _signs(variable: Variable, sample: Ints) -> Iterator[Bools]:
    """The sets of rows in which this column may say that something else does not exist."""
    if mentions(variable.name, _ABOUT_GAPS):
        return
    if variable.labels is None and variable.extent[0] == 0:
        yield variable.values[sample] == 0
    elif variable.labels is not None and len(variable.labels) <= NEVER_POOLED:
        yield from variable.values[sample] == np.arange(len(variable.labels))[:, None]
