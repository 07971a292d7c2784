"""Choose the one set of rows that every model uses."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.errors import RegreportError
from regreport.prepare.columns import Variables
from regreport.prepare.screening import MIN_ROWS
from regreport.read.cells.variable import FEW_VALUES, Variable
from regreport.read.names import listed
from regreport.read.table import tally
from regreport.report.data import Decision

DROPPED_SHARE = 0.05  # --missing auto drops incomplete rows up to this share, and otherwise keeps them
UNLIKE = 3  # standard errors between their mean outcome and that of all rows, and
SMALL_SHIFT = 0.2  # standard deviations


def choose_rows(variables: Variables, rows: Ints, missing: str) -> tuple[Bools, list[Decision]]:
    used, ledger = usable(variables.target, variables.time, variables.absorbed, variables.amounts, rows)
    frequency = variables.amounts.get("frequency")
    cases = frequency.values if frequency else np.ones(len(rows))
    if cases[used].sum() < MIN_ROWS:
        raise RegreportError(
            f"Too few rows: {cases[used].sum():.0f} can be used, and a model needs at least {MIN_ROWS}. "
            "Add rows, or check that this is the whole file."
        )

    incomplete, gaps = np.zeros(len(rows), dtype=bool), {}
    for variable in variables.predictors.values():
        if not variable.spec.gap_means_none and (lacking := used & variable.gaps).any():
            incomplete |= lacking
            gaps[variable.name] = int(lacking.sum())
    if not gaps or missing == "fill":
        return used, ledger
    if missing == "auto" and not _is_cheap(variables.target, cases, used, incomplete):
        return used, ledger
    used &= ~incomplete
    if cases[used].sum() < MIN_ROWS:
        worst = sorted(gaps, key=lambda name: -gaps[name])[:5]
        raise RegreportError(
            f"--missing drop leaves {used.sum()} complete rows, which is too few. Use --missing fill, or "
            f"exclude the columns with the most gaps: {listed(worst)}."
        )
    dropped = Decision(
        "dropped_rows", "incomplete", list(gaps), *tally(rows[incomplete]), option="--missing fill"
    )
    return used, [*ledger, dropped]


def usable(
    target: Variable,
    time: Variable | None,
    absorbed: list[Variable],
    amounts: dict[str, Variable],
    rows: Ints,
) -> tuple[Bools, list[Decision]]:
    """The rows that have every value that cannot be filled in, and that count for something."""
    faults = [(target, target.gaps, "no_target", "--target")]
    if time:
        faults.append((time, time.gaps, "no_time", "--time"))
    faults += [(labels, labels.gaps, "no_value", "--absorb") for labels in absorbed]
    for option, amount in amounts.items():
        faults.append((amount, amount.gaps, "no_value", f"--{option}"))
        faults.append((amount, amount.values == 0, "counts_for_nothing", f"--{option}"))
    used, ledger = np.ones(len(rows), dtype=bool), []
    for variable, fault, reason, option in faults:
        if (lost := used & fault).any():
            ledger.append(Decision("dropped_rows", reason, [variable.name], *tally(rows[lost]), [], option))
            used &= ~lost
    return used, ledger


def _is_cheap(target: Variable, cases: Floats, used: Bools, incomplete: Bools) -> bool:
    """Whether the incomplete rows are few, and so like the others in outcome that no estimate will move."""
    if cases[incomplete].sum() > DROPPED_SHARE * cases[used].sum():
        return False
    if target.labels is None or len(target.labels) == 2:
        values, lost = target.values[used], cases[incomplete].sum()
        mean = np.average(values, weights=cases[used])
        spread = np.sqrt(np.average((values - mean) ** 2, weights=cases[used]))
        shift = np.average(target.values[incomplete], weights=cases[incomplete]) - mean
        if abs(shift) > spread * max(UNLIKE / np.sqrt(lost), SMALL_SHIFT):
            return False
    if len(np.unique(target.values[used][:1000])) > FEW_VALUES:
        return True
    # A few percent of the rows can be a large part of a rare class.
    outcomes, codes = np.unique(target.values[used], return_inverse=True)
    lost, counts = (np.bincount(codes, (cases * chosen)[used]) for chosen in (incomplete, used))
    is_classes = target.labels is not None or len(outcomes) == 2
    return not (is_classes and (lost > counts / 4).any())
