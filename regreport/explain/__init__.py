"""What goes with the target: the claims of page one, from a model that no search chose."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.design.terms import Term
from regreport.explain.averages import Scale
from regreport.explain.claims import claims
from regreport.explain.models import VERY_COSTLY, Models
from regreport.explain.outliers import absurd_rows, decided, without
from regreport.families import family_of, under
from regreport.report.effects import Effect, Explanation
from regreport.settings import Settings


def explain(
    data: Dataset, plain_design: Design, shapes: Sequence[Term], log_target: bool, settings: Settings
) -> tuple[list[Effect], Explanation]:
    """`shapes` and `log_target` are those of the best ordinary candidate on the whole table."""
    data, scale = _as_asked(data, log_target, settings)
    models = Models(data, plain_design, shapes, scale, settings)
    effects, explanation = claims(models, settings)
    if not effects:
        return effects, explanation
    leading = models.subject([effects[0].column, *effects[0].moves_with])
    if len(data) * leading.averages.coefficients.size**2 > VERY_COSTLY:  # a second round would take minutes
        return effects, explanation
    absurd = absurd_rows(data, models.terms, leading.averages)
    if not len(absurd):
        return effects, explanation
    others, how = claims(Models(without(data, absurd), plain_design, shapes, scale, settings), settings)
    set_aside = decided(effects, others, data.row_numbers[absurd])
    if set_aside is None or not {effect.column for effect in others}.issuperset(models.kept):
        return effects, explanation
    return others, replace(how, set_aside=set_aside)


def _as_asked(data: Dataset, log_target: bool, settings: Settings) -> tuple[Dataset, Scale]:
    """Whoever asks whether a treatment raised earnings asks about their mean, not their typical value.

    So where only the search logged the target, its shapes go into a model of the mean's log instead.
    """
    summary, traits = data.summary, family_of(data.summary).traits
    if summary.logged or (log_target and not summary.kept):
        return data, Scale("percent", log_target=True)
    searched = log_target or (traits.ratio == "mean" and settings.family is None)
    if not searched or not summary.kept:
        return data, Scale(traits.unit)
    asked = data.columns.get(summary.kept[0])
    of_groups = asked is not None and (bool(asked.levels) or len(np.unique(asked.values)) == 2)
    return under(data, "gamma"), Scale("target", exponentiate=True) if of_groups else Scale("percent")
