"""All candidates on the same folds, the noise test, and the recommendation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from regreport.arrays import Floats, Ints
from regreport.design.plan import Plan
from regreport.models.catalogue import fit_candidates
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.setup import cross_validation
from regreport.report.comparison import Candidate, NoiseTest, Validation
from regreport.settings import Settings
from regreport.validation.errors import Errors, measure, usual_miss
from regreport.validation.noise import LEVEL, noise_test
from regreport.validation.recommend import KINDS, Standings, clearly_lower, mean_and_se
from regreport.validation.scale import better_logged

CURVE_COST = 2  # curves and logs are about as hard to explain as this many more coefficients
VAST = 100.0  # the largest value over the smallest, past which squared error hears only the top rows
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
    told: str  # the ordinary candidate whose shapes and scale the effects use
    not_run: dict[str, str]


def compare(
    plan: Plan, settings: Settings, on_fitted: Callable[[], None] = lambda: None, briefly: bool = False
) -> Comparison:
    cv = cross_validation(plan, settings)
    fits, not_run = fit_candidates(cv, plan, settings, briefly)
    on_fitted()
    names = list(fits)
    errors = measure(cv, list(fits.values()))
    losses = errors.by_unit.mean(axis=1)
    ordinary = np.array([fit.kind in ("plain", "curved") for fit in fits.values()])
    distinct = ordinary | [fit.kind == "baseline" or fit.design is not plan.design for fit in fits.values()]
    rank = partial(
        Standings.of, distinct=distinct, independent=cv.samples.table.units.scheme in ("random", "stratified")
    )
    standings = rank(losses, errors.tested)
    parameters = np.array([_parameters(fit) for fit in fits.values()])
    on_logs = better_logged(cv, fits, parameters)
    simplicity = _simplicity(fits, parameters, standings.loss, plan.plain.names, on_logs is not None)

    noise = noise_test(cv.whole, predicts=standings.choose(simplicity) > 0)
    noise = replace(noise, shapes=_shapes_predict(fits, losses, errors.tested, plan))
    signal = noise.predicts and (noise.p_value <= LEVEL or noise.shapes)
    recommended = standings.choose(simplicity) if signal else 0
    informative = ordinary & [fit.selected.any() for fit in fits.values()]
    shown = settings.model or ("all_in" if settings.formula and "all_in" in fits else names[recommended])
    # The plain model beside a logged one is logged too, so that both speak in percent.
    logged = informative & [fit.link == "log" for fit in fits.values()] & fits[shown].log_target
    among = logged if logged.any() else informative if informative.any() else ordinary
    explained = names[standings.choose(simplicity, among)] if fits[shown].kind == "shrinkage" else shown
    told = explained
    if on_logs and not (settings.model or settings.formula):
        vast = plan.data.target.values.max() > VAST * plan.data.target.values.min()
        ties = fits[explained].link != "log" and standings.tied[names.index(on_logs)]
        told = on_logs if vast or ties else told

    # Choosing is selection too, so each fold is scored by the candidate chosen without its rows.
    testing = cv.folds.testing[: cv.folds.outer - 1]
    choices = np.zeros(len(testing), dtype=np.int64)
    for fold, held_out in enumerate(testing if signal else []):
        others = 1 - held_out
        choices[fold] = rank(losses * others, errors.tested * others).choose(simplicity)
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
        headline=errors.summary(errors.by_fold[choices, folds].sum(axis=0))
        | usual_miss(cv, [fits[names[c]] for c in choices]),
        headline_se=errors.family.metric_change(headline_se, headline),
        baseline=errors.summary(errors.by_fold[0].sum(axis=0))
        | usual_miss(cv, [fits[names[0]]] * len(choices)),
        clearly_beats_baseline=clearly_lower(chosen_losses, losses[0], errors.tested),
    )
    candidates = {
        name: _candidate(fit, index, int(parameters[index]), errors, standings)
        for index, (name, fit) in enumerate(fits.items())
    }
    own = candidates[shown]
    candidates[shown] = replace(own, cv=own.cv | usual_miss(cv, [fits[shown]] * len(choices)))
    return Comparison(
        cv, fits, candidates, validation, noise, signal, names[recommended], shown, explained, told, not_run
    )


def _parameters(fit: FoldFits) -> int:
    outputs, extras = fit.coefficients.shape[1], fit.extra.shape[1]
    if fit.kind == "shrinkage":
        return int(np.count_nonzero(fit.coefficients[0, :, 1:])) + outputs + extras
    widths = np.bincount(fit.design.owner[1:])[: len(fit.selected)]
    return int(1 + widths @ fit.selected) * outputs + extras


def _shapes_predict(fits: dict[str, FoldFits], losses: Floats, rows: Floats, plan: Plan) -> bool:
    """In time only a season counts: any two slow series bend together."""
    for index, fit in enumerate(fits.values()):
        if (
            fit.kind == "curved"
            and fit.design is not plan.design
            and fit.family == fits["intercept_only"].family
        ):
            own = [term for term in fit.chosen_design.terms if term not in plan.plain.terms]
            seasons = [term for term in own if any(part.shape == "season" for part in term.parts)]
            if (own if plan.data.times is None else seasons) and clearly_lower(
                losses[index], losses[0], rows
            ):
                return True
    return False


def _simplicity(
    fits: dict[str, FoldFits], parameters: Ints, loss: Floats, plain: list[str], on_logs: bool
) -> Ints:
    """Ranks: ordinary models by size, then the penalised ones. `on_logs` puts logged ones first."""
    straight = set(plain)

    def key(index: int) -> tuple[float, ...]:
        name, fit = list(fits.items())[index]
        bent = any(fit.design.names[term] not in straight for term in np.flatnonzero(fit.selected))
        curved = bent or fit.link != fits["intercept_only"].link
        preference = PREFERRED.index(name) if name in PREFERRED else len(PREFERRED)
        # Between a logged model and a log link of the same size, only their errors can choose.
        rival = float(loss[index]) if fit.link == "log" and curved else 0.0
        size = parameters[index] + CURVE_COST * curved
        penalised = fit.kind == "shrinkage"
        # Powers of several columns cancel within the data, and run away just outside it.
        powered = {
            p.column
            for term in np.flatnonzero(fit.selected)
            for p in fit.design.terms[term].parts
            if p.power > 1
        }
        return (
            len(powered) > 1,
            penalised,
            penalised and bent,
            not fit.selected.any(),
            on_logs and fit.link != "log",
            size,
            KINDS.index(fit.kind),
            preference,
            rival,
        )

    return np.argsort(sorted(range(len(fits)), key=key))


def _candidate(fit: FoldFits, index: int, parameters: int, errors: Errors, standings: Standings) -> Candidate:
    own, best = standings.loss[index], standings.loss[standings.best]
    return Candidate(
        terms=[fit.design.names[term] for term in np.flatnonzero(fit.selected)],
        parameters=parameters,
        kind=fit.kind,
        apparent=errors.summary(errors.apparent[index], held_out=False),
        cv=errors.summary(errors.by_fold[index].sum(axis=0)),
        cv_se=errors.family.metric_change(standings.se[index], own),
        behind=errors.family.metric_change(own - best, own, best),
        behind_se=errors.family.metric_change(standings.behind_se[index], own, best),
        tied=bool(standings.tied[index]),
        tuning=fit.tuning,
        descent=fit.descent,
    )
