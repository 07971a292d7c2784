"""The model that a report shows in detail, fitted with full precision."""

from dataclasses import dataclass

from regreport.arrays import Floats
from regreport.design.plan import Plan
from regreport.families import under
from regreport.inference.classification import classification
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.inference.model import ordinary_model, penalised_model
from regreport.parallel import in_background
from regreport.report.classification import Classification
from regreport.report.model import Model
from regreport.validation.compare import Comparison
from regreport.validation.predictions import held_out_predictions


@dataclass(frozen=True)
class Shown:
    model: Model
    explained: Model  # `model`, or the ordinary model that stands beside a penalised one
    fitted: FinalFit  # of `explained`
    all_in: FinalFit | None  # on the same scale
    held_out: Floats | None = None  # `explained`'s class probabilities
    classification: Classification | None = None  # of `model`


def show(plan: Plan, compared: Comparison) -> Shown:
    cv, whole, fits = compared.cv, compared.cv.whole, compared.fits
    name, ordinary = compared.shown, fits[compared.explained]
    log, design, data = ordinary.log_target, ordinary.chosen_design, under(plan.data, ordinary.family.name)
    refit_all_in = "all_in" in fits and design != plan.plain
    everything = in_background(lambda: fit(data, plan.plain, log), refit_all_in and whole.table.units.blocked)
    fitted = fit(data, design, log)
    all_in = everything() if refit_all_in else fitted if "all_in" in fits else None

    # Cp compares a model with the one that holds it.
    variance = all_in.scale if all_in and set(design.terms) <= set(plan.plain.terms) else None
    model = explained = ordinary_model(compared.explained, ordinary, fitted, whole, plan.plain, variance)
    if name != compared.explained:
        model = penalised_model(name, fits[name], cv, compared.candidates[name], plan.plain, explained)
    if not fitted.family.classes:
        return Shown(model, explained, fitted, all_in)
    held_out = held_out_predictions(cv, [ordinary] * cv.folds.count)
    own = held_out if model is explained else held_out_predictions(cv, [fits[name]] * cv.folds.count)
    decisions = classification(cv, own, compared.candidates[name].cv, model.equation, "lda" in fits)
    return Shown(model, explained, fitted, all_in, held_out, decisions)
