"""Grouping and ordering for the templates. Nothing here computes a statistic or writes a sentence."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import TypeVar

import msgspec

from regreport.render.labels import columns_of, shown_value
from regreport.report.effects import Difference, Effect, Subgroup
from regreport.report.model import Coefficient, Model
from regreport.report.profile import ColumnProfile
from regreport.report.results import Results
from regreport.report.selection import Search, Subset
from regreport.settings import Settings

TEXT_WIDTH = 6.75  # inches, with a little slack for rounding
MOST_FINDINGS = 3
NEARLY = 0.1
SWITCHES = (("no", "yes"), ("false", "true"), ("n", "y"), ("0", "1"))
CURVED = ("spline", "ramp", "hinge", "wave")
T = TypeVar("T")


def one(items: Iterable[T]) -> T | None:
    """The first, if there is any."""
    return next(iter(items), None)


def adjustment(report: Results) -> str:
    """Format 1 took its effects from the model shown, which no search had picked if it was the all-in one."""
    if report.explanation.adjustment == "selected" and report.explained.name == "all_in":
        return "formula" if report.settings.formula else "all"
    return report.explanation.adjustment


def forced(report: Results) -> list[str]:
    """The columns that every model has to hold, the focus first."""
    return report.data.kept or list(report.settings.keep)


def focus(report: Results) -> Effect | None:
    return one(e for e in report.effects if report.settings.focus and e.column in forced(report)[:1])


def findings(report: Results) -> list[Effect]:
    """What page one words beside the focus: the first few named effects, and every kept column."""
    others = [effect for effect in report.effects if effect is not focus(report)]
    first = [effect.column for effect in others if effect.named][: MOST_FINDINGS - bool(focus(report))]
    return [upwards(effect, report) for effect in others if effect.column in (*first, *forced(report))]


def upwards(effect: Effect, report: Results) -> Effect:
    """A pair such as High and Low reads from low to high, though its reference is the first by code point."""
    spec = report.data.specs[effect.column]
    asked = effect.column in (*report.settings.reference, report.settings.focus)
    if asked or effect.by or not spec.ranked or spec.order != [effect.end, effect.start]:
        return effect

    def back(size: float | None) -> float | None:
        return size and (-100 * size / max(100 + size, 1e-9) if effect.unit == "percent" else -size)

    sizes = {"estimate": back(effect.estimate), "low": back(effect.high), "high": back(effect.low)}
    return msgspec.structs.replace(effect, start=effect.end, end=effect.start, **sizes)


def clear(difference: Effect | Difference | Subgroup) -> bool:
    """Whether its interval leaves no doubt of its direction."""
    low, high = difference.low, difference.high
    return low is not None and high is not None and (low > 0 or high < 0)


def is_switch(effect: Effect, report: Results) -> bool:
    """Whether its column is only off or on, and so is spoken of as "without" and "with"."""
    ends = tuple(shown_value(value, effect.column, report).lower() for value in (effect.start, effect.end))
    return ends in SWITCHES and len(effect.levels or report.data.specs[effect.column].levels) == 2


def subgroups(effect: Effect) -> list[Subgroup]:
    """Those of the first column that the effect depends on; of more than three, the two extremes."""
    known = [g for g in effect.by if g.column == effect.by[0].column and None not in (g.low, g.high)]
    ranked = sorted(known, key=lambda group: group.estimate or 0.0)
    return known if len(known) <= 3 else [ranked[-1], ranked[0]]


def holds_for_most(effect: Effect, groups: list[Subgroup]) -> bool:
    """Whether the average is nearly one subgroup's, so that the others are few rows, and none opposes it."""
    average = effect.estimate
    if not average or not clear(effect):
        return False
    shares = [((group.estimate or 0.0) / average, clear(group)) for group in groups]
    opposed = any(share < 0 and is_clear for share, is_clear in shares)
    return not opposed and any(abs(share - 1) < NEARLY and is_clear for share, is_clear in shares)


def partners(report: Results, column: str) -> list[str]:
    """The columns by which the model multiplies this one."""
    products = [[factor.column for factor in factors] for factors in report.explained.equation.columns]
    return list(dict.fromkeys(o for product in products if column in product for o in product if o != column))


def jointly_read(model: Model, report: Results) -> set[str]:
    """The terms whose single coefficients mean little: a curve's pieces, and the line under them."""
    factors = [factor for product in model.equation.columns for factor in product]
    forms = Counter(column for column, _ in {(f.column, f.transform) for f in factors if f.kind == "value"})
    bent = {f.column for f in factors if f.power > 1 or f.kind in CURVED or forms[f.column] > 1}
    return {term for term in model.terms if bent and bent.intersection(columns_of([term], report))}


def agreeing(searches: Mapping[str, Search]) -> list[list[str]]:
    """The searches that chose the same terms, smallest model first."""
    groups: dict[frozenset[str], list[str]] = {}
    for name, search in searches.items():
        groups.setdefault(frozenset(search.terms), []).append(name)
    return [groups[terms] for terms in sorted(groups, key=len)]


