"""What the report says that it did about a departure is what it did."""

from types import SimpleNamespace

import numpy as np
import pytest

from regreport.report.checks import Check
from regreport.report.effects import Difference, Explanation, SetAside
from regreport.report.findings import Finding
from regreport.report.model import Equation
from tests.checks.tables import dataset
from tests.checks.test_awkward_tables import worded

DATA = dataset({"x": np.arange(200.0)}, np.arange(200.0))
SERIAL = {"autocorrelation": 0.6, "p_value": 1e-9}
SKEWED = {"skewness": 2.0, "kurtosis": 5.0, "below": 0.0, "above": 0.06, "p_value": 1e-9}
ONE_ROW = Check("problem", size={"flagged": 1, "full_leverage": 0}, max_cooks_distance=3.0, rows=[7])
BENT = Check("problem", "shape", size={"share": 0.2, "p_value": 1e-9})


def model(name="all_in", **equation):
    return SimpleNamespace(name=name, fit={}, equation=Equation("identity", [], [], **equation))


def explained_with(errors, **more):
    return Explanation([], "all", errors, **more)


ASIDE = explained_with("robust", set_aside=SetAside([7], "x", Difference(0, 1, 0, -1, 1)))

# The check, the parts of the report that apply its remedy, and the words that only they may bring.
CASES = [
    (
        "independence",
        Check("problem", "time_order", size=SERIAL),
        {"explanation": explained_with("differences")},
        "findings allow for this",
    ),
    (
        "normality",
        Check("problem", "right_skew", size=SKEWED),
        {"model": model(tails=(-1, 3))},
        "follow the errors",
    ),
    (
        "overdispersion",
        Check("problem", "too_wide", size={"ratio": 4.0, "p_value": 0.0}),
        {"model": model(sigma=2.0)},
        "widened",
    ),
    ("influence", ONE_ROW, {"explanation": ASIDE}, "findings leave out row 7"),
    ("influence", ONE_ROW, {"findings": [Finding("absurd_rows", ["x"], {}, [7])]}, "model leaves out row 7"),
    ("linearity", BENT, {"model": model("additive"), "companion": model()}, "flexible model"),
]


@pytest.mark.parametrize(("name", "check", "applied", "words"), CASES)
def test_a_remedy_is_claimed_only_where_it_was_applied(name, check, applied, words):
    with_it, without = worded(name, check, DATA, **applied), worded(name, check, DATA)
    assert words in with_it and words not in without
    assert "--time" not in with_it and "Every row was kept" not in with_it
