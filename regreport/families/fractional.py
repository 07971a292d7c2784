"""Shares and percentages: the binomial's mean and variance function, with a dispersion of their own."""

from typing import Any

import numpy as np
from scipy.special import expit

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.families.binomial import Binomial, beta_interval
from regreport.families.family import Uncertainty, glm_fit
from regreport.report.model import Link


class Fractional(Binomial):
    name = "fractional"
    checks = ("linearity", "independence", "multicollinearity", "influence")
    whole_numbers = False
    estimates_dispersion = True

    def interval(self, linear: Floats, link: Link, sizes: Floats | float, doubt: Uncertainty) -> Floats:
        share = expit(linear).clip(1e-12, 1 - 1e-12)
        dispersion = doubt.sigma**2 + doubt.variance * share * (1 - share)
        return self.ceiling * np.clip(beta_interval(share, dispersion), 0, 1)

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        return glm_fit("Binomial", matrix, data, data.target.values / self.ceiling, start[0], scale="X2")
