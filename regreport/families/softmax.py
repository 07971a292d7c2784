"""Unordered classes: logistic and multinomial regression. Class 0 is the reference."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from regreport.arrays import Floats, Ints
from regreport.design.dataset import Dataset
from regreport.families.classes import Classes
from regreport.families.family import MAX_LOG, Derivatives, Observed, glm_fit
from regreport.report.model import Link
from regreport.report.traits import Traits
from regreport.settings import FamilyName

OVERFLOW = 600.0


class Logistic(Classes):
    name: ClassVar[FamilyName] = "logistic"
    traits = Traits("event", "log_loss", "points", "odds")
    link = "softmax"
    checks = (
        "linearity",
        "binned_residuals",
        "calibration",
        "independence",
        "multicollinearity",
        "influence",
        "events_per_parameter",
        "equal_covariance",
    )
    candidates: ClassVar[tuple[str, ...]] = ("lda",)
    has_firth = True
    leak_share = 0.9

    @property
    def outputs(self) -> int:
        return self.classes - 1

    def observed(self, data: Dataset) -> Observed:
        return Observed(indicators(data.target.values, self.classes))

    def derivatives(self, linear: Floats, observed: Observed, extra: Floats) -> Derivatives:
        deviance, chance = _evaluate(linear, observed)
        return Derivatives(deviance, observed.values - chance, chance * (1 - chance))

    def deviance(self, linear: Floats, observed: Observed, extra: Floats) -> Floats:
        return _evaluate(linear, observed)[0]

    def coupling(self, score: Floats, observed: Observed) -> Floats:
        return observed.values - score

    def null_target(self, observed: Observed, extra: Floats) -> Floats:
        """The indicators themselves, from which discriminant analysis takes its class means."""
        if isinstance(observed.offset, np.ndarray):
            return super().null_target(observed, extra)
        return observed.values

    def mean(self, linear: Floats, extra: Floats, link: Link | None = None) -> Floats:
        if link == "one_vs_rest":
            chances = expit(np.maximum(linear, -MAX_LOG))
            return chances / chances.sum(axis=-1, keepdims=True)
        return class_probabilities(linear.reshape(-1, linear.shape[-1])).reshape(*linear.shape[:-1], -1)

    def effect_scale(self, linear: Floats, extra: Floats) -> Floats:
        return self.mean(linear, extra)

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        return glm_fit("Binomial", matrix, data, data.target.values * 1.0, start[0])


class Multinomial(Logistic):
    name = "multinomial"
    traits = Traits("class", "log_loss", "points", "odds")
    candidates = ("lda", "one_vs_rest")
    absorbs = False
    leak_share = 0.97

    def statsmodels_fit(self, matrix: Any, data: Dataset, start: Floats, extra: Floats) -> Any:
        from statsmodels.discrete.discrete_model import MNLogit

        model = MNLogit(data.target.values, matrix, check_rank=False)
        return model.fit(start_params=start.ravel(), maxiter=5, disp=False)

    def statsmodels_serves(self, data: Dataset) -> bool:
        return data.weights is None


def softmax(log_odds: Floats) -> tuple[Floats, Floats]:
    """(..., classes - 1, rows) to the non-reference probabilities, and log(1 + sum(exp(log_odds)))."""
    shift: Floats | float = 0.0
    if log_odds.max(initial=0.0) > OVERFLOW:
        shift = np.maximum(log_odds.max(axis=-2), 0.0)
        log_odds = log_odds - shift[..., None, :]
    odds = np.exp(log_odds)
    total = (odds[..., 0, :] if odds.shape[-2] == 1 else odds.sum(axis=-2)) + np.exp(-shift)
    odds /= total[..., None, :]
    np.log(total, out=total)
    if not isinstance(shift, float):
        total += shift
    return odds, total


def class_probabilities(log_odds: Floats) -> Floats:
    """(rows, classes - 1) to (rows, classes), the reference first."""
    others, normaliser = softmax(log_odds.T)
    return np.vstack([np.exp(-normaliser), others]).T


def indicators(codes: Ints | Floats, classes: int) -> Floats:
    """(classes - 1, rows), without the reference class."""
    return (codes == np.arange(1, classes)[:, None]).astype(float)


def _evaluate(linear: Floats, observed: Observed) -> tuple[Floats, Floats]:
    if np.any(observed.offset):
        linear = linear + observed.offset
    chance, deviance = softmax(linear)
    deviance -= np.einsum("por,or->pr", linear, observed.values)
    deviance *= 2
    return deviance, chance
