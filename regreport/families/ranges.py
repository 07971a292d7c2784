"""Refuse a target that lies outside its family's range, naming the row."""

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.errors import RegreportError
from regreport.families.default import COUNTS, Choice
from regreport.read.cells.variable import Variable
from regreport.read.names import quoted


def check_range(target: Variable, choice: Choice, rows: Ints, sizes: Floats | None) -> None:
    values = target.values

    def refuse(wrong: Bools, needs: str, remedy: str) -> None:
        if wrong.any():
            raise RegreportError(
                f"The {choice.family.replace('_', ' ')} family needs {needs}, but in row {rows[wrong][0]} "
                f"{quoted(target.name)} is {values[wrong][0]:.10g}. Correct the cell, or {remedy}."
            )

    if choice.family in (*COUNTS, "binomial"):
        remedy = "choose another --family" if sizes is None else "give the count itself, not a rate or share"
        refuse((values < 0) | (values != np.rint(values)), "whole numbers from zero up", remedy)
    if choice.family == "gamma":
        refuse(values <= 0, "amounts above zero", "choose another --family")
    if choice.ceiling is not None:
        needs = "shares from 0 to 1 or percentages from 0 to 100"
        refuse((values < 0) | (values > choice.ceiling), needs, "choose another --family")
    if choice.family == "binomial" and sizes is not None and (over := values > sizes).any():
        raise RegreportError(
            f"Row {rows[over][0]} has more successes than trials: {quoted(target.name)} is "
            f"{values[over][0]:.10g} out of {sizes[over][0]:.10g}. Correct the row, or check --trials."
        )
