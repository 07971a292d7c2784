"""The error that a report tells its reader to expect on new rows."""

from dataclasses import dataclass

from regreport.report.plots import Number
from regreport.report.results import Results

ROUNDING = 1e-6  # of the baseline's error


@dataclass(frozen=True)
class Promise:
    measure: str  # the one that ranks models
    errors: dict[str, Number]
    standard_error: Number  # of errors[measure]
    rounding: float  # an error below this is that of a perfect fit, whatever its digits


def promise(report: Results) -> Promise:
    measure = report.traits.metric
    rounding = ROUNDING * (report.validation.baseline.get(measure) or 1.0)
    if report.model.name == report.recommended:
        return Promise(measure, report.validation.headline, report.validation.headline_se, rounding)
    named = report.candidates[report.model.name]
    return Promise(measure, named.cv, named.cv_se, rounding)
