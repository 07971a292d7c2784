"""Seeded synthetic data: sound for a model, or with one planted fault.

Each scenario takes a generator and a number of rows, and returns the predictors, the target, and perhaps
the family and roles that `dataset` takes.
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


def signal(rng, n, extra=lambda rng, x: 0):
    x = rng.normal(size=(3, n))
    return x, SLOPES[:3] @ x / 2 + extra(rng, x)


def counts(mean=3.0, theta=None, family="poisson", zeros=0.0, exposed=False, extra=lambda rng, x: 0):
    def scenario(rng, n):
        x, index = signal(rng, n, extra)
        exposure = rng.lognormal(0, float(exposed), n)
        means = mean * exposure * np.exp(index) * (rng.gamma(theta, 1 / theta, n) if theta else 1)
        y = rng.poisson(means) * (rng.random(n) >= zeros) * 1.0
        return named(x), y, {"family": family} | ({"exposure": exposure} if exposed else {})

    return scenario


def amounts(errors=lambda rng, x: rng.gamma(3, 1 / 3, x.shape[1]), extra=lambda rng, x: 0):
    def scenario(rng, n):
        x, index = signal(rng, n, extra)
        return named(x), 50 * np.exp(index) * errors(rng, x), {"family": "gamma"}

    return scenario


def shares(precision=None, most_trials=None, extra=lambda rng, x: 0):
    def scenario(rng, n):
        x, index = signal(rng, n, extra)
        share = expit(index - 0.5)
        share = rng.beta(share * precision, (1 - share) * precision) if precision else share
        if not most_trials:
            return named(x), share, {"family": "fractional"}
        trials = rng.integers(1, most_trials + 1, n)
        return named(x), rng.binomial(trials, share) * 1.0, {"family": "binomial", "trials": trials}

    return scenario


def ordered(widening=0.0, extra=lambda rng, x: 0):
    """`widening` is how much the last column's slope falls from one split to the next."""

    def scenario(rng, n):
        x, index = signal(rng, n, extra)
        x[2] = np.sign(x[2]) if widening else x[2]
        cuts = np.array([[-1], [0], [1]]) * (1.5 + widening * x[2])
        index = SLOPES[:3] @ x + index - SLOPES[:3] @ x / 2
        codes = (index + rng.logistic(size=n) > cuts).sum(axis=0)
        return named(x), np.array(list("abcd"))[codes], {"family": "ordinal"}

    return scenario


def parts(scenario, rng, n):
    columns, y, *roles = scenario(rng, n)
    return columns, y, roles[0] if roles else {}


def surveyed(scenario):
    """With sampling weights that vary at random and with a predictor."""

    def weighted(rng, n):
        columns, y, roles = parts(scenario, rng, n)
        return columns, y, roles | {"weights": rng.lognormal(0, 0.5, n) * (1 + 2 * (columns["x0"] > 0.5))}

    return weighted


def in_a_panel(draw, family=None, extra=lambda x: 0):
    """Units seen at five times each, with both absorbed."""

    def scenario(rng, n):
        unit, time = np.divmod(np.arange(n), 5)
        level = rng.normal(0, 0.5, n)[unit] + time / 5
        x = rng.normal(size=(3, n)) + level
        y = draw(rng, SLOPES[:3] @ x / 2 + level + extra(x))
        return named(x), y, {"family": family, "absorb": {"unit": unit, "time": time}}

    return scenario


def with_far_row(scenario, value):
    def spoiled(rng, n):
        columns, y, roles = scenario(rng, n)
        columns["x0"][17], y[17] = -6.0, value
        if "trials" in roles:
            roles["trials"][17] = value
        return columns, y, roles

    return spoiled


def square(rng, x):
    return 0.3 * np.minimum(x[2] ** 2, 6)


def drift(rng, x):
    return 0.2 * autoregressive(rng, x.shape[1], 0.95)


def normal(rng, index):
    return rng.normal(index)


