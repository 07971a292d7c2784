"""The printed equation, worked as a reader would, gives what `predict` gives."""

import re

import numpy as np
import pandas as pd
import pytest

import regreport
from tests.pages import parsed, words

RANDOM = np.random.default_rng(1)
YEAR, SIZE = np.tile(np.arange(1990, 2021), 3), RANDOM.uniform(1, 9, 93)
KIND = RANDOM.choice(["a", "b"], 93)
CUBIC = 100 + 0.02 * (YEAR - 2005) ** 3 + 3 * SIZE + 5 * (KIND == "b") + RANDOM.normal(size=93)
TABLE = pd.DataFrame({"year": YEAR, "size": SIZE, "kind": KIND, "y": CUBIC})


def worked(text):
    code = text.partition("=")[2].replace(",", "").translate(str.maketrans("−×", "-*"))
    code = re.sub("[²³]", lambda power: f"**{'²³'.index(power[0]) + 2}", code)
    code = re.sub(r"kind\[(\w)\]", r"(kind == '\1')", code)
    return eval(code, {"exp": np.exp, "log": np.log, **TABLE})


@pytest.mark.parametrize(
    "options",
    [
        {"family": "poisson", "exposure": "size"},
        {"family": "binomial", "trials": "tries"},
        {"family": "gamma"},
    ],
)
def test_it_does_so_through_a_link(options):
    counts = TABLE.assign(y=(CUBIC / 10).round(), tries=30)
    report = regreport.build(
        counts,
        target="y",
        predictors=["year", "kind"],
        model="all_in",
        no_group=True,
        no_time=True,
        **options,
    )
    text = words(parsed(report, sections=("model",)).find(class_="equation"))
    assert np.allclose(worked(text.replace("tries", "30")), report.predict(counts)["prediction"], rtol=0.002)


@pytest.mark.parametrize(
    ("formula", "model"),
    [
        ("y ~ year + I(year**2) + I(year**3) + log(size) * kind", "all_in"),
        ("y ~ year * size", "all_in"),
        (None, "log_target"),
        (None, "ridge"),
    ],
)
def test_the_equation_reproduces_the_predictions(formula, model):
    report = regreport.build(TABLE, formula=formula, model=model, no_group=True, no_time=True)
    text = words(parsed(report, sections=("model",)).find(class_="equation"))
    assert np.abs(worked(text) - report.predict(TABLE)["prediction"]).max() < 0.005 * CUBIC.std()
    assert ("(year − 2005)" in text) == bool(formula)
