"""Quick versions of the simulations in tests/benchmarks/honesty.py, and the folds' structure."""

import numpy as np
import pytest

import regreport
from regreport.validation.recommend import Standings, clearly_lower
from tests.workbench import bench_for, example, normal_table


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_called_noise(seed):
    report = regreport.build(normal_table(seed, 100, 30))
    assert (report.signal, report.recommended, report.model.terms) == ("none", "intercept_only", [])
    backward = report.candidates["backward_aic"]
    assert backward.cv["r2"] < 0 < backward.apparent["r2"]


def test_planted_effects_are_found_and_stable():
    report = regreport.build(normal_table(0, 100, 30, [0.8] * 3))
    assert report.signal == "found"
    assert set(sorted(report.stability, key=report.stability.get)[-3:]) == {"x0", "x1", "x2"}
    spread = report.resampling.spread["x0"]
    assert spread.low < 0.8 < spread.high


def test_shuffled_labels_have_no_signal():
    table = example("churn")[:300]
    table["churned"] = np.random.default_rng(0).permutation(table.churned)
    assert regreport.build(table).signal == "none"


@pytest.mark.parametrize("rows", [200, 6000])
def test_held_out_error_equals_refitting_each_fold(rows):
    table = normal_table(1, rows, 4, [1, 0.5])
    bench = bench_for(table)
    matrix, errors = np.column_stack([np.ones(rows), table.iloc[:, :-1]]), []
    for fold in bench.folds.testing:
        test = fold[bench.samples.table.units.of_row] > 0
        errors += list(table.y[test] - matrix[test] @ np.linalg.lstsq(matrix[~test], table.y[~test])[0])
    scores = regreport.build(table).candidates["all_in"].cv
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert scores["mae"] == pytest.approx(np.mean(np.abs(errors)))


@pytest.mark.parametrize("rows", [400, 6000])
def test_a_group_is_never_split(rows):
    table = normal_table(2, rows, 3, [1]).assign(site=np.arange(rows) % 23)
    bench = bench_for(table, target="y", group="site")
    for fold in bench.folds.testing[:, bench.samples.table.units.of_row]:
        assert not set(table.site[fold > 0]) & set(table.site[fold == 0])


def test_grouped_folds_see_through_a_group_level_coincidence():
    rng = np.random.default_rng(3)
    table = normal_table(3, 30, 10).loc[np.repeat(range(30), 20)].reset_index(names="site")
    table["y"] += 0.2 * rng.standard_normal(600)
    assert regreport.build(table, exclude="site", no_group=True).signal == "found"
    assert regreport.build(table, group="site").signal == "none"


@pytest.mark.parametrize("rows", [150, 6000])
def test_time_folds_and_their_tuning_look_only_backwards(rows):
    day = np.random.default_rng(4).permutation(rows) // 3
    bench = bench_for(normal_table(4, rows, 3, [1]).assign(day=day), target="y", time="day")
    folds, unit = bench.folds, bench.samples.table.units.of_row
    for sample, fold in zip(folds.trial_samples, folds.trial_folds, strict=True):
        assert day[folds.training[sample][unit] > 0].max() < day[folds.testing[fold][unit] > 0].min()
    for final in range(1, folds.outer):
        tuned_on = folds.testing[folds.trial_folds[folds.tunes[final]]].any(axis=0)
        assert tuned_on.any()
        assert folds.training[final][tuned_on].all()


def test_folds_are_stratified():
    bench = bench_for(example("churn"))
    table = bench.samples.table
    events = bench.folds.testing[:, table.units.of_row] @ table.data.target.values
    assert np.ptp(events) <= 1


def test_the_simplest_tied_candidate_is_chosen():
    rng = np.random.default_rng(5)
    best = rng.chisquare(1, 400)
    wobble = rng.normal(0, 0.5, 400)
    losses = np.array([best + 2, best + 0.5, best + wobble - wobble.mean() + 0.01, best])
    standings = Standings.of(losses, np.ones(400), np.ones(4, dtype=bool))
    assert standings.tied.tolist() == [False, False, True, True]
    assert standings.choose(np.arange(4)) == 2


def test_a_gain_on_every_row_is_clear_though_one_row_dominates_it():
    guess, rows = np.append(np.ones(50), 900), np.ones(51)
    assert clearly_lower(0.1 * guess, guess, rows)
    assert not clearly_lower(np.append(np.ones(50), 90), guess, rows)


def test_a_shrinkage_model_that_wins_has_a_companion_with_tests():
    report = regreport.build(normal_table(6, 70, 40, [0.3] * 40))
    assert report.model.method == "penalised"
    assert report.companion.method == "least_squares"
    assert report.companion.term_tests


def test_long_classification_tables_keep_exact_estimates():
    import statsmodels.api as sm

    table = normal_table(7, 6000, 5, [1, 0.5])
    table["y"] = table.y > 0.5
    report = regreport.build(table)
    assert report.validation.approximate_search
    assert report.model.terms == ["x0", "x1"]
    exact = sm.Logit(table.y.astype(float), sm.add_constant(table[["x0", "x1"]])).fit(disp=0)
    assert [row.estimate for row in report.model.coefficients.values()] == pytest.approx(list(exact.params))
    assert report.searches["backward_bic"].bic == pytest.approx(exact.bic)


def test_a_long_classification_tables_bootstrap_is_centred_on_its_estimate():
    """A strong curve takes the model far from the plain one, around which resamples search."""
    table = normal_table(8, 6000, 2).assign(y=lambda table: table.y + 2 * table.x0**2 > 2)
    report = regreport.build(table, degree=2)
    slope, spread = report.model.coefficients["I(x0**2)"], report.resampling.spread["I(x0**2)"]
    assert spread.median == pytest.approx(slope.estimate, abs=0.5 * slope.std_error)


def test_one_surely_wrong_row_does_not_derail_a_long_classification_tables_searches():
    table = normal_table(9, 6000, 3, [4, 4]).assign(y=lambda table: table.y > 0, site="a")
    table.loc[:2, "site"] = "b"
    table.loc[:2, ["x0", "x1", "y"]] = [[4, 4, False], [4, 4, True], [-4, -4, False]]
    outer = bench_for(table, target="y").outer_samples
    assert outer.searcher.run("bidirectional_bic").inside[:, :2].all()


def test_a_plain_model_ties_wherever_a_worse_penalised_one_does():
    """Best, then plain a steady 0.1 behind, then penalised 0.11 behind but erratically."""
    best, wobble = np.tile([0.0, 2.0], 50), np.tile([1.0, 1.0, -1.0, -1.0], 25)
    losses = np.array([best + 5, best, best + 0.1, best + 0.11 + wobble])
    standings = Standings.of(losses, np.ones(100), np.array([True, False, True, False]))
    assert standings.tied.tolist() == [False, True, True, True]


def test_cp_is_given_only_within_the_all_in_model():
    table = normal_table(0, 200, 2).assign(y=lambda table: table.y + table.x0**2)
    assert regreport.build(table, model="polynomial").model.fit["cp"] is None
    assert regreport.build(table, model="all_in").model.fit["cp"] == pytest.approx(3)
