"""A report whose names look like markup, and what any format made from its HTML must keep."""

from functools import cache

import numpy as np
import pandas as pd

import regreport
from tests.pages import parsed, words

NAMES = ["*a*", "_b_", "c|d", "<b>", "$a$", "[x](y)", "`e`", "{{ 7*7 }}", "&amp;", "back\\", "bell\x07s"]


@cache
def marked_up_report():
    """Synthetic: every column matters, so that every name reaches every part of the report."""
    random = np.random.default_rng(1)
    values = random.normal(size=(80, len(NAMES)))
    frame = pd.DataFrame(values, columns=NAMES)
    frame["**y**"] = values.sum(axis=1) + random.normal(size=80)
    notes = "1. not a list\n\n# not a heading\n\n- nor this\n---\n> nor this"
    return regreport.build(
        frame, model="backward_aic", title="``` {{ t }} #", author="A\x00 & <B>", notes=notes
    )


def shown(report, **presentation):
    """The report's HTML, with a line break as the space that it reads as."""
    soup = parsed(report, **presentation)
    for line_break in soup("br"):
        line_break.replace_with(" ")
    return soup


def cells_of(table):
    """Each row's text, with a cell that spans columns followed by empty ones."""
    return [
        [
            text
            for cell in row(["th", "td"])
            for text in [words(cell)] + [""] * (int(cell.get("colspan", 1)) - 1)
        ]
        for row in table("tr")
    ]
