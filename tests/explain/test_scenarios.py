import numpy as np
import pytest
from scipy.stats import binom

from tests.explain.running import explained
from tests.explain.scenarios import SCENARIOS

SEEDS = 6


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_claims_are_right(name):
    scenario, rate = SCENARIOS[name]
    right = sum(bool(scenario(np.random.default_rng(seed), explained)) for seed in range(SEEDS))
    assert right >= binom.ppf(0.005, SEEDS, rate)
