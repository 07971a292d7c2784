"""Which model estimates each column's effect. Most tables need only one."""

from collections.abc import Sequence

import numpy as np

from regreport.design.dataset import Dataset, only
from regreport.design.matrix import Design
from regreport.design.terms import Part, Term, merged
from regreport.explain.arithmetic import IDENTITY
from regreport.explain.averages import Averages, Scale
from regreport.explain.estimation import adjust
from regreport.explain.evidence import Evidence, is_plain
from regreport.explain.impute import Imputer, imputable
from regreport.explain.rows import canonical_order, cases, gaps
from regreport.explain.screen import Screen
from regreport.explain.selection import DoubleSelection, is_crowded
from regreport.explain.structure import Comparison, Structure
from regreport.explain.subject import Subject
from regreport.explain.twins import Twins
from regreport.families import family_of
from regreport.settings import Settings

MIN_IMPUTATIONS, MAX_IMPUTATIONS = 5, 40
IMPUTATION_WORK = 3e8  # in rows times parameters squared, over all the fits
# Few imputations widen the intervals, through their degrees of freedom, and leave them valid.
VERY_COSTLY, FEWEST_IMPUTATIONS = 5e9, 3
FIT_OVERHEAD = 3e6  # what the smallest fit costs, in the same unit
DRAW_WORK = 1000  # and what one column's imputation costs for each row


class Models:
    def __init__(
        self, data: Dataset, plain: Design, shapes: Sequence[Term], scale: Scale, settings: Settings
    ) -> None:
        self.data, self.scale, self._seed = data, scale, settings.seed
        self.as_written = bool(settings.formula)
        self.structure = Structure(data, self.as_written)
        self.screen = Screen(data, list(dict.fromkeys(p.column for term in plain.terms for p in term.parts)))
        self.order = canonical_order(data, self.screen.by_strength)
        self.kept = [name for name in data.summary.kept if name in self.screen.place]
        self._from_reference = {*self.kept, *settings.reference, *settings.order}
        self.terms = list(plain.terms) if self.as_written else self._shaped(plain.terms, shapes)
        width = plain.width + sum(map(self._width, set(self.terms) - set(plain.terms)))
        crowded = width + 2 > cases(data) if self.as_written else is_crowded(data, width)
        shaped = self.screen.in_order(
            {p.column for term in self.terms if not is_plain(term) for p in term.parts}
        )
        self.selection = (
            DoubleSelection(self.screen, list(dict.fromkeys([*self.kept, *shaped]))) if crowded else None
        )
        examined = self.selection.examined() if self.selection else self.screen.by_strength
        self._fitted: dict[tuple[frozenset[str], Comparison], tuple[Averages, Evidence]] = {}
        self._columns: dict[tuple[str, ...], frozenset[str]] = {}
        self.twins = Twins(self.screen, self.structure)
        self.sets = self.twins.sets(examined, self.kept)
        # A twin that other columns spell out adds nothing but rounding and typing errors, to any model.
        spelled_out = (
            self.twins.arithmetic.giving_away(members[0], self.sets, IDENTITY) for members in self.sets
        )
        self._redundant = set() if self.as_written else set[str]().union(*spelled_out)
        self.imputed, self._tables = self._completed()

    def _shaped(self, plain: Sequence[Term], shapes: Sequence[Term]) -> list[Term]:
        """Every column, in the shapes that validated. One found only as its log is not also a line."""
        found = {part for term in shapes for part in term.parts}
        lines = {part.line for part in found}
        logged = {part.column for part in lines if Part(part.column) not in lines}
        straight = [term for term in plain if term.parts[0].column not in logged]
        lower = [Term((part,)) for term in shapes if len(term.parts) > 1 for part in term.parts]
        terms = merged(straight, lower, shapes)
        terms += self.structure.seasons(terms)
        # Of two aliased terms the later one goes, and the file's order must not decide which that is.
        rank = {
            name: place for place, name in enumerate(dict.fromkeys([*self.kept, *self.screen.by_strength]))
        }
        return sorted(
            terms,
            key=lambda term: (
                not is_plain(term),
                len(term.parts),
                term.degree,
                sorted(rank[p.column] for p in term.parts),
            ),
        )

    def _width(self, term: Term) -> int:
        """Roughly: enough to tell whether the model is crowded."""

        def width(part: Part) -> int:
            if part.basis == "value":
                return self.screen.width([part.column])
            return 8 if part.shape in ("labels", "season") else max(len(part.knots) - 2, 1)

        return int(np.prod([width(part) for part in term.parts]))

    def _columns_for(self, members: Sequence[str]) -> frozenset[str]:
        key = tuple(members)
        if key not in self._columns:
            columns = self.selection.columns_for(members) if self.selection else self.screen.names
            freed = set() if self.as_written else self.twins.arithmetic.giving_away(members[0], self.sets)
            self._columns[key] = frozenset(columns) - (freed - set(members) | self._redundant - {members[0]})
        return self._columns[key]

    def _completed(self) -> tuple[list[str], list[Dataset]]:
        """The columns whose gaps are imputed, and the completed tables."""
        data, screen = self.data, self.screen
        models = {
            (self._columns_for(members), self.structure.comparison(members[0])) for members in self.sets
        }
        used = screen.in_order({name for columns, _ in models for name in columns})
        imputed = imputable(data, used)
        if not imputed:
            return imputed, [data]
        rows, outputs = data.summary.rows_used, family_of(data.summary).outputs
        work = sum(FIT_OVERHEAD + rows * (outputs * screen.width(columns)) ** 2 for columns, _ in models)
        work += len(imputed) * (FIT_OVERHEAD + DRAW_WORK * rows)
        incomplete = np.any([gaps(data, name) for name in imputed], axis=0).mean()
        # About one for each percent of incomplete rows (White, Royston and Wood 2011).
        count = int(np.clip(min(100 * incomplete, IMPUTATION_WORK / work), MIN_IMPUTATIONS, MAX_IMPUTATIONS))
        count = count if work < VERY_COSTLY else FEWEST_IMPUTATIONS
        imputer = Imputer(data, used, self.terms, screen, self.scale.log_target, self.structure.series)
        return imputed, list(imputer.completions(imputed, count, self._seed))

    @property
    def selects(self) -> bool:
        """Whether double selection left any column out of any model."""
        return bool(self.selection) and any(
            len(held) < len(self.screen.names) for held in self._columns.values()
        )

    @property
    def imputations(self) -> int:
        return len(self._tables) if self.imputed else 0

    def subject(self, members: Sequence[str]) -> Subject:
        """Raises CannotRun if the rows are too few for its model."""
        key = columns, comparison = self._columns_for(members), self.structure.comparison(members[0])
        if key not in self._fitted:
            terms = [term for term in self.terms if all(part.column in columns for part in term.parts)]
            tables = self._tables if columns & set(self.imputed) else self._tables[:1]
            model = adjust(
                (only(table, self.screen.in_order(columns)) for table in tables),
                terms,
                self.scale.log_target,
                self.structure,
                comparison,
            )
            self._fitted[key] = Averages(model, self.scale, self.order), Evidence(model)
        return Subject(members, self.data, *self._fitted[key], self.sets, members[0] in self._from_reference)
