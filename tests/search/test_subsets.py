"""The subset search against brute force, in which every model is refitted on the rows."""

from itertools import product

import numpy as np
import pytest

from regreport.search.subsets import FOLD_BUDGET, FULL_BUDGET, SIZES_BUDGET, best_by_size, best_subsets
from tests.search.subset_problems import criteria, cross_products, neighbours_table, no_rules, standardised

KINDS = ["plain", "factors", "collinear", "hierarchy", "keep", "singular", "everything"]


def random_design(seed, kind, terms=9, rows=60):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    shared = rng.standard_normal((rows, 2))
    blocks = [rng.standard_normal((rows, 1)) + shared @ rng.standard_normal((2, 1)) for _ in range(terms)]
    needs, keep = no_rules(terms)
    if kind in ("factors", "singular", "everything"):
        for term in (0, 3, 6):
            levels = rng.integers(3, 6)
            blocks[term] = np.eye(levels)[rng.permutation(rows) % levels, 1:]
    if kind in ("collinear", "everything"):
        blocks[2] = blocks[1] + 10 ** rng.uniform(-4.3, -1) * rng.standard_normal((rows, 1))
        blocks[7] = blocks[4] - blocks[5] + 10 ** rng.uniform(-4.3, -1) * rng.standard_normal((rows, 1))
    if kind in ("hierarchy", "everything"):
        needs[2, 1] = needs[4, [0, 1, 2]] = needs[5, 8] = needs[7, [3, 8]] = True
    if kind in ("keep", "everything"):
        keep[rng.choice(terms, 2)] = True
        keep |= keep @ needs
    if kind in ("singular", "everything"):
        blocks[3][:, 0] = blocks[0][:, 0]  # a shared level
        blocks[6][:, 1] = 0  # an absent level
        blocks[8] = [blocks[4] + blocks[1], blocks[5], 0 * blocks[8]][seed % 3]
    x = np.hstack(blocks)
    owner = np.repeat(np.arange(terms), [block.shape[1] for block in blocks])
    effects = rng.standard_normal(len(owner)) * (rng.random(terms) < 0.6)[owner]
    return x, x @ effects + rng.choice([0.3, 2, 6]) * rng.standard_normal(rows), owner, needs, keep


def refit(x, y, owner, model):
    columns, centred = standardised(x)[:, model[owner]], y - y.mean()
    beta, _, rank, _ = np.linalg.lstsq(columns, centred, rcond=1e-9)
    return np.square(centred - columns @ beta).sum(), rank


def brute_force(x, y, owner, needs, keep):
    """Every valid model with its RSS and rank, in the order that breaks ties."""
    models = np.array(list(product([True, False], repeat=len(keep))))
    models = models[(models >= keep).all(1) & (models >= models @ needs).all(1)]
    models = models[np.argsort(models[:, owner].sum(1), kind="stable")]
    rss, rank = np.array([refit(x, y, owner, model) for model in models]).T
    return models, rss, rank.astype(int)


def first_lowest(values):
    return np.argmax(values <= values.min() * (1 + 1e-10))


def search(x, y, owner, needs, keep, budget=FULL_BUDGET, starts=None):
    gram = cross_products(x, y)
    scale, offset = criteria(gram, len(y))
    starts = np.zeros((0, len(keep)), bool) if starts is None else starts
    inside, exact = best_subsets(
        gram[None], owner, needs, keep, scale[None], offset[None], starts[None], budget
    )
    return inside[0], exact[0], scale, offset


def sizes(x, y, owner, needs, keep, budget=SIZES_BUDGET):
    return best_by_size(cross_products(x, y), owner, needs, keep, np.zeros((0, len(keep)), bool), budget)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", [*range(10), 132, 246])  # in the last two, rounding blurs an exact tie
def test_equals_brute_force(seed, kind):
    design = random_design(seed, kind)
    models, rss, rank = brute_force(*design)

    inside, exact, scale, offset = search(*design)
    assert exact.all()
    expected = [models[first_lowest(values)] for values in rss * scale[:, rank] + offset[:, rank]]
    np.testing.assert_array_equal(inside, expected)

    inside, exact = sizes(*design)
    assert exact
    counts = models.sum(1)
    expected = [models[first_lowest(np.where(counts == size, rss, np.inf))] for size in np.unique(counts)]
    np.testing.assert_array_equal(inside, expected)


def score(x, y, owner, models, scale, offset):
    """Each criterion's value for its own model."""
    fits = [refit(x, y, owner, model) for model in models]
    return np.array([rss * scale[c, rank] + offset[c, rank] for c, (rss, rank) in enumerate(fits)])


