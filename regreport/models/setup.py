"""From a plan to the cv that candidates are fitted on."""

import numpy as np

from regreport.design.plan import Plan
from regreport.errors import RegreportError
from regreport.families import family_of
from regreport.models.cross_validation import CrossValidation
from regreport.sampling.folds import make_folds
from regreport.sampling.resampler import Resampler
from regreport.sampling.samples import samples_of
from regreport.sampling.units import make_units
from regreport.settings import Settings

WIDE = 100  # parameters, past which five folds stand in for ten
LONG = 100_000  # rows, past which they also do with absorbed levels, which each fold estimates afresh


def cross_validation(plan: Plan, settings: Settings) -> CrossValidation:
    data, design = plan.data, plan.design
    rng = np.random.default_rng([settings.seed, 0])
    family = family_of(data.summary)
    outputs = family.outputs
    if data.absorbed and not family.absorbs:
        raise RegreportError(
            f"--absorb does not work with a {family.name} model. "
            "Name those columns with --categorical instead."
        )
    units = make_units(data, outputs * design.width, rng)
    table = Resampler(data, design, plan.plain.width, units, family, family.responses(data, settings.model))

    cheap = family.least_squares and plan.plain.width <= WIDE and not (data.absorbed and len(data) > LONG)
    count = settings.folds or (10 if cheap and units.scheme != "time" else 5)
    repeats = (
        1 if outputs * plan.plain.width > WIDE else 3 if len(data) <= 60 else 2 if len(data) <= 250 else 1
    )
    folds = make_folds(units, count, repeats, rng)
    training, testing = (
        samples_of(table, weights, settings, plan.keep) for weights in (folds.training, folds.testing)
    )
    return CrossValidation(training, testing, folds)
