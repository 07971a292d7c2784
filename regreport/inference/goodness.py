"""How well a model fits the rows that it was fitted to."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from regreport.inference.fitted import FinalFit
from regreport.report.plots import Number
from regreport.search.rules import misfit
from regreport.validation.scores import mean_auc


def goodness(fitted: FinalFit, all_in_variance: float | None) -> dict[str, Number]:
    """`all_in_variance` is the error variance that Cp is measured against."""
    rows, size = fitted.rows, fitted.weights.size
    slopes, deviance = size - len(fitted.weights), np.array(fitted.deviance)
    with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit, or no slopes: undefined is null
        badness = misfit(deviance, np.array(float(rows)), fitted.is_linear)
        if fitted.is_linear:
            total = fitted.response.var() * rows if slopes else deviance
            f_statistic = (total - deviance) / slopes / fitted.scale if slopes else np.nan
            values = {
                "r2": 1 - deviance / total,
                "adj_r2": 1 - deviance / fitted.df_resid / (total / (rows - 1)),
                "mae": np.abs(fitted.residuals).mean(),
                "mse": deviance / rows,
                "rmse": np.sqrt(deviance / rows),
                "sigma": np.sqrt(fitted.scale),
                "f_statistic": f_statistic,
                "f_p_value": fdtrc(slopes, fitted.df_resid, f_statistic),
                "cp": deviance / all_in_variance - rows + 2 * size if all_in_variance else np.nan,
            }
        else:
            counts = np.bincount(fitted.response)
            total = -2 * counts @ np.log(counts / rows) if slopes else deviance
            values = {
                "mcfadden_r2": 1 - deviance / total,
                "auc": mean_auc(fitted.response, fitted.probabilities),
                "deviance": deviance,
                "lr_statistic": total - deviance if slopes else np.nan,
                "lr_p_value": chdtrc(slopes, max(total - deviance, 0)) if slopes else np.nan,
            }
    values |= {"df_model": slopes, "df_resid": fitted.df_resid, "log_likelihood": -badness / 2}
    values |= {"aic": badness + 2 * size, "bic": badness + np.log(rows) * size}
    return {name: float(value) if np.isfinite(value) else None for name, value in values.items()}
