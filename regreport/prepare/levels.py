"""Give a column's labels their codes."""

import numpy as np
from msgspec.structs import replace

from regreport.design.dataset import Column
from regreport.errors import RegreportError
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import LISTED_VALUES, Variable
from regreport.read.names import quoted, shortened
from regreport.report.data import ColumnSpec, Decision

NEVER_POOLED = 12  # levels
ENOUGH_ROWS = 10  # a level with this many is never rare
MAX_LEVELS = 1000


def with_levels(variable: Variable, spec: ColumnSpec) -> Column:
    """Codes into `spec.levels`."""
    code = level_codes(spec)
    assert variable.labels is not None
    codes = [code.get(label, -1) for label in variable.labels.to_pylist()]
    gap = code[spec.missing_level] if spec.missing_level is not None else -1
    return Column(spec.name, np.array([*codes, gap], dtype=np.int64)[variable.values], tuple(spec.levels))


def level_codes(spec: ColumnSpec) -> dict[str, int]:
    code = {level: index for index, level in enumerate(spec.levels)}
    return code if spec.other_level is None else code | dict.fromkeys(spec.pooled, code[spec.other_level])


def settle_levels(variable: Variable, as_written: bool) -> tuple[ColumnSpec, list[Decision]]:
    """Levels in code-point order, then the pooled level, then the missing one."""
    counts = label_counts(variable)
    pooled = [] if as_written else _rare(counts)
    levels = sorted(counts.keys() - set(pooled))
    if len(levels) > MAX_LEVELS:
        raise RegreportError(
            f"{quoted(variable.name)} has {len(levels):,} levels, and the limit is {MAX_LEVELS:,}. "
            "Group them into fewer, or leave the column out."
        )
    other = unused("other", counts) if pooled else None
    missing = unused("missing", counts) if variable.gaps.any() else None
    levels += [level for level in (other, missing) if level]
    spec = replace(variable.spec, levels=levels, pooled=pooled, other_level=other, missing_level=missing)
    if not pooled:
        return spec, []
    values = [shortened(label) for label in pooled[:LISTED_VALUES]]
    rows = sum(counts[label] for label in pooled)
    return spec, [Decision("merged", "rare_levels", [variable.name], rows, [], values, "--as-written")]


def unused(level: str, labels: dict[str, int]) -> str:
    taken = {label.lower() for label in labels}
    while level.lower() in taken:
        level = f"({level})"
    return level


def _rare(counts: dict[str, int]) -> list[str]:
    """Rare is relative: in a small table every level has few rows, and pooling all would leave nothing."""
    if len(counts) <= NEVER_POOLED:
        return []
    least = min(ENOUGH_ROWS, sum(counts.values()) / len(counts) / 2)
    rare = sorted(label for label, count in counts.items() if count < least or count == 1)
    return rare if 2 <= len(rare) < len(counts) else []
