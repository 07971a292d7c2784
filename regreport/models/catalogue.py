"""Which candidates a run has."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial

from regreport.design.plan import Plan
from regreport.errors import CannotRun, RegreportError
from regreport.models import components, searched, shrinkage
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.descent import gradient_descent
from regreport.models.discriminant import lda
from regreport.models.log_link import log_link
from regreport.models.one_vs_rest import one_vs_rest
from regreport.models.polynomial import polynomial
from regreport.models.shapes.candidates import Shapes
from regreport.parallel import in_background
from regreport.sampling.resampler import Resampler
from regreport.search.searcher import search_names
from regreport.settings import Settings

CURVED = ("polynomial", "log_polynomial")
LOGGED = ("log_shaped", "log_polynomial", "log_target")  # the first that ran lends log_link its terms
ONE_OF_EACH = ("intercept_only", "forward_bic", "ridge", "additive")
COSTLY = 5e8  # rows * parameters ** 2
TUNED = (*CURVED, "additive", "log_additive", "ridge", "lasso", "pcr", "pls", "one_vs_rest")


def catalogue(table: Resampler, settings: Settings) -> dict[str, Callable[[CrossValidation], FoldFits]]:
    family, with_log = table.family, len(table.responses) > 1
    descend = settings.gradient_descent or settings.model == "gradient_descent"
    descend = descend or bool(settings.learning_rate or settings.dropout or settings.noise)
    shapes = Shapes(table, settings)
    entries: list[tuple[str, Callable[[CrossValidation], FoldFits], bool]] = [
        ("intercept_only", searched.intercept_only, True),
        ("all_in", searched.all_in, True),
        *((name, partial(searched.searched, name), True) for name in search_names(family.least_squares)),
        ("bidirectional_ebic", searched.extended_bic, table.sparse_criterion == "ebic"),
        ("polynomial", polynomial, True),
        ("log_target", searched.log_target, with_log),
        ("log_polynomial", partial(polynomial, response=1), with_log),
        ("shaped", shapes.shaped, True),
        ("log_shaped", partial(shapes.shaped, response=1), with_log),
        ("additive", shapes.additive, True),
        ("log_additive", partial(shapes.additive, response=1), with_log),
        ("ridge", shrinkage.ridge, True),
        ("lasso", shrinkage.lasso, True),
        ("pcr", components.pcr, True),
        ("pls", components.pls, True),
        ("lda", lda, "lda" in family.candidates and not table.data.absorbed),
        ("one_vs_rest", one_vs_rest, "one_vs_rest" in family.candidates),
        ("gradient_descent", gradient_descent, descend),
    ]
    return {name: fit for name, fit, applies in entries if applies}


def fit_candidates(
    cv: CrossValidation, plan: Plan, settings: Settings, briefly: bool = False
) -> tuple[dict[str, FoldFits], dict[str, str]]:
    """`briefly` is for a second look, at which a costly table gets one candidate of each kind."""
    table = cv.samples.table
    entries = catalogue(table, settings)
    if (
        briefly
        and not table.family.least_squares
        and len(table.data) * (table.outputs * table.plain_width) ** 2 > COSTLY
    ):
        entries = {name: entries[name] for name in ONE_OF_EACH}
    names = [*entries, *["log_link"] * ("log_target" in entries and not plan.data.absorbed)]
    if settings.model is not None and settings.model not in names:
        close = get_close_matches(settings.model, names, 1)
        hint = f"Did you mean {close[0]}? " if close else ""
        if settings.model.startswith("log_"):
            hint = "A log model needs a numeric target above zero. "
        raise RegreportError(
            f"--model {settings.model!r} is not a candidate. {hint}Use one of: {', '.join(names)}."
        )

    def attempt(name: str) -> FoldFits | str:
        try:
            return plan.no_curves if name in CURVED and plan.no_curves else entries[name](cv)
        except CannotRun as refusal:
            return refusal.reason

    # The searches share their work, so they stay on one thread.
    tuned = [name for name in entries if name in TUNED]
    others = in_background(
        lambda: {name: attempt(name) for name in tuned},
        cv.samples.table.units.blocked or cv.samples.table.wide,
    )
    results = {name: attempt(name) for name in entries if name not in tuned} | others()
    if "log_link" in names:
        logged = next(fit for name in LOGGED if isinstance(fit := results.get(name), FoldFits))
        results["log_link"] = log_link(cv, logged)
    not_run = {name: reason for name in names if isinstance(reason := results[name], str)}
    if settings.model in not_run:
        cause = not_run[settings.model].replace("_", " ")
        raise RegreportError(
            f"--model {settings.model} cannot run on this table ({cause}). "
            "Leave the option out to see the candidates that can."
        )
    return {name: fit for name in names if isinstance(fit := results[name], FoldFits)}, not_run
