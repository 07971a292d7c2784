"""The assumption checks."""

from typing import Literal

from msgspec import Struct

from regreport.report.plots import Number, Panel

Verdict = Literal["ok", "caution", "problem", "not_judged"]
SEVERITY: dict[Verdict, int] = {"not_judged": 0, "ok": 0, "caution": 1, "problem": 2}


class Test(Struct, frozen=True):
    statistic: Number
    p_value: Number


class Remedy(Struct, frozen=True):
    """A remedy that was tried, with its measures before and after."""

    kind: str
    before: dict[str, Number]
    after: dict[str, Number]
    helped: bool
    columns: list[str] = []  # the terms added or dropped, or the coefficient that moved most
    rows: list[int] = []
    sample: int | None = None  # in a long table, before and after are both from a sample of this many rows


class Check(Struct, frozen=True):
    """One check. `reason`, the keys of `size` and a remedy's `kind` are codes for the templates.

    A check that cannot be computed has no plots. Points are a sample that keeps the extremes; a curve is
    a smooth of every row with its 95% band, unless said otherwise; marks are the rows to label.

    residuals_fitted (linearity): x fitted value, y residual; both on the log scale for a log target.
        Counts, amounts and shares have Pearson residuals, here and below.
    `panels` (linearity): x the predictor `name`, y residual, with a curve; for labels only groups, the
        residuals' quartiles. For classes a residual is the outcome (0 or 1) less its probability, and
        there are neither points nor labels. For ordered classes it is the chance of a lower class than the
        row's less that of a higher one.
    residuals_order (independence): x the row number, or the value of the time column if `name` is set;
        y residual. For classes there are no points.
    scale_location (homoscedasticity): x fitted value, y the root of the absolute standardised residual.
    qq (normality, quantile_residuals): x normal quantile, y standardised or quantile residual. The curve is
        the line y = x, and its low and high are the pointwise 95% envelope.
    leverage (influence): x leverage h, y standardised residual r, no curve. Cook's distance is d where
        r ** 2 = d * size["parameters"] * (1 - h) / h.
    binned_residuals: x a bin's mean probability, y its mean residual. The curve is zero, and its low and
        high bound 95% of such means under a correct model.
    check_calibration (calibration): x a bin's mean held-out probability, y the share observed; the
        curve repeats the points, with their intervals. Both should lie on y = x.
    """

    verdict: Verdict
    reason: str = ""
    tests: dict[str, Test] = {}
    size: dict[str, Number] = {}  # how large the departure is
    columns: list[str] = []  # the terms most involved
    remedy: Remedy | None = None
    plots: dict[str, Panel] = {}
    panels: list[Panel] = []  # linearity: residuals against each predictor
    vif: dict[str, Number] = {}  # multicollinearity: each term's GVIF
    # GVIF ** (1 / df), which is judged against 5 and 10. Powers and products overlap with their own lower
    # terms by construction, so they have None here and do not count towards the other terms' values.
    vif_per_df: dict[str, Number] = {}
    max_cooks_distance: Number = None  # influence
    rows: list[int] = []  # influence: row numbers, worst first
    outcome: str | None = None  # classes: the class whose residuals are shown
