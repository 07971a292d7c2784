"""From a column in its model to the Effect that the report holds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from regreport.design.tries import Tries
from regreport.explain import shapes
from regreport.explain.averages import Predicted
from regreport.explain.subject import Subject, clearest_pair, common_levels
from regreport.report.effects import Difference, Effect, Subgroup
from regreport.report.plots import Curve, Groups, Panel

GRID = 25
PANEL_LEVELS = 12


def describe(subject: Subject, tries: Tries, significant: bool, drawn: bool) -> tuple[Effect, Any]:
    """The effect, not yet named, and the values that it compares. Only a `significant` one has a shape."""
    name, averages, parts = subject.name, subject.averages, subject.own_parts
    bent = any(
        part.shape in ("curve", "step")
        for term in subject.terms
        for part in term.parts
        if part.column in subject.members
    )
    as_labels = bool(subject.column.levels) or any(part.shape == "labels" for part in parts)
    details: dict[str, Any] = {"shape": "labels" if as_labels else "curve" if bent else "line"}
    ends = subject.ends
    if as_labels and len(values := _levels(subject)) > 2:
        ends = np.array(clearest_pair(subject, values, from_first=True))
    elif bent and significant and not as_labels:
        if turn := shapes.turn(subject):
            details = {"shape": "turn", "turning_point": turn.place, "arms": turn.arms}
        elif step := shapes.step(subject):
            details, ends = {"shape": "step", "step_at": step.place}, step.ends
        elif averages.clarity(subject.at(ends).change(0, 1)) <= 1:  # the link lies outside the middle half
            values = np.unique([*ends, *subject.distribution.quantiles([0.02, 0.1, 0.5, 0.9, 0.98])])
            ends = np.array(clearest_pair(subject, values, from_first=False))
    change = subject.at(ends).change(0, 1)
    difference = subject.difference(*ends, change)

    if significant and (cycle := shapes.cycle(subject, tries.shapes)):
        details |= {"shape": "season", "season": cycle.season, "peak": cycle.peak}
        details["season_panel"] = Panel(
            name, curve=Curve(cycle.places.tolist(), *averages.band(cycle.predicted).tolist())
        )
    if significant and (split := shapes.split(subject, ends, tries.pairs)):
        details["by"] = split.subgroups
        if drawn:
            details["by_panels"] = [
                _panel(
                    subject,
                    ends,
                    lambda values, held=held: shapes.at_partner(subject, values, split.partner, held),
                )
                for held in split.values
            ]
    if averages.is_linear and not as_labels:
        if not bent:
            details["per_unit"] = float(averages.scale.told(change.mean / (ends[1] - ends[0])))
        elif (
            averages.scale.unit == "percent"
            and [(p.basis, p.transform, p.power) for p in parts] == [("value", "log", 1)]
            and len(subject.members) == 1
        ):
            details["elasticity"] = float(change.mean / np.log(ends[1] / ends[0]))
    classes = subject.data.summary.classes
    effect = Effect(
        name,
        difference.start,
        difference.end,
        averages.scale.unit,
        difference.estimate,
        difference.low,
        difference.high,
        moves_with=list(subject.members[1:]),
        outcome=classes[subject.outcome - averages.outcomes] if classes else None,
        terms=[term.name for term in subject.terms],
        panel=_panel(subject, ends, subject.at) if drawn else None,
    )
    return replace(effect, **details), ends


def says_something(effect: Effect) -> bool:
    """Whether any comparison that the report would word is clear of zero."""
    shown: list[Effect | Difference | Subgroup] = [
        effect,
        *effect.arms,
        *effect.by,
        *filter(None, [effect.peak]),
    ]
    return any((one.low or 0) > 0 or (one.high or 0) < 0 for one in shown)


def _levels(subject: Subject) -> Any:
    """The commonest values of a label, or of a number that is used as one."""
    if subject.column.levels:
        return subject.ends
    values, counts = np.unique(subject.distribution.values, return_counts=True)
    return values[common_levels(counts)]


def _panel(subject: Subject, ends: Any, predict: Callable[[Any], Predicted]) -> Panel:
    averages, levels = subject.averages, subject.column.levels
    if levels:
        counts = subject.counts
        commonest = np.argsort(-counts, kind="stable")[: min(PANEL_LEVELS, np.count_nonzero(counts))]
        codes = np.sort(list(dict.fromkeys([*ends, *commonest]))[:PANEL_LEVELS])
        names, rows = [levels[code] for code in codes], np.rint(counts[codes]).astype(int).tolist()
        return Panel(subject.name, groups=Groups(names, rows, *averages.band(predict(codes)).tolist()))
    grid = subject.grid(0.01, GRID)
    if len(grid) == GRID:  # both sides of each step, so that it is drawn upright
        known = subject.distribution.distinct
        places = np.searchsorted(known, [part.knots[0] for part in subject.own_parts if part.shape == "step"])
        places = places[(places > 0) & (places < len(known))]
        grid = np.unique([*grid, *known[places - 1], *known[places], *ends])
    return Panel(subject.name, curve=Curve(grid.tolist(), *averages.band(predict(grid)).tolist()))
