"""How often a search selects each term, and how far its coefficients move, when it is repeated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.matrix import Design
from regreport.models.catalogue import CURVED
from regreport.models.cross_validation import FoldFits
from regreport.models.keys import keyed
from regreport.models.polynomial import curved_search
from regreport.parallel import in_background
from regreport.report.selection import Resampling, Spread
from regreport.sampling.expansions import AroundOneCentre, centres
from regreport.sampling.samples import Samples
from regreport.sampling.units import Units
from regreport.search.likelihood_scorer import fit_cost
from regreport.solvers.likelihood import Likelihood

MOST, FEWEST = 200, 40
WORK = 1.5e9  # see fit_cost
BATCH_CELLS = 4e6
WIDE_ROWS_HELD = 50  # of the cross-products, by the search of a wide table
STRETCHES = 10
CHEAP_EXHAUSTIVE = 20  # terms


def stability(whole: Samples, name: str, fit: FoldFits) -> tuple[dict[str, float], Resampling]:
    """Selection shares from half-samples, and the bootstrap spread of the fit's coefficients."""
    table, rng = whole.table, np.random.default_rng([whole.settings.seed, 2])
    if fit.design is not table.design or fit.family != table.family:
        return _of_nearest_search(whole, fit)
    base = replace(whole, curved=name in CURVED, whole_table_first=False, known_moments=None)
    base = base.of_response(len(table.responses) - 1 if fit.log_target else 0)
    own = np.flatnonzero(np.isin(table.design.owner, [-1, *np.flatnonzero(fit.selected)]))
    bias: Floats = np.zeros(1)
    if base.approximate:
        base, bias = _around_the_fit(base, fit)
    search = _repeated_search(base, name)
    count = _count(base)
    halves, draws = _resamples(table.units, count, rng)
    chosen = in_background(
        lambda: [inside for _, inside in repeat(base, halves, search, fit.degree)], table.units.blocked
    )

    refits = repeat(base, draws, search, fit.degree)
    working = np.concatenate([batch.coefficients(inside, exact=False) for batch, inside in refits])
    working = table.responses[base.response].unscale(working - bias * (working != 0))
    raw = (_in_shape(whole, working, own) @ _to_raw(table.design, own).T).reshape(count, -1)
    keys = keyed(table.design.with_columns(own.tolist()), table.data.summary, table.outputs)
    quantiles = np.quantile(raw, [0.025, 0.5, 0.975], axis=0).T.tolist()
    spread = {key: Spread(*row) for key, row in zip(keys, quantiles, strict=True)}

    shares = _with_logged_columns(base, np.concatenate(chosen())).mean(axis=0)
    listed = (shares > 0) | (np.arange(len(shares)) < whole.space.terms)
    listed[: len(fit.selected)] |= fit.selected
    named = {table.design.names[term]: float(shares[term]) for term in np.flatnonzero(listed)}
    return named, Resampling("log_target" if name == "log_target" else search, count, count, spread)


def _resamples(units: Units, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """(count, units) weights of half-samples and of bootstrap samples. A series is drawn in stretches."""
    pieces = min(len(units), STRETCHES) if units.scheme == "time" else len(units)
    shuffled = np.lexsort((rng.random((count, pieces)), np.tile(units.strata[:pieces], (count, 1))))
    halves = np.zeros((count, pieces))
    np.put_along_axis(halves, shuffled, (np.arange(pieces) + np.arange(count)[:, None]) % 2, axis=1)
    draws = rng.multinomial(pieces, np.full(pieces, 1 / pieces), count).astype(float)
    piece = np.arange(len(units)) * pieces // len(units)
    return halves[:, piece], draws[:, piece]


def _of_nearest_search(whole: Samples, fit: FoldFits) -> tuple[dict[str, float], Resampling]:
    """A candidate with its own columns or family borrows the plain search's shares, and has no spread."""
    table, nothing = whole.table, np.zeros(whole.space.terms, dtype=bool)
    plain = replace(fit, design=table.design, family=table.family, selected=nothing)
    shares, resampling = stability(whole, "all_in", plain)
    return shares, Resampling(resampling.search, resampling.subsamples, 0, {})


def _around_the_fit(base: Samples, fit: FoldFits) -> tuple[Samples, Floats]:
    """Samples expanded around the fit, and how far the expansion's own minimum is from a shrunken fit."""
    if base.table.expands_all and not base.curved:  # the expansion over all rows serves, and saves a pass
        return base, np.zeros(1)
    if not fit.selected.any():
        centre = centres(base.table, base.weights)[0, :, : base.width]
        return replace(base, centre=AroundOneCentre(base.table, centre)), np.zeros(1)
    centre = np.pad(fit.coefficients[0], ((0, 0), (0, base.width - fit.coefficients.shape[2])))
    centre[:, 0] -= base.table.responses[0].centre
    base = replace(base, centre=AroundOneCentre(base.table, centre))
    if base.table.expands_all:  # the fit is the sample's, so the expansion knows better
        return base, np.zeros(1)
    selected = np.pad(fit.selected, (0, base.space.terms - len(fit.selected)))
    return base, base.coefficients(selected[None], exact=False)[0] - centre


def _to_raw(design: Design, columns: Ints) -> Floats:
    """For these columns alone, centred as in the whole design."""
    return replace(design, products=tuple(design.products[column] for column in columns)).to_raw()


def repeat(base: Samples, weights: Floats, search: str, degree: int = 1) -> Iterator[tuple[Samples, Bools]]:
    """The search on every row of `weights`, in batches that fit in memory."""
    size = base.width * base.table.outputs
    step = max(1, int(BATCH_CELLS / (size * (WIDE_ROWS_HELD if base.table.wide else size))))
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
    table, shaped = whole.table, working[:, :, own]
    for extra in np.setdiff1d(np.flatnonzero(working.any(axis=(0, 1))), own):
        if extra >= table.plain_width:
            moments, sources = whole.with_curves.moments[0], {f.column for f in table.design.products[extra]}
            kin = np.array(
                [all(f.column in sources for f in table.design.products[column]) for column in own]
            )
            closest = np.linalg.lstsq(
                moments[np.ix_(own[kin], own[kin])], moments[own[kin], extra], rcond=None
            )[0]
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
    size = base.width * base.table.outputs
    if base.table.wide:
        cost: float = (20 if base.table.family.least_squares else 200) * size * len(base.table.data)
    elif base.approximate or not isinstance(loss := base.exact, Likelihood):
        cost = 150 * size**2
    else:
        cost = fit_cost(loss) * (8 if base.curved else 3) * min(base.space.terms, 20) + 300 * size**2
    return int(np.clip(WORK / cost // 20 * 20, FEWEST, MOST))
