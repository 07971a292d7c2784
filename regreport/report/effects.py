"""What goes with the target: the claims of page one, and the model that they rest on."""

from typing import Literal

from msgspec import Struct

from regreport.report.plots import Number, Panel

Value = float | str
Unit = Literal["target", "percent", "points"]  # percent for a ratio; points of probability or of a share
ErrorKind = Literal["classical", "robust", "survey", "clustered", "autoregressive", "differences"]


class Difference(Struct, frozen=True):
    """From `start` to `end`, in the effect's unit, with its 95% interval."""

    start: Value
    end: Value
    estimate: Number
    low: Number
    high: Number


class Subgroup(Struct, frozen=True):
    """The effect where another column has this value."""

    column: str
    value: Value
    estimate: Number
    low: Number
    high: Number


class Level(Struct, frozen=True):
    """One value of a column of labels or of two values. The reference comes first, and has no differences."""

    value: Value
    rows: int
    mean: Number  # of the target; or the share of the effect's outcome; or the rate, under an exposure
    raw: Difference | None = None
    adjusted: Difference | None = None


class Effect(Struct, frozen=True):
    """How the target differs between two values of a column, among rows that are otherwise alike.

    A number goes from its lower to its upper quartile, or with a rare class from its 5th to its 95th
    percentile. If these are equal, that value is set against the median of the other rows.
    Labels go from the most common level to the one that differs most clearly from it.
    """

    column: str
    start: Value
    end: Value
    unit: Unit
    estimate: Number
    low: Number
    high: Number
    named: bool = False  # the report claims this link
    weak: bool = False  # not named, but the evidence is borderline
    p_value: Number = None  # of all the column's terms together, before allowing for the number of columns
    moves_with: list[str] = []  # near twins, which are tested with it and move with it
    shape: Literal["line", "curve", "turn", "step", "season", "labels"] = "line"
    turning_point: Number = None
    arms: list[Difference] = []  # up to the turning point, and on from it
    step_at: Number = None  # the first value on the far side of a step
    season: Literal["month", "weekday", "hour"] | None = None  # of `peak`
    peak: Difference | None = None  # from a season's trough to its peak: months and weekdays count from 1
    by: list[Subgroup] = []
    raw: Difference | None = None  # the same comparison, adjusted for nothing
    levels: list[Level] = []
    per_unit: Number = None  # the same effect per one unit, where it is a straight line
    elasticity: Number = None  # percent per percent, where both are logged
    outcome: str | None = None  # the class whose probability moves; for ordered classes, it or a higher one
    terms: list[str] = []  # the adjusted model's terms that hold the column
    panel: Panel | None = None  # the adjusted target along the column, with a 95% band
    by_panels: list[Panel] = []  # the same for each entry of `by`
    season_panel: Panel | None = None


class SetAside(Struct, frozen=True):
    """Rows that would decide a conclusion alone. The effects are the other rows'."""

    rows: list[int]
    column: str  # the effect that they move most,
    with_them: Difference  # and what it is with them


class Explanation(Struct, frozen=True):
    """How `effects` were estimated."""

    terms: list[str]
    # "selected" is a report of format 1, whose effects are those of the model that the search chose.
    adjustment: Literal["all", "double_selection", "formula", "selected"]
    errors: ErrorKind
    typical: bool = False  # the target is logged, so effects are on its typical value and not its mean
    within: list[str] = []  # the columns that are compared only within groups
    imputations: int = 0
    imputed: list[str] = []
    set_aside: SetAside | None = None
    missable: Difference | None = None  # where nothing is named: the largest link that the intervals allow,
    missable_column: str | None = None  # and its column
    series: Panel | None = None  # in time: the target (points) and the adjusted model (curve) against time
