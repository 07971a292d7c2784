"""Ridge and lasso on standardised columns. Penalties are on glmnet's scale."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_record

from regreport.arrays import Floats, Ints
from regreport.losses.algebra import times
from regreport.losses.likelihood import Loss
from regreport.losses.penalties import Lasso, Penalty, Ridge
from regreport.models.bench import Bench, Fit, per_output
from regreport.models.tuning import trace

VALUES = 24
VALUES_FOR_CLASSES = 14
PLOTTED_PATHS = 20


def ridge(bench: Bench) -> Fit:
    rows, outputs = bench.samples.loss.rows, bench.outputs
    top = 300.0 if bench.samples.table.responses else 10.0
    values = np.geomspace(top, min(1e-4, 0.1 / rows[0]), _count(bench))
    return _shrink(bench, Ridge, np.tile(values, (len(rows), 1)), _symmetric(outputs), _penalised(bench))


def lasso(bench: Bench) -> Fit:
    samples = bench.samples
    rows = samples.loss.rows
    top = np.maximum(np.abs(bench.standard_moments[1]).max(axis=(1, 2)), 1e-9)  # all coefficients are zero
    bottom = 1e-2 if samples.loss.parameters >= rows[0] else min(1e-3, 0.1 / rows[0] ** 0.5)
    values = top[:, None] * np.geomspace(1, bottom, _count(bench))
    penalised = 1.0 - samples.space.parameters(samples.space.keep, bench.outputs)  # a kept term stays in
    return _shrink(bench, Lasso, values, np.eye(bench.outputs), penalised)


def shrinkage_path(
    loss: Loss, penalty: Callable[[Floats], Penalty], values: Floats, penalised: Floats
) -> Iterator[Floats]:
    """(samples, parameters) for each column of `values`, each starting from the last."""
    beta, which = None, np.arange(len(values))
    for value in values.T:
        beta = loss.minimise(which, penalty((loss.rows * value)[:, None] * penalised), beta).beta
        yield beta


def _shrink(
    bench: Bench, penalty: Callable[[Floats], Penalty], values: Floats, mixing: Floats, penalised: Floats
) -> Fit:
    samples, finals = bench.samples, bench.finals
    basis = per_output(bench.basis, mixing)
    loss = (
        bench.standard_loss
        if np.array_equal(mixing, np.eye(len(mixing)))
        else samples.loss.transformed(basis)
    )
    standard: list[Floats] = []

    def working() -> Iterator[Floats]:
        for beta in shrinkage_path(loss, penalty, values, penalised):
            standard.append(beta[: len(finals)])
            yield times(basis, beta)

    found = trace(bench, samples, bench.tests, working())
    which: Ints = np.arange(len(finals))
    beta = np.array(standard)[found.chosen, which]
    if finals.approximate:
        strength = (finals.loss.rows * values[which, found.chosen])[:, None] * penalised
        beta = finals.exact.transformed(basis[which]).minimise(which, penalty(strength), beta).beta

    used = beta[0].reshape(bench.outputs, -1).any(axis=0)
    inside = np.bincount(finals.space.owner[1:], used[1:], finals.space.terms) > 0
    fit = bench.fit(times(basis[which], beta).reshape(len(which), bench.outputs, -1), inside, "shrinkage")
    scale = samples.table.responses[0].scale if samples.table.responses else 1.0
    paths = _largest_paths(bench, mixing @ np.array(standard)[:, 0].reshape(len(standard), bench.outputs, -1))
    return replace(fit, tuning=replace_record(found.record("penalty", values[0] * scale), paths=paths))


def _largest_paths(bench: Bench, path: Floats) -> dict[str, list[float | None]]:
    """`path` is (values, outputs, width)."""
    table = bench.samples.table
    keys = table.design.keys[1 : table.plain_width]
    prefixes = [f"{label}:" for label in table.data.summary.classes[1:]] if bench.outputs > 1 else [""]
    names = [prefix + key for prefix in prefixes for key in keys]
    slopes = path[:, :, 1:].reshape(len(path), -1)
    largest = np.argsort(-np.abs(slopes).mean(axis=0), kind="stable")[:PLOTTED_PATHS]
    return {names[index]: slopes[:, index].tolist() for index in largest}


def _count(bench: Bench) -> int:
    return VALUES if bench.samples.table.responses else VALUES_FOR_CLASSES


def _penalised(bench: Bench) -> Floats:
    return np.tile(np.arange(bench.samples.width) > 0, bench.outputs).astype(float)


def _symmetric(outputs: int) -> Floats:
    """Coordinates in which a ridge penalty treats the reference class like any other."""
    return np.eye(1) if outputs == 1 else np.linalg.cholesky(np.eye(outputs) + 1)
