"""Users' text, made harmless for a terminal."""

import re

from markupsafe import Markup

# Control characters, line separators, and the marks that reverse the direction of what follows.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def plain(text: object) -> str:
    """One line of text from a template's markup, or from text that needs no unescaping."""
    return printable(text.striptags() if isinstance(text, Markup) else str(text)).replace("\u00a0", " ")
