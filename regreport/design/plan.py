"""From a dataset and its terms to the table that resampling works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Bools, Floats, Ints
from regreport.design.aliasing import aliased_columns, design_triangle
from regreport.design.curves import curved_terms
from regreport.design.dataset import Dataset
from regreport.design.encode import encode
from regreport.design.matrix import Design
from regreport.design.terms import Term
from regreport.errors import CannotRun, RegreportError
from regreport.read.names import resolve
from regreport.report.data import Decision
from regreport.report.findings import Finding
from regreport.settings import Settings

INVOLVED = 1e-6  # a column's standardised weight in a dependency


@dataclass(frozen=True)
class Plan:
    data: Dataset  # less the aliased columns
    plain: Design
    design: Design  # the plain terms, then the curved ones
    keep: Bools  # over the terms of `design`
    aliased: list[Finding]
    no_curves: str | None  # why there are no curved terms


def make_plan(data: Dataset, terms: Sequence[Term], settings: Settings, outputs: int) -> Plan:
    plain = encode(terms, data.columns)
    keep = _kept(plain, data, [*filter(None, [settings.focus]), *settings.keep])
    repeats = _aliased_terms(plain, data, keep)
    if repeats:
        inside = np.array([name not in repeats for name in plain.names])
        if not inside.any():
            raise RegreportError("No predictor varies on the rows in use. Name others with --predictors.")
        plain, keep = plain.with_terms(inside), keep[inside]
        data = _set_aside(data, plain, repeats)
    findings = [Finding("aliased", [name, *others]) for name, others in repeats.items()]
    try:
        widths = np.bincount(plain.owner[1:]).tolist()
        curved = curved_terms(plain.terms, widths, data.columns, settings, outputs)
    except CannotRun as refusal:
        return Plan(data, plain, plain, keep, findings, refusal.reason)
    design = encode([*plain.terms, *curved], data.columns, like=plain)
    return Plan(data, plain, design, np.append(keep, np.zeros(len(curved), dtype=bool)), findings, None)


def _kept(design: Design, data: Dataset, pieces: Sequence[str]) -> Bools:
    """A kept column that is constant is already set aside."""
    names = resolve(pieces, [*design.names, *data.summary.excluded], "--keep")
    keep = np.array([name in names for name in design.names])
    return keep | (keep @ design.needs)


def _aliased_terms(design: Design, data: Dataset, keep: Bools) -> dict[str, list[str]]:
    """Each term that adds nothing to earlier or kept terms, with the terms that it repeats."""
    if data.rows is not None and not aliased_columns(
        design_triangle(design, replace(data, rows=None)), design
    ):
        return {}  # more rows cannot make columns alike
    triangle = design_triangle(design, data)
    order = np.argsort(~np.append(keep, True)[design.owner], kind="stable").tolist() if keep.any() else None
    aliased = np.zeros(design.width, dtype=bool)
    aliased[aliased_columns(triangle, design, order)] = True
    if not aliased.any():
        return {}
    lengths = np.linalg.norm(triangle, axis=0)
    unit = triangle / np.where(lengths > 0, lengths, 1.0)
    independent, dependent = np.flatnonzero(~aliased), np.flatnonzero(aliased)
    involved = np.abs(np.linalg.lstsq(unit[:, independent], unit[:, dependent], rcond=None)[0]) > INVOLVED
    repeated = {column: independent[own] for column, own in zip(dependent.tolist(), involved.T, strict=True)}
    if len(independent) >= len(data):
        # With more columns than rows, any late column follows from the others; only a short rule is real.
        twins = {column: own for column, own in _twins(unit).items() if aliased[column]}
        repeated = twins | {column: own for column, own in repeated.items() if len(own) <= len(data) // 2}
    found = {}
    for term in sorted({design.owners[column] for column in repeated}):
        own = np.flatnonzero(design.owner == term).tolist()
        if all(column in repeated for column in own) and not design.needs[:, term].any():
            others = {design.owners[other] for column in own for other in repeated[column]} - {-1, term}
            found[design.names[term]] = [design.names[other] for other in sorted(others)] or list(
                data.absorbed
            )
    return found


def _twins(unit: Floats) -> dict[int, Ints]:
    """Each column that is earlier ones, rescaled and shifted."""
    centred = unit[1:] / np.maximum(np.linalg.norm(unit[1:], axis=0), 1e-300)
    # Twins have the same length along any direction, so only columns that share one need comparing.
    key = np.abs(np.random.default_rng(0).standard_normal(len(centred)) @ centred)
    order, twins = np.argsort(key), {}
    for group in np.split(order, np.flatnonzero(np.diff(key[order]) > 2e-6) + 1):
        for column in group[group > group.min()]:
            same = group[(group < column) & (np.abs(centred[:, column] @ centred[:, group]) > 1 - 1e-13)]
            if same.size:
                twins[int(column)] = same
    return twins


def _set_aside(data: Dataset, design: Design, repeats: dict[str, list[str]]) -> Dataset:
    used = {part.column for term in design.terms for part in term.parts}
    summary = data.summary
    gone = {name: "aliased" for name in repeats if name not in used}
    decisions = [
        Decision("set_aside", "aliased", [name], values=others, option="--keep")
        for name, others in repeats.items()
    ]
    summary = replace_record(
        summary,
        predictors=[name for name in summary.predictors if name in used],
        excluded=summary.excluded | gone,
        ledger=summary.ledger + decisions,
    )
    return replace(
        data, columns={name: c for name, c in data.columns.items() if name in used}, summary=summary
    )
