"""What a column's shape adds to its effect: a turning point, a step, a season, or subgroups."""

from typing import Any, NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.confidence import ALPHA
from regreport.design.bases.season import part_of_date
from regreport.design.matrix import Product
from regreport.design.terms import SEASONS, Part, Term
from regreport.explain.averages import Predicted
from regreport.explain.rows import Distribution
from regreport.explain.subject import Subject, common_levels, quartiles
from regreport.explain.uncertainty import Test
from regreport.report.effects import Difference, Subgroup
from regreport.report.factor import Season

FINE_GRID = 61
REAL_ARM = 0.12  # of the longer arm. A curve that levels off often dips by less
ARM_ROWS = 0.08  # the least share of the rows on each side of a turn
CLEAR_ARM = 1.3  # in half-intervals: its ends were chosen to be far apart
MAIN_STEP = 0.5  # the share of a column's whole rise or fall that makes it a step
MAX_SUBGROUPS = 4
REAL_SPLIT = 0.2  # how far the subgroups' effects must differ, as a share of the largest


class Turn(NamedTuple):
    place: float
    arms: list[Difference]


def turn(subject: Subject) -> Turn | None:
    """Where the curve clearly rises on one side and clearly falls on the other."""
    coarse = np.diff(subject.means(subject.grid(0.025, 13)))
    if coarse.min() >= 0 or coarse.max() <= 0:
        return None
    grid = subject.grid(0.025, FINE_GRID)
    path = subject.means(grid)
    # The shorter arm at each place, for a trough and for a peak.
    arms = np.array([np.minimum(side * (path[0] - path), side * (path[-1] - path)) for side in (1, -1)])
    low, high = subject.distribution.quantiles([ARM_ROWS, 1 - ARM_ROWS])
    arms *= (low <= grid) & (grid <= high)
    place = int(arms.max(axis=0).argmax())
    if arms.max() <= REAL_ARM * np.ptp(path):
        return None
    values = grid[[0, place, -1]]
    predicted = subject.at(values)
    changes = [predicted.change(0, 1), predicted.change(1, 2)]
    if min(subject.averages.clarity(change) for change in changes) < CLEAR_ARM:
        return None
    return Turn(float(values[1]), [subject.difference(values[k], values[k + 1], changes[k]) for k in (0, 1)])


class Step(NamedTuple):
    place: float
    ends: Floats  # a usual value on each side


def step(subject: Subject) -> Step | None:
    """The largest jump, if it is most of what the column does."""
    values, best = subject.distribution, None
    places = [part.knots[0] for part in subject.own_parts if part.shape == "step"]
    for place in (place for place in places if values.distinct[0] < place <= values.distinct[-1]):
        below = values.distinct[values.distinct < place][-1]
        jump = abs(np.diff(subject.means(np.array([below, place])))[0])
        best = max(best or (0.0, place), (jump, place))
    if best is None:
        return None
    jump, place = best
    ends = _either_side(values, place)
    span = np.ptp(subject.means(np.append(subject.grid(0.05, 13), ends)))
    return Step(float(place), ends) if jump >= MAIN_STEP * span else None


class Cycle(NamedTuple):
    season: Season
    places: Floats  # months, weekdays or hours
    counts: list[int]
    predicted: Predicted
    peak: Difference


def cycle(subject: Subject, tries: int) -> Cycle | None:
    """Of a date's clear seasons, the one with the widest swing."""
    found = []
    for season in dict.fromkeys(part.season for part in subject.own_parts if part.season):

        def has(term: Term, season: Season = season) -> bool:
            return any(part.season == season and part.column == subject.name for part in term.parts)

        if (
            subject.evidence.test(subject.evidence.columns([subject.name], has)).p_value * max(tries, 1)
            <= ALPHA
        ):
            found.append(_cycle(subject, season))
    return max(found, key=lambda one: float(np.ptp(one.predicted.mean)), default=None)


