"""From a column in its model to the Effect that the report holds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import asdict

from regreport.design.terms import Part
from regreport.design.tries import Tries
from regreport.explain import shapes
from regreport.explain.averages import Predicted
from regreport.explain.subject import Subject, clearest_from_first, clearest_pair, common_levels
from regreport.report.effects import Difference, Effect, Subgroup
from regreport.report.plots import Curve, Groups, Panel

GRID = 25
PANEL_LEVELS = 12
STANDS_OUT = 1.15  # the commonest level's rows over the usual level's


def describe(subject: Subject, tries: Tries, significant: bool, drawn: bool) -> tuple[Effect, Any]:
    """The effect, not yet named, and the values that it compares. Only a `significant` one has a shape."""
    averages, classes = subject.averages, subject.data.summary.classes
    ends, details = _compared(subject, significant)
    change = subject.at(ends).change(0, 1)
    if averages.is_linear:
        details |= _slope(subject, details["shape"], ends, float(change.mean))
    if significant and (cycle := shapes.cycle(subject, tries.shapes)):
        panel = Panel(
            subject.name, curve=Curve(cycle.places.tolist(), *averages.band(cycle.predicted).tolist())
        )
        details |= {"shape": "season", "season": cycle.season, "peak": cycle.peak, "season_panel": panel}
    if significant and (split := shapes.split(subject, ends, tries.pairs)):
        predictions = (partial(shapes.at_partner, subject, split.partner, held) for held in split.values)
        details |= {
            "by": split.subgroups,
            "by_panels": [_panel(subject, ends, at) for at in predictions if drawn],
        }
    effect = Effect(
        column=subject.name,
        unit=averages.scale.unit,
        moves_with=list(subject.members[1:]),
        outcome=classes[subject.outcome - averages.outcomes] if classes else None,
        terms=[term.name for term in subject.terms],
        panel=_panel(subject, ends, subject.at) if drawn else None,
        **asdict(subject.difference(ends[0], ends[1], change)),
        **details,
    )
    return effect, ends


def _compared(subject: Subject, significant: bool) -> tuple[Any, dict[str, Any]]:
    """The two values that tell the link best, and its shape."""

    def hides_link(ends: Any) -> bool:
        return significant and bool(subject.averages.clarity(subject.at(ends).change(0, 1)) <= 1)

    if subject.column.levels or any(part.shape == "labels" for part in subject.own_parts):
        values, has_start = _levels(subject)
        if len(values) <= 2:
            ends = values
        elif has_start or not significant:
            ends = clearest_from_first(subject, values)
        else:
            means = subject.means(values)
            ends = values[[means.argmin(), means.argmax()]]
        return clearest_pair(subject, values) if hides_link(ends) else ends, {"shape": "labels"}
    parts = (part for term in subject.terms for part in term.parts if part.column in subject.members)
    if not any(part.shape in ("curve", "step") for part in parts):
        return subject.ends, {"shape": "line"}
    if significant and (turn := shapes.turn(subject)):
        return subject.ends, {"shape": "turn", "turning_point": turn.place, "arms": turn.arms}
    if significant and (step := shapes.step(subject)):
        return step.ends, {"shape": "step", "step_at": step.place}
    if subject.name != subject.data.summary.time and hides_link(subject.ends):
        values = np.unique([*subject.ends, *subject.distribution.quantiles([0.02, 0.1, 0.5, 0.9, 0.98])])
        return clearest_pair(subject, values), {"shape": "curve"}
    return subject.ends, {"shape": "curve"}


def _slope(subject: Subject, shape: str, ends: Any, change: float) -> dict[str, float]:
    scale = subject.averages.scale
    if shape == "line":
        return {"per_unit": float(scale.told(np.array(change / (ends[1] - ends[0]))))}
    if (
        scale.unit == "percent"
        and len(subject.members) == 1
        and subject.own_parts == [Part(subject.name, "log")]
    ):
        return {"elasticity": change / float(np.log(ends[1] / ends[0]))}
    return {}


def says_something(effect: Effect) -> bool:
    """Whether any comparison that the report would word is clear of zero."""
    shown: list[Effect | Difference | Subgroup] = [
        effect,
        *effect.arms,
        *effect.by,
        *filter(None, [effect.peak]),
    ]
    return any((one.low or 0) > 0 or (one.high or 0) < 0 for one in shown)


def _levels(subject: Subject) -> tuple[Any, bool]:
    """The commonest values of a label, or a number used as one, and whether the first is a natural start."""
    levels, values = subject.column.levels, subject.ends
    if not levels:
        distinct, counts = np.unique(subject.distribution.values, return_counts=True)
        common = common_levels(counts.astype(float))
        return distinct[common], counts[common[0]] > STANDS_OUT * np.median(counts[common])
    spec = subject.data.summary.specs[subject.name]
    starts = [levels.index(level) for level in spec.order if spec.ranked and level in levels]
    starts = (
        [0] if subject.from_reference and subject.counts[0] else [code for code in starts if code in values]
    )
    if starts and len(values) > 2:
        return np.array(list(dict.fromkeys([starts[0], *values]))), True
    return values, subject.counts[values[0]] > STANDS_OUT * np.median(subject.counts[values])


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
