"""All candidates on the same folds, the noise test, and the recommendation."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.plan import Plan
from regreport.errors import CannotRun, RegreportError
from regreport.models.catalogue import CURVED, TUNED, catalogue
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.setup import cross_validation
from regreport.parallel import in_background
from regreport.report.comparison import Candidate, NoiseTest, Validation
from regreport.settings import Settings
from regreport.validation.errors import Errors, measure
from regreport.validation.noise import LEVEL, noise_test
from regreport.validation.recommend import KINDS, Standings, clearly_lower, mean_and_se

CURVE_COST = 2  # curves and logs are about as hard to explain as this many more coefficients
# Where candidates are equally simple, the one named first here is recommended.
PREFERRED = (
    "all_in",
    "bidirectional_bic",
    "exhaustive_bic",
    "backward_bic",
    "forward_bic",
    "bidirectional_aic",
)


@dataclass(frozen=True)
class Comparison:
    cv: CrossValidation
    fits: dict[str, FoldFits]
    candidates: dict[str, Candidate]
    validation: Validation
    noise_test: NoiseTest
    signal: bool
    recommended: str
    shown: str  # the recommended candidate, or the one that the user named
    explained: str  # the same, or for a penalised one the best candidate that has ordinary tests
    not_run: dict[str, str]


def compare(plan: Plan, settings: Settings, on_fitted: Callable[[], None] = lambda: None) -> Comparison:
    cv = cross_validation(plan, settings)
    fits, not_run = _fit_candidates(cv, plan, settings)
    on_fitted()
    names = list(fits)
    errors = measure(cv, list(fits.values()))
    losses = errors.by_unit.mean(axis=1)
    ordinary = np.array([fit.kind in ("plain", "curved") for fit in fits.values()])
    standings = Standings.of(losses, errors.tested, ordinary)
    parameters = np.array([_parameters(cv, fit) for fit in fits.values()])
    simplicity = _simplicity(fits, parameters, len(plan.plain.terms))

    noise = noise_test(cv.whole, predicts=standings.choose(simplicity) > 0)
    signal = noise.predicts and noise.p_value <= LEVEL
    recommended = standings.choose(simplicity) if signal else 0
    informative = ordinary & [fit.inside.any() for fit in fits.values()]
    interpretable = standings.choose(simplicity, informative if informative.any() else ordinary)
    shown = settings.model or names[recommended]
    explained = names[interpretable] if fits[shown].kind == "shrinkage" else shown

    # Choosing is selection too, so each fold is scored by the candidate chosen without its rows.
    testing = cv.folds.testing[: cv.folds.finals - 1]
    choices = np.zeros(len(testing), dtype=np.int64)
    for fold, held_out in enumerate(testing if signal else []):
        others = 1 - held_out
        choices[fold] = Standings.of(losses * others, errors.tested * others, ordinary).choose(simplicity)
    folds = np.arange(len(testing))
    chosen_losses = (errors.by_unit[choices, folds // cv.folds.count] * testing).sum(
        axis=0
    ) / cv.folds.repeats
    headline, headline_se = mean_and_se(chosen_losses, errors.tested)

    units = cv.samples.table.units
    validation = Validation(
        scheme=units.scheme,
        folds=cv.folds.count,
        repeats=cv.folds.repeats,
        blocks=len(units) if units.blocked else None,
        approximate_search=cv.samples.approximate,
        best=names[standings.best],
        why="no_signal" if not signal else "best" if recommended == standings.best else "simplest_tied",
        headline=errors.summary(errors.by_fold[choices, folds].sum(axis=0)),
        headline_se=_on_error_scale(errors, headline_se, headline),
        baseline=errors.summary(errors.by_fold[0].sum(axis=0)),
        clearly_beats_baseline=clearly_lower(chosen_losses, losses[0], errors.tested),
    )
    candidates = {
        name: _candidate(plan, fit, index, int(parameters[index]), errors, standings)
        for index, (name, fit) in enumerate(fits.items())
    }
    return Comparison(
        cv, fits, candidates, validation, noise, signal, names[recommended], shown, explained, not_run
    )


def _fit_candidates(
    cv: CrossValidation, plan: Plan, settings: Settings
) -> tuple[dict[str, FoldFits], dict[str, str]]:
    entries = catalogue(cv.samples.table, settings)
    if settings.model is not None and settings.model not in entries:
        close = get_close_matches(settings.model, entries, 1)
        hint = f"Did you mean {close[0]}? " if close else ""
        if settings.model.startswith("log_"):
            hint = "A log model needs a numeric target above zero. "
        raise RegreportError(
            f"--model {settings.model!r} is not a candidate. {hint}Use one of: {', '.join(entries)}."
        )

    def attempt(name: str) -> FoldFits | str:
        try:
            return plan.no_curves if name in CURVED and plan.no_curves else entries[name](cv)
        except CannotRun as refusal:
            return refusal.reason

    # The searches share their work, so they stay on one thread.
    tuned = [name for name in entries if name in TUNED]
    others = in_background(lambda: {name: attempt(name) for name in tuned}, cv.samples.table.units.blocked)
    results = {name: attempt(name) for name in entries if name not in tuned} | others()
    not_run = {name: reason for name in entries if isinstance(reason := results[name], str)}
    if settings.model in not_run:
        cause = not_run[settings.model].replace("_", " ")
        raise RegreportError(
            f"--model {settings.model} cannot run on this table ({cause}). "
            "Leave the option out to see the candidates that can."
        )
    return {name: fit for name in entries if isinstance(fit := results[name], FoldFits)}, not_run


def _parameters(cv: CrossValidation, fit: FoldFits) -> int:
    widths = cv.samples.full_space.widths[: len(fit.inside)]
    if fit.kind == "shrinkage":
        return int(np.count_nonzero(fit.weights[0, :, 1:])) + fit.weights.shape[1]
    return int(1 + widths @ fit.inside) * cv.outputs


def _simplicity(fits: dict[str, FoldFits], parameters: Ints, plain_terms: int) -> Ints:
    """Ranks: models with ordinary tests by size, then the penalised ones."""

    def key(index: int) -> tuple[bool, bool, int, int, int]:
        name, fit = list(fits.items())[index]
        size = parameters[index] + CURVE_COST * (fit.link == "log" or bool(fit.inside[plain_terms:].any()))
        preference = PREFERRED.index(name) if name in PREFERRED else len(PREFERRED)
        return fit.kind == "shrinkage", not fit.inside.any(), size, KINDS.index(fit.kind), preference

    return np.argsort(sorted(range(len(fits)), key=key))


def _on_error_scale(errors: Errors, change: Floats, *losses: Floats) -> float:
    """A change in mean squared error near `losses`, as a change in RMSE. Log loss needs no conversion."""
    if errors.variances is None:
        return float(change)
    return float(change / max(2 * np.sqrt(losses).mean(), 1e-300))


def _candidate(
    plan: Plan, fit: FoldFits, index: int, parameters: int, errors: Errors, standings: Standings
) -> Candidate:
    own, best = standings.loss[index], standings.loss[standings.best]
    return Candidate(
        terms=[plan.design.names[term] for term in np.flatnonzero(fit.inside)],
        parameters=parameters,
        kind=fit.kind,
        apparent=errors.summary(errors.apparent[index], held_out=False),
        cv=errors.summary(errors.by_fold[index].sum(axis=0)),
        cv_se=_on_error_scale(errors, standings.se[index], own),
        behind=_on_error_scale(errors, own - best, own, best),
        behind_se=_on_error_scale(errors, standings.behind_se[index], own, best),
        tied=bool(standings.tied[index]),
        tuning=fit.tuning,
        descent=fit.descent,
    )
