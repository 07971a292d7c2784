"""How often a search selects each term, and how far its coefficients move, when it is repeated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.inference.coefficients import keyed
from regreport.losses.likelihood import Likelihood
from regreport.models.bench import Fit
from regreport.models.catalogue import CURVED
from regreport.models.polynomial import curved_search
from regreport.records.selection import Resampling, Spread
from regreport.resampling.samples import Samples
from regreport.search.likelihood_scorer import fit_cost

MOST, FEWEST = 200, 40
WORK = 1.5e9  # see fit_cost
BATCH_CELLS = 4e6
CHEAP_EXHAUSTIVE = 20  # terms


def stability(whole: Samples, name: str, fit: Fit) -> tuple[dict[str, float], Resampling]:
    """Selection shares from half-samples, and the bootstrap spread of the fit's coefficients."""
    table, rng = whole.table, np.random.default_rng([whole.settings.seed, 2])
    base = replace(whole, curved=name in CURVED, response=int(fit.link == "log"), whole_table_first=False)
    search = _repeated_search(base, name)
    count, units = _count(base), len(table.units)

    shuffled = np.lexsort((rng.random((count, units)), np.tile(table.units.strata, (count, 1))))
    halves = np.zeros((count, units))
    np.put_along_axis(halves, shuffled, (np.arange(units) + np.arange(count)[:, None]) % 2, axis=1)
    shares = np.concatenate([inside for _, inside in repeat(base, halves, search, fit.degree)]).mean(axis=0)

    draws = rng.multinomial(units, np.full(units, 1 / units), count).astype(float)
    working: Floats = np.zeros((count, table.outputs, table.design.width))
    working[:, :, : base.width] = np.concatenate(
        [batch.coefficients(inside, exact=False) for batch, inside in repeat(base, draws, search, fit.degree)]
    )
    if table.responses:
        working = table.responses[base.response].unscale(working)
    own = np.flatnonzero(np.isin(table.design.owner, [-1, *np.flatnonzero(fit.inside)]))
    raw = (working @ table.design.to_raw()[own].T).reshape(count, -1)
    keys = keyed(table.design.with_columns(own.tolist()), table.data.summary, table.outputs)
    quantiles = np.quantile(raw, [0.025, 0.5, 0.975], axis=0).T.tolist()
    spread = {key: Spread(*row) for key, row in zip(keys, quantiles, strict=True)}

    listed = (shares > 0) | (np.arange(len(shares)) < whole.space.terms)
    listed[: len(fit.inside)] |= fit.inside
    named = {table.design.names[term]: float(shares[term]) for term in np.flatnonzero(listed)}
    return named, Resampling("log_target" if name == "log_target" else search, count, count, spread)


def repeat(base: Samples, weights: Floats, search: str, degree: int = 1) -> Iterator[tuple[Samples, Bools]]:
    """The search on every row of `weights`, in batches that fit in memory."""
    step = max(1, int(BATCH_CELLS / (base.width * base.table.outputs) ** 2))
    for start in range(0, len(weights), step):
        batch = replace(base, weights=weights[start : start + step])
        yield batch, curved_search(batch, degree) if search in CURVED else batch.searcher.run(search).inside


def _repeated_search(base: Samples, name: str) -> str:
    """A model that no search chose, or whose search is too slow to repeat, borrows the nearest one."""
    if name.startswith("exhaustive") and (base.space.terms > CHEAP_EXHAUSTIVE or not base.table.responses):
        return "bidirectional_bic" if name.endswith("bic") else "bidirectional_aic"
    borrows = name in ("intercept_only", "all_in", "log_target")
    return f"bidirectional_{base.table.sparing_rule}" if borrows else name


def _count(base: Samples) -> int:
    loss = base.loss
    if isinstance(loss, Likelihood):
        cost = (
            fit_cost(loss) * (8 if base.curved else 3) * min(base.space.terms, 20) + 300 * loss.parameters**2
        )
    else:
        cost = 150 * loss.parameters**2
    return int(np.clip(WORK / cost // 20 * 20, FEWEST, MOST))
