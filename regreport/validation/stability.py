"""How often a search selects each term, and how far its coefficients move, when it is repeated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.models.catalogue import CURVED
from regreport.models.cross_validation import FoldFits
from regreport.models.keys import keyed
from regreport.models.polynomial import curved_search
from regreport.parallel import in_background
from regreport.report.selection import Resampling, Spread
from regreport.sampling.samples import Samples
from regreport.search.likelihood_scorer import fit_cost
from regreport.solvers.likelihood import Likelihood

MOST, FEWEST = 200, 40
WORK = 1.5e9  # see fit_cost
BATCH_CELLS = 4e6
REFITTED_ROWS = 1_000_000  # over all bootstrap samples, where only their final fits visit the rows
CHEAP_EXHAUSTIVE = 20  # terms


def stability(whole: Samples, name: str, fit: FoldFits) -> tuple[dict[str, float], Resampling]:
    """Selection shares from half-samples, and the bootstrap spread of the fit's coefficients."""
    table, rng = whole.table, np.random.default_rng([whole.settings.seed, 2])
    if fit.design is not table.design or fit.family != table.family:
        return _of_nearest_search(whole, fit)
    base = replace(whole, curved=name in CURVED, whole_table_first=False, known_moments=None)
    base = base.of_response(len(table.responses) - 1 if fit.log_target else 0)
    search = _repeated_search(base, name)
    count, units = _count(base), len(table.units)

    shuffled = np.lexsort((rng.random((count, units)), np.tile(table.units.strata, (count, 1))))
    halves = np.zeros((count, units))
    np.put_along_axis(halves, shuffled, (np.arange(units) + np.arange(count)[:, None]) % 2, axis=1)
    chosen = in_background(
        lambda: [inside for _, inside in repeat(base, halves, search, fit.degree)], table.units.blocked
    )

    bootstraps = int(np.clip(REFITTED_ROWS // len(table.data), FEWEST, count)) if base.approximate else count
    draws = rng.multinomial(units, np.full(units, 1 / units), bootstraps).astype(float)
    working: Floats = np.zeros((bootstraps, table.outputs, table.design.width))
    refits = repeat(base, draws, search, fit.degree, refitted=True)
    working[:, :, : base.width] = np.concatenate([batch.coefficients(inside) for batch, inside in refits])
    working = table.responses[base.response].unscale(working)
    own = np.flatnonzero(np.isin(table.design.owner, [-1, *np.flatnonzero(fit.selected)]))
    raw = (_in_shape(whole, working, own) @ table.design.to_raw()[np.ix_(own, own)].T).reshape(bootstraps, -1)
    keys = keyed(table.design.with_columns(own.tolist()), table.data.summary, table.outputs)
    quantiles = np.quantile(raw, [0.025, 0.5, 0.975], axis=0).T.tolist()
    spread = {key: Spread(*row) for key, row in zip(keys, quantiles, strict=True)}

    shares = _with_logged_columns(base, np.concatenate(chosen())).mean(axis=0)
    listed = (shares > 0) | (np.arange(len(shares)) < whole.space.terms)
    listed[: len(fit.selected)] |= fit.selected
    named = {table.design.names[term]: float(shares[term]) for term in np.flatnonzero(listed)}
    return named, Resampling("log_target" if name == "log_target" else search, count, bootstraps, spread)


def _of_nearest_search(whole: Samples, fit: FoldFits) -> tuple[dict[str, float], Resampling]:
    """A candidate with its own columns or family borrows the plain search's shares, and has no spread."""
    table, nothing = whole.table, np.zeros(whole.space.terms, dtype=bool)
    plain = replace(fit, design=table.design, family=table.family, selected=nothing)
    shares, resampling = stability(whole, "all_in", plain)
    return shares, Resampling(resampling.search, resampling.subsamples, 0, {})


def repeat(
    base: Samples, weights: Floats, search: str, degree: int = 1, refitted: bool = False
) -> Iterator[tuple[Samples, Bools]]:
    """The search on every row of `weights`, in batches that fit in memory, also if they are `refitted`."""
    row_weights = len(base.table.data) if refitted and base.approximate else 0
    step = max(1, int(BATCH_CELLS / max((base.width * base.table.outputs) ** 2, row_weights)))
    for start in range(0, len(weights), step):
        batch = base.reweighted(weights[start : start + step])
        yield batch, curved_search(batch, degree) if search in CURVED else batch.searcher.run(search).inside


def _with_logged_columns(base: Samples, inside: Bools) -> Bools:
    """A column counts as chosen where a curved search took its log in its place."""
    design = base.table.design
    for index in range(design.owner[base.table.plain_width - 1] + 1, inside.shape[1]):
        if (part := design.terms[index].parts[0]).transform == "log":
            inside[:, design.names.index(part.column)] |= inside[:, index]
    return inside


def _in_shape(whole: Samples, working: Floats, own: Ints) -> Floats:
    """The resamples' weights for the columns `own`.

    Beside a square, a slope is the slope at zero, which compares with nothing in a straight-line model. So a
    curve that only a resample has gives way to its closest fit in the model's own shape.
    """
    table, moments, shaped = whole.table, whole.with_curves.moments[0], working[:, :, own]
    sources = [{factor.column for factor in factors} for factors in table.design.products]
    for extra in np.setdiff1d(np.flatnonzero(working.any(axis=(0, 1))), own):
        if extra >= table.plain_width:
            kin = np.array([sources[column] <= sources[extra] for column in own])
            closest = np.linalg.lstsq(moments[np.ix_(own[kin], own[kin])], moments[own[kin], extra])[0]
            shaped[:, :, kin] += working[:, :, extra, None] * closest
    return shaped


def _repeated_search(base: Samples, name: str) -> str:
    """A model that no search chose, or whose search is too slow to repeat, borrows the nearest one."""
    if name.startswith("exhaustive") and (
        base.space.terms > CHEAP_EXHAUSTIVE or not base.table.family.least_squares
    ):
        return "bidirectional_bic" if name.endswith("bic") else "bidirectional_aic"
    borrows = name in ("intercept_only", "all_in", "log_target")
    return f"bidirectional_{base.table.sparse_criterion}" if borrows else name


def _count(base: Samples) -> int:
    loss = base.loss
    if isinstance(loss, Likelihood):
        cost = (
            fit_cost(loss) * (8 if base.curved else 3) * min(base.space.terms, 20) + 300 * loss.parameters**2
        )
    else:
        cost = 150 * loss.parameters**2
    return int(np.clip(WORK / cost // 20 * 20, FEWEST, MOST))
