"""Finished text: harmless for a terminal, and spaced as its language is."""

import re

from markupsafe import Markup

from regreport.settings import Language

# Control characters, line separators, and the marks that reverse the direction of what follows.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
# The templates put spaces between sentences and around blanks. Chinese has none beside its punctuation,
# or between two of its characters. The command in <pre> stays as it is.
CHINESE_SPACES = re.compile(
    r"(?s)(<pre>.*?</pre>)|([。，、；：！？）」](?:</strong>)?)[ \n]+|[ \n]+(?=[（「，。；：、])"
    r"|([\u3400-\u9fff”](?:</var>|</strong>)*)[ \n]+(?=(?:<var>|<strong>)*[\u3400-\u9fff“])"
)


def printable(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def plain(text: object) -> str:
    """One line of text from a template's markup, or from text that needs no unescaping."""
    return printable(text.striptags() if isinstance(text, Markup) else str(text)).replace("\u00a0", " ")


def unspaced(text: str, lang: Language) -> str:
    return text if lang == "en" else CHINESE_SPACES.sub(r"\1\2\3", text)
