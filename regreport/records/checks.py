"""The assumption checks."""

from typing import Literal

from msgspec import Struct

from regreport.records.plots import Number, Panel

Verdict = Literal["ok", "caution", "problem", "not_judged"]


class Test(Struct, frozen=True):
    statistic: Number
    p_value: Number


class Remedy(Struct, frozen=True):
    """A remedy that was tried, with the same measures before and after."""

    kind: str
    before: dict[str, Number]
    after: dict[str, Number]
    helped: bool
    columns: list[str] = []
    rows: list[int] = []


class Check(Struct, frozen=True):
    """One check. `reason`, the keys of `size` and a remedy's `kind` are codes for the templates."""

    verdict: Verdict
    reason: str = ""
    tests: dict[str, Test] = {}
    size: dict[str, Number] = {}  # how large the departure is
    columns: list[str] = []  # the terms most involved
    remedy: Remedy | None = None
    plots: dict[str, Panel] = {}
    panels: list[Panel] = []  # linearity: residuals against each predictor
    vif: dict[str, Number] = {}  # multicollinearity: each term's GVIF
    vif_per_df: dict[str, Number] = {}  # GVIF ** (1 / df), which is judged against 5 and 10
    max_cooks_distance: Number = None  # influence
    rows: list[int] = []  # influence: row numbers, worst first
