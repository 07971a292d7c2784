"""A test for each whole term of a model."""

from dataclasses import replace

import numpy as np

from regreport.arrays import Bools
from regreport.design.dataset import Dataset
from regreport.design.matrix import Design
from regreport.families import family_of
from regreport.inference.fitted import FinalFit
from regreport.report.model import TermTest
from regreport.sampling.resampler import Resampler
from regreport.sampling.samples import Samples, samples_of
from regreport.search.rules import Moves
from regreport.search.summary import measure_models


def on_design(whole: Samples, data: Dataset, design: Design, response: int = 0) -> Samples:
    """The whole table with just this design's terms on offer, under the family of `data`."""
    table, family = whole.table, family_of(data.summary)
    responses = table.responses[response : response + 1] if family == table.family else family.responses(data)
    own = Resampler(data, design, design.width, table.units, family, responses)
    return samples_of(own, whole.weights, whole.settings, np.zeros(len(design.terms), dtype=bool))


def wald_tests(fitted: FinalFit, offered: Design) -> dict[str, TermTest]:
    """For sampling weights, under which a likelihood ratio has no known distribution."""
    design, tests = fitted.design, dict.fromkeys(offered.names, TermTest(0, None, None))
    for term, name in enumerate(design.names):
        together = np.isin(design.owner, [term, *np.flatnonzero(design.needs[:, term])])
        which = np.flatnonzero(np.tile(together, len(fitted.coefficients)))
        tests[name] = TermTest(len(which), *fitted.estimate.wald(which))
    return tests


def term_tests(whole: Samples, inside: Bools) -> dict[str, TermTest]:
    """As R's drop1(). A term that others need is tested together with them."""
    if not inside.any():
        return {}
    space = replace(whole.space, keep=np.zeros_like(inside))
    searcher = whole.exact_searcher(space)
    moves = searcher.scorer(inside).moves(np.array([0]), space.droppable(inside[None]))
    needed = np.flatnonzero(space.needed(inside))
    if needed.size:
        without = inside & ~space.needs.T[needed] & (np.arange(space.terms) != needed[:, None])
        moves.after[0, needed], rank = measure_models(searcher, without)
        moves.df[0, needed] = moves.rank[0] - rank
    statistic, p_value = _statistics(moves)[0], np.exp(moves.log_p())[0]
    return {
        whole.table.design.names[term]: TermTest(df, float(statistic[term]), float(p_value[term]))
        if (df := int(moves.df[0, term]))
        else TermTest(0, None, None)
        for term in np.flatnonzero(inside)
    }


def _statistics(moves: Moves) -> np.ndarray:
    change = np.maximum(moves.after - moves.before, 0)
    if not moves.estimates_dispersion:
        return change
    return change / np.maximum(moves.df, 1) / (moves.before / np.maximum(moves.rows - moves.rank, 1))