def all_rss(gram):
    """The RSS of all 2^m subsets of a regular design, and the subsets, by doubling."""
    stack = gram[None]
    for _ in range(len(gram) - 1):
        rest, border = stack[:, 1:, 1:], stack[:, 1:, :1]
        stack = np.concatenate([rest, rest - border * border.swapaxes(1, 2) / stack[:, :1, :1]])
    return stack.ravel(), (np.arange(len(stack))[:, None] >> np.arange(len(gram) - 1) & 1).astype(bool)


@pytest.mark.parametrize("seed", range(6))
def test_deep_trees_equal_brute_force_in_every_sample(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr("regreport.search.subsets.tree.BATCH", 5000)  # batches split and merge
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((40, 17)) + rng.standard_normal((40, 3)) @ rng.standard_normal((3, 17))
    y = x @ rng.standard_normal(17) * seed / 8 + rng.standard_normal(40)
    grams = np.array([cross_products(x[rows], y[rows]) for rows in rng.random((5, 40)).argsort(1)[:, :32]])
    scale, offset = np.array([criteria(gram, 32) for gram in grams]).swapaxes(0, 1)
    rules, starts = (np.arange(17), *no_rules(17)), np.zeros((5, 0, 17), bool)

    inside, exact = best_subsets(grams, *rules, scale, offset, starts, FULL_BUDGET)
    assert exact.all()
    for sample, gram in enumerate(grams):
        rss, models = all_rss(gram)
        rank = models.sum(1)
        values = rss * scale[sample][:, rank] + offset[sample][:, rank]
        np.testing.assert_array_equal(inside[sample], models[values.argmin(1)])
    inside, exact = best_by_size(gram, *rules, starts[0], SIZES_BUDGET)
    assert exact
    np.testing.assert_array_equal(
        inside, [models[np.where(rank == k, rss, np.inf).argmin()] for k in range(18)]
    )


def test_samples_may_be_singular_in_different_ways():
    rng = np.random.default_rng(0)
    level = np.arange(80) % 4
    x = np.column_stack([np.eye(4)[level, 1:], level == 2, rng.standard_normal((80, 4))])
    x[0, 3] = 1
    y = x @ [1, 0.5, 0, 0.5, 0.3, 0.2, 0, 0] + rng.standard_normal(80)
    owner, rules = np.array([0, 0, 0, 1, 2, 3, 4, 5]), no_rules(6)
    samples = [level >= 0, level != 0, level != 1, level != 2, np.arange(80) > 0]
    grams = np.array([cross_products(x[rows], y[rows]) for rows in samples])
    scale, offset = np.array(
        [criteria(g, rows.sum()) for g, rows in zip(grams, samples, strict=True)]
    ).swapaxes(0, 1)

    inside, exact = best_subsets(grams, owner, *rules, scale, offset, np.ones((5, 1, 6), bool), FOLD_BUDGET)
    assert exact.all()
    for sample, rows in enumerate(samples):
        models, rss, rank = brute_force(x[rows], y[rows], owner, *rules)
        values = rss * scale[sample][:, rank] + offset[sample][:, rank]
        np.testing.assert_array_equal(inside[sample], [models[first_lowest(row)] for row in values])


def test_a_perfect_fit_takes_only_its_own_terms():
    x, _ = neighbours_table(200, 40, seed=1)
    design = x, x[:, [3, 17, 30]] @ [1, -2, 0.01], np.arange(40), *no_rules(40)
    inside, exact, _, _ = search(*design, budget=FOLD_BUDGET)
    assert exact.all()
    assert [np.flatnonzero(model).tolist() for model in inside] == [[3, 17, 30]] * 4
    inside, exact = sizes(*design)
    assert exact
    assert inside[3:, [3, 17, 30]].all()


def test_a_constant_target_takes_only_the_kept_terms():
    x, _ = neighbours_table(200, 40, seed=1)
    needs, keep = no_rules(40)
    keep[5] = True
    inside, exact, _, _ = search(x, np.ones(200), np.arange(40), needs, keep, budget=FOLD_BUDGET)
    assert exact.all()
    assert (inside == keep).all()


def test_of_equal_columns_the_first_is_taken():
    rng = np.random.default_rng(0)
    column = rng.standard_normal(50)
    design = np.outer(column, [1, 2, -1]), column + rng.standard_normal(50), np.arange(3), *no_rules(3)
    inside, exact, _, _ = search(*design, starts=np.array([[False, False, True]]))
    assert exact.all()
    assert inside.tolist() == [[True, False, False]] * 4


@pytest.mark.parametrize("budget", [FULL_BUDGET, 2000])
def test_an_infinite_offset_caps_the_rank(budget):
    x, y = neighbours_table(200, 14, seed=2)
    gram = cross_products(x, y)
    rss, models = all_rss(gram)
    offset = np.where(np.arange(15) > 3, np.inf, 0)[None, None]
    starts = np.ones((1, 1, 14), bool)
    inside, _ = best_subsets(
        gram[None], np.arange(14), *no_rules(14), np.ones((1, 1, 15)), offset, starts, budget
    )
    np.testing.assert_array_equal(inside[0, 0], models[np.where(models.sum(1) > 3, np.inf, rss).argmin()])


@pytest.mark.parametrize("terms", [0, 1, 3])
def test_nothing_to_choose(terms):
    rng = np.random.default_rng(0)
    needs, keep = no_rules(terms)
    design = rng.standard_normal((20, terms)), rng.standard_normal(20), np.arange(terms), needs, ~keep
    inside, exact, _, _ = search(*design)
    assert exact.all()
    assert inside.tolist() == [[True] * terms] * 4
    inside, exact = sizes(*design)
    assert exact
    assert inside.tolist() == [[True] * terms]


@pytest.mark.parametrize("seed", range(3))
def test_forty_terms_are_routine_and_the_two_searches_agree(seed):
    x, y = neighbours_table(1000, 40, seed)
    design = x, y, np.arange(40), *no_rules(40)
    inside, exact, scale, offset = search(*design, budget=FULL_BUDGET / 10)
    by_size, sizes_exact = sizes(*design, budget=SIZES_BUDGET / 2)
    assert exact.all()
    assert sizes_exact
    rss = np.array([refit(x, y, np.arange(40), model)[0] for model in by_size])
    np.testing.assert_array_equal(inside, by_size[(rss * scale + offset).argmin(1)])


@pytest.mark.parametrize("kind", KINDS)
def test_the_local_search_alone_finds_the_best_of_a_small_problem(kind, monkeypatch):
    monkeypatch.setattr("regreport.search.subsets.work.COMMON_SHARE", 0)
    x, y, owner, needs, keep = design = random_design(1, kind)
    models, rss, rank = brute_force(*design)

    inside, exact, scale, offset = search(*design)
    assert not exact.any()
    lowest = (rss * scale[:, rank] + offset[:, rank]).min(1)
    np.testing.assert_allclose(score(x, y, owner, inside, scale, offset), lowest, rtol=1e-6)

    by_size, exact = sizes(*design)
    assert not exact
    lowest = [rss[models.sum(1) == size].min() for size in range(keep.sum(), 10)]
    np.testing.assert_allclose([refit(x, y, owner, model)[0] for model in by_size], lowest, rtol=0.05)
    for model in [*inside, *by_size]:
        assert (models == model).all(1).any()


def test_a_proof_is_claimed_only_for_the_best_model():
    rng = np.random.default_rng(3)
    design = rng.standard_normal((80, 36)), rng.standard_normal(80), np.arange(36), *no_rules(36)
    best, exact, _, _ = search(*design)
    assert exact.all()
    proven = set()
    for budget in 3000 * 1.6 ** np.arange(10):
        inside, exact, _, _ = search(*design, budget=budget)
        np.testing.assert_array_equal(inside[exact], best[exact])
        proven.add(exact.sum())
    assert proven >= {0, 4}


def test_a_hard_criterion_does_not_starve_an_easy_one():
    rng = np.random.default_rng(6)
    gram = cross_products(rng.standard_normal((100, 50)), rng.standard_normal(100))
    scale = np.exp(np.outer([0.03, 1], np.arange(51)))[None]
    starts = np.zeros((1, 0, 50), bool)
    inside, exact = best_subsets(
        gram[None], np.arange(50), *no_rules(50), scale, 0 * scale, starts, FOLD_BUDGET
    )
    assert exact.tolist() == [[False, True]]
    assert not inside[0, 1].any()


def test_without_a_budget_the_best_start_wins_and_every_size_has_a_model():
    x, y = neighbours_table(500, 30, seed=4)
    design = x, y, np.arange(30), *no_rules(30)
    best, _, _, _ = search(*design)
    inside, exact, _, _ = search(*design, budget=0, starts=best[::-1])
    assert not exact.any()
    np.testing.assert_array_equal(inside, best)
    by_size, exact = sizes(*design, budget=0)
    assert not exact
    assert by_size.sum(1).tolist() == list(range(31))


def test_a_wide_table_yields_its_strong_columns_within_a_small_budget():
    rng = np.random.default_rng(5)
    x = rng.standard_normal((900, 400))
    y = x[:, 100:105].sum(1) + rng.standard_normal(900)
    inside, exact, _, _ = search(x, y, np.arange(400), *no_rules(400), budget=FOLD_BUDGET)
    assert not exact.any()
    assert inside[:, 100:105].all()
