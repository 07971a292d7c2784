"""Principal-components regression and partial least squares, with the number of components tuned."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Bools, Floats, Ints
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.tuning import ALONG_A_PATH, refined, trace
from regreport.sampling.samples import Samples
from regreport.solvers.algebra import WeightedProducts, flip, times
from regreport.solvers.coordinates import Directions
from regreport.solvers.first_order import penalised_fit
from regreport.solvers.likelihood import Likelihood, Loss
from regreport.solvers.penalties import Subset
from regreport.solvers.submodels import steadying

MAX_PRINCIPAL = 100
MAX_PLS = 20
MAX_COUNTS = 20
MAX_COUNTS_FOR_CLASSES = 10
NEGLIGIBLE = 1e-9  # variance of a component that is only rounding error
LISTED_COMPONENTS = 3
LISTED_COLUMNS = 12
Find = Callable[[Floats, Floats, int], Floats]


def principal_directions(covariance: Floats, cross: Floats, count: int) -> Floats:
    """(samples, columns, count), scaled so that each component has variance 1."""
    variances, vectors = np.linalg.eigh(covariance)
    variances, vectors = variances[:, None, : -count - 1 : -1], vectors[:, :, : -count - 1 : -1]
    return vectors * (variances > NEGLIGIBLE) / np.sqrt(np.maximum(variances, NEGLIGIBLE))


def pls_directions(covariance: Floats, cross: Floats, count: int) -> Floats:
    """The kernel algorithm (Dayal and MacGregor 1997), which needs only cross-products."""
    if cross.shape[2] > 1:  # classes: the reference class's indicator counts too
        cross = np.concatenate([cross, -cross.sum(axis=2, keepdims=True)], axis=2)
    directions, loadings = np.zeros((2, *covariance.shape[:2], count))
    for k in range(count):
        weight = times(cross, np.linalg.eigh(flip(cross) @ cross)[1][:, :, -1])
        length = np.linalg.norm(weight, axis=1, keepdims=True)
        weight *= (length > 1e-12) / np.maximum(length, 1e-12)
        weight -= times(directions, times(flip(loadings), weight))
        loading = times(covariance, weight)
        variance = (weight * loading).sum(axis=1, keepdims=True)
        scale = (variance > NEGLIGIBLE) / np.sqrt(np.maximum(variance, NEGLIGIBLE))
        directions[:, :, k], loadings[:, :, k] = weight * scale, loading * scale
        cross = cross - loadings[:, :, k, None] @ (directions[:, None, :, k] @ cross)
    return directions


def pcr(cv: CrossValidation) -> FoldFits:
    return _on_components(cv, principal_directions, MAX_PRINCIPAL)


def pls(cv: CrossValidation) -> FoldFits:
    return _on_components(cv, pls_directions, MAX_PLS)


def _on_components(cv: CrossValidation, find: Find, limit: int) -> FoldFits:
    samples, outer, outputs = cv.samples, cv.outer_samples, cv.outputs
    most = int(max(1, min(limit, samples.width - 1, samples.loss.rows.min() - 2)))
    steps = MAX_COUNTS if samples.table.family.least_squares else MAX_COUNTS_FOR_CLASSES
    spaced = np.linspace(1, most**0.5, steps) ** 2 if most > steps else np.arange(1.0, most + 1)
    counts = np.unique(spaced.round())
    directions, loadings = _by_rows(cv, find, most) if samples.table.wide else _by_columns(cv, find, most)
    standard = np.zeros((len(samples), most + 1, samples.width))
    standard[:, 0, 0], standard[:, 1:, 1:] = 1.0, flip(directions)
    basis = Directions(flip(cv.basis.working(standard)))
    del directions, standard
    loss = _on_directions(samples, basis)
    # The unpenalised fit of a likelihood may not exist, and Firth's is too costly to tune.
    steady = samples.approximate or isinstance(loss, Likelihood) and loss.costly_curvature

    def leading(count: Floats) -> Bools:
        return np.tile(np.arange(most + 1) <= count[:, None], outputs)

    fits: list[Floats] = []

    def path() -> Iterator[Floats]:
        beta, which = None, np.arange(len(samples))
        for count in counts:
            masks = leading(np.full(len(which), count))
            if steady:
                beta = penalised_fit(loss, which, steadying(masks, outputs), beta, ALONG_A_PATH)
            else:
                beta = loss.minimise(which, Subset(masks), beta).beta
            fits.append(beta)
            yield basis.working(beta)

    found = trace(cv, samples, cv.tests, path())
    which: Ints = np.arange(len(outer))
    masks = leading(counts[found.chosen])
    if steady:
        beta = (
            refined(outer, basis[which], steadying(masks, outputs), np.array(fits)[found.chosen, which])
            * masks
        )
    else:
        beta = loss.estimate(which, masks)
    working = basis[which].working(beta).reshape(len(which), outputs, -1)

    tuning = found.record("components", counts)
    loadings *= np.where(loadings.max(axis=0) >= -loadings.min(axis=0), 1.0, -1.0)
    explained = (loadings**2).sum(axis=0).cumsum() / (samples.width - 1)
    listed = loadings[:, :LISTED_COMPONENTS]
    strongest = np.sort(np.argsort(-np.abs(listed).max(axis=1), kind="stable")[:LISTED_COLUMNS])
    tuning = replace_record(
        tuning,
        explained=explained[np.array(tuning.values, dtype=int) - 1].tolist(),
        loadings={samples.table.design.keys[1 + row]: listed[row].tolist() for row in strongest},
    )
    return replace(cv.fit(working, outer.space.offered, "shrinkage"), tuning=tuning)


def _by_columns(cv: CrossValidation, find: Find, count: int) -> tuple[Floats, Floats]:
    """Each sample's directions, and in the whole table each column's correlation with each component."""
    directions = find(cv.standard_covariance, cv.standard_cross, count)
    return directions, cv.standard_covariance[0] @ directions[0]


def _by_rows(cv: CrossValidation, find: Find, count: int) -> tuple[Floats, Floats]:
    """The same for a wide table, whose components lie in the span of its rows."""
    samples, table = cv.samples, cv.samples.table
    directions = np.empty((len(samples), samples.width - 1, count))
    for sample, weights in enumerate(table.row_weights(samples.weights)):
        own = np.flatnonzero(weights)
        rows = cv.basis[sample : sample + 1].pull(table.matrix[None, own, : samples.width])[0, :, 1:]
        rows *= np.sqrt(weights[own, None] / weights.sum())
        variances, vectors = np.linalg.eigh(rows @ rows.T)
        vectors *= (variances > NEGLIGIBLE) / np.sqrt(np.maximum(variances, NEGLIGIBLE))
        cross = vectors.T @ (rows @ cv.standard_cross[sample])
        found = find(np.diag(variances)[None], cross[None], min(count, len(own)))[0]
        directions[sample] = np.pad(rows.T @ (vectors @ found), ((0, 0), (0, count - found.shape[1])))
        if not sample:
            loadings = rows.T @ (rows @ directions[0])
    return directions, loadings


def _on_directions(samples: Samples, basis: Directions) -> Loss:
    loss = samples.loss
    if not (samples.table.wide and isinstance(loss, Likelihood)):
        return loss.transformed(basis)
    # Each row serves as a column of its own, which is fewer than the table has.
    matrix = loss.products.matrix
    loss = replace(
        loss, products=WeightedProducts(np.eye(len(matrix))), basis=Directions(matrix @ basis.matrix)
    )
    which = np.arange(len(samples))
    return loss.near(which, np.zeros((len(which), loss.parameters))) if loss.family.least_squares else loss
