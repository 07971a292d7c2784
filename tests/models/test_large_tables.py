"""Wide tables, many classes and many levels: the same answers, in bounded work."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from statsmodels.discrete.discrete_model import MNLogit

import regreport
from regreport.errors import RegreportError
from regreport.models import components, shrinkage
from regreport.models.catalogue import catalogue
from regreport.sampling import resampler
from tests.workbench import bench_for, estimates, normal_table


def classes_table(rows, columns, classes):
    table, rng = normal_table(0, rows, columns), np.random.default_rng(1)
    slopes = rng.standard_normal((4, classes)) * np.array([[1], [0.6], [0.25], [0.1]])
    utility = table.iloc[:, :4].to_numpy() @ slopes + rng.gumbel(size=(rows, classes))
    return table.assign(y=[f"c{code}" for code in utility.argmax(axis=1)])


def with_labels(table, **levels):
    rng = np.random.default_rng(2)
    codes = {name: rng.integers(count, size=len(table)) for name, count in levels.items()}
    return pd.DataFrame({name: [f"{name}{code}" for code in own] for name, own in codes.items()}).join(
        table
    ), codes


@pytest.fixture(scope="module")
def wide():
    table = normal_table(0, 50, 400, [3, -2.5])
    table["twin"] = 5 - 2 * table.x300
    return table, regreport.build(table, target="y")


def test_a_wide_forward_search_takes_the_steps_of_plain_least_squares(wide):
    table, report = wide
    x, y, chosen = table.filter(regex="^x"), table.y.to_numpy(), []

    def rss(name):
        return np.linalg.lstsq(x[[*chosen, name]].assign(one=1.0), y, rcond=None)[1][0]

    for _ in range(3):
        chosen.append(min(x.columns.drop(chosen), key=rss))
    for name in ("forward_aic", "forward_p"):
        assert [step.term for step in report.searches[name].steps[:3]] == chosen
    assert report.candidates["bidirectional_ebic"].terms == ["x0", "x1"]


def test_a_search_that_saturates_is_reported_but_not_validated(wide):
    _, report = wide
    assert len(report.searches["forward_aic"].terms) > 25
    assert report.not_run["forward_aic"] == "no_chance" and "forward_aic" not in report.candidates


def test_a_twin_is_found_among_more_columns_than_rows(wide):
    assert [finding.columns for finding in wide[1].findings if finding.kind == "aliased"] == [
        ["twin", "x300"]
    ]


@pytest.mark.parametrize("candidate", [shrinkage.ridge, shrinkage.lasso, components.pcr, components.pls])
def test_wide_fits_by_rows_equal_those_by_columns(candidate, monkeypatch):
    table = normal_table(1, 40, 60, [2, -1, 1])
    table.loc[::7, "x0"] = np.nan
    by_columns = bench_for(table, folds=3, missing="fill")
    expected = candidate(by_columns)
    monkeypatch.setattr(resampler, "WIDE", 10)
    by_rows = bench_for(table, folds=3, missing="fill")
    assert by_rows.samples.table.wide
    found = candidate(by_rows)
    assert found.tuning.chosen == pytest.approx(expected.tuning.chosen)
    assert np.allclose(found.coefficients, expected.coefficients, atol=5e-3)


def test_a_wide_table_holds_no_columns_by_columns_matrix_for_its_folds():
    cv = bench_for(normal_table(0, 30, 1500, [4]))
    entries = catalogue(cv.samples.table, cv.samples.settings)
    tracemalloc.start()
    try:
        for name in ("bidirectional_ebic", "ridge", "pls"):
            entries[name](cv)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * 8 * 1500**2


def test_a_costly_search_of_classes_takes_the_steps_of_full_fits():
    table = classes_table(2500, 24, 8)
    cv = bench_for(table)
    assert cv.outer_samples.approximate and cv.whole.exact.costly_curvature
    found = cv.whole_searcher.run("backward_bic")
    kept = [f"x{term}" for term in np.flatnonzero(found.inside[0])]

    def deviance(names):
        return -2 * MNLogit(pd.factorize(table.y)[0], table[names].assign(one=1.0)).fit(disp=False).llf

    least, charge = deviance(kept), 7 * np.log(2500)
    assert found.steps[-1].move.after[0] == pytest.approx(least, abs=0.01)
    assert all(deviance([other for other in kept if other != name]) > least + charge for name in kept)
    assert kept[:2] == ["x0", "x1"] and len(kept) <= 4


def test_with_few_rows_a_folds_expansion_knows_nothing_of_its_held_out_rows():
    clean, spoiled = (bench_for(classes_table(300, 40, 7)) for _ in range(2))
    assert clean.samples.approximate
    held_out = clean.folds.testing[0][clean.samples.table.units.of_row] > 0
    target = spoiled.samples.table.data.target
    object.__setattr__(target, "values", np.where(held_out, 0, target.values))
    before, after = (cv.outer_samples.expansion.matrix for cv in (clean, spoiled))
    assert np.allclose(before[1], after[1]) and not np.allclose(before[2], after[2])


def test_a_column_of_very_many_levels_is_adjusted_for_without_dummies():
    table, codes = with_labels(normal_table(0, 9000, 2, [1, -1]), item=800)
    table["x0"] += np.sin(codes["item"])
    table["y"] += 3 * np.sin(codes["item"])
    report = regreport.build(table, model="all_in", no_group=True)
    assert report.data.absorbed == ["item"] and "many_levels" in {line.reason for line in report.data.ledger}
    pooled = table.item.where(~table.item.isin(report.data.specs["item"].pooled), "other")
    within = table[["x0", "x1", "y"]] - table.groupby(pooled)[["x0", "x1", "y"]].transform("mean")
    expected = np.linalg.lstsq(within[["x0", "x1"]], within.y, rcond=None)[0]
    assert [estimates(report.model)[name] for name in ("x0", "x1")] == pytest.approx(expected)
    assert (report.predict(table)["prediction"] - table.y).std() < 1.05


def test_too_many_coefficients_are_refused_with_their_cause():
    table, _ = with_labels(
        normal_table(0, 20_000, 1).drop(columns="y"), shop=1000, item=1000, town=1000, kind=30
    )
    with pytest.raises(RegreportError) as refusal:
        regreport.build(table, target="kind", no_group=True)
    message = str(refusal.value)
    assert all(name in message for name in ("shop", "item", "town", "30 classes", "4 GB", "--exclude"))
    assert "x0" not in message
