"""Which candidates a run has."""

from collections.abc import Callable
from functools import partial

from regreport.models import components, searched, shrinkage
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.descent import gradient_descent
from regreport.models.discriminant import lda
from regreport.models.one_vs_rest import one_vs_rest
from regreport.models.polynomial import polynomial
from regreport.sampling.resampler import Resampler
from regreport.search.searcher import search_names
from regreport.settings import Settings

CURVED = ("polynomial", "log_polynomial")
TUNED = (*CURVED, "ridge", "lasso", "pcr", "pls")


def catalogue(table: Resampler, settings: Settings) -> dict[str, Callable[[CrossValidation], FoldFits]]:
    family, with_log = table.data.summary.family, len(table.responses) > 1
    descend = settings.gradient_descent or settings.model == "gradient_descent"
    descend = descend or bool(settings.learning_rate or settings.dropout or settings.noise)
    entries: list[tuple[str, Callable[[CrossValidation], FoldFits], bool]] = [
        ("intercept_only", searched.intercept_only, True),
        ("all_in", searched.all_in, True),
        *((name, partial(searched.searched, name), True) for name in search_names(family == "linear")),
        ("bidirectional_ebic", searched.extended_bic, table.sparse_criterion == "ebic"),
        ("polynomial", polynomial, True),
        ("log_target", searched.log_target, with_log),
        ("log_polynomial", partial(polynomial, response=1), with_log),
        ("ridge", shrinkage.ridge, True),
        ("lasso", shrinkage.lasso, True),
        ("pcr", components.pcr, True),
        ("pls", components.pls, True),
        ("lda", lda, family != "linear"),
        ("one_vs_rest", one_vs_rest, family == "multinomial"),
        ("gradient_descent", gradient_descent, descend),
    ]
    return {name: fit for name, fit, applies in entries if applies}
