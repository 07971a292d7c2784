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

DRAWS = 999
LEVEL = 0.01
STEPS = (1, 2, 4, 8)
MIN_FLIPPED_UNITS = 16


def noise_test(whole: Samples, predicts: bool) -> NoiseTest:
    table, rng = whole.table, np.random.default_rng([whole.settings.seed, 1])
    moments, width, rows = whole.with_curves.moments[0], table.design.width, len(table.data)
    spreads = np.sqrt(np.maximum(np.diag(moments) - moments[0] ** 2 / rows, 1e-12))
    units = table.units
    # Rows of one group may be alike, so whole groups change sign; blocks do so because it needs no rows.
    flip = (units.blocked or units.scheme == "group") and len(units) >= MIN_FLIPPED_UNITS
    if flip:
        signs = np.vstack([np.ones(len(units)), rng.choice([-1.0, 1.0], (DRAWS, len(units)))])
        cross = np.tensordot(signs, table.unit_scores(), axes=1).swapaxes(1, 2)
    else:
        cross = _shuffled(whole, rng)
    cross = (cross / spreads[:width] / spreads[width:, None])[:, :, 1:]

    gram, plain = whole.with_curves.gram.centred[0, :-1, :-1], table.plain_width - 1
    flat = cross.reshape(-1, width - 1)
    gains = [(flat[:, :plain] ** 2).sum(axis=1), *_forward_gains(gram[:plain, :plain], flat[:, :plain], rows)]
    if plain < rows - 2:
        gains.append(((flat[:, :plain] @ whiten(gram[:plain, :plain], 1e-9)[0].T) ** 2).sum(axis=1))
    if plain < width - 1:
        gains += _forward_gains(gram, flat, rows)
    size = np.sqrt(np.reshape(gains, (len(gains), DRAWS + 1, -1)).sum(axis=2))
    extreme = ((size - size.mean(axis=1, keepdims=True)) / (size.std(axis=1, keepdims=True) + 1e-9)).max(
        axis=0
    )
    p_value = float((extreme >= extreme[0] - 1e-6).mean())
    return NoiseTest("flip_blocks" if flip else "shuffle", DRAWS, p_value, LEVEL, predicts)


def _shuffled(whole: Samples, rng: np.random.Generator) -> Floats:
    """(draws + 1, targets, width) cross-products, the real ones first."""
    table = whole.table
    order = np.argsort(table.units.of_row, kind="stable")
    matrix, targets = table.matrix[order], table.targets[:, order]
    targets -= targets.mean(axis=1, keepdims=True)
    parts = [(targets @ matrix)[None]]
    step = max(1, 500_000 // len(order))
    for start in range(0, DRAWS, step):
        shuffles = rng.permuted(np.tile(np.arange(len(order)), (min(step, DRAWS - start), 1)), axis=1)
        parts.append((targets[:, shuffles] @ matrix).swapaxes(0, 1))
    return np.concatenate(parts)


def _forward_gains(gram: Floats, cross: Floats, rows: int) -> list[Floats]:
    """R² after each number of STEPS. The draws share one Gram matrix, which a scorer would copy for each."""
    steps = max(1, min(STEPS[-1], len(gram), rows // 4))
    each = np.arange(len(cross))
    cross, left = cross.copy(), np.tile(np.diag(gram), (len(cross), 1))
    taken, total, gains = np.zeros((len(cross), steps, len(gram))), np.zeros(len(cross)), []
    for step in range(steps):
        gain = cross**2 / np.where(left > 1e-8, left, np.inf)
        best = gain.argmax(axis=1)
        length = np.sqrt(np.where(left[each, best] > 1e-8, left[each, best], np.inf))[:, None]
        taken[:, step] = (gram[best] - (taken[each, :step, best][:, None] @ taken[:, :step])[:, 0]) / length
        total = total + gain[each, best]
        cross -= taken[:, step] * cross[each, best, None] / length
        left -= taken[:, step] ** 2
        if step + 1 in STEPS:
            gains.append(total)
    return gains
