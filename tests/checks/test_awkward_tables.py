"""Whatever the table, the checks and the profile give finite numbers, and words for them."""

import math
import re
from types import SimpleNamespace

import numpy as np
import pytest

from regreport.checks import run_checks
from regreport.describe.profile import profile
from regreport.errors import CannotRun
from regreport.families import family_of
from regreport.render.environment import environment
from regreport.report.effects import Explanation
from regreport.report.model import Equation
from regreport.settings import Presentation, Settings
from tests.checks.scenarios import PLANTED, parts
from tests.checks.tables import dataset, fitted_model, held_out, numbers_in, term

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(3)
X, Z, NOISE = rng.normal(size=(3, 80))
LABELS = rng.choice(list("abc"), 80)
ONCE = np.where(np.arange(80) == 5, "once", LABELS)
GAPS = np.where(np.arange(80) % 4 == 0, np.nan, X)

# name: (columns, target, terms, {check: the reason why it is not judged})
CASES = {
    "intercept only": ({"g": LABELS}, NOISE, [], {"homoscedasticity": "no_predictors"}),
    "intercept only, classes": ({"x": X}, NOISE > 0, [], {"calibration": "no_predictors"}),
    "perfect fit": ({"x": X, "z": Z}, 1 + X - Z, None, {"normality": "perfect_fit"}),
    "perfect once curved": ({"x": X}, X**2, None, {}),
    "perfect once logged": ({"x": X}, np.exp(X), None, {}),
    "perfect but for one row": ({"x": X}, X + 9 * (np.arange(80) == 3), None, {}),
    "one degree of freedom": ({"x": X[:3]}, NOISE[:3], None, {"influence": "too_few_rows"}),
    "a level that occurs once": ({"g": ONCE, "x": X}, X + NOISE, None, {}),
    "a label of one level": ({"g": np.full(80, "a"), "x": X}, X + NOISE, None, {}),
    "one label": ({"g": LABELS}, NOISE, None, {"linearity": "nothing_to_curve"}),
    "no slope at all": ({"x": np.tile([-1.0, 1], 40)}, np.tile([1.0, 1, 3, 3], 20), None, {}),
    "a level without error": ({"g": LABELS}, NOISE * (LABELS != "a"), None, {}),
    "gaps": ({"x": GAPS, "z": Z}, X**2 + NOISE, None, {}),
    "huge and tiny": ({"x": X * 1e100, "z": Z * 1e-100}, (X**2 + NOISE) * 1e60, None, {}),
    "square without its base": ({"x": X + 3}, X + NOISE, [term(("x", 2))], {}),
    "separated": ({"x": X, "z": Z}, X > 0, None, {"binned_residuals": "separation"}),
    "one level separated": ({"g": LABELS}, (NOISE > 0) & (LABELS != "a"), None, {}),
    "three classes": ({"x": GAPS, "g": ONCE}, np.array(list("uvw"))[np.digitize(X + Z, [-1, 1])], None, {}),
    "three separated": ({"x": X}, np.array(list("uvw"))[np.digitize(X, [-0.5, 0.5])], None, {}),
}


def worded(name, check, data, **report):
    """The card's line and the section's paragraphs, for a report that holds no more than they read."""
    model = SimpleNamespace(name="all_in", fit={}, equation=Equation("identity", [], []))
    defaults = {
        "data": data.summary,
        "settings": Settings(group="site"),
        "traits": family_of(data.summary).traits,
        "explanation": Explanation([], "all", "robust"),
        "model": model,
        "explained": model,
        "companion": None,
        "checks": {name: check},
        "effects": [],
        "findings": [],
        "terms": list(data.columns),
    }
    templates, report = environment(Presentation()), SimpleNamespace(**defaults | report)
    card, words = (templates.get_template(f"words/{file}.html").module for file in ("card", "checks"))
    assert card.found(name, check, report).endswith(".")
    assert bool(words.remedy(name, check, report).strip()) == (check.remedy is not None)
    parts = card.found, card.done, words.title, words.expect, words.found, words.consequence, words.remedy
    return " ".join(" ".join(part(name, check, report) for part in parts).split())


