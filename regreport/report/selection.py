"""The searches, and how stable their choice is."""

from typing import Literal

from msgspec import Struct

from regreport.report.plots import Number


class Step(Struct, frozen=True):
    action: Literal["add", "drop"]
    term: str
    df: int
    p_value: Number  # of the partial F or likelihood-ratio test
    criterion: Number  # AIC or BIC after the step; None in a p-value search


class Search(Struct, frozen=True):
    terms: list[str]
    aic: Number
    bic: Number
    cp: Number = None
    adj_r2: Number = None
    steps: list[Step] = []
    exact: bool | None = None  # exhaustive searches: whether the result is proven best


class Subset(Struct, frozen=True):
    """The closest fit found with this many terms."""

    terms: list[str]
    parameters: int
    aic: Number
    bic: Number
    cp: Number = None
    adj_r2: Number = None


class Spread(Struct, frozen=True):
    """A coefficient over bootstrap samples with the search repeated; zero where it was not selected."""

    low: Number  # 2.5%
    median: Number
    high: Number  # 97.5%


class Resampling(Struct, frozen=True):
    """How `Results.stability` was measured, and the coefficients' spread."""

    search: str  # the candidate whose search was repeated
    subsamples: int  # each of half the rows
    bootstraps: int
    spread: dict[str, Spread]  # by coefficient key
