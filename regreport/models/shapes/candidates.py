"""The two candidates, each on the target or its log, and what they share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.design.row_sample import sample_rows
from regreport.errors import CannotRun
from regreport.models.cross_validation import CrossValidation, FoldFits, Kind
from regreport.models.limits import prediction_limits
from regreport.models.shapes.additive import fit_additive
from regreport.models.shapes.axes import axes_of
from regreport.models.shapes.blocks import Blocks
from regreport.models.shapes.curves import Curves
from regreport.models.shapes.evidence import Evidence
from regreport.models.shapes.offers import Offers
from regreport.models.shapes.pieces import Pieces
from regreport.models.shapes.places import places_of
from regreport.models.shapes.problem import Problem
from regreport.models.shapes.screen import Screen
from regreport.models.shapes.stepwise import Stepwise
from regreport.models.shapes.union import Entry, union
from regreport.parallel import cached_property
from regreport.prepare.predictors import MIN_SHOWN_ROWS
from regreport.sampling.resampler import Resampler
from regreport.settings import Settings
from regreport.solvers.likelihood import best_extra

FEWEST_ROWS = 25
SAMPLE_ROWS = 5000, 20_000
SAMPLE_CELLS = 6e5  # rows * columns, for least squares
MOST_COLUMNS = 400  # for the additive model; and the design columns of the compact one
ADDITIVE_WORK = 8e9  # samples * rows * width ** 2
ADDITIVE_WIDTHS = 150, 700
REACH = 0.2  # of the target's range, by which the compact model may pass it
BEHIND = 0.05  # of the other scale's error on a short whole table, past which a scale's folds are not run


class Learned(NamedTuple):
    """The model of one training set."""

    entries: list[Entry]
    linear: Floats  # (outputs, rows), on the working scale
    parameters: float


Learn = Callable[[CrossValidation, int, int], Learned | None]


@dataclass(frozen=True)
class Shapes:
    """A long table lends a seeded sample of its rows. An ordinary model that is shown is refitted on all."""

    table: Resampler
    settings: Settings
    _wholes: dict[tuple[str, int], Learned | None] = field(default_factory=dict)
    _starts: dict[int, Bools] = field(default_factory=dict)
    _problems: dict[tuple[int, bool], Problem] = field(default_factory=dict)

    def shaped(self, cv: CrossValidation, response: int = 0) -> FoldFits:
        fit = self._fold_fits(cv, "shaped", self._learn_shaped, response, "curved")
        # In time order, growth past everything seen so far is what a trend is for.
        bounded = self.table.units.scheme != "time"
        limits = prediction_limits(cv.outer_samples.of_response(response), bounded, REACH)
        return replace(fit, limits=limits)

    def additive(self, cv: CrossValidation, response: int = 0) -> FoldFits:
        if len(self.table.data.columns) > MOST_COLUMNS:
            raise CannotRun("too_many_columns")
        fit = self._fold_fits(cv, "additive", self._learn_additive, response, "shrinkage")
        if any(axis.trend for axis in self.screen.axes):
            return fit
        return replace(fit, limits=prediction_limits(cv.outer_samples.of_response(response), True, reach=0.0))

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
        design, width = self.table.design, self.table.plain_width
        terms = design.terms[: design.owners[width - 1] + 1]
        return Design(
            terms, *(own[:width] for own in (design.products, design.labels, design.keys, design.owners))
        )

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

    def _fold_fits(self, cv: CrossValidation, name: str, learn: Learn, response: int, kind: Kind) -> FoldFits:
        table, own = self.table, self.table.responses[response]
        models = [self._whole(cv, name, learn, response)]
        for sample in range(1, cv.folds.outer):
            model = learn(cv, response, sample)
            assert model is not None
            models.append(model)
        design, working, selected = union(self.plain, [model.entries for model in models], table.data.columns)
        linear, weights = np.array([model.linear for model in models]), self._weights(cv)
        start = np.tile(table.working.extra, (len(models), 1))
        extra = best_extra(table.family, linear, table.working.observed(self.data, response), weights, start)
        smearing = self._means(linear[:, 0], response, weights)[1]
        link = "log" if own.log else table.family.link
        return FoldFits(design, own.unscale(working), table.family, link, smearing, extra, selected, kind)

    def _whole(self, cv: CrossValidation, name: str, learn: Learn, response: int) -> Learned:
        """The whole table's model, if it gives reason to run the folds."""
        if self.settings.formula:
            raise CannotRun("formula_given")
        if self.table.data.absorbed:
            raise CannotRun("absorbed")
        if len(self.data) < FEWEST_ROWS or not self.screen.axes:
            raise CannotRun("too_few_rows")
        scales = range(len(self.table.responses))
        for scale in scales:
            if (name, scale) not in self._wholes:
                self._wholes[name, scale] = learn(cv, scale, 0)
        if (model := self._wholes[name, response]) is None:
            raise CannotRun("no_shapes")
        others = [(other, s) for s in scales if s != response and (other := self._wholes[name, s])]
        margin = 1 + min(BEHIND, 1.5 / len(self.data) ** 0.5)
        behind = others and self._error(cv, model, response) > margin * self._error(cv, *others[0])
        if behind and not self._asked_for(name, response):
            raise CannotRun("other_scale_better")
        return model

    def _asked_for(self, name: str, response: int) -> bool:
        return self.settings.model == "log_" * response + name

    def _learn_shaped(self, cv: CrossValidation, response: int, sample: int) -> Learned | None:
        table, terms, data = self.table, self.plain.terms, self.data
        if response not in self._starts:
            samples = cv.outer_samples.of_response(response) if response else cv.outer_samples
            self._starts[response] = samples.searcher.run(f"bidirectional_{table.sparse_criterion}").inside
        start = self._starts[response]
        if start[0] @ cv.outer_samples.space.widths > MOST_COLUMNS:
            raise CannotRun("too_many_columns")
        series = None if data.times is None else np.argsort(data.times, kind="stable")
        evidence = Evidence(self._problem(cv, response, sample), self.offers.pieces, data.groups, series)
        evidence.pieces.tidy()
        search = Stepwise(
            evidence,
            self.offers,
            keep=set(compress(terms, cv.outer_samples.space.keep)),
            plain_cost=2 * np.log(len(terms)) * (table.sparse_criterion == "ebic"),
        )
        fit = search.run(list(compress(terms, start[sample])))
        if sample == 0 and not search.shapes(fit) and not self._asked_for("shaped", response):
            return None
        return Learned(evidence.entries(fit), evidence.problem.turn @ fit.state.linear, len(fit.matrix))

    def _learn_additive(self, cv: CrossValidation, response: int, sample: int) -> Learned | None:
        # Rows that count as the root of the target turn the log's median into its mean, were it lognormal.
        problem = self._problem(cv, response, sample, tilted=response > 0)
        may_decline = sample == 0 and not self._asked_for("additive", response)
        with_pairs = not self.settings.no_interactions
        fit = fit_additive(problem, self.curves.blocks, self.screen, self._room(cv), with_pairs, may_decline)
        return fit and Learned(self.curves.entries(fit, problem), problem.turn @ fit.linear, fit.freedom)

    def _room(self, cv: CrossValidation) -> int:
        """The additive model's columns. Least squares reuses its cross-products, so it can afford more."""
        work = ADDITIVE_WORK * (2 if self.table.family.least_squares else 1) / cv.folds.outer
        wanted = max(np.sqrt(work / len(self.data)), 1.7 * self.table.plain_width)
        return int(np.clip(min(wanted, len(self.data)), *ADDITIVE_WIDTHS))

    def _weights(self, cv: CrossValidation) -> Floats:
        """(outer, rows)"""
        inside, own = (
            cv.outer_samples.weights[:, self.table.units.of_row[self.rows]],
            self.table.working.weights(self.data),
        )
        return inside if own is None else inside * own

    def _problem(self, cv: CrossValidation, response: int, sample: int, tilted: bool = False) -> Problem:
        weights, data = self._weights(cv)[sample], self.data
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

    def _means(self, linear: Floats, response: int, weights: Floats) -> tuple[Floats, Floats]:
        """A least-squares fit's (samples, rows) means, and the factor that gives a log the right total."""
        own = self.table.responses[response]
        if not own.log:
            return own.centre + own.scale * linear, np.ones(len(linear))
        logs = np.log(self.data.target.values)
        medians = np.exp(np.minimum(own.centre + own.scale * linear, logs.max() + 1))
        factor = weights @ self.data.target.values / (weights * medians).sum(axis=1)
        return medians * factor[:, None], factor

    def _error(self, cv: CrossValidation, model: Learned, response: int) -> float:
        """In the target's units, by generalised cross-validation."""
        weights = self._weights(cv)[:1]
        misses = self._means(model.linear, response, weights)[0][0] - self.data.target.values
        return float(np.sqrt(weights[0] @ misses**2) / max(weights.sum() - model.parameters, 1))
