"""Could a search have found as much in noise?

The same searches run on the real target and on copies whose link to the predictors is broken. Their gains
after a few forward steps, with and without curves, and the gain of all columns together, cover both sparse
and diffuse signals. The largest standardised gain is the statistic, so looking at several costs no level.
"""

import numpy as np

from regreport.arrays import Floats
from regreport.report.comparison import NoiseTest
from regreport.sampling.samples import Samples
from regreport.solvers.algebra import whiten
from regreport.validation.nulls import DRAWS, Null, null_of

LEVEL = 0.01
STEPS = (1, 2, 4, 8)
CELLS = 500_000


def noise_test(whole: Samples, predicts: bool) -> NoiseTest:
    null = null_of(whole, np.random.default_rng([whole.settings.seed, 1]))
    plain, flat = whole.table.plain_width - 1, null.cross.reshape(-1, null.cross.shape[2])
    gains = [(flat[:, :plain] ** 2).sum(axis=1), *_forward_gains(null, flat[:, :plain])]
    if plain < null.rows - 2:
        root = whiten(null.gram(np.arange(plain))[:, :plain], 1e-9)[0]
        gains.append(((flat[:, :plain] @ root.T) ** 2).sum(axis=1))
    if plain < flat.shape[1]:
        gains += [*_forward_gains(null, flat)]
    # Classes add up. A target and its log stay apart, since only one of them may show a link.
    by_response = np.reshape(gains, (len(gains), DRAWS + 1, -1, whole.table.outputs)).sum(axis=3)
    size = np.sqrt(by_response.swapaxes(1, 2).reshape(-1, DRAWS + 1))
    extreme = ((size - size.mean(axis=1, keepdims=True)) / (size.std(axis=1, keepdims=True) + 1e-9)).max(
        axis=0
    )
    return NoiseTest(null.method, DRAWS, float((extreme >= extreme[0] - 1e-6).mean()), LEVEL, predicts)


def _forward_gains(null: Null, cross: Floats) -> Floats:
    """(steps, draws): R² after each number of STEPS, on the leading columns."""
    parts = np.array_split(cross, cross.size // CELLS + 1)
    return np.hstack([_forward(null, part.copy()) for part in parts])


def _forward(null: Null, cross: Floats) -> Floats:
    """The draws share one Gram matrix, which a scorer would copy for each."""
    each, width = np.arange(len(cross)), cross.shape[1]
    steps = max(1, min(STEPS[-1], width, null.rows // 4))
    left, taken, total, gains = (
        np.ones_like(cross),
        np.zeros((len(cross), steps, width)),
        np.zeros(len(cross)),
        [],
    )
    for step in range(steps):
        gain = cross**2 / np.where(left > 1e-8, left, np.inf)
        best = gain.argmax(axis=1)
        length = np.sqrt(np.where(left[each, best] > 1e-8, left[each, best], np.inf))[:, None]
        earlier = (taken[each, :step, best][:, None] @ taken[:, :step])[:, 0]
        taken[:, step] = (null.gram(best)[:, :width] - earlier) / length
        total = total + gain[each, best]
        cross -= taken[:, step] * cross[each, best, None] / length
        left -= taken[:, step] ** 2
        if step + 1 in STEPS:
            gains.append(total)
    return np.array(gains)
