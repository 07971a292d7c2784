"""The two candidates, each on the target or its log."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.errors import CannotRun
from regreport.models.cross_validation import CrossValidation, FoldFits, Kind
from regreport.models.limits import prediction_limits
from regreport.models.shapes.additive import fit_additive
from regreport.models.shapes.evidence import Evidence
from regreport.models.shapes.shared import Shared
from regreport.models.shapes.stepwise import Stepwise
from regreport.models.shapes.union import Entry, union
from regreport.parallel import cached_property
from regreport.sampling.resampler import Resampler
from regreport.settings import Settings
from regreport.solvers.likelihood import best_extra

FEWEST_ROWS = 25
MOST_COLUMNS = 400  # for the additive model; and the design columns of the compact one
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
    table: Resampler
    settings: Settings
    _wholes: dict[tuple[str, int], Learned | None] = field(default_factory=dict)
    _starts: dict[int, Bools] = field(default_factory=dict)

    @cached_property
    def shared(self) -> Shared:
        return Shared(self.table, self.settings)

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
        if any(axis.trend for axis in self.shared.screen.axes):
            return fit
        return replace(fit, limits=prediction_limits(cv.outer_samples.of_response(response), True, reach=0.0))

    def _fold_fits(self, cv: CrossValidation, name: str, learn: Learn, response: int, kind: Kind) -> FoldFits:
        table, own = self.table, self.table.responses[response]
        models = [self._whole(cv, name, learn, response)]
        for sample in range(1, cv.folds.outer):
            model = learn(cv, response, sample)
            assert model is not None
            models.append(model)
        design, working, selected = union(
            self.shared.plain, [model.entries for model in models], table.data.columns
        )
        linear, weights = np.array([model.linear for model in models]), self.shared.weights(cv)
        start = np.tile(table.working.extra, (len(models), 1))
        extra = best_extra(
            table.family, linear, table.working.observed(self.shared.data, response), weights, start
        )
        smearing = self.shared.means(linear[:, 0], response, weights)[1]
        link = "log" if own.log else table.family.link
        return FoldFits(design, own.unscale(working), table.family, link, smearing, extra, selected, kind)

    def _whole(self, cv: CrossValidation, name: str, learn: Learn, response: int) -> Learned:
        """The whole table's model, if it gives reason to run the folds."""
        if self.settings.formula:
            raise CannotRun("formula_given")
        if self.table.data.absorbed:
            raise CannotRun("absorbed")
        if len(self.shared.data) < FEWEST_ROWS or not self.shared.screen.axes:
            raise CannotRun("too_few_rows")
        scales = range(len(self.table.responses))
        for scale in scales:
            if (name, scale) not in self._wholes:
                self._wholes[name, scale] = learn(cv, scale, 0)
        if (model := self._wholes[name, response]) is None:
            raise CannotRun("no_shapes")
        found = {scale: own for scale in scales if (own := self._wholes[name, scale])}
        if len(found) > 1 and not self._asked_for(name, response):
            errors = {
                scale: self.shared.error(cv, own.linear, own.parameters, scale)
                for scale, own in found.items()
            }
            if errors[response] > min(errors.values()) * (
                1 + min(BEHIND, 1.5 / len(self.shared.data) ** 0.5)
            ):
                raise CannotRun("other_scale_better")
        return model

    def _asked_for(self, name: str, response: int) -> bool:
        return self.settings.model == "log_" * response + name

    def _learn_shaped(self, cv: CrossValidation, response: int, sample: int) -> Learned | None:
        table, terms, data = self.table, self.shared.plain.terms, self.shared.data
        if response not in self._starts:
            samples = cv.outer_samples.of_response(response) if response else cv.outer_samples
            self._starts[response] = samples.searcher.run(f"bidirectional_{table.sparse_criterion}").inside
        start = self._starts[response]
        if start[0] @ cv.outer_samples.space.widths > MOST_COLUMNS:
            raise CannotRun("too_many_columns")
        series = None if data.times is None else np.argsort(data.times, kind="stable")
        evidence = Evidence(
            self.shared.problem(cv, response, sample), self.shared.offers.pieces, data.groups, series
        )
        evidence.pieces.tidy()
        search = Stepwise(
            evidence,
            self.shared.offers,
            keep=set(compress(terms, cv.outer_samples.space.keep)),
            plain_cost=2 * np.log(len(terms)) * (table.sparse_criterion == "ebic"),
        )
        fit = search.run(list(compress(terms, start[sample])))
        if sample == 0 and not search.shapes(fit) and not self._asked_for("shaped", response):
            return None
        return Learned(evidence.entries(fit), evidence.problem.turn @ fit.state.linear, len(fit.matrix))

    def _learn_additive(self, cv: CrossValidation, response: int, sample: int) -> Learned | None:
        # Rows that count as the root of the target turn the log's median into its mean, were it lognormal.
        problem = self.shared.problem(cv, response, sample, tilted=response > 0)
        may_decline = sample == 0 and not self._asked_for("additive", response)
        with_pairs = not self.settings.no_interactions
        fit = fit_additive(
            problem,
            self.shared.curves.blocks,
            self.shared.screen,
            self.shared.room(cv),
            with_pairs,
            may_decline,
        )
        if fit is None:
            return None
        return Learned(self.shared.curves.entries(fit, problem), problem.turn @ fit.linear, fit.freedom)
