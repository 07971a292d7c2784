"""The rank-skipping Cholesky factor and the sweep, against least squares on the rows."""

import numpy as np
import pytest

from regreport.solvers.algebra import cholesky, explained, whiten
from regreport.solvers.row_quadratic import DenseGram
from regreport.solvers.sweep import SweptStack, sweep


def problem(width, aliased=()):
    """Unit columns and then a target. Aliased columns are sums of the first two; the last is empty."""
    both = np.random.default_rng(width).standard_normal((80, width + 1))
    for column in aliased:
        both[:, column] = both[:, 0] + both[:, 1]
    both /= np.linalg.norm(both, axis=0)
    both[:, list(aliased[-1:])] = 0
    return both[:, :-1], both[:, -1], both.T @ both


@pytest.mark.parametrize("width, aliased", [(1, ()), (5, ()), (5, (3,)), (7, (2, 4)), (40, (9, 25, 33))])
def test_columns_that_add_no_rank_are_skipped(width, aliased):
    x, y, gram = problem(width, aliased)
    lower, kept = cholesky(gram[:-1, :-1])
    assert tuple(np.flatnonzero(~kept)) == aliased
    assert np.allclose(lower[:, kept] @ lower[:, kept].T, x.T @ x)
    root, _ = whiten(gram[:-1, :-1])
    fitted = x @ np.linalg.lstsq(x, y, rcond=None)[0]
    assert np.allclose(x @ root.T @ root @ x.T @ y, fitted)
    assert explained(gram[:-1, :-1], gram[-1, :-1]) == pytest.approx((fitted @ fitted, width - len(aliased)))


@pytest.mark.parametrize("order", "CF")
def test_a_sweep_is_a_regression_and_can_be_undone(order):
    x, y, gram = problem(7, (2, 4))
    matrix, columns = gram.copy(order), np.array([0, 1, 2, 5])
    assert sweep(matrix, columns, 1.0, 1e-9).tolist() == [True, True, False, True]
    beta, rss = np.linalg.lstsq(x[:, [0, 1, 5]], y, rcond=None)[:2]
    assert np.allclose(matrix[-1, [0, 1, 5, -1]], [*beta, *rss])

    stack = SweptStack(DenseGram(gram[None]))
    stack.sweep(np.array([0]), np.isin(np.arange(7), columns)[None], np.ones(1))
    assert np.allclose(stack.rows(np.array([0]), np.arange(8)[None])[0], matrix)

    sweep(matrix, np.array([0, 1, 5]), -1.0, 0.0)
    assert np.allclose(matrix, gram)
