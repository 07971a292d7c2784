import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regreport
from regreport.errors import RegreportError
from regreport.predict.score import Scoring
from tests.commands import CARS, EXAMPLES, example, run

# new <- data.frame(wt = c(2.5, 3.4, 6), hp = c(100, 180, 40), cyl = factor(c(4, 8, 6)))
NEW_CARS = pd.DataFrame({"wt": [2.5, 3.4, 6], "hp": [100, 180, 40], "cyl": [4, 8, 6]})
R_INTERVALS = {
    # predict(lm(mpg ~ wt + hp + factor(cyl), mtcars), new, interval = "prediction")
    "mpg ~ wt + hp + cyl": [
        [25.58050428304, 20.324533876289, 30.83647468980],
        [17.68177146370, 12.377608992698, 22.98593393470],
        [12.47375377300, 5.322539271081, 19.62496827491],
    ],
    # predict(lm(mpg ~ log(wt) + hp + I(hp^2) + log(wt):hp, mtcars), new, interval = "prediction")
    "mpg ~ log(wt) + hp + I(hp**2) + log(wt):hp": [
        [23.80916408353, 19.384651577498, 28.23367658957],
        [16.73457987642, 12.252010319077, 21.21714943376],
        [16.02943724751, 7.788899838031, 24.26997465698],
    ],
}
SHRUNK = ["ridge", "lasso", "pcr", "pls"]
PLAIN = ["intercept_only", "all_in", "backward_p", "exhaustive_bic", "polynomial"]


def synthetic(family, rows=120, seed=0):
    """Curved, with a label and gaps; the numeric target is positive and skewed."""
    rng = np.random.default_rng(seed)
    a, b, kind = rng.normal(5, 1, rows), rng.normal(size=rows), rng.choice(["p", "q", "r"], rows)
    level = 0.6 * (a - 5) + 0.3 * (a - 5) ** 2 + 0.4 * (kind == "q") + 0.3 * b
    noisy = level + rng.normal(0, 0.3 if family == "linear" else 1, rows)
    cuts = {"logistic": [0.4], "multinomial": [0, 1]}
    y = np.exp(noisy) if family == "linear" else np.array(["u", "v", "w"])[np.digitize(noisy, cuts[family])]
    return pd.DataFrame({"a": a, "b": np.where(rng.random(rows) < 0.15, np.nan, b), "kind": kind, "y": y})


def by_hand(table, report, key):
    """The column that a coefficient multiplies."""
    if key == "Intercept":
        return np.ones(len(table))
    if level := re.fullmatch(r"(\w+)\[(\w+)\]", key):
        return table[level[1]].isna() if level[2] == "missing" else table[level[1]] == level[2]
    name, power = re.fullmatch(r"(?:I\()?(\w+)(?:\*\*(\d+)\))?", key).groups("1")
    return table[name].fillna(table[name].mean()) ** int(power)


def linear_predictor(table, report, outcome=None):
    coefficients = [c for c in report.model.coefficients.values() if c.outcome == outcome]
    return sum(c.estimate * np.asarray(by_hand(table, report, c.label), float) for c in coefficients)


@pytest.mark.parametrize("formula", R_INTERVALS)
def test_intervals_agree_with_r(formula):
    report = example("mtcars", formula=formula, model="all_in", categorical="cyl" if "cyl" in formula else ())
    assert_allclose(
        report.predict(NEW_CARS)[["prediction", "lower", "upper"]], R_INTERVALS[formula], rtol=1e-10
    )


def test_probabilities_agree_with_r():
    # predict(glm(am ~ wt + hp, binomial, mtcars, control = list(epsilon = 1e-14)), new, type = "response")
    expected = [9.074735919151e-01, 1.099247852834e-01, 5.750447482053e-13]
    scored = example("mtcars", formula="am ~ wt + hp", model="all_in").predict(NEW_CARS)
    assert_allclose(scored["probability[1]"], expected, rtol=1e-6)
    assert list(scored.prediction) == ["1", "0", "0"]


@pytest.mark.parametrize("name", [*PLAIN, *SHRUNK, "log_target", "log_polynomial", "gradient_descent"])
def test_training_rows_get_their_fitted_values(name):
    table = synthetic("linear")
    report = regreport.build(table, model=name, gradient_descent=name == "gradient_descent")
    scored = report.predict(table)
    rmse = np.sqrt(np.mean((scored.prediction - table.y) ** 2))
    assert rmse == pytest.approx(report.candidates[name].apparent["rmse"], rel=1e-6)
    fitted = linear_predictor(table, report)
    if report.model.log_target:
        fitted = np.exp(fitted) * np.mean(table.y / np.exp(fitted))  # Duan's smearing
    assert_allclose(scored.prediction, fitted.clip(0), rtol=1e-7)  # y is never negative
    assert ((scored.lower <= scored.prediction) & (scored.prediction <= scored.upper)).all()


