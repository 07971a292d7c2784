"""Choose the one set of rows that every model uses."""

from collections.abc import Collection

import numpy as np

from regreport.arrays import Bools, Ints
from regreport.errors import RegreportError
from regreport.prepare.screening import MIN_ROWS
from regreport.read.cells.variable import Variable
from regreport.read.names import listed
from regreport.read.table import tally
from regreport.report.data import Decision

DROPPED_SHARE = 0.05  # --missing auto drops incomplete rows up to this share, and otherwise keeps them


def choose_rows(
    target: Variable, time: Variable | None, predictors: Collection[Variable], rows: Ints, missing: str
) -> tuple[Bools, list[Decision]]:
    used, ledger = np.ones(len(rows), dtype=bool), []
    for needed, reason, option in ((target, "no_target", "--target"), (time, "no_time", "--time")):
        if needed and (lacking := used & needed.gaps).any():
            ledger.append(
                Decision("dropped_rows", reason, [needed.name], *tally(rows[lacking]), option=option)
            )
            used &= ~lacking
    if used.sum() < MIN_ROWS:
        raise RegreportError(
            f"Too few rows: {used.sum()} can be used, and a model needs at least {MIN_ROWS}. "
            "Add rows, or check that this is the whole file."
        )

    incomplete, gaps = np.zeros(len(rows), dtype=bool), {}
    for variable in predictors:
        if (lacking := used & variable.gaps).any():
            incomplete |= lacking
            gaps[variable.name] = int(lacking.sum())
    is_cheap = incomplete.sum() <= DROPPED_SHARE * used.sum() and not _costs_an_outcome(
        target, used, incomplete
    )
    if not gaps or missing == "fill" or missing == "auto" and not is_cheap:
        return used, ledger
    used &= ~incomplete
    if used.sum() < MIN_ROWS:
        worst = sorted(gaps, key=lambda name: -gaps[name])[:5]
        raise RegreportError(
            f"--missing drop leaves {used.sum()} complete rows, which is too few. Use --missing fill, or "
            f"exclude the columns with the most gaps: {listed(worst)}."
        )
    dropped = Decision(
        "dropped_rows", "incomplete", list(gaps), *tally(rows[incomplete]), option="--missing fill"
    )
    return used, [*ledger, dropped]


def _costs_an_outcome(target: Variable, used: Bools, incomplete: Bools) -> bool:
    """A few percent of the rows can be a large part of a rare class."""
    if not incomplete.any() or len(np.unique(target.values[used][:1000])) > 12:
        return False
    outcomes, lost = np.unique(target.values[incomplete], return_counts=True)
    values, counts = np.unique(target.values[used], return_counts=True)
    is_classes = target.labels is not None or len(values) == 2
    return is_classes and bool((lost > counts[np.searchsorted(values, outcomes)] / 4).any())
