"""A batch of rows as resampling sees it: centred, scaled, and free of absorbed levels."""

from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Floats
from regreport.design.absorb import Levels, Within, absorbed_df, matrix_of, within_of
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.families.family import Family, Observed, Response
from regreport.solvers.fixed_effects import FixedEffects, fit_fixed_effects


@dataclass(frozen=True)
class Working:
    """It holds no rows, so a pass over the table can take it to wherever they are."""

    design: Design
    family: Family
    responses: tuple[Response, ...]
    # Searches take the sum of the weights for the number of rows. Unequal sampling weights and absorbed
    # levels leave less information than the rows suggest, and this scales the sum down to match.
    worth: float
    extra: Floats
    within: Within | None = None
    level_effects: Floats | None = None  # (1 + levels, responses), on the working scale

    def matrix(self, batch: Dataset) -> Floats:
        return matrix_of(self.design, batch, self.within)

    def first_columns(self, count: int) -> "Working":
        return (
            self
            if count == self.design.width
            else replace(self, design=self.design.with_columns(range(count)))
        )

    def weights(self, batch: Dataset) -> Floats | None:
        if batch.weights is None:
            return None if self.worth == 1 else np.full(len(batch), self.worth)
        return batch.weights * self.worth

    def observed(self, batch: Dataset, response: int = 0) -> Observed:
        """Coefficients of zero give the target's average."""
        own = self.responses[response]
        levels = (
            0.0
            if self.level_effects is None
            else Levels(batch.absorbed).spread(self.level_effects[:, response])
        )
        if self.family.least_squares:
            return Observed(own.of(batch.target.values)[None], offset=levels)
        observed = self.family.observed(batch)
        return replace(observed, offset=observed.offset + own.centre + levels)

    def targets(self, batch: Dataset) -> Floats:
        """(targets, rows): for each response or output, what the intercept alone leaves to explain."""
        each = (self.observed(batch, response) for response in range(len(self.responses)))
        return np.concatenate([self.family.null_target(observed, self.extra) for observed in each])


def make_working(
    data: Dataset, design: Design, plain_width: int, family: Family, responses: tuple[Response, ...]
) -> tuple[Working, FixedEffects | None]:
    """With absorbed levels and a likelihood, also the fit of every plain column, around which it works."""
    weights = np.ones(len(data)) if data.weights is None else data.weights
    worth = float(np.divide(*data.total(_weight_sums, reads=()))) if data.summary.weights else 1.0
    working = Working(design, family, responses, worth, family.first_extra(family.observed(data)))
    if not data.absorbed:
        return working, None
    levels, found = Levels(data.absorbed), None
    if family.least_squares:
        effects = levels.effects(working.targets(data).T, data.weights)
    else:
        plain = matrix_of(design.with_columns(range(plain_width)), data)
        found = fit_fixed_effects(family, plain, levels, family.observed(data), weights, responses[0].centre)
        effects, weights = (found.effects + found.within.effects @ found.coefficients)[:, None], found.weights
    worth *= 1 - absorbed_df(data) / (data.summary.cases or len(data))
    return replace(
        working, worth=worth, within=within_of(design, data, weights), level_effects=effects
    ), found


def _weight_sums(batch: Dataset) -> tuple[float, float]:
    assert batch.weights is not None
    return float(batch.weights.sum()), float(batch.weights @ batch.weights)