@pytest.mark.parametrize(
    ("family", "name"),
    [("logistic", name) for name in ["intercept_only", "forward_p", "polynomial", *SHRUNK, "lda"]]
    + [("multinomial", name) for name in ["all_in", "lda", "one_vs_rest"]],
)
def test_training_rows_get_their_fitted_probabilities(family, name):
    table = synthetic(family)
    report = regreport.build(table, model=name)
    classes = report.data.classes
    chances = report.predict(table)[[f"probability[{label}]" for label in classes]].to_numpy()
    log_loss = -np.log(chances[np.arange(len(table)), table.y.map(classes.index)]).mean()
    assert log_loss == pytest.approx(report.candidates[name].apparent["log_loss"], rel=1e-5)
    assert_allclose(chances.sum(axis=1), 1)
    if name != "one_vs_rest":
        fitted = linear_predictor(table, report, classes[-1] if family == "multinomial" else None)
        assert_allclose(np.log(chances[:, -1] / chances[:, 0]), fitted, atol=1e-7)


def test_two_classes_use_the_report_s_threshold():
    table = synthetic("logistic")
    scored = regreport.build(table, threshold=0.3).predict(table)
    assert scored["probability[v]"].between(0.3, 0.5).any()
    assert ((scored.prediction == "v") == (scored["probability[v]"] >= 0.3)).all()


@pytest.fixture(scope="module")
def report():
    return regreport.build(synthetic("linear"), model="all_in")


def test_the_input_comes_back_whole(report):
    table = synthetic("linear", 4).assign(lower="mine", lower_2=1, prediction=0).set_axis([9, 9, 2, 5])
    before = table.copy()
    scored = report.predict(table)
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(scored.iloc[:, :7], before)
    assert list(scored.columns[7:]) == ["prediction_2", "lower_3", "upper", "flags"]
    assert list(scored.prediction_2) == list(report.predict(synthetic("linear", 4)).prediction)


def test_flags(report):
    table = pd.DataFrame({"a": [5, 50, -50, 5, 50], "b": [0, 0, 0, None, None], "kind": [*"pppp", "new"]})
    scored = report.predict(table)
    assert list(scored["flags"]) == [
        "",
        "a: above training range",
        "a: below training range",
        "b: gap filled",
        "a: above training range | b: gap filled | kind: unseen level",
    ]
    assert np.isfinite(scored.prediction).all()


def test_a_value_outside_a_logarithm_s_domain_is_flagged():
    report = example(
        "mtcars", formula="mpg ~ log(wt) + hp + I(hp**2) + log(wt):hp", model="all_in", categorical=()
    )
    scored = report.predict(NEW_CARS.assign(wt=-1.0))
    assert all("wt: below training range" in text for text in scored["flags"])


def test_a_missing_column_is_named(report):
    with pytest.raises(RegreportError, match="kind"):
        report.predict(pd.DataFrame({"a": [1.0], "b": [1.0]}))


def accuracy(report, table):
    scoring = Scoring(report)
    list(scoring.batches(table))
    return scoring.accuracy


@pytest.mark.parametrize("rows", [1, 20, 2000])
def test_like_rows_keep_the_promise_and_shifted_rows_break_it(rows):
    report = example("houses")
    houses = pd.read_csv(EXAMPLES / "houses.csv")
    samples = [houses.sample(rows, replace=True, random_state=seed) for seed in range(10)]
    assert {accuracy(report, sample).verdict for sample in samples} == {"as_promised"}
    shifted = [sample.assign(price=sample.price + 200_000) for sample in samples]
    assert {accuracy(report, sample).verdict for sample in shifted} == {"worse"}


def test_only_rows_with_a_known_target_are_judged():
    table = pd.read_csv(EXAMPLES / "churn.csv").head(4).assign(churned=["yes", None, "maybe", "no"])
    assert accuracy(example("churn"), table).rows == 2
    assert accuracy(example("churn"), table.assign(churned=None)) is None
    assert accuracy(example("churn"), table.drop(columns="churned")) is None


def test_the_command_keeps_cells_as_written_whatever_the_training_file_was(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.read_csv(CARS).to_csv("train.csv", sep=";", decimal=",", index=False)
    options = {"formula": "mpg ~ wt + hp + cyl", "categorical": "cyl", "model": "all_in"}
    regreport.build("train.csv", sep=";", decimal=",", output="r.json", **options)
    Path("new.csv").write_text("code,wt,hp,cyl,=note,mpg\n007,2.50,100,4,@x,25\n010,3.4,180,8,-3,\n")
    result = run("predict", "r.json", "new.csv", "-o", "out.csv")
    assert "1 row with a known mpg" in " ".join(result.stdout.split())
    lines = Path("out.csv").read_text().splitlines()
    assert lines[0] == "code,wt,hp,cyl,'=note,mpg,prediction,lower,upper,flags"
    assert lines[1].startswith("007,2.50,100,4,'@x,25,25.580504283")
    assert lines[2].startswith("010,3.4,180,8,-3,,17.681771463")