def examined(data, terms=None, validate=True):
    fitted = fitted_model(data, terms)
    chances = None if not fitted.family.classes else held_out(fitted) if validate else fitted.means
    checks = run_checks(fitted, chances, lda_log_loss=0.5)
    assert all(map(math.isfinite, numbers_in([checks, profile(data)])))
    for name, check in checks.items():
        text = worded(name, check, data)
        assert not any(flaw in text for flaw in (" ,", " . ", "None", " – ", "<b>")), text
        assert not re.search(r"[.,][A-Za-z<]|[a-z]\.\d", text), text  # a space lost between clauses
        if name == "influence" and check.remedy:  # no row is blamed for moving nothing
            assert check.remedy.after["shift"] >= 0.5
    return checks


@pytest.mark.parametrize("name", CASES)
def test_awkward_table(name):
    columns, y, terms, reasons = CASES[name]
    checks = examined(dataset(columns, y), terms)
    assert {check: (checks[check].verdict, checks[check].reason) for check in reasons} == {
        check: ("not_judged", reason) for check, reason in reasons.items()
    }


def test_a_row_of_full_leverage_is_counted_and_not_blamed():
    check = examined(dataset(*CASES["a level that occurs once"][:2]))["influence"]
    assert (check.verdict, check.size["full_leverage"]) == ("ok", 1)


@pytest.mark.parametrize("name", PLANTED)
def test_every_alarm_comes_with_a_remedy_and_names_stay_text(name):
    columns, y, roles = parts(PLANTED[name][0], np.random.default_rng(0), 500)
    checks = examined(dataset({f"<b>{key}": values for key, values in columns.items()}, y, **roles))
    alarms = {name for name, check in checks.items() if check.verdict in ("caution", "problem")}
    assert all(checks[name].remedy for name in alarms - {"quantile_residuals", "excess_zeros"})


def random_table(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([4, 6, 9, 15, 30, 80, 300]))
    makers = [
        lambda: rng.normal(size=n),
        lambda: rng.lognormal(0, 3, n),
        lambda: rng.integers(0, rng.integers(2, 5), n) * 1.0,
        lambda: np.append(np.where(rng.random(n - 2) < 0.5, np.nan, rng.normal(size=n - 2)), [1, 2]),
        lambda: np.arange(n) + 1e9,
        lambda: (np.arange(n) == 1) * 1.0,
        lambda: rng.choice(list("abcd"), n, p=[0.6, 0.3, 0.08, 0.02]),
    ]
    columns = {f"x{i}": makers[rng.integers(len(makers))]() for i in range(rng.integers(1, 5))}
    first = np.unique(columns["x0"], return_inverse=True)[1]
    y = first / (first.std() or 1) + rng.choice([0.01, 1, 10]) * rng.standard_t(2, n)
    ranks = np.argsort(np.argsort(y))
    positive, thirds = np.exp(np.clip(y, -30, 30)), np.array(list("uvw"))[3 * ranks // n]
    y, roles = [
        (y, {}),
        (positive, {}),
        (ranks >= n * 0.7, {}),
        (thirds, {}),
        (thirds, {"family": "ordinal"}),
        (positive.clip(1e-3, 1e3), {"family": "gamma"}),
        (ranks / (n - 1), {"family": "fractional"}),
        (5 * ranks // n, {"family": "binomial", "trials": rng.integers(4, 9, n)}),
        ((4 * ranks // n) ** 3, {"family": "poisson", "exposure": rng.lognormal(size=n)}),
        ((4 * ranks // n) ** 3, {"family": "negative_binomial"}),
    ][seed % 10]
    roles |= [{}, {}, {"weights": rng.lognormal(size=n)}, {"frequency": rng.integers(1, 999, n)}][
        seed // 10 % 4
    ]
    if n >= 30 and y is not thirds and rng.random() < 0.3:
        roles["absorb"] = {"unit": rng.integers(0, n // 4, n)}
    groups = rng.integers(0, rng.choice([1, 3, n]), n) if rng.random() < 0.3 else None
    times = rng.integers(0, rng.choice([1, n]), n) * 1.0 if rng.random() < 0.3 else None
    terms = [term(name) for name in columns if rng.random() < 0.8]
    return dataset(columns, y, groups=groups, times=times, **roles), terms


@pytest.mark.parametrize("seed", range(80))
def test_random_table(seed):
    data, terms = random_table(seed)
    try:
        fitted_model(data, terms)
    except CannotRun:
        terms = []
    examined(data, terms, validate=False)
