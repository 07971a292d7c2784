"""Whole reports against R's answers. tests/reference holds the programs that made them."""

import json

import pytest

import regreport
from tests.workbench import ROOT, R, estimates, example

CASES = sorted((ROOT / "tests/reference/cases").iterdir())


def assert_holds(expected, got, path=""):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(value, got[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert sorted(got) == expected, path
    elif isinstance(expected, str):
        assert got == expected, path
    else:
        assert got == pytest.approx(expected, rel=1e-5 if path.endswith("p_value") else 1e-7, abs=0), path


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_fit_checks_and_searches(folder):
    case = json.loads((folder / "case.json").read_text())
    options = {name[2:]: value for name, value in zip(case["args"][::2], case["args"][1::2], strict=True)}
    report = regreport.build(folder / "data.csv", model="all_in", **options).to_dict()
    assert report["model"]["coefficients"].keys() == case["expect"]["model"]["coefficients"].keys()
    assert_holds(case["expect"], report)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("curved", "price ~ age + log(area) + district + I(age**2) + age:district"),
        ("no_lower_terms", "price ~ I(area**2) + distance:garage"),
    ],
)
def test_formula_terms_are_coded_as_in_r(name, formula):
    model = regreport.build(example("houses").dropna(), formula=formula, model="all_in").model
    for field in ("estimate", "std_error"):
        spelled = {
            key.replace("**", "^")
            .replace("[", "")
            .replace("]", "")
            .replace("Intercept", "(Intercept)"): value
            for key, value in estimates(model, field).items()
        }
        assert spelled == pytest.approx(R[name][field], rel=1e-8)


@pytest.mark.parametrize(("table", "answer"), [("houses", "f_tests"), ("churn", "lr_tests")])
def test_each_term_is_tested_as_drop1_does(table, answer):
    tests = regreport.build(example(table).dropna(), model="all_in").model.term_tests.values()
    assert [test.df for test in tests] == R[answer]["df"]
    assert [test.p_value for test in tests] == pytest.approx(R[answer]["p_value"], rel=1e-5, abs=0)


def test_firth_under_complete_separation_equals_logistf():
    iris = example("iris")
    table = iris[["Sepal.Width", "Petal.Length"]].assign(setosa=iris.Species == "setosa")
    report = regreport.build(table, model="all_in")
    assert report.model.method == "firth"
    for field, expected in R["firth_complete"].items():
        assert list(estimates(report.model, field).values()) == pytest.approx(expected, rel=1e-5)
    (finding,) = (finding for finding in report.findings if finding.kind == "separation")
    assert (finding.columns, finding.values["complete"]) == (["Petal.Length"], 1)


def test_firth_for_a_level_without_events_equals_logistf():
    table = example("churn")[:200]
    table = table[["tenure", "calls", "region"]].assign(
        left=(table.churned == "yes") & (table.region != "west")
    )
    report = regreport.build(table, model="all_in")
    for field, expected in R["firth_quasi"].items():
        assert list(estimates(report.model, field).values()) == pytest.approx(expected, rel=1e-5)
    (finding,) = (finding for finding in report.findings if finding.kind == "separation")
    assert (finding.columns, finding.values["complete"]) == (["region"], 0)
