"""What a candidate is given, and what it returns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.absorb import matrix_of
from regreport.design.matrix import Design
from regreport.design.row_sample import sample_rows
from regreport.families.family import Family
from regreport.models.standardise import standardiser
from regreport.parallel import cached_property
from regreport.report.comparison import Descent, Tuning
from regreport.report.model import Link
from regreport.sampling.folds import Folds
from regreport.sampling.samples import Samples
from regreport.search.searcher import FIRST_SAMPLE, Searcher
from regreport.solvers.algebra import flip
from regreport.solvers.coordinates import Standardised
from regreport.solvers.likelihood import best_extra

RESIDUAL_ROWS = 20_000
WILD = 4.0  # times the size that nine residuals in ten stay under: 6.6 deviations of a normal error
Kind = Literal["baseline", "plain", "curved", "shrinkage"]


@dataclass(frozen=True)
class FoldFits:
    """A candidate fitted on the whole table and on each outer training set."""

    design: Design  # every column that any of these fits uses
    coefficients: Floats  # (outer, outputs, leading design columns), in the link's own units
    family: Family
    link: Link
    smearing: Floats  # (outer,)
    extra: Floats  # (outer, extras)
    selected: Bools  # the whole table's, among the design's leading terms
    kind: Kind
    tuning: Tuning | None = None
    descent: Descent | None = None
    degree: int = 1
    limits: Floats | None = None  # (outer, 2): what predictions are held between, in the target's units

    @property
    def log_target(self) -> bool:
        return self.link != self.family.link and self.family.least_squares

    @property
    def chosen_design(self) -> Design:
        return self.design.with_terms(np.pad(self.selected, (0, len(self.design.terms) - len(self.selected))))


@dataclass(frozen=True)
class CrossValidation:
    samples: Samples  # see Folds.training
    tests: Samples  # see Folds.testing
    folds: Folds

    @cached_property
    def outer_samples(self) -> Samples:
        return self.samples.only(slice(self.folds.outer))

    @cached_property
    def whole(self) -> Samples:
        return self.outer_samples.only(FIRST_SAMPLE)

    @cached_property
    def whole_searcher(self) -> Searcher:
        """Its sample 0 is the whole table, searched on the exact loss."""
        if not self.searches_whole_apart:
            return self.outer_samples.searcher
        whole = self.whole
        return whole.exact_searcher(whole.space)

    @property
    def searches_whole_apart(self) -> bool:
        return self.outer_samples.approximate or self.samples.table.wide

    @cached_property
    def basis(self) -> Standardised:
        return standardiser(
            self.samples.column_sums, self.samples.table.design.products[: self.samples.width]
        )

    @cached_property
    def standard_cross(self) -> Floats:
        """(samples, columns, outputs): the standardised columns' covariance with the targets."""
        sums = self.samples.column_sums
        return flip(self.basis.pull(sums.cross)[:, :, 1:]) / sums.totals[:, :1, None]

    @cached_property
    def standard_covariance(self) -> Floats:
        """(samples, columns, columns)"""
        gram = self.samples.moments[:, : self.samples.width, : self.samples.width]
        return self.basis.pull(flip(self.basis.pull(gram)))[:, 1:, 1:] / gram[:, :1, :1]

    @property
    def outputs(self) -> int:
        return self.samples.table.outputs

    def fit(
        self, working: Floats, selected: Bools, kind: Kind, response: int = 0, design: Design | None = None
    ) -> FoldFits:
        """From (outer, outputs, width) working coefficients, of the table's columns or of an own `design`."""
        table, family = self.samples.table, self.samples.table.family
        own, design = table.responses[response], design or table.design
        smearing: Floats = np.ones(len(working))
        extra = np.tile(table.working.extra, (len(working), 1))
        if own.log or extra.size:  # both come from each sample's own training rows
            rows = sample_rows(len(table.data), RESIDUAL_ROWS)
            some = table.data.take(rows)
            matrix = table.working.matrix(some) if design is table.design else matrix_of(design, some)
            linear, observed = (
                working @ matrix[:, : working.shape[2]].T,
                table.working.observed(some, response),
            )
            training = table.row_weights(self.outer_samples.weights)[:, rows]
            extra = best_extra(family, linear, observed, training, extra)
            if own.log:
                smearing = smearing_factor(
                    own.scale * (observed.values - observed.offset - linear[:, 0]), training
                )
        link = "log" if own.log else family.link
        return FoldFits(design, own.unscale(working), family, link, smearing, extra, selected, kind)


def smearing_factor(residuals: Floats, weights: Floats) -> Floats:
    """Duan's, which turns exp(fit) from a median into a mean. Both arguments are (samples, rows).

    One absurd row would multiply every prediction, so no residual counts for more than a wild one.
    """
    wild = WILD * np.array(
        [np.quantile(np.abs(own[seen > 0]), 0.9) for own, seen in zip(residuals, weights, strict=True)]
    )
    return (np.exp(np.minimum(residuals, wild[:, None])) * weights).sum(axis=1) / weights.sum(axis=1)
