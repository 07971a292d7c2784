"""Ridge and lasso on standardised columns. Penalties are on glmnet's scale."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Floats, Ints
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.models.tuning import ALONG_A_PATH, refined, trace
from regreport.solvers.first_order import penalised_fit
from regreport.solvers.likelihood import Loss
from regreport.solvers.penalties import Lasso, Ridge

VALUES = 24
VALUES_FOR_CLASSES = 14
PLOTTED_PATHS = 20
ONWARD = 0.8


def ridge(cv: CrossValidation) -> FoldFits:
    rows, outputs = cv.samples.loss.rows, cv.outputs
    top = 300.0 if cv.samples.table.family.least_squares else 10.0 * max(1.0, 4 * _curvature(cv))
    values = np.geomspace(top, min(1e-4, 0.1 / rows[0]), _count(cv))
    return _shrink(cv, Ridge, np.tile(values, (len(rows), 1)), _symmetric(outputs), _penalised(cv))


def lasso(cv: CrossValidation) -> FoldFits:
    samples = cv.samples
    rows = samples.loss.rows
    top = np.maximum(np.abs(cv.standard_cross).max(axis=(1, 2)), 1e-9)  # all coefficients are zero
    bottom = 1e-2 if samples.loss.parameters >= rows[0] else min(1e-3, 0.1 / rows[0] ** 0.5)
    values = top[:, None] * np.geomspace(1, bottom, _count(cv))
    penalised = 1.0 - samples.space.parameters(samples.space.keep, cv.outputs)  # a kept term stays in
    return _shrink(cv, Lasso, values, np.eye(cv.outputs), penalised)


def shrinkage_path(
    loss: Loss, penalty: type[Ridge | Lasso], values: Floats, penalised: Floats
) -> Iterator[Floats]:
    """(samples, parameters) for each column of `values`, each starting from the last."""
    which = np.arange(len(values))
    last: list[Floats] = []
    for value in values.T:
        own = penalty((loss.rows * value)[:, None] * penalised)
        start = last[-1] if last else None
        if len(last) == 2 and loss.goes_by_slope(own):  # the path's direction saves half the steps
            start = last[1] + ONWARD * (last[1] - last[0])
            start *= start * last[1] > 0
        last = [*last[-1:], penalised_fit(loss, which, own, start, ALONG_A_PATH)]
        yield last[-1]


def _shrink(
    cv: CrossValidation,
    penalty: type[Ridge | Lasso],
    values: Floats,
    mixing: Floats,
    penalised: Floats,
) -> FoldFits:
    samples, outer = cv.samples, cv.outer_samples
    basis = replace(cv.basis, mixing=mixing)
    loss = samples.loss.transformed(basis)
    standard: list[Floats] = []

    def working() -> Iterator[Floats]:
        for beta in shrinkage_path(loss, penalty, values, penalised):
            standard.append(beta[: len(outer)])
            yield basis.working(beta)

    found = trace(cv, samples, cv.tests, working())
    which: Ints = np.arange(len(outer))
    beta = np.array(standard)[found.chosen, which]
    strength = (loss.rows[which] * values[which, found.chosen])[:, None] * penalised
    beta = refined(outer, basis[which], penalty(strength), beta)

    used = beta[0].reshape(cv.outputs, -1).any(axis=0)
    inside = np.bincount(outer.space.owner[1:], used[1:], outer.space.terms) > 0
    fit = cv.fit(basis[which].working(beta).reshape(len(which), cv.outputs, -1), inside, "shrinkage")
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
    loss = cv.samples.table.likelihood(cv.whole.weights, curved=False)
    return float(loss.typical_curvature[0] / loss.rows[0])


def _count(cv: CrossValidation) -> int:
    return VALUES if cv.samples.table.family.least_squares else VALUES_FOR_CLASSES


def _penalised(cv: CrossValidation) -> Floats:
    return np.tile(np.arange(cv.samples.width) > 0, cv.outputs).astype(float)


def _symmetric(outputs: int) -> Floats:
    """Coordinates in which a ridge penalty treats the reference class like any other."""
    return np.eye(1) if outputs == 1 else np.linalg.cholesky(np.eye(outputs) + 1)
