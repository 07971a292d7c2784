import numpy as np
import pytest

import regreport
from regreport.families.softmax import class_probabilities
from regreport.models.catalogue import catalogue
from regreport.models.components import pls_directions, principal_directions
from regreport.models.descent import gradient_descent
from regreport.models.discriminant import discriminant_axes, lda
from regreport.models.shrinkage import shrinkage_path
from regreport.solvers.algebra import times
from regreport.solvers.penalties import Lasso, Ridge
from tests.workbench import R, bench_for, estimates, example, normal_table, raw


@pytest.mark.parametrize(
    ("answer", "table", "penalty"),
    [
        ("ridge", "mtcars", Ridge),
        ("lasso", "mtcars", Lasso),
        ("logistic_ridge", "churn", Ridge),
        ("logistic_lasso", "churn", Lasso),
    ],
)
def test_penalised_fits_equal_glmnet(answer, table, penalty):
    bench = bench_for(example(table))
    responses = bench.samples.table.responses
    value = R[answer]["penalty"] / (responses[0].scale if responses else 1)
    penalised = (np.arange(bench.samples.width) > 0).astype(float)
    (beta,) = shrinkage_path(
        bench.samples.loss.transformed(bench.basis),
        penalty,
        np.full((len(bench.samples), 1), value),
        penalised,
    )
    assert raw(bench, bench.basis.working(beta)[0]) == pytest.approx(
        R[answer]["coefficients"], rel=1e-5, abs=1e-9
    )


@pytest.mark.parametrize(("answer", "find"), [("pcr", principal_directions), ("pls", pls_directions)])
def test_component_fits_equal_the_pls_package(answer, find):
    bench = bench_for(example("mtcars"))
    covariance, cross = bench.standard_covariance, bench.standard_cross
    directions = find(covariance, cross, R[answer]["count"])[0]
    slopes = directions @ directions.T @ cross[0, :, 0]  # the components are orthonormal
    assert raw(bench, bench.basis[:1].working(np.append(0, slopes)[None])[0])[1:] == pytest.approx(
        R[answer]["slopes"], rel=1e-8
    )
    tuning = regreport.build(example("mtcars")).candidates[answer].tuning
    assert tuning.explained[2] == pytest.approx(R[answer]["explained"])


def test_the_reported_pcr_is_r_s_at_the_same_number_of_components():
    report = regreport.build(example("mtcars"), model="pcr")
    assert report.candidates["pcr"].tuning.chosen == R["pcr"]["count"]
    assert list(estimates(report.model).values())[1:] == pytest.approx(R["pcr"]["slopes"], rel=1e-8)
    assert not any(estimates(report.model, "p_value").values())
    assert all(estimates(report.companion, "p_value").values())


def test_lda_equals_mass():
    bench = bench_for(example("iris"))
    matrix = bench.samples.table.matrix[:, :5]
    posterior = class_probabilities(matrix[[0, 70, 83, 133]] @ lda(bench).coefficients[0].T)
    assert posterior == pytest.approx(np.array(R["lda"]["posterior"]), rel=1e-7)
    assert np.abs(matrix[:3] @ discriminant_axes(bench)) == pytest.approx(np.abs(R["lda"]["scores"]))


def test_the_lasso_meets_its_optimality_conditions_with_more_columns_than_rows():
    bench = bench_for(normal_table(0, 25, 60, [2, -1]))
    loss, values = bench.samples.loss.transformed(bench.basis), np.geomspace(0.5, 0.01, 6)
    penalised = (np.arange(61) > 0).astype(float)
    path = shrinkage_path(loss, Lasso, np.tile(values, (len(loss.rows), 1)), penalised)
    for value, beta in zip(values, path, strict=True):
        pull = (loss.matrix[:, :-1, -1] - times(loss.matrix[:, :-1, :-1], beta))[:, 1:] / loss.rows[:, None]
        active = beta[:, 1:] != 0
        assert pull[active] == pytest.approx(value * np.sign(beta[:, 1:][active]), rel=1e-5)
        assert np.abs(pull).max() <= value * (1 + 1e-5)


