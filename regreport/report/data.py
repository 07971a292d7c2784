"""What was read, what was used, and every decision in between."""

from typing import Literal

from msgspec import Struct

from regreport.settings import FamilyName

Action = Literal["read", "dropped_rows", "role", "set_aside", "retyped", "merged", "filled"]
Kind = Literal["number", "date", "label"]


class Decision(Struct, frozen=True):
    """One line of the ledger. `reason` is a code that templates/words/ledger.html puts into words."""

    action: Action
    reason: str
    columns: list[str] = []
    count: int = 0  # rows or cells affected
    rows: list[int] = []  # the first of them, by row number in the file
    values: list[str] = []  # the cells, levels or other columns that the sentence names
    option: str | None = None  # the option that overrides the decision


class ColumnSpec(Struct, frozen=True):
    """What training learned about a column, so that new rows are read the same way."""

    name: str
    kind: Kind  # a date is a number of years, such as 2021.5
    levels: list[str] = []  # in the order of their codes; the first is the reference
    pooled: list[str] = []  # the rare labels that share `other_level`
    other_level: str | None = None
    missing_level: str | None = None
    low: float | None = None  # the training range of a number
    high: float | None = None
    unit: str = ""  # a currency or percent sign that the file's cells carried
    decimal: str | None = None  # the mark that settles a cell such as 1.234
    date_order: str | None = None  # "dmy" or "mdy", which settles a cell such as 01/02/2024
    # A column that a formula derives is transform(source / divisor), of the file's columns:
    source: str | None = None
    divisor: str | None = None
    transform: Literal["none", "log", "sqrt"] = "none"
    label: str = ""  # what the file itself calls the column, such as an SPSS variable label
    order: list[str] = []  # the levels' natural order, for display, where they have one
    ranked: bool = False  # `order` runs from least to most, as grades do and months do not
    gap_codes: list[float] = []  # numbers such as -999 that stand for a gap
    beyond: dict[str, float] = {}  # the number that stands for a cell such as <0.5
    ceiling: float | None = None  # a fractional target: 1 for shares, 100 for percentages
    gap_means_none: bool = False  # a gap says that there is no such thing, so it is never imputed

    @property
    def sources(self) -> list[str]:
        """The file's columns that this one is read from."""
        return [self.source or self.name, *filter(None, [self.divisor])]


class Data(Struct, frozen=True):
    source: str  # the file's name, without its folder
    sha256: str
    rows_read: int
    rows_used: int
    target: str
    target_guessed: bool
    family: FamilyName
    predictors: list[str]
    excluded: dict[str, str]  # column: reason code
    specs: dict[str, ColumnSpec]  # the target, each predictor, the exposure or trials, each absorbed column
    ledger: list[Decision]
    classes: list[str] = []  # the reference class first; for two classes the event is second
    class_counts: list[int] = []
    few_target_values: int | None = None  # a numeric target with only this many distinct values
    # The columns that have these roles, whether given or found:
    group: str | None = None
    time: str | None = None
    exposure: str | None = None
    trials: str | None = None
    weights: str | None = None
    frequency: str | None = None
    absorbed: list[str] = []
    logged: bool = False  # a formula asks for the log of the target, so every model is fitted to that
    kept: list[str] = []  # the focus column first
    cases: float | None = None  # with `frequency`: how many rows the table stands for
    sample: int | None = None  # a long table: the rows that plots and decisions about columns rest on
