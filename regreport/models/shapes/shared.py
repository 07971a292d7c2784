"""What every fold of both candidates works on."""

from dataclasses import dataclass, field, replace

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.design.row_sample import sample_rows
from regreport.models.cross_validation import CrossValidation
from regreport.models.shapes.axes import axes_of
from regreport.models.shapes.blocks import Blocks
from regreport.models.shapes.curves import Curves
from regreport.models.shapes.offers import Offers
from regreport.models.shapes.pieces import Pieces
from regreport.models.shapes.places import places_of
from regreport.models.shapes.problem import Problem
from regreport.models.shapes.screen import Screen
from regreport.parallel import cached_property
from regreport.prepare.predictors import MIN_SHOWN_ROWS
from regreport.sampling.resampler import Resampler
from regreport.settings import Settings

SAMPLE_ROWS = 5000, 20_000
SAMPLE_CELLS = 6e5  # rows * columns, for least squares
ADDITIVE_WORK = 8e9  # samples * rows * width ** 2
SHORT = 360  # rows, under which the additive model gets fewer columns than rows
ADDITIVE_WIDTHS = 150, 700


@dataclass(frozen=True)
class Shared:
    """A long table lends a seeded sample of its rows. An ordinary model that is shown is refitted on all."""

    table: Resampler
    settings: Settings
    _problems: dict[tuple[int, bool], Problem] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Ints:
        table = self.table
        columns = max(len(table.data.columns), table.plain_width / 3, 30)
        effort = 1 if table.family.least_squares else 1.5 * table.outputs**0.5
        most = int(np.clip(SAMPLE_CELLS / columns / effort, *SAMPLE_ROWS))
        return sample_rows(len(table.data), most)

    @cached_property
    def data(self) -> Dataset:
        return self.table.data.take(self.rows)

    @cached_property
    def plain(self) -> Design:
        return self.table.design.with_columns(range(self.table.plain_width))

    @cached_property
    def places(self) -> dict[str, Floats]:
        return places_of(self.data, self.settings.no_points)

    @cached_property
    def screen(self) -> Screen:
        return Screen(axes_of(self.data, self.places), self.table.outputs)

    @cached_property
    def curves(self) -> Curves:
        return Curves(Blocks(self.data, self.screen.axes), self.table.data)

    @cached_property
    def offers(self) -> Offers:
        return Offers(
            Pieces(self.data, self.plain),
            self.screen,
            self.places,
            least_rows=MIN_SHOWN_ROWS if self.settings.no_points else 1,
            with_pairs=not self.settings.no_interactions,
            in_time=self.table.units.scheme == "time",
        )

    def room(self, cv: CrossValidation) -> int:
        """The additive model's columns. Least squares reuses its cross-products, so it can afford more."""
        work = ADDITIVE_WORK * (2 if self.table.family.least_squares else 1) / cv.folds.outer
        wanted = max(np.sqrt(work / len(self.data)), 1.7 * self.table.plain_width)
        return int(np.clip(min(wanted, len(self.data) ** 2 / SHORT, len(self.data)), *ADDITIVE_WIDTHS))

    def weights(self, cv: CrossValidation) -> Floats:
        """(outer, rows)"""
        inside, own = (
            cv.outer_samples.weights[:, self.table.units.of_row[self.rows]],
            self.table.working.weights(self.data),
        )
        return inside if own is None else inside * own

    def problem(self, cv: CrossValidation, response: int, sample: int, tilted: bool = False) -> Problem:
        weights, data = self.weights(cv)[sample], self.data
        repeats = data.weights if data.weights is not None and data.summary.frequency else 1.0
        if tilted:
            tilt = np.sqrt(data.target.values / data.target.values.max())
            weights = weights * tilt * (weights @ tilt) / (weights @ tilt**2)
        if (
            response,
            tilted,
        ) not in self._problems:  # the whole table comes first, and sets the scale for all
            observed = self.table.working.observed(data, response)
            self._problems[response, tilted] = Problem.of(self.table.family, observed, weights, repeats)
        return replace(self._problems[response, tilted], weights=weights)

    def means(self, linear: Floats, response: int, weights: Floats) -> tuple[Floats, Floats]:
        """A least-squares fit's (samples, rows) means, and the factor that gives a log the right total."""
        own = self.table.responses[response]
        if not own.log:
            return own.centre + own.scale * linear, np.ones(len(linear))
        logs = np.log(self.data.target.values)
        medians = np.exp(np.minimum(own.centre + own.scale * linear, logs.max() + 1))
        factor = weights @ self.data.target.values / (weights * medians).sum(axis=1)
        return medians * factor[:, None], factor

    def error(self, cv: CrossValidation, linear: Floats, parameters: float, response: int) -> float:
        """In the target's units, by generalised cross-validation."""
        weights = self.weights(cv)[:1]
        misses = self.means(linear, response, weights)[0][0] - self.data.target.values
        return float(np.sqrt(weights[0] @ misses**2) / max(weights.sum() - parameters, 1))
