"""What each row counts for: its weight, its frequency, and its exposure or trials."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.errors import RegreportError
from regreport.read.cells.variable import Variable
from regreport.read.names import quoted

MAX_EXPANDED = 1_000_000  # rows
MAX_PIECES = 200  # of one row, in a table that stands for more
MAX_CASES = 1e15  # whole numbers are exact up to here


@dataclass(frozen=True)
class Cases:
    """The rows of the Dataset. Under --frequency a row of the file appears many times."""

    places: Ints | None  # in the table; None for every row, once
    rows: Ints  # by row number in the file
    counts: Floats | None  # how many cases each stands for, where there are too many to hold singly
    weights: Floats | None  # see Dataset
    sizes: Floats | None

    def of(self, variable: Variable) -> Variable:
        if self.places is None:
            return variable
        return Variable(variable.spec, variable.values[self.places], variable.labels, variable.decisions)


def check_not_negative(name: str, values: Floats, rows: Ints) -> None:
    _refuse(name, values < 0, rows, "is negative", "Correct the cell.")


def check_amounts(amounts: dict[str, Variable], target: Variable, rows: Ints) -> None:
    """`amounts` is keyed by option. Rows without a target are not used, so they are not judged."""
    known = ~target.gaps
    for option, variable in amounts.items():
        name, values = variable.name, np.where(known, variable.values, 0.0)
        check_not_negative(name, values, rows)
        if option in ("weights", "frequency"):
            remedy = f"--{option} needs a number in every row; write 0 to leave a row out."
            _refuse(name, np.isnan(values), rows, "is missing", remedy)
        elif target.labels is None:
            fault = f"is 0, though {quoted(target.name)} is above 0"
            remedy = f"Nothing can happen with no {option}: correct the row."
            _refuse(name, (values == 0) & (target.values > 0), rows, fault, remedy)
        if option in ("frequency", "trials"):
            remedy = "For sampling weights, use --weights." if option == "frequency" else "Correct the cell."
            _refuse(name, values % 1 > 0, rows, "is not a whole number", remedy)
        if not (values > 0).any():
            raise RegreportError(
                f"{quoted(name)} is 0 or blank in every row, from row {rows[known][0]} on, so no row counts. "
                f"Check that --{option} names the right column."
            )


def gather(used: Bools, rows: Ints, amounts: dict[str, Variable], seed: int) -> Cases:
    places, counts = None if used.all() else np.flatnonzero(used), None
    if "frequency" in amounts:
        places, counts = _expanded(np.where(used, amounts["frequency"].values, 0.0), seed)
    picked = slice(None) if places is None else places
    weights = counts
    if "weights" in amounts:
        if counts is not None:
            raise RegreportError(
                f"--weights and --frequency go together up to {MAX_EXPANDED:,} cases. Leave one out."
            )
        weights = amounts["weights"].values[picked]
        weights = weights / weights.mean()
    size = amounts.get("exposure") or amounts.get("trials")
    return Cases(places, rows[picked], counts, weights, size.values[picked] if size else None)


def _expanded(frequencies: Floats, seed: int) -> tuple[Ints, Floats | None]:
    """Each case's row. Past the limit, cases fall at random into pieces, which folds then deal out."""
    if frequencies.sum() > MAX_CASES:
        raise RegreportError(f"The frequencies add up to more than {MAX_CASES:g}. Check --frequency.")
    whole = frequencies.astype(np.int64)
    if whole.sum() <= MAX_EXPANDED:
        return np.repeat(np.arange(len(whole)), whole), None
    pieces = int(np.clip(MAX_EXPANDED // len(whole), 1, MAX_PIECES))
    counts = np.random.default_rng(seed).multinomial(whole, np.full(pieces, 1 / pieces))  # (rows, pieces)
    return np.nonzero(counts)[0], counts[counts > 0].astype(float)


def _refuse(name: str, wrong: Bools, rows: Ints, fault: str, remedy: str) -> None:
    if wrong.any():
        raise RegreportError(f"In row {rows[wrong][0]}, {quoted(name)} {fault}. {remedy}")
