"""Seeded synthetic data: sound for a model, or with one planted fault.

Each scenario takes a generator and a number of rows, and returns the predictors and the target.
"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from tests.checks.tables import checked

SLOPES = np.array([1.0, -0.8, 0.5, 0.3, 0.0])


def named(x):
    return {f"x{index}": values for index, values in enumerate(x)}


def linear(errors=lambda rng, x: rng.normal(size=x.shape[1]), extra=lambda x: 0, draw="normal"):
    def scenario(rng, n):
        x = getattr(rng, draw)(size=(len(SLOPES), n))
        return named(x), 10 + SLOPES @ x + extra(x) + errors(rng, x)

    return scenario


def with_factor(rng, n):
    columns, y = linear()(rng, n)
    level = rng.integers(4, size=n)
    return columns | {"group": np.array(list("abcd"))[level]}, y + 0.5 * level


def one_predictor(rng, n):
    x = rng.uniform(0, 10, n)
    return {"x": x}, 2 + x + rng.normal(size=n)


def collinear(rng, n):
    columns, y = linear()(rng, n)
    return columns | {"twin": columns["x0"] + 0.3 * rng.normal(size=n)}, y


def influential(rng, n):
    """One row five deviations out in a predictor and seven below the line."""
    columns, y = linear()(rng, n)
    columns["x0"][17] = 5.0
    y[17] = 10 + SLOPES @ [values[17] for values in columns.values()] - 7
    return columns, y


def logistic(extra=lambda rng, x: 0, intercept=0.0, predictors=3):
    def scenario(rng, n):
        x = rng.normal(size=(predictors, n))
        return named(x), rng.random(n) < expit(intercept + SLOPES[:predictors] @ x + extra(rng, x))

    return scenario


def three_classes(extra=lambda x: 0):
    def scenario(rng, n):
        x = rng.normal(size=(2, n))
        utility = np.array([0 * x[0], x[0] + extra(x), x[1] - 0.5 * x[0]]) + rng.gumbel(size=(3, n))
        return named(x), np.array(list("abc"))[utility.argmax(axis=0)]

    return scenario


def autoregressive(rng, n, rho):
    return lfilter([1], [1, -rho], rng.normal(size=n))


def collinear_classes(rng, n):
    columns, y = logistic()(rng, n)
    return columns | {"twin": columns["x2"] + 0.3 * rng.normal(size=n)}, y


def mislabelled(rng, n):
    """One row ten deviations out, in the class that is all but impossible there."""
    columns, y = logistic()(rng, n)
    columns["x0"][17], y[17] = 10.0, False
    return columns, y


def overfitted(rng, n):
    columns, y = logistic()(rng, n)
    return columns | {f"noise{index}": rng.normal(size=n) for index in range(n // 8)}, y


SOUND = {
    "normal errors": linear(),
    "t(30) errors": linear(lambda rng, x: rng.standard_t(30, x.shape[1])),
    "uniform predictors": linear(draw="uniform"),
    "with a factor": with_factor,
    "one predictor": one_predictor,
    "logistic": logistic(),
    "logistic, one event in eight": logistic(intercept=-2.5, predictors=2),
    "three classes": three_classes(),
}

# name: (scenario, the check that should flag it)
PLANTED = {
    "0.3 x² in one predictor of five": (linear(extra=lambda x: 0.3 * x[2] ** 2), "linearity"),
    "0.3 x² with no straight-line effect": (linear(extra=lambda x: 0.3 * x[4] ** 2), "linearity"),
    "sin(2x) in one predictor": (linear(extra=lambda x: np.sin(2 * x[1])), "linearity"),
    "product of two predictors": (linear(extra=lambda x: 0.5 * x[0] * x[1]), "linearity"),
    "spread exp(0.3 x)": (linear(lambda rng, x: rng.normal(0, np.exp(0.3 * x[0]))), "homoscedasticity"),
    "spread 0.5 + |x|, no effect on the mean": (
        linear(lambda rng, x: rng.normal(0, 0.5 + np.abs(x[4]))),
        "homoscedasticity",
    ),
    "errors of skewness 1": (linear(lambda rng, x: rng.gamma(4, 0.5, x.shape[1])), "normality"),
    "exponential errors": (linear(lambda rng, x: rng.exponential(size=x.shape[1])), "normality"),
    "t(3) errors": (linear(lambda rng, x: rng.standard_t(3, x.shape[1])), "normality"),
    "autocorrelation 0.3": (linear(lambda rng, x: autoregressive(rng, x.shape[1], 0.3)), "independence"),
    "predictors correlated at 0.96": (collinear, "multicollinearity"),
    "one influential row": (influential, "influence"),
    "logistic, 0.6 x²": (logistic(lambda rng, x: 0.6 * x[2] ** 2), "linearity"),
    "logistic, x² in the main predictor": (logistic(lambda rng, x: x[0] ** 2, -1.0, 1), "binned_residuals"),
    "logistic, slow drift": (
        logistic(lambda rng, x: 0.6 * autoregressive(rng, x.shape[1], 0.95)),
        "independence",
    ),
    "logistic, predictors correlated at 0.96": (collinear_classes, "multicollinearity"),
    "logistic, one mislabelled far row": (mislabelled, "influence"),
    "logistic, a noise column to 8 rows": (overfitted, "calibration"),
    "three classes, 0.8 x²": (three_classes(lambda x: 0.8 * x[1] ** 2), "linearity"),
}


def verdicts(scenario, n, seed, validate=True):
    columns, y = scenario(np.random.default_rng([seed, n]), n)
    checks = checked(columns, y, validate=validate and y.dtype.kind != "f")
    return {name: check.verdict for name, check in checks.items()}
