"""The sections of a report. Each has a template in templates/sections/ and an anchor of the same name."""

from collections.abc import Sequence
from difflib import get_close_matches

from regreport.errors import RegreportError

SECTIONS = ("summary", "data", "model", "checks", "selection", "comparison", "classification", "appendix")


def check(names: Sequence[str]) -> None:
    for name in names:
        if name not in SECTIONS:
            close = get_close_matches(name.lower(), SECTIONS, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise RegreportError(
                f"There is no section called {name!r}.{hint} --sections takes any of: {', '.join(SECTIONS)}."
            )
