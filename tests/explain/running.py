"""Two ways to get a table's claims: from a whole report, or from `explain` alone, which is far quicker."""

from typing import NamedTuple

import regreport
from regreport.design.encode import main_effects
from regreport.design.plan import make_plan
from regreport.design.terms import Part, Term
from regreport.explain import explain
from regreport.families import family_of
from regreport.prepare.pipeline import prepare
from regreport.settings import Settings


class Claims(NamedTuple):
    effects: list
    explanation: object

    @property
    def named(self):
        return [effect.column for effect in self.effects if effect.named]

    def of(self, column):
        (effect, *_) = (e for e in self.effects if column == e.column or column in e.moves_with)
        return effect

    def covers(self, column, slope):
        """Whether the interval holds `slope` per unit; for two labels, the later less the earlier."""
        effect = self.of(column)
        span = 1 if isinstance(effect.end, str) else effect.end - effect.start
        return effect.unit == "target" and effect.low <= slope * span <= effect.high

    def holds(self, column, value):
        return self.of(column).low <= value <= self.of(column).high


def term(*parts):
    return Term(tuple(Part(part) if isinstance(part, str) else part for part in parts))


def planned(table, **options):
    """The target is the last column, unless the options say otherwise."""
    settings = Settings(**({} if "formula" in options else {"target": table.columns[-1]}) | options)
    data, terms = prepare(table, settings)
    outputs = family_of(data.summary).outputs
    return make_plan(data, terms or main_effects(data.columns), settings, outputs), settings


def explained(table, shapes=(), log_target=False, **options):
    """`shapes` and `log_target` stand for what the search would have found."""
    plan, settings = planned(table, **options)
    return Claims(*explain(plan.data, plan.plain, shapes, log_target, settings))


def reported(table, shapes=(), log_target=False, **options):
    """The search finds its own shapes."""
    report = regreport.build(table, target=table.columns[-1], **options)
    return Claims(report.effects, report.explanation)
