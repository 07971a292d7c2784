"""Counts that vary more than their family allows get the family that allows it."""

from dataclasses import replace

from msgspec.structs import replace as replace_record
from scipy.special import chdtrc

from regreport.design.dataset import Dataset
from regreport.design.plan import Plan
from regreport.design.row_sample import sample_rows
from regreport.families import family_of, under
from regreport.inference.fitting import fit
from regreport.report.data import Decision

LEVEL = 0.01
LEAST_RATIO = 1.1  # of the variance to the family's
TRIAL_ROWS = 20_000
TRIAL_WORK = 1e10  # rows * columns ** 2


def widened(plan: Plan) -> Plan:
    data, design = plan.data, plan.plain
    wider = family_of(data.summary).wider
    if wider is None:
        return plan
    some: Dataset = data if data.absorbed else data.take(sample_rows(len(data), TRIAL_ROWS))
    if 2 * design.width > len(some) or len(some) * design.width**2 > TRIAL_WORK:
        design = design.with_columns([0])
    narrow = fit(some, design)
    if narrow.pearson < LEAST_RATIO * narrow.df_resid:
        return plan
    wide = fit(under(some, wider), narrow.design, start=None if narrow.separated else narrow.coefficients)
    if chdtrc(1, max(narrow.deviance - wide.deviance, 0)) / 2 > LEVEL:  # the null lies on the boundary
        return plan
    line = Decision("retyped", "overdispersed", [data.summary.target], option="--family")
    summary = replace_record(data.summary, family=wider, ledger=[*data.summary.ledger, line])
    return replace(plan, data=replace(data, summary=summary))
