"""Ridge and lasso on standardised columns. Penalties are on glmnet's scale."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Floats, Ints
from regreport.models.cross_validation import CrossValidation, FoldFits, per_output
from regreport.models.tuning import trace
from regreport.solvers.algebra import times
from regreport.solvers.likelihood import Loss
from regreport.solvers.penalties import Lasso, Penalty, Ridge

VALUES = 24
VALUES_FOR_CLASSES = 14
PLOTTED_PATHS = 20


def ridge(cv: CrossValidation) -> FoldFits:
    rows, outputs = cv.samples.loss.rows, cv.outputs
    top = 300.0 if cv.samples.table.family.least_squares else 10.0 * max(1.0, 4 * _curvature(cv))
    values = np.geomspace(top, min(1e-4, 0.1 / rows[0]), _count(cv))
    return _shrink(cv, Ridge, np.tile(values, (len(rows), 1)), _symmetric(outputs), _penalised(cv))


def lasso(cv: CrossValidation) -> FoldFits:
    samples = cv.samples
    rows = samples.loss.rows
    top = np.maximum(np.abs(cv.standard_moments[1]).max(axis=(1, 2)), 1e-9)  # all coefficients are zero
    bottom = 1e-2 if samples.loss.parameters >= rows[0] else min(1e-3, 0.1 / rows[0] ** 0.5)
    values = top[:, None] * np.geomspace(1, bottom, _count(cv))
    penalised = 1.0 - samples.space.parameters(samples.space.keep, cv.outputs)  # a kept term stays in
    return _shrink(cv, Lasso, values, np.eye(cv.outputs), penalised)


def shrinkage_path(
    loss: Loss, penalty: Callable[[Floats], Penalty], values: Floats, penalised: Floats
) -> Iterator[Floats]:
    """(samples, parameters) for each column of `values`, each starting from the last."""
    beta, which = None, np.arange(len(values))
    for value in values.T:
        beta = loss.minimise(which, penalty((loss.rows * value)[:, None] * penalised), beta).beta
        yield beta


def _shrink(
    cv: CrossValidation,
    penalty: Callable[[Floats], Penalty],
    values: Floats,
    mixing: Floats,
    penalised: Floats,
) -> FoldFits:
    samples, outer = cv.samples, cv.outer_samples
    basis = per_output(cv.basis, mixing)
    loss = (
        cv.standard_loss if np.array_equal(mixing, np.eye(len(mixing))) else samples.loss.transformed(basis)
    )
    standard: list[Floats] = []

    def working() -> Iterator[Floats]:
        for beta in shrinkage_path(loss, penalty, values, penalised):
            standard.append(beta[: len(outer)])
            yield times(basis, beta)

    found = trace(cv, samples, cv.tests, working())
    which: Ints = np.arange(len(outer))
    beta = np.array(standard)[found.chosen, which]
    if outer.approximate:
        strength = (outer.loss.rows * values[which, found.chosen])[:, None] * penalised
        beta = outer.exact.transformed(basis[which]).minimise(which, penalty(strength), beta).beta

    used = beta[0].reshape(cv.outputs, -1).any(axis=0)
    inside = np.bincount(outer.space.owner[1:], used[1:], outer.space.terms) > 0
    fit = cv.fit(times(basis[which], beta).reshape(len(which), cv.outputs, -1), inside, "shrinkage")
    scale = samples.table.responses[0].scale
    paths = _largest_paths(cv, mixing @ np.array(standard)[:, 0].reshape(len(standard), cv.outputs, -1))
    return replace(fit, tuning=replace_record(found.record("penalty", values[0] * scale), paths=paths))


def _largest_paths(cv: CrossValidation, path: Floats) -> dict[str, list[float | None]]:
    """`path` is (values, outputs, width)."""
    table = cv.samples.table
    keys = table.design.keys[1 : table.plain_width]
    prefixes = [f"{label}:" for label in table.data.summary.classes[1:]] if cv.outputs > 1 else [""]
    names = [prefix + key for prefix in prefixes for key in keys]
    slopes = path[:, :, 1:].reshape(len(path), -1)
    largest = np.argsort(-np.abs(slopes).mean(axis=0), kind="stable")[:PLOTTED_PATHS]
    return {names[index]: slopes[:, index].tolist() for index in largest}


def _curvature(cv: CrossValidation) -> float:
    """Of the average row's likelihood under the intercept alone. Large counts outweigh a small penalty."""
    table = cv.samples.table
    zero = np.zeros((1, *table.observed.values.shape))
    return float(table.family.derivatives(zero, table.observed, table.working.extra[None]).curvature.mean())


def _count(cv: CrossValidation) -> int:
    return VALUES if cv.samples.table.family.least_squares else VALUES_FOR_CLASSES


def _penalised(cv: CrossValidation) -> Floats:
    return np.tile(np.arange(cv.samples.width) > 0, cv.outputs).astype(float)


def _symmetric(outputs: int) -> Floats:
    """Coordinates in which a ridge penalty treats the reference class like any other."""
    return np.eye(1) if outputs == 1 else np.linalg.cholesky(np.eye(outputs) + 1)
