"""What a candidate is given, and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.row_sample import sample_rows
from regreport.models.standardise import standardiser
from regreport.report.comparison import Descent, Tuning
from regreport.report.model import Link
from regreport.sampling.folds import Folds
from regreport.sampling.samples import Samples
from regreport.search.searcher import FIRST_SAMPLE, Searcher
from regreport.solvers.likelihood import Loss

SMEARING_ROWS = 20_000
Kind = Literal["baseline", "plain", "curved", "shrinkage"]


@dataclass(frozen=True)
class FoldFits:
    """A candidate fitted on the whole table and on each outer training set."""

    weights: Floats  # (finals, outputs, leading design columns), in the link's own units
    link: Link
    smearing: Floats  # (finals,)
    inside: Bools  # the whole table's terms
    kind: Kind
    tuning: Tuning | None = None
    descent: Descent | None = None
    degree: int = 1
    limits: Floats | None = None  # (finals, 2): what predictions are held between, in the target's units


@dataclass(frozen=True)
class CrossValidation:
    samples: Samples  # see Folds.training
    tests: Samples  # see Folds.testing
    folds: Folds

    @cached_property
    def finals(self) -> Samples:
        return self.samples.only(slice(self.folds.finals))

    @cached_property
    def whole(self) -> Samples:
        return self.finals.only(FIRST_SAMPLE)

    @cached_property
    def whole_searcher(self) -> Searcher:
        """Its sample 0 is the whole table, searched on the exact loss."""
        if not self.finals.approximate:
            return self.finals.searcher
        whole = self.whole
        return Searcher(whole.exact, whole.gram, whole.space, whole.settings)

    @cached_property
    def basis(self) -> Floats:
        """(samples, width, width): from each sample's standardised coefficients to working ones."""
        return standardiser(self.samples.moments, self.samples.table.design.products[: self.samples.width])

    @cached_property
    def standard_moments(self) -> tuple[Floats, Floats]:
        """The standardised columns' covariance with each other, and with the targets."""
        moments, width = self.samples.moments, self.samples.width
        turned = self.basis[:, :, 1:].swapaxes(1, 2) @ moments[:, :width] / moments[:, :1, :1]
        return turned[:, :, :width] @ self.basis[:, :, 1:], turned[:, :, width : width + self.outputs]

    @cached_property
    def standard_loss(self) -> Loss:
        return self.samples.loss.transformed(per_output(self.basis, np.eye(self.outputs)))

    @property
    def outputs(self) -> int:
        return self.samples.table.outputs

    def fit(self, working: Floats, inside: Bools, kind: Kind, response: int = 0) -> FoldFits:
        """From coefficients for the standardised response."""
        table, ones = self.samples.table, np.ones(len(working))
        if not table.responses:
            return FoldFits(working, "softmax", ones, inside, kind)
        weights = table.responses[response].unscale(working)
        if not table.responses[response].log:
            return FoldFits(weights, "identity", ones, inside, kind)
        # Duan's smearing, from training rows only, turns exp(fit) from a median into a mean.
        rows = sample_rows(len(table.data), SMEARING_ROWS)
        matrix = table.design.matrix(table.data.columns, rows, len(rows))[:, : weights.shape[2]]
        training = self.finals.weights[:, table.units.of_row[rows]]
        ratios = np.exp((np.log(table.data.target.values[rows]) - weights[:, 0] @ matrix.T) * training)
        return FoldFits(weights, "log", (ratios * training).sum(axis=1) / training.sum(axis=1), inside, kind)


def per_output(basis: Floats, mixing: Floats) -> Floats:
    """The same change of columns for every linear predictor."""
    return basis if len(mixing) == 1 else np.kron(mixing[None], basis)
