"""The options of a run, with each default written once."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FamilyName = Literal[
    "linear",
    "logistic",
    "multinomial",
    "poisson",
    "negative_binomial",
    "gamma",
    "binomial",
    "fractional",
    "ordinal",
]
Language = Literal["en", "zh-TW", "zh-CN"]
Probability = Annotated[float, Meta(gt=0, lt=1)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that decides a report's content. Saved in its JSON."""

    # Columns
    target: str | None = None
    predictors: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    focus: str | None = None
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    formula: str | None = None
    family: FamilyName | None = None
    event: str | None = None
    missing: Literal["auto", "drop", "fill"] = "auto"
    exposure: str | None = None
    trials: str | None = None
    weights: str | None = None
    frequency: str | None = None
    absorb: tuple[str, ...] = ()
    order: dict[str, tuple[str, ...]] = {}
    reference: dict[str, str] = {}
    # Reading
    sheet: str | None = None
    sep: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    na: tuple[str, ...] = ()
    date_order: Literal["dmy", "mdy"] | None = None
    as_written: tuple[str, ...] = ()  # columns whose labels are never merged, pooled or read as gaps
    keep_copies: bool = False  # rows that repeat earlier rows exactly all count
    # Models
    model: str | None = None
    sl_enter: Probability = 0.05
    sl_stay: Probability = 0.05
    degree: Annotated[int, Meta(ge=1, le=10)] | None = None
    interactions: bool = False  # the polynomial candidate tries every product
    no_interactions: bool = False  # no candidate tries any
    gradient_descent: bool = False
    learning_rate: Positive | None = None
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    noise: Annotated[float, Meta(ge=0, le=100)] = 0.0
    # Validation
    folds: Annotated[int, Meta(ge=3, le=20)] | None = None
    group: str | None = None
    time: str | None = None
    no_group: bool = False
    no_time: bool = False
    seed: Annotated[int, Meta(ge=0)] = 1
    # Decisions
    threshold: Probability | None = None
    cost_ratio: Positive | None = None  # cost of a missed event over the cost of a false alarm
    # The analyst's words
    title: str | None = None
    author: str | None = None
    notes: str | None = None
    label: dict[str, str] = {}
    unit: dict[str, str] = {}
    # Confidential data
    no_points: bool = False


class Presentation(Struct, frozen=True, forbid_unknown_fields=True):
    """How a report is written out. Never saved in the JSON, so a report cannot name code to load."""

    fragment: bool = False
    sections: tuple[str, ...] = ()  # empty means all
    templates: str | None = None  # a folder whose files override those in templates/
    lang: Language = "en"
