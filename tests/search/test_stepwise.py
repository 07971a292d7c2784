"""The batched searches against plain refits on the rows."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import regreport
from regreport.search.likelihood_scorer import fit_subsets
from regreport.search.likelihood_subsets import SubsetTree
from regreport.search.quadratic_scorer import QuadraticScorer
from regreport.search.rules import log_beta, log_chi2_tail
from tests.workbench import bench_for, normal_table


def tangled_table(seed, rows=90):
    """Two factors that share a level, a rare level, and a near-duplicate."""
    rng = np.random.default_rng(seed)
    table = normal_table(seed, rows, 3, [1, 0.4])
    table.insert(3, "twin", table.x0 + 3e-4 * rng.standard_normal(rows))
    none = rng.random(rows) < 0.25
    table.insert(1, "kind", np.where(none, "z", rng.choice(list("abc"), rows)))
    table.insert(4, "finish", np.where(none, "z", rng.choice(list("pq"), rows)))
    table.insert(5, "rare", ["a", *rng.choice(list("bc"), rows - 1)])
    table["y"] += none
    return table


@pytest.mark.parametrize("seed", range(3))
def test_every_move_equals_a_refit_in_every_fold(seed):
    samples = bench_for(tangled_table(seed), folds=4).outer_samples
    table, space, rng = samples.table, samples.space, np.random.default_rng(seed)
    matrix, target = table.matrix[:, : table.plain_width], table.targets[0]

    def refit(sample, inside):
        rows = samples.weights[sample][table.units.of_row] > 0
        x = matrix[rows][:, space.columns(inside)]
        beta, _, rank, _ = np.linalg.lstsq(x, target[rows], rcond=1e-9)
        return ((target[rows] - x @ beta) ** 2).sum(), rank

    which = np.arange(len(samples))
    scorer = QuadraticScorer(samples.loss, space, space.offered)
    for _ in range(30):  # more sweeps than are ever held back
        moves = scorer.moves(which)
        for sample, term in product(which, range(space.terms)):
            deviance, rank = refit(sample, scorer.inside[sample] ^ (np.arange(space.terms) == term))
            assert moves.after[sample, term] == pytest.approx(deviance, rel=1e-6)
            assert moves.df[sample, term] == abs(rank - moves.rank[sample, 0])
        scorer.toggle(which, rng.integers(space.terms, size=len(which)))


@pytest.mark.parametrize("seed", range(4))
def test_the_logistic_subset_search_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    table = normal_table(seed, 150, 6, [0.6, 0.3, -0.2, 0.15])
    table["x5"] = table.x0 + 0.2 * table.x5
    table.insert(2, "kind", rng.choice(list("abc"), 150))
    table["y"] = table.y + 0.4 * (table.kind == "b") > 0.3
    blocks = {
        name: pd.get_dummies(table[[name]], drop_first=True, dtype=float) for name in table.columns[:-1]
    }
    fits = {}
    for inside in product([False, True], repeat=7):
        names = tuple(name for name, kept in zip(blocks, inside, strict=True) if kept)
        matrix = np.column_stack([np.ones(150), *(blocks[name] for name in names)])
        fits[names] = sm.Logit(table.y.to_numpy(float), matrix).fit(disp=0)
    searches = regreport.build(table, folds=3).searches
    for criterion in ("aic", "bic"):
        best = min(fits, key=lambda names: getattr(fits[names], criterion))
        found = searches[f"exhaustive_{criterion}"]
        assert (tuple(found.terms), found.exact) == (best, True)
        assert getattr(found, criterion) == pytest.approx(getattr(fits[best], criterion))


def test_the_logistic_branch_and_bound_needs_no_good_start():
    for seed in range(6):
        table = normal_table(seed, 120, 8, [0.5, 0.3, -0.3, 0.2])
        table["x7"] = table.x0 + table.x1 + 0.3 * table.x7
        samples = bench_for(table.assign(y=table.y > 0), folds=3).outer_samples
        models = np.array(list(product([False, True], repeat=8)))
        values = fit_subsets(samples.loss, samples.space, np.zeros(256, int), models)[0] + 2 * models.sum(
            axis=1
        )
        tree = SubsetTree(
            samples.searcher.quadratic(),
            0,
            samples.space,
            spare=0,
            penalty=2.0,
            misfit=samples.searcher.misfit,
        )
        best, proven = tree.best(samples.loss, models[:1], 1e9)
        assert proven
        assert best.tolist() == models[values.argmin()].tolist()


def test_twenty_logistic_terms_are_searched_exactly_by_default():
    table = normal_table(0, 1000, 20, [0.5, 0.3, 0.2, 0.1, 0.1, 0.05])
    searches = regreport.build(table.assign(y=table.y > 0)).searches
    assert searches["exhaustive_aic"].exact and searches["exhaustive_bic"].exact


def test_steps_end_at_the_search_s_criterion():
    report = regreport.build(normal_table(5, 80, 6, [1, 0.6]))
    search = report.searches["backward_aic"]
    assert {step.term for step in search.steps} == set(report.terms) - set(search.terms)
    assert search.steps[-1].criterion == pytest.approx(search.aic)
    assert regreport.build(normal_table(5, 80, 6, [1, 0.6]), model="backward_aic").model.fit[
        "aic"
    ] == pytest.approx(search.aic)


def test_kept_terms_stay_in_every_search():
    report = regreport.build(normal_table(6, 80, 5, [1]), keep="x4")
    assert all(
        "x4" in model.terms for model in (*report.searches.values(), *report.best_by_size, report.model)
    )


def test_entering_more_easily_than_staying_ends():
    report = regreport.build(normal_table(7, 60, 8, [1]), sl_enter=0.9, sl_stay=0.001)
    assert report.searches["bidirectional_p"].terms == ["x0"]


def test_log_tails_continue_past_underflow():
    # With 2 df the chi-squared tail is exp(-x / 2), and I(x; a, 1) is x ** a.
    assert log_chi2_tail(np.array([10.0, 5000.0]), np.array(2.0)) == pytest.approx([-5, -2500])
    assert log_beta(np.array([0.9, 0.01]), np.array(400.0), np.array(1.0)) == pytest.approx(
        400 * np.log([0.9, 0.01])
    )
