"""Which of a report's effects its figures show, and which figure is page one's. Imports no matplotlib."""

from regreport.render import arrange, labels
from regreport.report.effects import Difference, Effect, Level, Subgroup
from regreport.report.results import Results

MOST_ROWS, MOST_GROUPS, MOST_EFFECT_PANELS, MOST_SHAPES = 7, 4, 12, 3
EffectRow = tuple[Effect, Effect | Difference | Subgroup]


def page_one(report: Results) -> str | None:
    """The name of the plot that shows the answer, if there is one."""
    lead, named = leading(report), sum(effect.named for effect in report.effects)
    if lead is None:
        return None
    alone = lead is arrange.focus(report) or named == 1
    if report.explanation.series and (lead.column == report.data.time or lead.shape == "season"):
        return "series"
    if compared_groups(report):
        return "groups"
    if has_line(report):
        return "line"
    bent = lead.shape in ("turn", "step") or (lead.shape in ("curve", "season") and alone)
    if bent and lead.named and not lead.by and (lead.season_panel or lead.panel):
        return "curve"
    return "effects" if effect_rows(report) else None


def leading(report: Results) -> Effect | None:
    return arrange.focus(report) or next((effect for effect in report.effects if effect.named), None)


def has_line(report: Results) -> bool:
    """Whether the model is a line through one numeric column. Two values are two groups instead."""
    model = report.explained
    return bool(model.line and model.terms and not any(effect.levels for effect in report.effects))


def compared_groups(report: Results) -> list[Level]:
    """The groups of the focus, or of the only finding, if they are few."""
    lead = leading(report)
    if lead is None or lead.by or not 2 <= len(lead.levels) <= MOST_GROUPS:
        return []
    alone = lead is arrange.focus(report) or len(report.effects) == 1
    return lead.levels if alone and all(level.mean is not None for level in lead.levels) else []


def group_differences(report: Results) -> list[tuple[str, Effect | Difference]]:
    """Each with the key of its name. Two groups are compared both as they stand and like for like."""
    lead, (_, *others) = leading(report), compared_groups(report)
    adjusts = len(report.effects) > 1 or report.data.absorbed
    name = "adjusted" if adjusts else "difference"
    found: list[tuple[str, Effect | Difference | None]] = [(name, level.adjusted) for level in others]
    if adjusts and len(others) == 1:
        found.insert(0, ("raw", others[0].raw))
    if lead and not any(d and {d.start, d.end} == {lead.start, lead.end} for _, d in found):
        found.append((name, lead))  # the comparison that the sentence makes
    return [(key, size) for key, size in found if size and size.estimate is not None]


def effect_rows(report: Results) -> list[EffectRow]:
    """The focus and the named effects first. A turn shows its arms, and a pair its subgroups, once."""
    lead = leading(report)
    rows: list[EffectRow] = []
    for effect in sorted(report.effects, key=lambda e: (e is not lead, not e.named)) if lead else []:
        effect = arrange.upwards(effect, report)
        told = any(shown.by and {shown.column, shown.by[0].column} == _pair(effect) for shown, _ in rows)
        groups = [] if told else arrange.subgroups(effect)
        average: list[Effect | Subgroup] = [effect] if arrange.clear(effect) else []
        alone: list[Effect | Difference] = [*effect.arms] or [effect.peak or effect]
        parts: list[Effect | Difference | Subgroup] = [*average, *groups] if groups else [*alone]
        own: list[EffectRow] = [(effect, part) for part in parts if part.estimate is not None]
        if len(rows) + len(own) > MOST_ROWS:
            break
        rows += own
    outcomes = [effect.outcome for effect, _ in rows]
    return sorted(rows, key=lambda row: outcomes.index(row[0].outcome))


def _pair(effect: Effect) -> set[str]:
    return {effect.column, *(group.column for group in effect.by[:1])}


def claimed(effect: Effect, report: Results) -> bool:
    """The other effects are drawn in grey."""
    return effect.named or effect is arrange.focus(report)


def turn(effect: Effect, report: Results) -> float | None:
    """The turning point, rounded as its sentence rounds it."""
    return effect.turning_point and labels.roughly(effect.turning_point, report.data.specs[effect.column])


def with_panels(report: Results) -> list[Effect]:
    """The named effects that have a panel, unless another figure already shows all of them."""
    shown = [effect for effect in report.effects if effect.panel and claimed(effect, report)]
    repeated = has_line(report) or (len(shown) == 1 and page_one(report) in ("curve", "groups"))
    return [] if repeated else shown[:MOST_EFFECT_PANELS]


def with_subgroups(report: Results) -> list[Effect]:
    """One effect of each pair, since the other's plot would hold the same."""
    pairs: dict[frozenset[str], Effect] = {}
    for effect in sorted(report.effects, key=lambda effect: effect is not arrange.focus(report)):
        if effect.by_panels and claimed(effect, report):
            pairs.setdefault(frozenset([effect.column, effect.by[0].column]), effect)
    return list(pairs.values())[:MOST_SHAPES]


def with_seasons(report: Results) -> list[Effect]:
    on_page_one = leading(report) if page_one(report) == "curve" else None
    return [e for e in report.effects if e.season_panel and e.named and e is not on_page_one][:MOST_SHAPES]
