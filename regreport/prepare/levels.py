"""Give a column's labels their codes."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Ints
from regreport.design.dataset import Column
from regreport.errors import RegreportError
from regreport.prepare.roles import Roles
from regreport.prepare.scales import natural_order
from regreport.read.cells.arrow import number_text
from regreport.read.cells.labels import label_counts
from regreport.read.cells.variable import LISTED_VALUES, Variable
from regreport.read.names import MAX_COMMAS, clean_name, find, listed, quoted, shortened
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


def find_level(text: str, labels: Collection[str], asked_by: str, what: str = "level") -> str:
    """The column's own spelling of a label that an option names."""
    return _spelling(text, labels) or find(text, labels, asked_by, what)


def with_order(variable: Variable, asked: Sequence[str] | None) -> Variable:
    """The order of the labels that occur: the one asked for, the file's own, or that of a known scale."""
    labels, spec = label_counts(variable), variable.spec
    if asked is not None:
        spec = replace(spec, order=_asked_order(variable.name, asked, labels), ranked=True)
    elif labels.keys() <= set(spec.order):
        order = [label for label in spec.order if label in labels]
        scale, is_scale = natural_order(labels)
        spec = replace(
            spec, order=order if spec.ranked or not is_scale else scale, ranked=spec.ranked or is_scale
        )
    else:
        order, ranked = natural_order(labels)
        spec = replace(spec, order=order, ranked=ranked)
    return Variable(spec, variable.values, variable.labels, variable.decisions)


def arranged(variable: Variable, roles: Roles) -> list[str]:
    """The labels in code-point order or as --order has them, with the reference moved to the front."""
    labels = variable.spec.order if variable.name in roles.order else sorted(label_counts(variable))
    if variable.name not in roles.reference:
        return labels
    first = find_level(roles.reference[variable.name], labels, f"--reference for {quoted(variable.name)}")
    return [first, *(label for label in labels if label != first)]


def settle_levels(variable: Variable, roles: Roles, least: int) -> tuple[ColumnSpec, list[Decision]]:
    """The arranged levels, then the pooled level, then the missing one. Each has at least `least` rows."""
    variable = with_order(variable, roles.order.get(variable.name))
    counts, labels = label_counts(variable), arranged(variable, roles)
    is_whole = variable.name in roles.as_written or variable.name in roles.order
    spared = labels[0] if variable.name in roles.reference else None
    pooled = [] if is_whole else _rare(counts, spared)
    pooled = sorted({*pooled, *(label for label in labels if counts[label] < least)})
    rare = set(pooled)
    levels = [label for label in labels if label not in rare]
    if len(levels) > MAX_LEVELS:
        raise RegreportError(
            f"{quoted(variable.name)} has {len(levels):,} levels, and the limit is {MAX_LEVELS:,}. "
            "Group them into fewer, or leave the column out."
        )
    other = unused("other", counts) if pooled else None
    missing = unused("missing", counts) if variable.gaps.any() else None
    added = [level for level in (other, missing) if level]
    order = [label for label in variable.spec.order if label not in rare]
    spec = replace(
        variable.spec,
        levels=levels + added,
        order=order + added if order else [],
        pooled=pooled,
        other_level=other,
        missing_level=missing,
    )
    if not pooled:
        return spec, []
    values = [shortened(label) for label in pooled[:LISTED_VALUES]]
    rows = sum(counts[label] for label in pooled)
    return spec, [Decision("merged", "rare_levels", [variable.name], rows, [], values, "--as-written")]


def without_small_levels(column: Column, spec: ColumnSpec, least: int) -> tuple[Column, ColumnSpec]:
    """A pooled or missing level that is itself under `least` rows joins the commonest level."""
    counts = np.bincount(column.values, minlength=len(spec.levels))
    stays = (counts >= least) | (np.arange(len(counts)) == counts.argmax())
    codes = np.cumsum(stays) - 1
    codes[~stays] = codes[counts.argmax()]
    levels = [level for level, kept in zip(spec.levels, stays, strict=True) if kept]
    spec = replace(
        spec,
        levels=levels,
        order=[level for level in spec.order if level in levels],
        other_level=spec.other_level if spec.other_level in (None, *levels) else spec.levels[counts.argmax()],
        missing_level=spec.missing_level if spec.missing_level in levels else None,
    )
    return Column(column.name, codes[column.values], tuple(levels)), spec


def count_levels(counts: Ints) -> int:
    """How many levels labels with these numbers of rows would have, once the rare ones are pooled."""
    if len(counts) <= NEVER_POOLED:
        return len(counts)
    rare = int((counts < _enough(counts.mean())).sum())
    return len(counts) - rare + 1 if 2 <= rare < len(counts) else len(counts)


def unused(level: str, labels: dict[str, int]) -> str:
    taken = {label.lower() for label in labels}
    while level.lower() in taken:
        level = f"({level})"
    return level


def _spelling(text: str, labels: Collection[str]) -> str | None:
    spellings = [clean_name(text)]
    if spellings[0].removeprefix("-").replace(".", "", 1).isdecimal():
        spellings.append(number_text(float(spellings[0])))
    folded = {label.lower(): label for label in labels} | {label: label for label in labels}
    return next((folded[each] for each in (*spellings, spellings[0].lower()) if each in folded), None)


def _asked_order(name: str, pieces: Sequence[str], labels: Collection[str]) -> list[str]:
    """A level that no row has may be listed. The list was split at commas, which a label may hold."""
    with_commas = {re.sub(" ?, ?", ",", label): label for label in labels if "," in label}
    found, start = [], 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + MAX_COMMAS), start + 1, -1)
        runs = {end: ",".join(map(clean_name, pieces[start:end])) for end in ends}
        end = next((end for end, run in runs.items() if run in with_commas), None)
        found.append(with_commas[runs[end]] if end else _spelling(pieces[start], labels))
        start = end or start + 1
    order = [label for label in found if label is not None]
    if lacking := [label for label in labels if label not in order]:
        raise RegreportError(f"--order for {quoted(name)} leaves out {listed(lacking)}. List every level.")
    if twice := [label for label in labels if order.count(label) > 1]:
        raise RegreportError(f"--order for {quoted(name)} repeats {listed(twice)}. List each level once.")
    return order


def _enough(usual_rows: float) -> float:
    """Rare is relative: in a small table every level has few rows, and pooling all would leave nothing."""
    return max(2, min(ENOUGH_ROWS, usual_rows / 2))


def _rare(counts: dict[str, int], spared: str | None) -> list[str]:
    if len(counts) <= NEVER_POOLED:
        return []
    least = _enough(sum(counts.values()) / len(counts))
    rare = sorted(label for label, count in counts.items() if count < least and label != spared)
    return rare if 2 <= len(rare) < len(counts) else []
