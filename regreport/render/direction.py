"""Right-to-left names in left-to-right sentences."""

import re

# A left-to-right mark on each side keeps the numbers and names around a name in their order. Unlike
# Unicode's isolates and HTML's <bdi>, marks are obeyed by Word, WeasyPrint and Markdown viewers alike.
MARK = "\u200e"
RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)


def isolated(name: str) -> str:
    return f"{MARK}{name}{MARK}" if RIGHT_TO_LEFT.search(name) and not name.startswith(MARK) else name


def isolated_term(term: str) -> str:
    """Each column and level of a term such as `a:b[c]` by itself."""
    return "".join(map(isolated, re.split(r"([\[\]:])", term)))
