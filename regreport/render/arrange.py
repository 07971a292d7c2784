"""Grouping and ordering for the templates. Nothing here computes a statistic or writes a sentence."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec

from regreport.report.comparison import Candidate
from regreport.report.model import Coefficient, Effect
from regreport.report.plots import Panel
from regreport.report.profile import ColumnProfile
from regreport.report.results import Results
from regreport.report.selection import Search, Subset
from regreport.settings import Settings

TEXT_WIDTH = 6.75  # inches, with a little slack for rounding
LEAST_STABILITY = 1 / 3  # a term that resampling picks less often is not put into words on page one


def firm_effects(report: Results) -> list[Effect]:
    """The effects that a sentence may claim: the direction is clear, and the term is not a search's fluke."""
    return [
        effect
        for effect in report.explained.effects
        if effect.estimate is not None and effect.low is not None and effect.high is not None
        if effect.low > 0 or effect.high < 0
        if report.explained.name == "all_in"
        or max(report.stability.get(term, 0.0) for term in [effect.column, *effect.terms]) >= LEAST_STABILITY
    ]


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


def by_outcome(coefficients: Mapping[str, Coefficient]) -> list[tuple[str | None, list[Coefficient]]]:
    groups: dict[str | None, list[Coefficient]] = {}
    for coefficient in coefficients.values():
        groups.setdefault(coefficient.outcome, []).append(coefficient)
    return list(groups.items())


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


def ranked(candidates: Mapping[str, Candidate], error: str) -> list[str]:
    """Lowest held-out error first; a candidate that has none comes last."""
    errors = {name: candidate.cv.get(error) for name, candidate in candidates.items()}
    return sorted(errors, key=lambda name: (errors[name] is None, errors[name] or 0.0))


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


def sampled(report: Results, plot: str) -> bool:
    """Whether a plot shows only some of the rows."""
    result = report.classification
    if result and (plane := {"boundary": result.boundary, "discriminant": result.discriminant}.get(plot)):
        return len(plane.x) < report.data.rows_used
    checks = report.checks.values()
    by_plot: dict[str, Sequence[Panel | None]] = {
        "line": [report.explained.line],
        "observed": [report.explained.observed],
        "columns": [column.panel for column in report.profile.columns],
        "residuals_predictors": [panel for check in checks for panel in check.panels],
    }
    panels = by_plot.get(plot) or [check.plots.get(plot) for check in checks]
    return any(panel.sampled and panel.x for panel in panels if panel)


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
    for field in msgspec.structs.fields(Settings):
        value = getattr(settings, field.name)
        if value != field.default or field.name == "seed":
            words.append("--" + field.name.replace("_", "-"))
            if isinstance(value, tuple):
                words.append(",".join(map(_listed, value)))
            elif value is not True:
                words.append(str(value))
    return shlex.join(words)


def _listed(item: str) -> str:
    return '"' + item.replace('"', '""') + '"' if "," in item or '"' in item else item
