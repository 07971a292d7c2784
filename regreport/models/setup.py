"""From a plan to the cv that candidates are fitted on."""

import numpy as np

from regreport.design.dataset import Dataset
from regreport.design.plan import Plan
from regreport.design.row_sample import sample_rows
from regreport.models.cross_validation import CrossValidation
from regreport.sampling.folds import make_folds
from regreport.sampling.resampler import Resampler, Response
from regreport.sampling.samples import Samples
from regreport.sampling.units import make_units
from regreport.search.space import Space
from regreport.settings import Settings

SKEWED = 0.5
WIDE = 100  # parameters, past which five folds stand in for ten


def responses(data: Dataset, settings: Settings) -> tuple[Response, ...]:
    """The numeric target, and its log if it is positive and skewed or if the user asks for it."""
    if data.summary.family != "linear":
        return ()
    target = data.target.values
    plain = Response(float(target.mean()), float(target.std()), log=False)
    skew = (plain.of(target[sample_rows(len(target), 100_000)]) ** 3).mean()
    if target.min() <= 0 or (skew < SKEWED and not (settings.model or "").startswith("log_")):
        return (plain,)
    logs = np.log(target)
    return plain, Response(float(logs.mean()), float(logs.std()), log=True)


def cross_validation(plan: Plan, settings: Settings) -> CrossValidation:
    data, design = plan.data, plan.design
    rng = np.random.default_rng([settings.seed, 0])
    linear = data.summary.family == "linear"
    outputs = 1 if linear else len(data.summary.classes) - 1
    units = make_units(data, outputs * design.width, rng)
    table = Resampler(data, design, plan.plain.width, units, responses(data, settings))

    cheap = linear and plan.plain.width <= WIDE
    count = settings.folds or (10 if cheap and units.scheme != "time" else 5)
    repeats = (
        1 if outputs * plan.plain.width > WIDE else 3 if len(data) <= 60 else 2 if len(data) <= 250 else 1
    )
    folds = make_folds(units, count, repeats, rng)
    space = Space(design.owner, design.needs, plan.keep, np.ones(len(design.terms), dtype=bool))
    return CrossValidation(
        Samples(table, folds.training, settings, space), Samples(table, folds.testing, settings, space), folds
    )
