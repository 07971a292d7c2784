"""Whether a column's name says a certain thing."""

import re

from regreport.read.names import words_of


def mentions(name: str, word: str) -> bool:
    """Whether any word of the name, or a % or # in it, matches the pattern `word`."""
    return any(re.fullmatch(word, each) for each in (*words_of(name), *re.findall("[%#]", name)))
