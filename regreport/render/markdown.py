"""A report as Markdown with pipe tables, for GitHub and wikis."""

import re
from html import escape
from itertools import groupby
from urllib.parse import quote

from regreport.render.outline import (
    HEADINGS,
    Block,
    Figure,
    Items,
    Paragraph,
    Row,
    Span,
    Table,
    outline,
    stacked,
    text_of,
)
from regreport.report.results import Results
from regreport.settings import Presentation

# Only some dialects allow a backslash before the "coded" characters, but all read an entity. GitHub finds
# formulas, mentions, emoji and bare links after it has parsed, so an element has to break those up.
SPECIAL = re.compile(
    r"(?P<slashed>[\\`*\[\]|#]|(?<![^\W_])_|_(?![^\W_]))"
    r"|(?P<coded>[~{]|<(?![\s\d])|&(?!\s)|!\Z)"
    r"|(?P<isolated>[$@]|:(?=//|[\w+-]+:)|(?<=www)\.)"
)
STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$)))?(?(1)[.)]|[-+>=:!])")


def markdown(report: Results, presentation: Presentation, image_folder: str) -> tuple[str, dict[str, bytes]]:
    """The text, and each image by its file's name in `image_folder`."""
    blocks = list(stacked(outline(report, presentation)))
    text = "\n\n".join(filter(None, (_block(block, image_folder) for block in blocks)))
    # Pandoc and the site generators take the language, and with it the glyph forms, from the front matter.
    front = "" if presentation.lang == "en" else f"---\nlang: {presentation.lang}\n---\n\n"
    return front + text + "\n", {
        f"{block.name}.png": block.png for block in blocks if isinstance(block, Figure)
    }


def _block(block: Block, image_folder: str) -> str:
    match block:
        case Paragraph("pre", spans):
            return _code_block(text_of(spans))
        case Paragraph(kind, spans) if kind in HEADINGS:
            return "#" * int(kind[1]) + " " + _inline(spans, in_bold=True)
        case Paragraph(_, spans):
            return _line(spans)
        case Items(numbered, items):
            return "\n".join(
                f"{f'{n}.' if numbered else '-'} {_line(item)}" for n, item in enumerate(items, 1)
            )
        case Figure(name, _, alt, _, caption):
            image = f"![{_escaped(alt, elements=False)}]({quote(f'{image_folder}/{name}.png')})"
            return f"{image}\n\n{_line(caption)}".strip()
        case Table():
            return f"{_line(block.caption)}\n\n{_table(block)}".strip()
    return ""


def _code_block(code: str) -> str:
    if re.search(r"```|\{[{%]", code):  # Jekyll would run braces even inside a fence
        return f"<pre><code>{escape(code).replace('{', '&#123;')}</code></pre>"
    return f"```\n{code}\n```"


def _table(table: Table) -> str:
    """A pipe table has exactly one row of headings, and no cell that spans."""
    head = [_cells(row, table.columns) for row in table.rows if row.kind == "head"]
    headings = [" ".join(filter(None, (row[i] for row in head))) for i in range(table.columns)]
    rules = [
        "--:" if "num" in cell.classes else ":--" for cell in table.full_row for _ in range(cell.columns)
    ]
    rules += [":--"] * (table.columns - len(rules))
    body = [_cells(row, table.columns) for row in table.rows if row.kind != "head"]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, rules, *body])


def _cells(row: Row, columns: int) -> list[str]:
    cells = []
    for cell in row.cells:
        text = _inline(cell.spans)
        cells += [text] + [text if row.kind == "head" else ""] * (cell.columns - 1)
    return cells + [""] * (columns - len(cells))


def _line(spans: list[Span]) -> str:
    """Text that starts a line, where a dash or a number could start a list."""
    return STARTS_A_BLOCK.sub(_entity_for_last, _inline(spans))


def _entity_for_last(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}&#{ord(match[0][-1])};"


def _inline(spans: list[Span], in_bold: bool = False) -> str:
    def emphasis(span: Span) -> tuple[bool, bool]:
        return "bold" in span.marks and not in_bold, "italic" in span.marks

    runs = [(look, "".join(map(_span, run))) for look, run in groupby(spans, emphasis)]
    written = ""
    for position, ((bold, italic), text) in enumerate(runs):
        core = text.strip()
        if core and (bold or italic):
            before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
            following = after + "".join(later for _, later in runs[position + 1 : position + 2])
            # Asterisks count only at the edge of a word; elsewhere the elements say the same.
            if (written + before)[-1:] in " (\u00a0" and following[:1] in " .,;:)\u00a0":
                opening = closing = "**" * bold + "*" * italic
            else:
                opening, closing = "<strong>" * bold + "<em>" * italic, "</em>" * italic + "</strong>" * bold
            text = before + opening + core + closing + after
        written += text
    return written


def _span(span: Span) -> str:
    text = _escaped(span.text)
    if "code" in span.marks:
        plain = not re.search(r"[`|{\\\n]|^ | $", span.text)
        text = f"`{span.text}`" if plain else f"<code>{text}</code>"
    for tag in sorted(span.marks & {"sup", "sub"}):
        text = f"<{tag}>{text}</{tag}>"
    if span.link and not span.link.startswith("#"):  # each wiki makes its own anchors
        text = f"[{text}]({quote(span.link, safe=':/?#@&=+%,;')})"
    return text


def _escaped(text: str, elements: bool = True) -> str:
    def escape_one(match: re.Match[str]) -> str:
        if match["slashed"]:
            return "\\" + match[0]
        entity = {"<": "&lt;", "&": "&amp;"}.get(match[0]) or _entity_for_last(match)
        return f"<span>{entity}</span>" if match["isolated"] and elements else entity

    return SPECIAL.sub(escape_one, text).replace("\n", "<br>")
