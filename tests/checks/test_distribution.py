import numpy as np
import pytest
from pytest import approx

from regreport.describe.bins import largest
from regreport.describe.distribution import distribution

KINDS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "far outliers": lambda rng, n: -rng.lognormal(0, 6, n),
    "few values": lambda rng, n: rng.integers(0, 3, n) * 1.0,
    "shifted": lambda rng, n: 1e9 + rng.random(n),
    "tiny": lambda rng, n: 1e-100 * rng.random(n),
    "constant": lambda rng, n: np.full(n, 0.1),
}


@pytest.mark.parametrize("n", [2, 3, 10, 501, 90_002])
@pytest.mark.parametrize("kind", KINDS)
def test_shortcuts_equal_a_full_sort(kind, n):
    values = KINDS[kind](np.random.default_rng(n), n)
    found = distribution(values)
    assert found.quantiles == approx(np.quantile(values, [0, 0.25, 0.5, 0.75, 1]), rel=1e-14, abs=0)
    assert found.mean == approx(values.mean(), rel=1e-10, abs=0)
    assert found.sd == approx((values - values[0]).std(ddof=1), rel=1e-10, abs=0)
    assert sum(found.counts) == n
    assert largest(values, 20).tolist() == np.argsort(-values, kind="stable")[:20].tolist()
