"""One model's coefficients and their uncertainty, by the method that the rows' structure calls for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from regreport.arrays import Bools, Floats, Ints
from regreport.design.dataset import Dataset
from regreport.design.encode import encode
from regreport.design.matrix import Design
from regreport.design.terms import Term
from regreport.explain.in_time import in_time
from regreport.explain.sandwich import MIN_CLUSTERS, Clusters, Scored, by_group, by_label, by_period
from regreport.explain.structure import Comparison, Structure
from regreport.explain.uncertainty import MANY, Spread, Uncertainty, pooled
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.report.effects import ErrorKind


@dataclass(frozen=True)
class Adjusted:
    fitted: FinalFit  # on the first imputation, with its rows taken as independent
    offered: Design  # before aliased columns were dropped
    parameters: Floats  # the coefficients, output by output
    uncertainty: Uncertainty
    errors: ErrorKind

    @property
    def design(self) -> Design:
        return self.fitted.design

    def places(self, columns: Iterable[int]) -> list[int]:
        """Where these columns of the design are among the parameters."""
        outputs, width = self.fitted.coefficients.shape
        listed = list(columns)
        return [output * width + column for output in range(outputs) for column in listed]


def adjust(
    tables: Iterable[Dataset],
    terms: list[Term],
    log_target: bool,
    structure: Structure,
    comparison: Comparison,
) -> Adjusted:
    """The model of `terms` and the structure's controls, pooled over the imputed `tables`."""
    each: list[Adjusted] = []
    for table in tables:
        data, controlled = structure.controlled(table, terms, comparison)
        if not each:
            offered = encode(controlled, data.columns)
            fitted = fit(data, offered, log_target)
        elif all(term.parts[0].column in data.columns for term in each[0].design.terms):
            fitted = fit(data, each[0].design, log_target, start=each[0].fitted.coefficients)
            if fitted.design.width < each[0].design.width:
                continue
        else:
            continue
        found = in_time(fitted, structure, comparison) or _as_fitted(fitted, comparison)
        each.append(Adjusted(each[0].fitted if each else fitted, offered, *found))
    parameters, uncertainty = pooled([one.parameters for one in each], [one.uncertainty for one in each])
    return replace(each[0], parameters=parameters, uncertainty=uncertainty)


def unadjusted(
    data: Dataset, design: Design, log_target: bool, without: Callable[[Dataset], Bools] | Ints
) -> Adjusted:
    """With nothing held fixed. A gap has its indicator, so only the rows that have the value count."""
    fitted = fit(replace(data, absorbed={}), design, log_target, without)
    return Adjusted(fitted, design, *_as_fitted(fitted, Comparison(), thorough=False))


def _as_fitted(
    fitted: FinalFit, comparison: Comparison, thorough: bool = True
) -> tuple[Floats, Uncertainty, ErrorKind]:
    data, surveyed = fitted.data, bool(fitted.data.summary.weights)
    scored = Scored(data, fitted.scorer, fitted.root)
    df = fitted.estimate.df or MANY
    assumed = Spread(fitted.scale * fitted.root @ fitted.root.T, df)
    sandwiches = [scored.jackknife(clusters) for clusters in _clusterings(data, comparison)]
    kind: ErrorKind = "clustered" if sandwiches else "survey" if surveyed else "robust"
    if thorough and data.times is not None and fitted.family.outputs == 1 and not comparison.within_periods:
        sandwiches += filter(None, [scored.persistent_periods()])
    if data.groups is None:
        sandwiches.append(Spread((fitted.estimate if surveyed else fitted.robust).covariance, df))
    elif fitted.family.outputs == 1 and not surveyed:
        shared = scored.random_intercept(fitted.df_resid, 0.0 if fitted.family.estimates_dispersion else 1.0)
        assumed = Spread(shared, df if comparison.within_groups else sandwiches[0].df)
    return fitted.coefficients.ravel(), Uncertainty(assumed, sandwiches), kind


def _clusterings(data: Dataset, comparison: Comparison) -> list[Clusters]:
    """Rows of one group or one stretch of time may share errors. So may those of a panel's unit."""
    found = [] if data.groups is None else [by_group(data)]
    if data.groups is None:
        units = sorted((by_label(data, name) for name in data.absorbed), key=lambda clusters: clusters.number)
        found += [widest for widest in units[-1:] if widest.number >= MIN_CLUSTERS]
    if data.times is not None and not comparison.within_periods:
        periods = by_period(data)
        if periods.number >= MIN_CLUSTERS:
            found.append(periods)
    return found
