"""Tables on which other tools have given wrong answers, or none."""

import numpy as np
import pandas as pd
import pytest

import regreport
from tests.workbench import estimates, example, normal_table


def finding(report, kind):
    return [found for found in report.findings if found.kind == kind]


def test_a_noise_column_with_gaps_costs_no_model_any_rows():
    table = normal_table(0, 120, 3, [1, 1])
    table.loc[::4, "x2"] = np.nan
    report = regreport.build(table)
    complete = regreport.build(table.drop(columns="x2"))
    assert report.data.rows_used == 120
    assert report.searches["forward_bic"].bic == pytest.approx(complete.searches["forward_bic"].bic)


def test_the_complete_case_fit_is_least_squares_on_the_complete_rows():
    table = normal_table(0, 120, 2, [1, 1])
    table.loc[::4, "x1"] = np.nan
    rows = table.dropna()
    expected = np.linalg.lstsq(np.column_stack([np.ones(90), rows.x0, rows.x1]), rows.y)[0]
    sensitivity = regreport.build(table).complete_cases
    assert sensitivity.rows == 90
    assert list(estimates(sensitivity).values()) == pytest.approx(expected)


def test_an_outlier_keeps_its_row_number_after_blanks():
    table = normal_table(1, 200, 2, [1, 1])
    table.loc[[2, 5], "x0"] = np.nan
    table.loc[150, ["x1", "y"]] = 6, -30
    assert regreport.build(table, model="all_in").checks["influence"].rows[0] == 152


def test_a_factor_enters_whole():
    table = normal_table(2, 200, 1)
    table.insert(0, "kind", list("abcde") * 40)
    table["y"] += 2 * (table.kind == "c")
    report = regreport.build(table)
    assert report.model.term_tests["kind"].df == report.searches["forward_p"].steps[0].df == 4


def test_repeated_columns_are_set_aside_by_name():
    table = normal_table(3, 80, 3, [1, 1])
    male = (table.pop("x2") > 0).astype(int)
    table = table.assign(total=table.x0 + table.x1, male=male, female=1 - male, copy=table.x0)
    report = regreport.build(table, target="y")
    named = [found.columns for found in finding(report, "aliased")]
    assert named == [["total", "x0", "x1"], ["female", "male"], ["copy", "x0"]]
    assert report.data.predictors == ["x0", "x1", "male"]
    assert "total" in regreport.build(table, target="y", keep="total").explained.terms


def test_iris_is_finite_and_names_the_separation():
    report = regreport.build(example("iris"), model="all_in")
    assert finding(report, "separation")[0].columns == ["Petal.Length", "Petal.Width"]
    assert report.model.method == "firth"
    assert max(map(abs, estimates(report.model).values())) < 50
    assert all(report.candidates[name].cv["log_loss"] < 0.3 for name in report.searches)


def test_a_perfect_fit_says_so():
    table = normal_table(4, 40, 3)
    table["y"] = 2 + 3 * table.x0 - table.x1
    report = regreport.build(table)
    assert finding(report, "perfect_fit")
    assert estimates(report.model) == pytest.approx({"Intercept": 2, "x0": 3, "x1": -1})
    assert all(search.terms == ["x0", "x1"] for search in report.searches.values())


def test_more_columns_than_rows():
    report = regreport.build(normal_table(5, 15, 30, [5]))
    assert len(report.data.predictors) == 30
    assert report.not_run["backward_aic"] == report.not_run["all_in"] == "more_columns_than_rows"
    assert "x0" in report.model.terms
    assert report.candidates["lasso"].cv["r2"] > 0.5


def test_far_more_columns_than_rows_still_gives_a_small_table():
    report = regreport.build(normal_table(5, 60, 200, [2, 2]), model="lasso", folds=3)
    assert report.companion.terms == ["x0", "x1"]


def test_p_values_that_underflow_keep_their_order():
    table = normal_table(6, 4000, 2, [30, 31])
    for columns in (["x0", "x1", "y"], ["x1", "x0", "y"]):
        first = regreport.build(table[columns]).searches["forward_p"].steps[0]
        assert first.term == table[["x0", "x1"]].corrwith(table.y).idxmax()
        assert first.p_value == 0


def test_a_level_that_occurs_once():
    table = normal_table(7, 60, 1, [1])
    table.insert(0, "kind", ["a", *["b", "c"] * 29, "d"])
    report = regreport.build(table, model="all_in")
    assert all(0 < value < 3 for value in estimates(report.model, "robust_std_error").values())
    assert report.candidates["all_in"].cv["rmse"] < 1.5


def test_a_column_called_intercept_keeps_its_own_row():
    table = normal_table(8, 50, 2, [2, 1]).rename(columns={"x0": "Intercept", "x1": "C"})
    rows = regreport.build(table, model="all_in").model.coefficients.values()
    assert [(row.label, row.term) for row in rows] == [
        ("Intercept", None),
        ("Intercept", "Intercept"),
        ("C", "C"),
    ]


@pytest.mark.parametrize("disguise", [lambda y: 3 * y + 1, np.exp])
def test_a_leak_is_named_with_the_result_without_it(disguise):
    table = normal_table(9, 300, 2, [1])
    table.insert(0, "after", disguise(table.y))
    (leak,) = finding(regreport.build(table), "possible_leak")
    assert leak.columns == ["after"]
    assert leak.values["rmse"] == pytest.approx(1, abs=0.1)


def test_a_fifth_degree_polynomial_is_recovered():
    """NIST's Wampler 1: every coefficient is 1."""
    x = np.arange(21.0)
    table = pd.DataFrame({"x": x, "y": sum(x**power for power in range(6))})
    formula = "y ~ x + " + " + ".join(f"I(x**{power})" for power in range(2, 6))
    model = regreport.build(table, formula=formula, model="all_in").model
    assert list(estimates(model).values()) == pytest.approx([1] * 6, rel=1e-8)


def test_an_unknown_model_is_refused_with_a_suggestion():
    with pytest.raises(regreport.RegreportError, match="Did you mean ridge"):
        regreport.build(normal_table(0, 30, 2), model="rigde")
