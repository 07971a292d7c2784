"""Small plots made ready to draw, and their places in a grid. Imports no matplotlib."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple
from unicodedata import east_asian_width

from msgspec.structs import replace

from regreport.render import labels, numbers
from regreport.report.effects import Effect
from regreport.report.plots import Curve, Groups, Number, Panel
from regreport.report.results import Results

MOST_LEVELS = 16  # that can each be named under a panel
MOST_UNSORTED = 5  # past this many, levels that have no order of their own are sorted by value
MOST_ACROSS = 6
# In points: the width that a grid's cells share, the gap between two, and the room for a level's name.
GRID_WIDTH, GUTTER, NAME_ROOM = 440.0, 10.0, 38.0
GOLDEN = 0.618034


def arranged(panel: Panel, report: Results) -> Panel:
    """With its levels in the order to draw them, and a column of two values as two groups."""
    if not panel.groups:
        return _as_two_groups(panel, report) or panel
    groups, spec = panel.groups, report.data.specs.get(panel.name)
    kept = sorted(sorted(range(len(groups.levels)), key=lambda i: -groups.counts[i])[:MOST_LEVELS])
    if report.settings.order.get(panel.name) or (spec and spec.order):
        order = labels.level_order(groups.levels, panel.name, report)
        kept.sort(key=lambda i: order.index(groups.levels[i]))
    elif len(kept) > MOST_UNSORTED:
        kept.sort(key=lambda i: groups.middle[i] or 0.0)
    parts = {part: getattr(groups, part) for part in groups.__struct_fields__}
    return replace(panel, groups=replace(groups, **{k: [v[i] for i in kept] for k, v in parts.items() if v}))


def _as_two_groups(panel: Panel, report: Results) -> Panel | None:
    curve = panel.curve or Curve([], [])
    values = sorted({x for x in panel.x or (curve.x if curve.low else []) if x is not None})
    if len(values) != 2 or 0 < len(panel.x) < 6:
        return None

    def slot(x: Number) -> int:
        return int((x or 0) > sum(values) / 2)

    def ends(heights: list[Number]) -> list[Number]:
        return [heights[0], heights[-1]] if heights else []

    known = panel.name in report.data.specs
    names = [labels.shown_value(x, panel.name, report) if known else numbers.about(x) for x in values]
    return replace(
        panel,
        x=[
            slot(x) + 0.4 * (i * GOLDEN % 1 - 0.5) for i, x in enumerate(panel.x)
        ],  # spread, to show their mass
        curve=None,
        groups=Groups(names, [0, 0], ends(curve.y) or [None, None], ends(curve.low), ends(curve.high)),
        marks=[replace(mark, x=slot(mark.x)) for mark in panel.marks],
    )


def stepped(panel: Panel, effect: Effect) -> Panel:
    """With the effect's step upright, at its place."""
    curve, at = panel.curve, effect.step_at
    i = sum(x < at for x in curve.x if x is not None) if curve and at is not None else 0
    if not curve or not 0 < i < len(curve.x) or len(curve.x) == 2:
        return panel
    sides = ([*v[:i], v[i - 1], v[i], *v[i:]] if v else [] for v in (curve.y, curve.low, curve.high))
    return replace(panel, curve=Curve([*curve.x[:i], at, at, *curve.x[i:]], *sides))


class Row(NamedTuple):
    places: list[tuple[int, int]]  # each panel's position in the list, and the cells that it spans
    tall: bool  # has room for levels' names on end


def grid(panels: Sequence[Panel]) -> tuple[list[Row], int]:
    """Evenly filled rows, and the cells across. A panel gets two cells if its levels' names need them."""
    spans = [_span(panel, GRID_WIDTH / _across(len(panels))) for panel in panels]
    across = max(_across(sum(spans)), *spans)
    rows: list[list[tuple[int, int]]] = []
    for i, span in enumerate(spans):
        free = [row for row in rows if sum(taken for _, taken in row) + span <= across]
        if not free:
            rows.append([])
        (free[0] if free else rows[-1]).append((i, span))
    cell = GRID_WIDTH / across
    return [Row(row, any(_lying(panels[i]) > span * cell for i, span in row)) for row in rows], across


def _across(cells: int) -> int:
    return ceil(cells / ceil(cells / MOST_ACROSS))


def _span(panel: Panel, cell: float) -> int:
    on_end = GUTTER + 8.5 * len(panel.groups.levels) if panel.groups else 0
    return 2 if cell < _lying(panel) <= 2 * cell or on_end > cell else 1


def _lying(panel: Panel) -> float:
    """About the width that the levels' names need side by side."""
    names = panel.groups.levels if panel.groups else []
    widest = max((sum(map(_letter_width, name)) for name in names), default=0)
    return GUTTER + len(names) * min(widest + 3, NAME_ROOM)


def _letter_width(letter: str) -> float:
    if east_asian_width(letter) in "WF":
        return 7.0
    return 5.8 if letter in "MWmw%@" else 2.2 if letter in " fijlrt.,:" else 4.3 if letter.isupper() else 3.7
