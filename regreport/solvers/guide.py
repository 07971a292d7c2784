"""An expansion of a likelihood that is already at hand, from which its exact fits take their bearings."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.solvers.quadratic import Quadratic

NEAR = 1e-3  # the mean squared distance of a fit's linear predictor from the centre's


class Guide(NamedTuple):
    quadratic: Quadratic
    # (samples,) deviances at the centre. Given only for very long tables, where a fit near it needs no rows.
    lowest: Floats | None = None

    def trusts(self, which: Ints, deviance: Floats) -> Bools:
        """Whether fits to which the expansion gives these deviances are near enough to its centre."""
        if self.lowest is None:
            return np.zeros(len(which), dtype=bool)
        return np.abs(deviance - self.lowest[which]) < NEAR * self.quadratic.typical_curvature[which]
