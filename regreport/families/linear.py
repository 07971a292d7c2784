"""Measurements, by least squares on the target or on its log."""

from typing import Any

import numpy as np

from regreport.arrays import Floats
from regreport.design.dataset import Dataset
from regreport.design.row_sample import sample_rows
from regreport.families.family import MAX_LOG, Derivatives, Family, Observed, Response, Uncertainty
from regreport.report.model import Link
from regreport.report.traits import Traits

SKEWED = 0.5


class Linear(Family):
    name = "linear"
    traits = Traits("number", "rmse", "target")
    link = "identity"
    checks = ("linearity", "independence", "homoscedasticity", "normality", "multicollinearity", "influence")
    least_squares = True
    estimates_dispersion = True

    def responses(self, data: Dataset, model: str | None = None) -> tuple[Response, ...]:
        """The log too, if the target is positive and skewed or if the user asks for it."""
        target = data.target.values
        if data.summary.logged:
            return (_standard(np.log(target), data.weights, log=True),)
        plain = _standard(target, data.weights, log=False)
        skew = (plain.of(target[sample_rows(len(target), 100_000)]) ** 3).mean()
        if target.min() <= 0 or (skew < SKEWED and not (model or "").startswith("log_")):
            return (plain,)
        return plain, _standard(np.log(target), data.weights, log=True)

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        residuals = observed.values - observed.offset - linear
        return Derivatives(residuals[:, 0] ** 2, residuals, np.ones_like(residuals))

    def null_target(self, observed: Observed, extra: Floats) -> Floats:
        return observed.values - observed.offset

    def mean(self, linear: Floats, extra: Floats, link: Link | None = None) -> Floats:
        return np.exp(np.minimum(linear[..., 0], MAX_LOG)) if link == "log" else linear[..., 0]

    def interval(self, linear: Floats, link: Link, sizes: Floats | float, doubt: Uncertainty) -> Floats:
        ends = linear + np.array(doubt.tails)[:, None] * np.sqrt(doubt.sigma**2 + doubt.variance)
        return self.mean(ends[..., None], doubt.extra, link)

    def metric_change(self, change: Floats, *losses: Floats) -> float:
        return float(change / max(2 * np.sqrt(losses).mean(), 1e-300))

    def tuning_error(self, deviance: Floats, response: Response) -> Floats:
        return response.scale * np.sqrt(np.maximum(deviance, 0))

    def tuning_slope(self, deviance: Floats, response: Response) -> Floats:
        return response.scale / (2 * np.sqrt(np.maximum(deviance, 1e-30)))

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        from statsmodels.regression.linear_model import OLS, WLS

        if data.weights is None:
            return OLS(data.target.values, matrix).fit("qr")
        model = WLS(data.target.values, matrix, data.weights)
        if data.summary.frequency:
            model.df_resid = data.weights.sum() - matrix.shape[1]
        return model.fit("qr")


def _standard(values: Floats, weights: Floats | None, log: bool) -> Response:
    centre = np.average(values, weights=weights)
    return Response(float(centre), float(np.average((values - centre) ** 2, weights=weights) ** 0.5), log)
