from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from regreport.families.family import Observed
from regreport.families.softmax import Logistic
from regreport.solvers.algebra import WeightedProducts
from regreport.solvers.likelihood import Likelihood
from regreport.solvers.penalties import Subset


def separable(x, signs):
    """Whether some plane has every row on its own side, by linear programming."""
    return linprog(np.zeros(x.shape[1]), -signs[:, None] * x, -np.ones(len(x)), bounds=(None, None)).success


@pytest.mark.parametrize("seed", range(3))
def test_fits_that_start_from_a_separated_model_reach_their_minimum(seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(150), rng.standard_normal((150, 1)) + 0.3 * rng.standard_normal((150, 8))])
    plane = np.array([0, 9, -9, 6, -6, 1, 0, 0, 0])
    signs = np.sign(x @ plane)
    loss = Likelihood(WeightedProducts(x), Logistic(2), Observed((signs[None] > 0) * 1.0), np.ones((1, 150)))
    masks = np.array([~np.isin(range(9), dropped) for dropped in combinations(range(1, 9), 2)])
    which = np.zeros(len(masks), dtype=int)
    beta, deviance, separated = loss.minimise(which, Subset(masks), np.tile(1e4 * plane, (len(masks), 1)))

    assert (deviance == 0).tolist() == [separable(x[:, mask], signs) for mask in masks]
    assert separated[deviance == 0].all()
    score = loss.derivatives(which, beta)[1] * masks
    assert np.abs(score[deviance > 0]).max() < 1e-5
