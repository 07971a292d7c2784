"""Whether effects are better told on the log of the target than on the scale that predicts.

Squared error is decided by the few largest rows, which say little about how the rest behave.
"""

import numpy as np

from regreport.design.row_sample import sample_rows
from regreport.models.cross_validation import FoldFits
from regreport.validation.compare import Comparison
from regreport.validation.predictions import predict_rows

ROWS = 3000
CLEARLY = 20.0  # in BIC
VAST = 1000.0  # the largest value over the smallest, past which squared error cannot judge at all


def explaining_fit(compared: Comparison) -> FoldFits:
    """The ordinary fit whose shapes and scale the effects use."""
    cv, own = compared.cv, compared.fits[compared.explained]
    data, settings = cv.samples.table.data, cv.samples.settings
    names = [name for name, fit in compared.fits.items() if fit.log_target and fit.kind == "curved"]
    if not names or own.link == "log" or settings.model or settings.formula:
        return own
    target = data.target.values
    ties = any(compared.candidates[name].tied for name in names)
    if not ties and target.max() < VAST * target.min():
        return own
    rows = sample_rows(len(data), ROWS)
    fits, y = [own, *(compared.fits[name] for name in names)], target[rows]
    ((_, predictions),) = predict_rows(cv, fits, 0, rows)
    criteria = []
    for name, fit, predicted in zip([compared.explained, *names], fits, predictions, strict=True):
        # Times the geometric mean, a logged error is in the target's units, as in Box and Cox's likelihood.
        errors = (
            np.log(y * fit.smearing[0] / predicted.clip(1e-300)) * np.exp(np.log(y).mean())
            if fit.log_target
            else y - predicted
        )
        size = compared.candidates[name].parameters * np.log(len(y))
        criteria.append(len(y) * np.log(np.mean(errors**2) + 1e-300) + size + CLEARLY * fit.log_target)
    return fits[int(np.argmin(criteria))]