@pytest.mark.parametrize(
    ("options", "penalty", "tolerance"),
    [({}, 0, 1e-7), ({"dropout": 0.2}, 0.25, 0.02), ({"noise": 0.7}, 0.49, 0.02)],
)
def test_gradient_descent_reaches_least_squares_or_the_equivalent_ridge(options, penalty, tolerance):
    table = normal_table(1, 120, 3, [1, -1, 0.5])
    table["x1"] += table.x0
    x = table.iloc[:, :-1]
    z = ((x - x.mean()) / x.std(ddof=0)).to_numpy()
    expected = np.linalg.solve(z.T @ z + 120 * penalty * np.eye(3), z.T @ table.y) / x.std(ddof=0).to_numpy()
    bench = bench_for(table, folds=3, **options)
    fit = gradient_descent(bench)
    slopes = (fit.coefficients[0, 0] @ bench.samples.table.design.to_raw()[:4, :4].T)[1:]
    assert np.linalg.norm(slopes - expected) < tolerance * np.linalg.norm(expected)
    assert fit.descent.distance < tolerance
    assert not fit.descent.diverged


def test_a_rate_that_diverges_is_reported():
    report = regreport.build(normal_table(1, 60, 3, [1]), learning_rate=5)
    assert report.candidates["gradient_descent"].descent.diverged
    assert report.recommended != "gradient_descent"


def test_a_pure_u_shape_is_found_and_keeps_its_lower_term():
    table = normal_table(2, 300, 5)
    table["y"] += table.x3**2
    report = regreport.build(table)
    assert report.recommended in ("polynomial", "shaped")
    assert report.candidates["polynomial"].terms == ["x3", "I(x3**2)"]
    assert report.candidates["shaped"].terms == ["x3", "curve(x3)"]
    assert report.effects[0].shape == "turn"


def test_interactions_are_offered_on_request():
    table = normal_table(3, 300, 4)
    table["y"] += 1.5 * table.x0 * table.x2
    assert regreport.build(table, interactions=True).model.terms == ["x0", "x2", "x0:x2"]


def test_a_multiplicative_target_gets_a_log_model_that_predicts_the_mean():
    table = normal_table(4, 2000, 3, [1.2, 0.8])
    table["y"] = np.exp(table.y / 2)
    report = regreport.build(table, model="log_target")
    assert report.model.equation.smearing == pytest.approx(np.exp(0.25 / 2), rel=0.02)
    assert report.candidates["log_target"].cv["rmse"] < report.candidates["all_in"].cv["rmse"]


@pytest.mark.parametrize("name", ["houses", "churn"])
def test_no_candidate_sees_its_held_out_rows(name):
    """With the folds held fixed, spoiling one fold's rows must leave that fold's fits alone."""
    table = example(name)[:200]
    bench = bench_for(table, folds=4, gradient_descent=name == "houses")
    spoiled = bench_for(table, folds=4, gradient_descent=name == "houses")
    data = spoiled.samples.table.data
    rows = bench.folds.testing[0][bench.samples.table.units.of_row] > 0
    for column in (data.target, *data.columns.values()):
        values = column.values.copy()
        values[rows] = values[rows].max() if column is data.target or column.levels else 3 * values[rows]
        object.__setattr__(column, "values", values)
    for candidate, fit in catalogue(bench.samples.table, bench.samples.settings).items():
        if candidate.endswith(("shaped", "additive")):
            continue  # their folds share knots, so test_shapes.py spoils only the targets
        clean, dirty = fit(bench).coefficients, fit(spoiled).coefficients
        assert dirty[1] == pytest.approx(clean[1], abs=1e-4 * np.abs(clean[1]).max()), fit
        assert not np.array_equal(dirty[2], clean[2])
