"""Does each column shift the odds equally at every split of an ordered scale?"""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from msgspec.structs import replace as replace_record
from scipy.special import chdtrc

from regreport.arrays import Floats, Ints
from regreport.checks.evidence import Evidence
from regreport.checks.residuals import Residuals
from regreport.checks.standard_errors import reported
from regreport.checks.verdicts import DEVIANCE_SHARE, among, flagged
from regreport.design.dataset import Column
from regreport.design.matrix import evaluate
from regreport.errors import CannotRun
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.report.checks import SEVERITY, Check, Remedy, Test
from regreport.solvers.algebra import whiten

LEAST_SIDE = 10  # cases on each side of a split
MAX_SPLITS = 5
MAX_COLUMNS = 40


def proportional_odds(evidence: Evidence) -> Check:
    """Brant's (1990) comparison of one logistic model for each split, each one Newton step from the fit."""
    fitted, (view,) = evidence.fitted, evidence.views
    if fitted.design.width == 1:
        raise CannotRun("no_predictors")
    splits, columns = _splits(evidence), _strongest(fitted)
    steps, covariance = _steps(view.residuals, splits, columns)
    contrasts = np.diff(np.eye(len(splits)), axis=0)
    weights, sample = evidence.weights, view.residuals.sample
    deviance = view.residuals.deviance * weights.take(sample).cases(len(sample)) / view.residuals.cases

    def tested(places: Ints) -> tuple[Test, float]:
        change = np.kron(contrasts, np.eye(len(columns))[places])
        variance = change @ covariance @ change.T
        root = whiten(variance, 1e-9 * np.diag(variance))[0]
        statistic, df = float(((root @ change @ steps) ** 2).sum()), max(int(root.any(axis=1).sum()), 1)
        return Test(statistic, float(chdtrc(df, statistic))), min(max(statistic - df, 0.0) / deviance, 1.0)

    owners = fitted.design.owner[columns]
    overall, share = tested(np.arange(1, len(columns)))
    by_term = {term: tested(np.flatnonzero(owners == term)) for term in np.unique(owners[1:]).tolist()}
    term = min(by_term, key=lambda term: (by_term[term][0].p_value, -by_term[term][1]))
    own, own_share = by_term[term]
    alone = (own_share, among(own.p_value or 0.0, len(by_term)))
    share, p_value = max(
        (alone, (share, overall.p_value or 0.0)),
        key=lambda one: (SEVERITY[DEVIANCE_SHARE.grade(*one)], -one[1]),
    )
    verdict = DEVIANCE_SHARE.grade(share, p_value)
    size: dict[str, float | None] = {"share": share, "p_value": p_value}
    if not flagged(verdict):
        return Check(verdict, "", {"brant": overall}, size)
    size |= {"first_split": int(splits[0]), "last_split": int(splits[-1])}
    remedy = _at_both_ends(evidence.trial, splits, fitted.design.names[term])
    return Check(verdict, "", {"brant": overall}, size, [fitted.design.names[term]], remedy)


def _splits(evidence: Evidence) -> Ints:
    """The first class of the upper side of each split that has enough cases on both."""
    fitted = evidence.fitted
    if fitted.family.classes < 3:
        raise CannotRun("two_classes")
    counts = np.bincount(fitted.response.astype(np.int64), evidence.weights.counts)
    below = counts.cumsum()[:-1]
    splits = 1 + np.flatnonzero((np.minimum(below, counts.sum() - below) >= LEAST_SIDE) & (counts[1:] > 0))
    if len(splits) < 2:
        raise CannotRun("too_few_events")
    return splits[np.unique(np.linspace(0, len(splits) - 1, MAX_SPLITS).round().astype(np.int64))]


def _strongest(fitted: FinalFit) -> Ints:
    """The intercept, and the columns with the clearest coefficients."""
    clarity = np.abs(fitted.coefficients[0, 1:]) / np.linalg.norm(fitted.root[1:], axis=1)
    return np.append(0, 1 + np.sort(np.argsort(-clarity, kind="stable")[:MAX_COLUMNS]))


def _steps(residuals: Residuals, splits: Ints, columns: Ints) -> tuple[Floats, Floats]:
    """(splits * columns,): how each split would move the coefficients; and the covariance of that."""
    fitted, rows = residuals.fitted, residuals.sample
    weights = residuals.weights.take(rows)
    matrix = evaluate([fitted.design.products[i] for i in columns], fitted.data.columns, rows, len(rows))
    chances = fitted.family.effect_scale(fitted.linear[rows], fitted.extra).T[splits]
    errors = (fitted.response[rows] >= splits[:, None]) - chances
    pulls = []  # (columns, rows) for each split
    for chance in chances:
        information = (matrix.T * weights.counted(chance * (1 - chance))) @ matrix
        root = whiten(information, 1e-9 * np.diag(information))[0]
        pulls.append(root.T @ root @ matrix.T)
    covariance = np.empty((len(splits), len(columns), len(splits), len(columns)))
    for low, high in combinations_with_replacement(range(len(splits)), 2):
        # Halfway between the model's and the rows' own, so that no single surprising row makes a case.
        shared = weights.squared((chances[high] * (1 - chances[low]) + errors[low] * errors[high]) / 2)
        covariance[low, :, high] = (pulls[low] * shared) @ pulls[high].T
        covariance[high, :, low] = covariance[low, :, high].T
    steps = np.concatenate([pull @ weights.counted(error) for pull, error in zip(pulls, errors, strict=True)])
    return steps, covariance.reshape(len(steps), -1)


def _at_both_ends(evidence: Evidence, splits: Ints, term: str) -> Remedy | None:
    """Logistic models of the lowest and the highest split, and the term's coefficient that differs most."""
    fitted, data = evidence.fitted, evidence.fitted.data
    summary = replace_record(data.summary, family="logistic", classes=["lower", "higher"])
    ends = []
    with suppress(CannotRun):
        for split in splits[[0, -1]]:
            target = Column(data.target.name, (data.target.values >= split) * 1, ("lower", "higher"))
            refit = fit(replace(data, target=target, summary=summary), fitted.design)
            ends.append({one.key: one for one in reported(refit)})
    owners = (fitted.design.names[owner] for owner in fitted.design.owners[1:])
    own = [
        (one, *(end[one.key] for end in ends))
        for one, owner in zip(reported(fitted), owners, strict=True)
        if owner == term and len(ends) == 2 and all(one.key in end for end in ends)
    ]
    if not own:
        return None
    shared, first, last = max(
        own, key=lambda t: abs(t[1].estimate - t[2].estimate) / (t[1].error + t[2].error)
    )
    after: dict[str, float | None] = {"first": first.estimate, "last": last.estimate}
    before: dict[str, float | None] = {"estimate": shared.estimate}
    return Remedy("each_split", before, after, True, [shared.label], sample=evidence.sample_size)
