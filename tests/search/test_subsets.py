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
    return np.argmax(values <= values.min() * (1 + 1e-11))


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
@pytest.mark.parametrize("seed", range(12))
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
