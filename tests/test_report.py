import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace

from tests.commands import CARS, example


def test_tables_hold_the_report_s_values():
    report = example("mtcars")
    tables = report.tables()
    for key, coefficient in report.model.coefficients.items():
        assert tables["coefficients"].loc[key, "estimate"] == coefficient.estimate
    assert list(tables["terms"].query("in_model").index) == report.explained.terms
    assert list(tables["candidates"].query("recommended").index) == [report.recommended]
    assert tables["candidates"].loc["lasso", "cv_rmse"] == report.candidates["lasso"].cv["rmse"]
    assert tables["searches"].loc["backward_aic", "terms"] == report.searches["backward_aic"].terms
    assert tables["checks"].verdict.to_dict() == {
        name: check.verdict for name, check in report.checks.items()
    }
    first = report.effects[0]
    assert list(tables["effects"].loc[0, ["column", "estimate", "raw_estimate"]]) == [
        first.column,
        first.estimate,
        first.raw.estimate,
    ]
    assert ["car"] in list(tables["ledger"]["columns"])


@pytest.mark.parametrize("name", ["churn", "iris"])
def test_the_confusion_table_has_a_row_for_each_observed_class(name):
    report = example(name)
    totals = report.tables()["confusion"].sum(axis=1)
    assert totals.to_dict() == dict(zip(report.data.classes, report.data.class_counts, strict=True))


def test_an_empty_table_keeps_its_columns():
    tables = replace(example("mtcars"), effects=[]).tables()
    assert tables["effects"].empty
    assert all("estimate" in tables[name] for name in ("effects", "subgroups", "levels"))


def test_figures():
    figures = example("mtcars").figures()
    assert {"qq", "candidates"} <= set(figures)
    assert all(isinstance(figure, Figure) and figure.axes for figure in figures.values())


def test_a_notebook_shows_the_fragment(tmp_path):
    report = example("mtcars", predictors="wt")
    report.save(tmp_path / "all.html", fragment=True)
    report.save(tmp_path / "part.html", fragment=True, sections="summary")
    assert report._repr_html_() == (tmp_path / "all.html").read_text("utf-8")
    assert "<html" not in report._repr_html_()
    assert (tmp_path / "part.html").stat().st_size < (tmp_path / "all.html").stat().st_size / 2


def test_repr_is_short():
    text = repr(example(CARS.stem))
    assert "'mpg'" in text
    assert len(text) < 120
