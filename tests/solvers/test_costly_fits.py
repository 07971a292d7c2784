"""The short cuts for costly fits, each against the plain calculation."""

import numpy as np
import pytest
from statsmodels.discrete.discrete_model import Logit, MNLogit

from regreport.families.family import Observed
from regreport.families.softmax import Logistic, Multinomial, indicators
from regreport.search.quadratic_scorer import QuadraticScorer
from regreport.search.space import Space
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.curvature import information, predictor_spread
from regreport.solvers.first_order import Effort, penalised_fit
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.penalties import Lasso, Ridge, Subset

ONLY = np.array([0])


def classes_problem(rows, width, classes, samples=1):
    rng = np.random.default_rng(rows)
    x = np.column_stack([np.ones(rows), rng.standard_normal((rows, width - 1))])
    codes = (x @ rng.normal(0, 0.3, (width, classes)) + rng.gumbel(size=(rows, classes))).argmax(axis=1)
    weights = np.vstack([np.ones(rows), rng.poisson(1, (samples - 1, rows))])
    return Likelihood(
        WeightedProducts(x), Multinomial(classes), Observed(indicators(codes, classes)), weights
    ), codes


@pytest.mark.parametrize("rows, width, outputs", [(50, 4, 1), (50, 4, 2), (50, 4, 4), (900, 50, 3)])
def test_sums_over_several_linear_predictors(rows, width, outputs):
    rng = np.random.default_rng(0)
    x, weights = rng.standard_normal((rows, width)), rng.random(rows)
    chance = rng.dirichlet(np.ones(outputs + 1), rows).T[1:]
    within = np.eye(outputs)[..., None] * chance - chance * chance[:, None]
    expected = np.einsum("abi,i,ij,ik->ajbk", within, weights, x, x, optimize=True)
    (found,) = information(WeightedProducts(x), (chance * (1 - chance))[None], chance[None], weights[None])
    assert np.allclose(found, expected.reshape(found.shape))

    forms = np.einsum("ajbk,ij,ik->abi", expected, x, x, optimize=True)
    own, mixed = predictor_spread(WeightedProducts(x), chance, found)
    assert np.allclose(own, np.einsum("aai->ai", forms)) and np.allclose(mixed, (forms * chance).sum(axis=1))


def test_a_fit_by_the_slope_reaches_statsmodels_maximum():
    loss, codes = classes_problem(3000, 25, 6)
    assert loss.costly_curvature
    columns = np.arange(25) != 7
    expected = MNLogit(codes, loss.products.matrix[:, columns]).fit(disp=False)
    masks = np.tile(columns, (1, 5))
    assert loss.least_deviance(ONLY, masks).deviance[0] == pytest.approx(-2 * expected.llf, abs=2e-3)
    beta, _, separated = loss.minimise(ONLY, Subset(masks))
    assert beta[masks] == pytest.approx(expected.params.T.ravel(), abs=1e-6) and not separated[0]


@pytest.mark.parametrize("penalty", [Ridge, Lasso])
def test_a_penalised_fit_by_the_slope_meets_its_optimality_conditions(penalty):
    loss, _ = classes_problem(200, 60, 6, samples=3)
    which, strength = np.arange(3), np.tile(5.0 * (np.arange(60) > 0), (3, 5))
    assert loss.goes_by_slope(penalty(strength))
    beta = penalised_fit(loss, which, penalty(strength), None, Effort(1e-12, 1e12))
    score = loss.slope(which, beta)[1]
    if penalty is Ridge:
        assert np.allclose(score, strength * beta, atol=1e-2)
    else:
        assert 0.2 < (beta == 0).mean() < 0.9 and (np.abs(score) < strength + 1e-2).all()
        assert np.allclose(score * (beta != 0), strength * np.sign(beta), atol=1e-2)


@pytest.mark.parametrize("classes", [2, 4])
def test_moves_scored_by_rows_equal_those_scored_on_the_matrix(classes):
    loss, _ = classes_problem(60, 14, classes, samples=2)
    loss.products.matrix[:, 13] = loss.products.matrix[:, 1] - loss.products.matrix[:, 5]
    which, beta = np.arange(2), np.random.default_rng(1).normal(0, 0.1, (2, loss.parameters))
    owner = np.array([-1, 0, 1, 1, 1, 2, 3, 3, 4, 4, 4, 4, 5, 6])
    space = Space(owner, np.zeros((7, 7), bool), np.zeros(7, bool), np.ones(7, bool))
    both = [QuadraticScorer(near(which, beta), space, space.keep) for near in (loss.near, loss.near_by_rows)]
    for terms in ([0, 1], [2, 4], [6, 1], [1, 3], [0, 1]):
        for scorer in both:
            scorer.toggle(which, np.array(terms))
        dense, by_rows = (scorer.moves(which) for scorer in both)
        assert np.allclose(by_rows.after, dense.after) and np.array_equal(by_rows.df, dense.df)


def test_a_far_row_on_its_own_side_is_not_separation():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(500), rng.standard_normal(500)])
    events = rng.logistic(size=500) < x[:, 1]
    expected = Logit(events[1:] * 1.0, x[1:]).fit(disp=False).params
    x[0, 1], events[0] = 1e7, True
    loss = Likelihood(WeightedProducts(x), Logistic(2), Observed(events[None] * 1.0), np.ones((1, 500)))
    beta, _, separated = loss.minimise(ONLY, Subset(np.ones((1, 2), bool)), expected[None] + 1e-5)
    assert beta[0] == pytest.approx(expected) and not separated[0]
