"""Keep the ledger short without losing a decision."""

from collections.abc import Iterable
from typing import get_args

from msgspec.structs import replace

from regreport.read.cells.variable import LISTED_VALUES
from regreport.read.table import LISTED_ROWS
from regreport.report.data import Action, ColumnSpec, Decision

# These name cells of one column, so they keep a line each unless there are many.
_PER_COLUMN = {"stray_words", "label_case", "rare_levels", "some_value_labels", "beyond_limit", "gap_codes"}
_PER_COLUMN |= {"gap_means_none"}
SEPARATE_LINES = 6
_ORDER = get_args(Action)


def condense(decisions: Iterable[Decision]) -> list[Decision]:
    alike: dict[tuple[str, str, str | None, bool], list[Decision]] = {}
    for decision in sorted(decisions, key=lambda decision: _ORDER.index(decision.action)):
        key = (decision.action, decision.reason, decision.option, bool(decision.columns))
        alike.setdefault(key, []).append(decision)
    lines = []
    for group in alike.values():
        apart = len(group) == 1 or group[0].reason in _PER_COLUMN and len(group) <= SEPARATE_LINES
        lines += group if apart else [merged(group)]
    return lines


def with_examples(decision: Decision, specs: Iterable[ColumnSpec]) -> Decision:
    """A few names and labels show at a glance whether an encoding was guessed right."""
    if decision.reason != "encoding":
        return decision
    examples = [text for spec in specs for text in (spec.name, *spec.levels) if not text.isascii()]
    return replace(decision, values=[*decision.values, *examples[:4]])


def merged(group: list[Decision]) -> Decision:
    return replace(
        group[0],
        columns=list(dict.fromkeys(name for decision in group for name in decision.columns)),
        count=sum(decision.count for decision in group),
        rows=sorted({row for decision in group for row in decision.rows})[:LISTED_ROWS],
        values=list(dict.fromkeys(value for decision in group for value in decision.values))[:LISTED_VALUES],
    )
