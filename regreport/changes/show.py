"""A diff for the terminal, Markdown, HTML or JSON. Its words are written once, in review/diff.html."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from unicodedata import east_asian_width

from markupsafe import Markup

from regreport.changes.records import Diff
from regreport.render.environment import environment, explaining_faults
from regreport.render.text import plain, unspaced
from regreport.report.storage import to_json
from regreport.settings import Presentation

LAYOUTS = {"terminal": "review/as_text.txt", ".md": "review/as_markdown.txt", ".html": "review/as_page.html"}
# Markup and mathematics, and what a forge turns into a link, a mention or an emoji.
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~$&#!@]|:(?=\S)|(?<=www)\.")


def show(diff: Diff, form: str, presentation: Presentation | None = None) -> str:
    """`form` is "terminal", ".md", ".html" or ".json"."""
    if form == ".json":
        return to_json(diff).decode()
    presentation = presentation or Presentation()
    lang = presentation.lang

    def line(text: object) -> str:
        return unspaced(plain(text), lang)

    with explaining_faults(presentation):
        layout = environment(presentation).get_template(LAYOUTS[form])
        shown = layout.render(
            diff=diff, plain=line, markdown=partial(_markdown, line), aligned=partial(_aligned, line)
        )
    # In the other forms, the spaces between cells and after list marks must stay.
    return (unspaced(shown, lang) if form == ".html" else shown).strip() + "\n"


def _markdown(line: Callable[[object], str], text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", line(text))


def _aligned(
    line: Callable[[object], str], rows: Sequence[Sequence[str | Markup]], numeric: Sequence[int]
) -> list[str]:
    """Lines of text in columns; those at the `numeric` positions go to the right."""
    cells = [[line(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(position: int, cell: str) -> str:
        space = " " * (widths[position] - _width(cell))
        return space + cell if position in numeric else cell + space

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells]


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
