import numpy as np
import pytest

from regreport.families.softmax import indicators
from regreport.solvers.firth import firth


def test_a_saturated_multinomial_model_adds_half_to_every_count():
    counts = np.array([[6, 0, 2], [1, 5, 0]])
    group, codes = np.divmod(np.repeat(np.arange(6), counts.ravel()), 3)
    beta = firth(np.eye(2)[group], indicators(codes, 3), np.ones(len(codes))).beta
    assert pytest.approx(np.log((counts[:, 1:] + 0.5) / (counts[:, :1] + 0.5))) == beta.T