def same_route(searches: Mapping[str, Search]) -> list[list[str]]:
    """The stepwise searches that made the same moves in the same order."""
    groups: dict[tuple[object, ...], list[str]] = {}
    for name, search in searches.items():
        if search.exact is None:
            moves = [(step.action, step.term) for step in search.steps]
            groups.setdefault((len(search.terms), *moves), []).append(name)
    return list(groups.values())


def largest(coefficients: Mapping[str, Coefficient], most: int) -> list[str]:
    """The keys of at most `most` coefficients, those largest when standardised, in their own order."""

    def size(key: str) -> float:
        coefficient = coefficients[key]
        return float("inf") if coefficient.term is None else abs(coefficient.standardized or 0.0)

    kept = set(sorted(coefficients, key=size, reverse=True)[:most])
    return [key for key in coefficients if key in kept]


def richer(report: Results) -> str | None:
    """The best model that has terms which the plain searches could not choose."""
    for name, *_ in candidate_rows(report):
        if not set(report.candidates[name].terms) <= set(report.terms):
            return name
    return None


def by_agreement(report: Results) -> tuple[list[str], list[str], list[str]]:
    """The terms that all searches chose, that some chose (most votes first), and that none chose."""
    votes = Counter(term for search in report.searches.values() for term in search.terms)
    ranked = sorted(report.terms, key=lambda term: (-votes[term], -report.stability.get(term, 0.0)))
    return (
        [term for term in ranked if votes[term] == len(report.searches)],
        [term for term in ranked if 0 < votes[term] < len(report.searches)],
        [term for term in ranked if not votes[term]],
    )


def best_few(report: Results, most: int) -> list[Subset | Search]:
    """By BIC. Where terms differ in width, a search can beat the closest fit of its size."""
    models: list[Subset | Search] = [*report.searches.values(), *report.best_by_size]
    distinct = {frozenset(model.terms): model for model in models if model.bic is not None}
    return sorted(distinct.values(), key=lambda model: model.bic or 0.0)[:most]


def shared_terms(subsets: Sequence[Subset | Search]) -> list[str]:
    return [term for term in subsets[0].terms if all(term in subset.terms for subset in subsets)]


def candidate_rows(report: Results) -> list[list[str]]:
    """Lowest held-out error first. Searches that reached the same terms are one model, and share a row.

    The first name of a row is the one whose figures stand for it.
    """

    def error(name: str) -> float:
        held_out = report.candidates[name].cv.get(report.traits.metric)
        return inf if held_out is None else held_out

    leading = (report.recommended, report.model.name, report.validation.best)
    rows: dict[object, list[str]] = {}
    for name in dict.fromkeys([*leading, *sorted(report.candidates, key=error)]):
        same = frozenset(report.candidates[name].terms) if name in report.searches else name
        rows.setdefault(same, []).append(name)
    return sorted(rows.values(), key=lambda names: error(names[0]))


def strongest(columns: Sequence[ColumnProfile], most: int) -> list[ColumnProfile]:
    """The columns that explain most on their own, in the table's order."""
    kept = {column.name for column in sorted(columns, key=lambda column: -(column.r2 or 0.0))[:most]}
    return [column for column in columns if column.name in kept]


def commonest(levels: Sequence[str], counts: Sequence[int]) -> list[tuple[str, int]]:
    return Counter(dict(zip(levels, counts, strict=False))).most_common(4)


def heaviest(loadings: Mapping[str, Sequence[float | None]], most: int) -> list[tuple[str, float]]:
    """The columns with the largest loadings on the first component."""
    first = [(column, values[0]) for column, values in loadings.items() if values and values[0] is not None]
    return sorted(first, key=lambda pair: -abs(pair[1]))[:most]


def plot_rows(names: Sequence[str], sizes: Mapping[str, tuple[float, float]]) -> list[list[str]]:
    """Those of `names` that the report has, as many to a row as fit."""
    rows: list[list[str]] = []
    for name in filter(sizes.__contains__, names):
        if rows and sum(sizes[other][0] for other in [*rows[-1], name]) <= TEXT_WIDTH:
            rows[-1].append(name)
        else:
            rows.append([name])
    return rows


def command(report: Results) -> str:
    """The shell command that repeats the run."""
    settings = msgspec.structs.replace(report.settings, notes=None, title=None, author=None)
    words = ["regreport", "build", report.data.source]
    for name, default in msgspec.structs.asdict(Settings()).items():
        value, option = getattr(settings, name), "--" + name.replace("_", "-")
        if isinstance(value, dict):
            for column, entry in value.items():
                words += [option, f"{_quoted(column, '=')}={_spelled(entry)}"]
        elif value != default or name == "seed":
            words += [option] if value is True else [option, _spelled(value)]
    return shlex.join(words)


def _spelled(value: object) -> str:
    return ",".join(_quoted(item, ",") for item in value) if isinstance(value, tuple) else str(value)


def _quoted(item: str, separator: str) -> str:
    return '"' + item.replace('"', '""') + '"' if separator in item or '"' in item else item
