"""Runs and paragraphs as WordprocessingML. Their look is in templates/word/styles.xml."""

import re
from collections.abc import Set
from html import escape

from regreport.render.direction import MARK, RIGHT_TO_LEFT
from regreport.render.outline import Span

CHARACTER_STYLES = {
    "ok": "VerdictOK",
    "handled": "VerdictOK",
    "caution": "VerdictCaution",
    "problem": "VerdictProblem",
    "not_judged": "VerdictNotJudged",
    "link": "Hyperlink",
    "code": "Code",
}
KEEP_WITH_NEXT = "<w:keepNext/>"


def paragraph(style: str, content: str, properties: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{content}</w:p>'


def run(text: str, marks: Set[str] = frozenset(), half_points: int | None = None) -> str:
    """Word takes a run's direction from its properties, so a right-to-left name has a run of its own."""
    pieces = re.split(f"({MARK})", text) if MARK in text else [text]
    return "".join(_run(piece, marks, half_points) for piece in pieces if piece)


def _run(text: str, marks: Set[str], half_points: int | None) -> str:
    look = next(
        (f'<w:rStyle w:val="{style}"/>' for mark, style in CHARACTER_STYLES.items() if mark in marks), ""
    )
    look += "<w:b/>" * ("bold" in marks) + "<w:i/>" * ("italic" in marks)
    if half_points:
        look += f'<w:sz w:val="{half_points}"/>'
    if marks & {"sup", "sub"}:
        look += f'<w:vertAlign w:val="{"superscript" if "sup" in marks else "subscript"}"/>'
    look += "<w:rtl/>" * bool(RIGHT_TO_LEFT.search(text))
    lines = "<w:br/>".join(f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in text.split("\n"))
    return f"<w:r>{look and f'<w:rPr>{look}</w:rPr>'}{lines}</w:r>"


def field(instruction: str, shown: str) -> str:
    return f'<w:fldSimple w:instr=" {escape(instruction)} ">{shown}</w:fldSimple>'


def runs(spans: list[Span], half_points: int | None = None) -> str:
    return "".join(_link(span) if span.link else run(span.text, span.marks, half_points) for span in spans)


def caption(spans: list[Span], sequence: str) -> str:
    """Its number is a field, so that Word renumbers it when it is pasted into a longer document."""
    label = re.fullmatch(r"(\D+)(\d+)(\D*)", spans[0].text)
    if not label or "bold" not in spans[0].marks:
        return runs(spans)
    before, number, after = (run(part, spans[0].marks) for part in label.groups())
    return before + field(rf"SEQ {sequence} \* ARABIC", number) + after + runs(spans[1:])


def _link(span: Span) -> str:
    shown = run(span.text, span.marks | {"link"})
    if span.link.startswith("#"):
        return f'<w:hyperlink w:anchor="{escape(span.link[1:])}">{shown}</w:hyperlink>'
    address = span.link.replace('"', "%22")
    return field(f'HYPERLINK "{address}"', shown)
