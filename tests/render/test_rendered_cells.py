"""Every number in the main tables equals its value in the JSON, under the right heading."""

import re

import pytest
from msgspec.structs import replace

from regreport.render.environment import environment
from regreport.render.labels import term
from regreport.settings import Presentation
from tests.commands import example
from tests.pages import parsed, shows, table

NAMES = environment(Presentation()).get_template("words/names.html").module.candidates
REPORTS = [
    ("mtcars", {"model": "backward_aic"}),
    ("houses", {}),
    ("churn", {}),
    ("iris", {}),
]
COEFFICIENT_FIELDS = {
    "Estimate": "estimate",
    "Standard error": "std_error",
    "Robust error": "robust_std_error",
    "Lower 95%": "ci_low",
    "Upper 95%": "ci_high",
    "p": "p_value",
    "Odds ratio": "odds_ratio",
    "Standardised": "standardized",
}


@pytest.fixture(scope="module", params=REPORTS, ids=str)
def report(request):
    name, options = request.param
    return example(name, **options)


def agree(row, expected):
    assert row.keys() <= expected.keys(), "a column that this test does not know"
    for heading, cell in row.items():
        value = expected[heading]
        assert cell == value if isinstance(value, str) else shows(cell, value), (heading, cell, value)


def test_coefficients(report):
    rows = table(parsed(report), "per unit of each term")
    assert {"Estimate", "Standard error", "Lower 95%", "Upper 95%", "p"} <= rows[0].keys()
    for row, (key, c) in zip(rows, report.explained.coefficients.items(), strict=True):
        expected = {heading: getattr(c, field) for heading, field in COEFFICIENT_FIELDS.items()}
        shrunken = report.model.coefficients.get(key)
        expected |= {"Term": term(c.label), report.model.name.upper(): shrunken.estimate if shrunken else 0.0}
        interval = row.pop("Its 95% interval", None)
        if c.term is None:
            expected["Odds ratio"] = None
        elif interval:
            low, high = interval.split(" to ")
            assert shows(low, c.odds_low) and shows(high, c.odds_high)
        agree(row, expected)


@pytest.mark.parametrize(
    ("companion", "log_target", "beside"),
    [("all_in", False, True), ("all_in", True, False), ("backward_aic", False, False)],
)
def test_shrunken_estimates_stand_beside_plain_ones_only_if_they_compare(companion, log_target, beside):
    report = example("mtcars", model="ridge")
    companion = replace(example("mtcars", model=companion).model, log_target=log_target)
    soup = parsed(replace(report, companion=companion))
    plain = table(soup, "per unit of each term")
    assert ("Ridge" in plain[0]) == beside
    rows, heading = (plain, "Ridge") if beside else (table(soup, "shrunken estimates"), "Estimate")
    assert len(rows) == len(report.model.coefficients)
    assert all(shows(row[heading], report.model.coefficients[row["Term"]].estimate) for row in rows)


def test_stability_and_all_in_estimates():
    report = example("mtcars", model="backward_aic")
    slopes = {key: c for key, c in report.model.coefficients.items() if c.term}
    rows = table(parsed(report), "can be trusted")
    for row, (key, c) in zip(rows, slopes.items(), strict=True):
        whole, spread = report.all_in[key], report.resampling.spread[key]
        expected = {"Term": c.label, "Estimate": c.estimate, "Chosen": report.stability[c.term]}
        expected |= {"Bootstrap 2.5%": spread.low, "Bootstrap 97.5%": spread.high}
        expected |= {
            "All-in estimate": whole.estimate,
            "All-in error": whole.std_error,
            "All-in p": whole.p_value,
        }
        assert row.keys() == expected.keys()
        agree(row, expected)


def test_comparison(report):
    rows = {re.sub(r" and \d+ more", "", row["Model"]): row for row in table(parsed(report), "All models")}
    searched = {
        frozenset(report.candidates[name].terms) for name in report.candidates if name in report.searches
    }
    assert len(rows) == len(searched) + len(report.candidates.keys() - report.searches.keys())
    assert NAMES[report.recommended] in rows
    for name, c in report.candidates.items():
        if NAMES[name] not in rows:
            continue
        del rows[NAMES[name]]["Model"]
        expected = {"Size": c.parameters, "Behind": c.behind, "Its error": c.behind_se}
        for key, word in {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "log_loss": "log loss"}.items():
            expected |= {f"Apparent {word}": c.apparent.get(key), f"Held-out {word}": c.cv.get(key)}
        expected |= {"Held-out Brier score": c.cv.get("brier"), "Held-out AUC": c.cv.get("auc")}
        standing = rows[NAMES[name]].pop("Standing")
        assert (standing == "recommended") == (name == report.recommended)
        assert (standing != "worse") == (c.tied or name == report.recommended)
        assert len(rows[NAMES[name]]) == 7
        agree(rows[NAMES[name]], expected)


def test_the_grid_marks_each_searchs_terms(report):
    soup = parsed(report)
    grid = table(soup, "terms of each model")
    letters = grid[0].keys() - {"Term", "Chosen"}
    marked = {frozenset(row["Term"] for row in grid if row[letter] == "●") for letter in letters}
    assert marked == {frozenset(search.terms) for search in report.searches.values()}


@pytest.mark.parametrize("name", ["churn", "iris"])
def test_confusion(name):
    report = example(name)
    classes = report.data.classes
    rows = table(parsed(report), "confusion table")
    assert [row["Observed"] for row in rows] == classes
    counts = [[int(row[f"Predicted {label}"].replace(",", "")) for label in classes] for row in rows]
    assert counts == report.classification.confusion
