"""Each column on its own and against the target."""

from msgspec import Struct

from regreport.report.data import Kind
from regreport.report.plots import Number, Panel


class ColumnProfile(Struct, frozen=True):
    name: str
    kind: Kind
    gaps: int
    mean: Number = None
    sd: Number = None
    quantiles: list[Number] = []  # minimum, three quartiles, maximum
    edges: list[float] = []  # of a number's histogram
    counts: list[int] = []  # per bin, or per level in the order of the column's spec
    # The one-predictor fit: R², or for classes the share of the class variance explained. Under an exposure
    # or trials this, the panel and the correlations are of the rate or share, weighted by the row's size.
    r2: Number = None
    slope: Number = None  # for two classes, in probability per unit
    p_value: Number = None
    # Numeric target: points and fitted line, or quartiles by level. Classes: the share of
    # `Profile.plotted_class` (if they are ordered, or a higher one) by bin or level. Only the strongest
    # columns of a wide table have one.
    panel: Panel | None = None


class Profile(Struct, frozen=True):
    target: ColumnProfile
    columns: list[ColumnProfile]
    correlation_names: list[str]  # the numeric columns most related to the target, then a numeric target
    correlations: list[list[Number]]
    plotted_class: str | None = None
