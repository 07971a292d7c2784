"""Tables as WordprocessingML, written in one pass: python-docx walks the whole table to find each cell."""

from collections.abc import Sequence

from regreport.render.docx_text import KEEP_WITH_NEXT, caption, paragraph, runs
from regreport.render.outline import Cell, Row, Table

TYPE_SIZE = 18  # half-points, as in the style Table Text
UNBROKEN_ROWS = 8  # a table this short stays on one page
TINT = '<w:shd w:val="clear" w:color="auto" w:fill="EBF2F7"/>'


def table(source: Table, width: int, noted: bool) -> str:
    """`noted` says that a note follows, which stays on the page of the last row."""
    widths = [round(width * source.share * percent / 100) for percent in source.percents]
    count = len(source.rows)
    rows = []
    for position, row in enumerate(source.rows):
        left = count - position - 1
        held = row.kind in ("head", "group") or count <= UNBROKEN_ROWS or position < 3 or left < 3
        rows.append(_row(row, widths, source.type_scale, held if left else noted))
    title = paragraph("TableCaption", caption(source.caption, "Table")) if source.caption else ""
    return title + grid("ReportTable", widths, rows, headed=source.rows[0].kind == "head")


def grid(style: str, widths: Sequence[int], rows: Sequence[str], headed: bool = False) -> str:
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblLayout w:type="fixed"/><w:tblLook w:val="{"0620" if headed else "0600"}"'
        f' w:firstRow="{headed:d}" w:noHBand="1" w:noVBand="1"/></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def grid_row(cells: Sequence[str], properties: str = "") -> str:
    return f"<w:tr><w:trPr><w:cantSplit/>{properties}</w:trPr>{''.join(cells)}</w:tr>"


def grid_cell(width: int, content: str, properties: str = "") -> str:
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{properties}</w:tcPr>{content}</w:tc>'


def _row(row: Row, widths: list[int], type_scale: float, held: bool) -> str:
    cells, start = [], 0
    for cell in row.cells:
        properties = f'<w:gridSpan w:val="{cell.columns}"/>' if cell.columns > 1 else ""
        properties += {"chosen": TINT, "head": '<w:vAlign w:val="bottom"/>'}.get(row.kind, "")
        content = _text(cell, row.kind, type_scale, held)
        cells.append(grid_cell(sum(widths[start : start + cell.columns]), content, properties))
        start += cell.columns
    return grid_row(cells, "<w:tblHeader/>" if row.kind == "head" else "")


def _text(cell: Cell, kind: str, type_scale: float, held: bool) -> str:
    properties = KEEP_WITH_NEXT if held else ""
    if "indent" in cell.classes:
        properties += '<w:ind w:left="160"/>'
    if "num" in cell.classes:
        properties += '<w:jc w:val="right"/>'
    style = {"head": "TableHeading", "group": "TableSubheading"}.get(kind, "TableText")
    return paragraph(
        style, runs(cell.spans, int(TYPE_SIZE * type_scale) if type_scale < 1 else None), properties
    )
