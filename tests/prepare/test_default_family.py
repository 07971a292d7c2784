"""The default family follows the target. All is synthetic."""

import numpy as np
import pandas as pd
import pytest

from tests.read.files import read

ROWS = 400
RNG = np.random.default_rng(8)
COUNTS = RNG.poisson(np.exp(RNG.normal(0.5, 0.6, ROWS)))
RATINGS = np.clip(RNG.normal(6, 2.5, ROWS).round(), 0, 10)
SHARES = RNG.beta(3, 1, ROWS)
GRADES = RNG.choice(["good", "poor", "fair"], ROWS)


def with_target(name, values):
    return pd.DataFrame({"x": np.linspace(0, 1, ROWS), name: values})


@pytest.mark.parametrize(
    ("name", "values", "family", "ceiling"),
    [
        ("y", COUNTS, "poisson", None),
        ("n_orders", COUNTS + 12, "poisson", None),
        ("pain score", COUNTS, "linear", None),
        ("age", COUNTS, "linear", None),
        ("y", RATINGS, "linear", None),
        ("y", 10 - RATINGS, "linear", None),
        ("y", COUNTS + 1990, "linear", None),
        ("y", np.maximum(RNG.normal(300, 500, ROWS).round(), 0), "linear", None),
        ("y", SHARES, "fractional", 1),
        ("y", 100 * SHARES, "fractional", 100),
        ("market share", SHARES / 5, "fractional", 1),
        ("pct_late", 20 * SHARES, "fractional", 100),
        ("y", [f"{share:.1%}" for share in SHARES / 5], "fractional", 100),
        ("growth %", 20 * SHARES, "linear", None),
        ("y", SHARES / 5, "linear", None),
        ("y", RNG.normal(60, 10, ROWS).clip(max=98), "linear", None),
        ("cost", RNG.gamma(2, 500, ROWS), "linear", None),
        ("y", GRADES, "ordinal", None),
        ("y", pd.Categorical(RNG.choice([*"qpz"], ROWS), [*"qpz"], ordered=True), "ordinal", None),
        ("y", RNG.choice(["Mon", "Tue", "Wed"], ROWS), "multinomial", None),
    ],
)
def test_the_default(name, values, family, ceiling):
    summary = read(with_target(name, values)).summary
    assert (summary.family, summary.specs[name].ceiling) == (family, ceiling)
    is_told = any(line.option == "--family" for line in summary.ledger)
    assert is_told == (family not in ("linear", "multinomial"))


def test_a_scale_gives_the_classes_their_order_and_an_option_overrules_it():
    frame = with_target("y", GRADES)
    assert read(frame).summary.classes == ["poor", "fair", "good"]
    assert read(frame, family="multinomial").summary.classes == ["fair", "good", "poor"]
    assert read(with_target("y", COUNTS), family="linear").summary.family == "linear"
