"""Whether the target behaves better on the log scale.

Squared error is decided by the few largest rows, and so often cannot tell. The likelihood hears every row.
"""

import numpy as np

from regreport.arrays import Ints
from regreport.design.row_sample import sample_rows
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.validation.predictions import predict_rows

ROWS = 3000
CLEARLY = 20.0  # in BIC


def better_logged(cv: CrossValidation, fits: dict[str, FoldFits], parameters: Ints) -> str | None:
    """The logged model with the lowest BIC, if that is clearly below every ordinary unlogged model's."""
    sizes = dict(zip(fits, parameters.tolist(), strict=True))
    family = cv.samples.table.family
    rivals = {
        name: fit for name, fit in fits.items() if fit.kind in ("plain", "curved") and fit.family == family
    }
    if len({fit.log_target for fit in rivals.values()}) < 2:
        return None
    data = cv.samples.table.data
    rows = sample_rows(len(data), ROWS)
    target, criteria = data.target.values[rows], {}
    # Times the geometric mean, a logged error is in the target's units, as in Box and Cox's likelihood.
    typical = np.exp(np.log(target).mean())
    ((_, predictions),) = predict_rows(cv, list(rivals.values()), 0, rows)
    for (name, fit), predicted in zip(rivals.items(), predictions, strict=True):
        errors = (target - predicted) / typical
        if fit.log_target:
            errors = np.log(target * fit.smearing[0]) - np.log(predicted.clip(1e-300))
        misfit = len(rows) * np.log(np.mean(errors**2) + 1e-300)
        criteria[name] = misfit + sizes[name] * np.log(len(rows)) + CLEARLY * fit.log_target
    best = min(criteria, key=criteria.__getitem__)
    return best if fits[best].log_target else None
