"""Which columns are named, in what order, and the record of how."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from regreport.confidence import ALPHA
from regreport.design.tries import Tries, tries
from regreport.errors import CannotRun
from regreport.explain.describe import describe, says_something
from regreport.explain.evidence import holm
from regreport.explain.models import Models
from regreport.explain.over_time import series_panel
from regreport.explain.subject import Subject
from regreport.explain.twins import RELATIVES
from regreport.explain.unadjusted import with_unadjusted
from regreport.explain.uncertainty import Test
from regreport.families import family_of
from regreport.report.effects import Difference, Effect, Explanation
from regreport.settings import Settings

WEAK, WEAK_ALONE = 0.15, 0.10  # p-values, after and before allowing for the number of columns
PANELS = 6
MAX_FAMILIES = 8  # of related columns that are tried together
UNADJUSTED_WORK = 2_000_000  # rows times outputs squared, over all the unadjusted fits
MIN_UNADJUSTED, MAX_UNADJUSTED = 3, 60


class Claim(NamedTuple):
    subject: Subject
    tries: Tries
    test: Test
    adjusted: float = 1.0  # its p-value, allowing for the number of columns


def claims(models: Models, settings: Settings) -> tuple[list[Effect], Explanation]:
    tested = [claim for members in models.sets if (claim := _tested(models, members, settings))]
    kept = [
        claim._replace(adjusted=claim.test.p_value) for claim in tested if claim.subject.name in models.kept
    ]
    others = [claim for claim in tested if claim.subject.name not in models.kept]
    unexamined = len(set(models.screen.names).difference(*models.sets))
    others = _with_families(_adjusted(others, unexamined), unexamined, models, settings)

    def rank(claim: Claim) -> tuple[bool, bool, float]:
        return (
            claim.subject.name != _focus(models, settings),
            claim.adjusted > ALPHA,
            -round(claim.test.gain, 6),
        )

    ranked = sorted([*kept, *others], key=rank)
    work = models.data.summary.rows_used * family_of(models.data.summary).outputs ** 2
    unadjusted = np.clip(UNADJUSTED_WORK // work, MIN_UNADJUSTED, MAX_UNADJUSTED)
    effects = []
    for place, claim in enumerate(ranked):
        is_kept = claim.subject.name in models.kept
        effect, ends = describe(
            claim.subject, claim.tries, claim.adjusted <= ALPHA, is_kept or place < PANELS
        )
        if is_kept or place < unadjusted:
            effect = with_unadjusted(effect, claim.subject, ends, models.order)
        named = claim.adjusted <= ALPHA and says_something(effect)
        weak = not named and claim.adjusted <= WEAK and claim.test.p_value <= WEAK_ALONE
        effects.append(replace(effect, named=named, weak=weak, p_value=claim.test.p_value))
    effects.sort(key=lambda effect: (effect.column != _focus(models, settings), not effect.named))
    return effects, _explanation(models, ranked, effects, settings)


def _focus(models: Models, settings: Settings) -> str | None:
    return models.kept[0] if settings.focus and models.kept else None


def _tested(models: Models, members: Sequence[str], settings: Settings) -> Claim | None:
    """None where the rows cannot tell the column from the others. A kept one then moves with those."""
    try:
        subject = models.subject(members)
    except CannotRun:
        return None
    own, is_kept = tries(subject.name, models.data, settings), subject.name in models.kept
    test = subject.evidence.joint(members, sum(own) * len(members))
    if not np.isfinite(test.gain) or len(subject.ends) < 2:
        tangled = subject.evidence.determined.tangled(members) if is_kept else []
        return _tested(models, [*members, *tangled], settings) if tangled else None
    if subject.rests_on_one_row:
        return Claim(subject, own, Test(1.0, 0.0))
    if len(members) > 1 and len(subject.ends) == 2:
        # Twins mostly act through what they share, which one comparison sees best.
        change = subject.at(subject.ends).change(0, 1)
        together = subject.averages.model.uncertainty.p_value(float(change.mean), change.gradient)
        test = Test(together if is_kept else min(2 * min(together, test.p_value), 1.0), test.gain)
    return Claim(subject, own, test)


def _adjusted(tested: Sequence[Claim], unexamined: int) -> list[Claim]:
    p_values = holm([claim.test.p_value for claim in tested], len(tested) + unexamined)
    return [claim._replace(adjusted=p) for claim, p in zip(tested, p_values.tolist(), strict=True)]


def _with_families(tested: list[Claim], unexamined: int, models: Models, settings: Settings) -> list[Claim]:
    """Related columns can each hide the other's link. If together they are clear, they are one finding.

    A family has its members' shares of the 5% (Meinshausen 2008), halved because several are tried.
    Looser families are tried only while nothing at all is named.
    """
    unnamed = {claim.subject.name: claim for claim in tested if claim.adjusted > ALPHA}
    found, tried = [claim for claim in tested if claim.adjusted <= ALPHA], set[frozenset[str]]()
    linked = [name for name in models.screen.in_order(unnamed) if name in models.screen.linked]
    for least, name in product(RELATIVES, linked[:MAX_FAMILIES]):
        if name not in unnamed or (found and least < RELATIVES[0]) or len(tried) >= MAX_FAMILIES:
            continue
        family = [name, *models.twins.relatives(name, unnamed, least)]
        if len(family) < 2 or frozenset(family) in tried:
            continue
        tried.add(frozenset(family))
        members = models.twins.led([member for one in family for member in unnamed[one].subject.members])
        claim = _tested(models, members, settings)
        adjusted = 2 * (len(tested) + unexamined) / len(family) * claim.test.p_value if claim else 1.0
        if (
            claim
            and adjusted <= ALPHA
            and says_something(describe(claim.subject, claim.tries, True, False)[0])
        ):
            found.append(claim._replace(adjusted=adjusted))
            unnamed = {other: one for other, one in unnamed.items() if other not in family}
    return [*found, *unnamed.values()]


def _explanation(
    models: Models, ranked: Sequence[Claim], effects: Sequence[Effect], settings: Settings
) -> Explanation:
    fitted = [claim.subject.averages.model for claim in ranked]
    held = {term for model in fitted for term in model.offered.terms}
    position = {name: place for place, name in enumerate(models.data.columns)}
    terms = sorted(
        (term for term in models.terms if term in held),
        key=lambda term: (len(term.parts), position[term.parts[0].column]),
    )
    in_time = [model.errors for model in fitted if model.errors in ("differences", "autoregressive")]
    explanation = Explanation(
        terms=[term.name for term in terms],
        adjustment="double_selection" if models.selects else "formula" if models.as_written else "all",
        errors=in_time[0] if in_time else fitted[0].errors if fitted else "robust",
        typical=models.scale.log_target,
        within=[
            name
            for effect in effects
            for name in (effect.column, *effect.moves_with)
            if models.structure.comparison(name).within_groups
        ],
        imputations=models.imputations,
        imputed=sorted(models.imputed, key=position.__getitem__),
        series=series_panel(ranked[0].subject.averages, settings)
        if ranked and models.data.times is not None
        else None,
    )
    if not effects or any(effect.named for effect in effects):
        return explanation
    widest = max(effects[:1] if _focus(models, settings) else effects, key=_reach)
    missable = Difference(widest.start, widest.end, widest.estimate, widest.low, widest.high)
    return replace(explanation, missable=missable, missable_column=widest.column)


def _reach(effect: Effect) -> float:
    return max(abs(effect.low or 0), abs(effect.high or 0))