SOUND = {
    "normal errors": linear(),
    "t(30) errors": linear(lambda rng, x: rng.standard_t(30, x.shape[1])),
    "uniform predictors": linear(draw="uniform"),
    "with a factor": with_factor,
    "one predictor": one_predictor,
    "logistic": logistic(),
    "logistic, one event in eight": logistic(intercept=-2.5, predictors=2),
    "three classes": three_classes(),
    "Poisson": counts(),
    "Poisson, rare, with exposures": counts(0.2, exposed=True),
    "negative binomial": counts(theta=2, family="negative_binomial"),
    "gamma": amounts(),
    "gamma, exponential": amounts(lambda rng, x: rng.exponential(size=x.shape[1])),
    "binomial": shares(most_trials=30),
    "fractional": shares(precision=8),
    "ordinal": ordered(),
    "sampling weights": surveyed(linear()),
    "sampling weights, logistic": surveyed(logistic()),
    "sampling weights, Poisson": surveyed(counts()),
    "sampling weights, ordinal": surveyed(ordered()),
    "panel": in_a_panel(normal),
    "panel, Poisson": in_a_panel(lambda rng, index: rng.poisson(3 * np.exp(index)) * 1.0, "poisson"),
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
    "Poisson, 0.3 x²": (counts(extra=square), "linearity"),
    "Poisson, slow drift": (counts(extra=drift), "independence"),
    "Poisson, one far row": (with_far_row(counts(), 25), "influence"),
    "Poisson, theta of 3": (counts(theta=3), "overdispersion"),
    "Poisson, theta of 1": (counts(theta=1), "quantile_residuals"),
    "Poisson, one row in ten zeroed": (counts(zeros=0.1), "excess_zeros"),
    "negative binomial, 0.3 x²": (counts(theta=2, family="negative_binomial", extra=square), "linearity"),
    "negative binomial, one row in four zeroed": (counts(10, 4, "negative_binomial", 0.25), "excess_zeros"),
    "gamma, 0.3 x²": (amounts(extra=square), "linearity"),
    "gamma, slow drift": (amounts(extra=drift), "independence"),
    "gamma, one far row": (with_far_row(amounts(), 100), "influence"),
    "gamma, lognormal errors": (amounts(lambda rng, x: rng.lognormal(size=x.shape[1])), "quantile_residuals"),
    "gamma, shape exp(0.7 x)": (
        amounts(lambda rng, x: rng.gamma(shape := 4 * np.exp(0.7 * x[0]), 1 / shape)),
        "homoscedasticity",
    ),
    "binomial, 0.3 x²": (shares(most_trials=30, extra=square), "linearity"),
    "binomial, chances that vary": (shares(15, 30), "overdispersion"),
    "binomial, one far row": (with_far_row(shares(most_trials=30), 30), "influence"),
    "fractional, 0.3 x²": (shares(8, extra=square), "linearity"),
    "fractional, slow drift": (shares(8, extra=drift), "independence"),
    "ordinal, 0.6 x²": (ordered(extra=lambda rng, x: 2 * square(rng, x)), "linearity"),
    "ordinal, slow drift": (ordered(extra=lambda rng, x: 2 * drift(rng, x)), "independence"),
    "ordinal, a slope of 1 to 0 along the scale": (ordered(widening=0.5), "proportional_odds"),
    "sampling weights, 0.5 x²": (surveyed(linear(extra=lambda x: 0.5 * x[2] ** 2)), "linearity"),
    "panel, 0.3 x²": (in_a_panel(normal, extra=lambda x: 0.3 * x[2] ** 2), "linearity"),
}


def verdicts(scenario, n, seed, validate=True):
    columns, y, roles = parts(scenario, np.random.default_rng([seed, n]), n)
    checks = checked(columns, y, validate=validate and y.dtype.kind != "f", **roles)
    return {name: check.verdict for name, check in checks.items()}
