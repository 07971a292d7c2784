"""How well a model fits the rows that it was fitted to."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from regreport.design.absorb import absorbed_df
from regreport.design.dataset import Dataset, only
from regreport.inference.fitted import FinalFit
from regreport.inference.fitting import fit
from regreport.inference.scorer import Cases
from regreport.report.plots import Number


def goodness(fitted: FinalFit, all_in_variance: float | None, worth: float) -> dict[str, Number]:
    """`all_in_variance` is the error variance that Cp is measured against.

    AIC and BIC are the searches', which count each row as `worth` (see Working) and no absorbed level.
    Shares and tests compare with the intercept alone, or with the absorbed levels alone.
    """
    family, data, rows = fitted.family, fitted.data, fitted.weight_sum
    slopes, deviance = fitted.coefficients.size - family.outputs, np.array(fitted.deviance)
    size = fitted.coefficients.size + len(fitted.extra)
    total = (
        fit(only(data, ()), fitted.design.with_columns([0]), fitted.log_target).deviance
        if slopes
        else deviance
    )
    sums = family.error_sums(fitted.response, fitted.means, data.sizes, data.weights)[1]
    in_hand = len(data) if data.weights is None else data.weights.sum()
    errors = family.errors(sums, in_hand, float(np.cov(fitted.response, aweights=data.weights, ddof=0)))
    values: dict[str, Any]
    with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit, or no slopes: undefined is null
        constant = data.total(partial(_constant, fitted.scorer.cases), reads=())[0]
        badness, searched = (family.misfit(deviance * k, rows * k, constant * k) for k in (1.0, worth))
        gain = (total - deviance) / fitted.scale if slopes else np.nan
        if family.least_squares:
            values = {
                "r2": 1 - deviance / total,
                "adj_r2": 1 - deviance / fitted.df_resid / (total / (fitted.df_resid + slopes)),
                "mae": errors["mae"],
                "mse": deviance / rows,
                "rmse": np.sqrt(deviance / rows),
                "sigma": np.sqrt(fitted.scale),
                "f_statistic": gain / slopes if slopes else np.nan,
                "f_p_value": fdtrc(slopes, fitted.df_resid, gain / slopes) if slopes else np.nan,
                "cp": deviance / all_in_variance - rows + 2 * (size + absorbed_df(data))
                if all_in_variance
                else np.nan,
            }
        else:
            values = {"mcfadden_r2": 1 - deviance / total}
            values |= {key: errors[key] for key in ("auc", "rmse", "mae", "r2") if key in errors}
            values |= {"mse": rmse**2} if (rmse := errors.get("rmse")) is not None else {}
            values |= {
                "deviance": deviance,
                "lr_statistic": gain,
                "lr_p_value": chdtrc(slopes, np.maximum(gain, 0)),
            }
            values |= family.named_extra(fitted.extra) | (
                {"dispersion": fitted.scale} if family.estimates_dispersion else {}
            )
    if data.summary.weights and slopes:  # a sample's likelihood is not the population's
        test = fitted.estimate.wald(np.flatnonzero(np.arange(fitted.coefficients.size) % fitted.design.width))
        values = {key: v for key, v in values.items() if not key.startswith("lr_")}
        values |= {"f_statistic": test[0], "f_p_value": test[1]}
    values |= {"df_model": slopes, "df_resid": fitted.df_resid, "log_likelihood": -badness / 2}
    values |= {"aic": searched + 2 * size, "bic": searched + np.log(rows * worth) * size}
    return {
        name: float(value) if value is not None and np.isfinite(value) else None
        for name, value in values.items()
    }


def _constant(cases: Cases, batch: Dataset) -> tuple[float]:
    return (float((cases.weights(batch) * cases.family.constant(cases.observed(batch))).sum()),)
