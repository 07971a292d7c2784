"""The ways to turn a column into design columns. Each learns, evaluates and labels."""

from regreport.design.bases import labels, levels, pieces, power, season, spline
from regreport.design.bases.basis import Basis
from regreport.report.factor import BasisName

BASES: dict[BasisName, Basis] = {
    "value": power.POWER,
    "gap": power.GAP,
    "level": levels.LEVELS,
    "spline": spline.SPLINE,
    "hinge": pieces.HINGE,
    "step": pieces.STEP,
    "ramp": pieces.RAMPS,
    "label": labels.LABELS,
    "month": season.MONTH,
    "weekday": season.WEEKDAY,
    "hour": season.HOUR,
    "wave": season.WAVES,
}
