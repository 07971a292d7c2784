"""Are the classes large enough for the model, and alike enough for discriminant analysis?"""

import numpy as np
from scipy.special import chdtrc

from regreport.arrays import Floats
from regreport.checks.evidence import Evidence
from regreport.checks.verdicts import Limits, flagged
from regreport.describe.weights import Weights
from regreport.design.matrix import evaluate, row_blocks
from regreport.errors import CannotRun
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.report.checks import Check, Remedy, Test

CAUTION_EVENTS, PROBLEM_EVENTS = 10, 3  # for each parameter
DEVIATION_RATIO = Limits(1.5, 3.0)
MAX_COLUMNS = 12


def events_per_parameter(evidence: Evidence) -> Check:
    fitted = evidence.shown
    parameters = fitted.design.width - 1
    if not parameters:
        raise CannotRun("no_predictors")
    code, events = fitted.family.scarcest(evidence.class_counts)
    outcome = fitted.data.summary.classes[code]
    size: dict[str, float | None] = {
        "per_parameter": events / parameters,
        "events": events,
        "parameters": parameters,
    }
    if events >= CAUTION_EVENTS * parameters:
        return Check("ok", size=size, outcome=outcome)
    # Van Houwelingen and le Cessie's (1990) estimate of how much of the fit would carry over to new rows.
    gain = fit(fitted.data, fitted.design.with_columns([0])).deviance - fitted.deviance
    if evidence.weights.sampled:
        gain *= evidence.weights.cases(len(evidence.fitted.data)) / evidence.fitted.weight_sum
    factor = max(1 - parameters * len(fitted.coefficients) / max(gain, 1e-9), 0.0)
    remedy = Remedy("shrink", {"factor": 1.0}, {"factor": factor}, helped=factor > 0)
    verdict = "problem" if events < PROBLEM_EVENTS * parameters else "caution"
    return Check(verdict, size=size, remedy=remedy, outcome=outcome)  # type: ignore[arg-type]


def equal_covariance(evidence: Evidence) -> Check:
    """Box's M. Only discriminant analysis assumes it, so only that model can fail it."""
    covariances, counts = _class_covariances(evidence.fitted, evidence.weights)
    df, (classes, width, _) = counts - 1, covariances.shape
    pooled = np.tensordot(df / df.sum(), covariances, 1)
    whiten = np.linalg.inv(np.linalg.cholesky(pooled + 1e-12 * np.eye(width)))
    # Each class's variances along its own axes, where the pooled variance is 1.
    variances = np.maximum(np.linalg.eigvalsh(whiten @ covariances @ whiten.T), 1e-6)
    correction = (
        ((1 / df).sum() - 1 / df.sum()) * (2 * width**2 + 3 * width - 1) / (6 * (width + 1) * (classes - 1))
    )
    statistic = max(float(-(1 - correction) * df @ np.log(variances).sum(axis=1)), 0.0)
    test = Test(statistic, float(chdtrc((classes - 1) * width * (width + 1) / 2, statistic)))
    ratio = float(np.sqrt(max(variances.max(), 1 / variances.min())))
    size: dict[str, float | None] = {"ratio": ratio, "p_value": test.p_value}

    verdict = DEVIATION_RATIO.grade(ratio, test.p_value or 0.0)
    if not flagged(verdict) or evidence.lda_log_loss is None:
        return Check("ok", "not_assumed" if flagged(verdict) else "", {"box_m": test}, size)
    return Check(
        verdict, "", {"box_m": test}, size, remedy=_logistic_instead(evidence, evidence.lda_log_loss)
    )


def _class_covariances(fitted: FinalFit, weights: Weights) -> tuple[Floats, Floats]:
    """Of the model's strongest plain numeric columns, as many as the smallest class can support."""
    design, data, codes = fitted.design, fitted.data, fitted.response.astype(np.int64)
    worth = weights.worth(codes, fitted.family.classes)
    counts = np.bincount(codes, weights.counts, len(worth)) * worth
    plain = [
        i for i, p in enumerate(design.products) if len(p) == 1 and (p[0].kind, p[0].power) == ("value", 1)
    ]
    if not plain:
        raise CannotRun("no_numbers")
    plain.sort(key=lambda column: -np.abs(fitted.coefficients[:, column]).max())
    products = [design.products[i] for i in [0, *plain[: min(MAX_COLUMNS, int(counts.min()) // 5)]]]
    if len(products) == 1:
        raise CannotRun("too_few_events")
    grams = np.zeros((len(counts), len(products), len(products)))
    for rows in row_blocks(len(data), len(products)):
        block = evaluate(products, data.columns, rows, rows.stop - rows.start).T
        for code, gram in enumerate(grams):
            own = block.compress(inside := codes[rows] == code, axis=1)
            gram += worth[code] * (weights.take(rows).take(inside).counted(own) @ own.T)
    centred = grams[:, 1:, 1:] - grams[:, 1:, :1] * grams[:, :1, 1:] / counts[:, None, None]
    return centred / (counts - 1)[:, None, None], counts.astype(float)


def _logistic_instead(evidence: Evidence, before: float) -> Remedy | None:
    if evidence.held_out is None:
        return None
    known = ~np.isnan(evidence.held_out[:, 0])
    fitted, weights = evidence.fitted, evidence.weights.take(known)
    losses = fitted.family.error_sums(fitted.response[known], evidence.held_out[known], None, weights.counts)[
        0
    ]
    after = float(losses.sum()) / weights.cases(len(losses))
    return Remedy("logistic", {"log_loss": before}, {"log_loss": after}, helped=after < before)