def _cycle(subject: Subject, season: Season) -> Cycle:
    def changes(product: Product) -> bool:
        return any(SEASONS.get(factor.kind) == season and factor.column == subject.name for factor in product)

    dates = subject.distribution.values
    parts = part_of_date(season, dates)
    places, counts = np.unique(parts, return_counts=True)
    rows = np.arange(len(subject.averages.rows))
    setting = {
        subject.name: np.array(
            [(own := dates[parts == place])[rows * len(own) // len(rows)] for place in places]
        )
    }
    predicted = subject.averages.at(setting, subject.outcome, changes)
    trough, peak = int(predicted.mean.argmin()), int(predicted.mean.argmax())
    interval = subject.averages.interval(predicted.change(trough, peak)).tolist()
    return Cycle(
        season,
        places,
        counts.tolist(),
        predicted,
        Difference(places[trough].item(), places[peak].item(), *interval),
    )


class Split(NamedTuple):
    partner: Subject
    values: Any
    subgroups: list[Subgroup]


def split(subject: Subject, ends: Any, tries: int) -> Split | None:
    """The effect at each value of the other column that it most clearly depends on."""
    evidence = subject.evidence
    names = (
        p.column
        for term in subject.terms
        for p in term.parts
        if p.column not in subject.members and not p.season
    )
    partners = {one.name: one for one in map(subject.partner, dict.fromkeys(names))}

    def test(partner: Subject) -> Test:
        return evidence.test(
            sorted({*evidence.columns(subject.members)} & {*evidence.columns(partner.members)})
        )

    tests = {name: test(partner) for name, partner in partners.items()}
    for name in sorted(tests, key=lambda name: -tests[name].gain):
        if tests[name].p_value * max(tries, 1) > ALPHA:
            continue
        partner = partners[name]
        values = _subgroup_values(subject, ends, partner)
        if len(values) < 2:
            continue
        changes = Predicted(
            *map(
                np.array,
                zip(*(at_partner(subject, partner, v, ends).change(0, 1) for v in values), strict=True),
            )
        )
        clear = subject.averages.clarity(changes.change(*np.triu_indices(len(values), 1))).max() > 1
        if clear and np.ptp(changes.mean) > REAL_SPLIT * np.abs(changes.mean).max():
            intervals = zip(values, subject.averages.interval(changes).tolist(), strict=True)
            return Split(
                partner, values, [Subgroup(name, partner.shown(v), *interval) for v, interval in intervals]
            )
    return None


def at_partner(subject: Subject, partner: Subject, held: Any, values: Any) -> Predicted:
    setting = subject.together(values) | partner.together(np.full(len(values), held))
    return subject.averages.at(setting, subject.outcome, subject.changes)


def _subgroup_values(subject: Subject, ends: Any, partner: Subject) -> Any:
    """A number's quartiles. Among many levels, or along a curve, those where the effect is least and most."""
    if partner.column.levels:
        counts = partner.counts.copy()
        for end in (
            ends if subject.column.levels else ()
        ):  # a subgroup must hold both levels that are compared
            counts *= (
                np.bincount(partner.column.values[subject.column.values == end], minlength=len(counts)) > 0
            )
        values = np.sort(common_levels(counts, 12))
        if len(values) <= MAX_SUBGROUPS:
            return values
    else:
        known = partner.distribution
        parts = [part for term in subject.terms for part in term.parts if part.column in partner.members]
        if all(part == part.line for part in parts):
            return quartiles(known)
        if len(parts) == 1 and parts[0] == Part(partner.name, basis="step", knots=parts[0].knots):
            return _either_side(known, parts[0].knots[0])
        values = np.unique([*known.quantiles(np.linspace(0.1, 0.9, 9)), *quartiles(known)])
    effects = np.array([at_partner(subject, partner, value, ends).change(0, 1).mean for value in values])
    return values[np.unique([effects.argmin(), effects.argmax()])]


def _either_side(known: Distribution, place: float) -> Floats:
    """A usual value below a step, and one above it."""
    sides = (known.values < place, known.values >= place)
    return np.array([known.median(side) for side in sides if side.any()])
