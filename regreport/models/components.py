"""Principal-components regression and partial least squares, with the number of components tuned."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Bools, Floats, Ints
from regreport.models.cross_validation import CrossValidation, FoldFits, per_output
from regreport.models.tuning import trace
from regreport.solvers.algebra import flip, times
from regreport.solvers.penalties import Subset

MAX_PRINCIPAL = 100
MAX_PLS = 20
MAX_COUNTS = 20
MAX_COUNTS_FOR_CLASSES = 10
NEGLIGIBLE = 1e-9  # variance of a component that is only rounding error
LISTED_COMPONENTS = 3
LISTED_COLUMNS = 12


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


def _on_components(
    cv: CrossValidation, find: Callable[[Floats, Floats, int], Floats], limit: int
) -> FoldFits:
    samples, outer, outputs = cv.samples, cv.outer_samples, cv.outputs
    most = int(max(1, min(limit, samples.width - 1, samples.loss.rows.min() - 2)))
    steps = MAX_COUNTS if samples.table.family.least_squares else MAX_COUNTS_FOR_CLASSES
    spaced = np.linspace(1, most**0.5, steps) ** 2 if most > steps else np.arange(1.0, most + 1)
    counts = np.unique(spaced.round())
    covariance, cross = cv.standard_moments
    directions = find(covariance, cross, most)
    columns = np.concatenate([cv.basis[:, :, :1], cv.basis[:, :, 1:] @ directions], axis=2)
    basis = per_output(columns, np.eye(outputs))
    loss = samples.loss.transformed(basis)

    def leading(count: Floats) -> Bools:
        return np.tile(np.arange(most + 1) <= count[:, None], outputs)

    def path() -> Iterator[Floats]:
        beta, which = None, np.arange(len(samples))
        for count in counts:
            beta = loss.minimise(which, Subset(leading(np.full(len(which), count))), beta).beta
            yield times(basis, beta)

    found = trace(cv, samples, cv.tests, path())
    which: Ints = np.arange(len(outer))
    masks = leading(counts[found.chosen])
    beta = loss.estimate(which, masks)
    if outer.approximate:
        beta = outer.exact.transformed(basis[which]).estimate(which, masks, beta)
    working = times(basis[which], beta).reshape(len(which), outputs, -1)

    tuning = found.record("components", counts)
    loadings = cv.standard_moments[0][0] @ directions[0]  # each column's correlation with each component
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
