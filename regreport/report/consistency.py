"""What a report's types cannot say, and a bad merge or an edit can break: chiefly, the lengths of arrays."""

from collections.abc import Iterator, Sized

from msgspec import Struct
from msgspec.structs import asdict

from regreport.report.classification import Classification, Map, Tradeoff
from regreport.report.comparison import Descent, Tuning
from regreport.report.data import ColumnSpec, Data
from regreport.report.effects import Effect
from regreport.report.factor import Factor
from regreport.report.model import Equation, ErrorSpread, Model
from regreport.report.plots import Curve, Groups, Panel
from regreport.report.profile import ColumnProfile, Profile
from regreport.report.results import SCHEMA_VERSION, Results


def first_disagreement(report: Results) -> str | None:
    """The path of a part that does not agree with the rest."""
    for path, record in _records(report, "$"):
        for field, holds in _rules(record, report).items():
            if not holds:
                return f"{path}.{field}"
    return None


def _records(value: object, path: str) -> Iterator[tuple[str, Struct]]:
    """Each record before those inside it, so that a rule may rest on its parent's."""
    if isinstance(value, Struct):
        yield path, value
        value = asdict(value)
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _records(part, f"{path}.{key}")
    elif isinstance(value, list) and value and isinstance(value[0], Struct | list):
        for index, part in enumerate(value):
            yield from _records(part, f"{path}[{index}]")


def _rules(record: Struct, report: Results) -> dict[str, bool]:
    data, classes = report.data, len(report.data.classes)
    match record:
        case Results():
            return {
                "schema_version": record.schema_version == SCHEMA_VERSION,
                "candidates": {record.recommended, record.model.name} <= record.candidates.keys(),
                "data.specs": {data.target, *data.predictors} <= data.specs.keys(),
            }
        case Data():
            return {
                "classes": (classes >= 2) == (report.traits.predicts != "number"),
                "class_counts": len(record.class_counts) == classes,
                "absorbed": len(record.specs.keys() & record.absorbed) == len(record.absorbed),
                "rows_used": record.rows_used > 0,
            }
        case ColumnSpec():
            return {"levels": len(set(record.levels)) == len(record.levels)}
        case Factor():
            return {"column": record.column in data.specs}
        case Model():
            return {"equation.extra": record.fit.get("theta") is None or len(record.equation.extra) == 1}
        case Equation():
            return _equation(record, data)
        case ErrorSpread():
            return {
                "weights": _alike(record.columns, record.weights),
                "heights": _alike(record.knots, record.heights) and bool(record.knots),
            }
        case Effect():
            return {
                "column": record.column in data.specs,
                "arms": len(record.arms) in (0, 2),
                "by_panels": len(record.by_panels) in (0, len(record.by)),
            }
        case ColumnProfile():
            spec = data.specs.get(record.name)
            bins = len(spec.levels) if spec and record.kind == "label" else max(0, len(record.edges) - 1)
            return {
                "name": spec is not None,
                "quantiles": len(record.quantiles) == 5 or (not record.quantiles and record.mean is None),
                "counts": len(record.counts) == bins,
            }
        case Profile():
            return {"correlations": _is_grid(record.correlations, *[len(record.correlation_names)] * 2)}
        case Panel():
            return {"y": _alike(record.x, record.y)}
        case Curve():
            return {"y": _alike(record.x, record.y), "low": _is_band(record.x, record.low, record.high)}
        case Groups():
            return {
                "middle": _alike(record.levels, record.counts, record.middle),
                "low": _is_band(record.levels, record.low, record.high),
            }
        case Tuning():
            return _tuning(record)
        case Descent():
            return {"loss": _alike(record.steps, record.loss)}
        case Classification():
            return {
                "confusion": _is_grid(record.confusion, classes, classes),
                "per_class": record.per_class.keys() == set(data.classes),
            }
        case Tradeoff():
            return {"thresholds": _alike(record.thresholds, record.missed, record.false_alarms)}
        case Map():
            grids = [_is_grid(grid, len(record.grid_y), len(record.grid_x)) for grid in record.grid]
            return {
                "y": _alike(record.x, record.y, record.classes),
                "classes": all(0 <= code < classes for code in record.classes),
                "grid": all(grids) and len(grids) == (classes if record.grid_x else 0),
            }
    return {}


def _equation(equation: Equation, data: Data) -> dict[str, bool]:
    classes, extra = len(data.classes), len(equation.extra)
    outputs = {"softmax": classes - 1, "one_vs_rest": classes}.get(equation.link, 1)
    width, root = len(equation.columns), equation.covariance_root
    return {
        "weights": _is_grid(equation.weights, outputs, width),
        "covariance_root": not root or (len(root) == outputs * width and _alike(*root)),
        "extra": extra == classes - 2 if equation.link == "cumulative" else extra <= 1,
        "levels": all(
            name in data.absorbed
            and _alike(data.specs[name].levels, effects, equation.level_rows.get(name, []))
            for name, effects in equation.levels.items()
        ),
    }


def _tuning(tuning: Tuning) -> dict[str, bool]:
    errors = tuning.training, tuning.held_out, tuning.held_out_se
    return {
        "values": _alike(tuning.values, *errors, *tuning.paths.values()),
        "explained": len(tuning.explained) == (len(tuning.values) if tuning.parameter == "components" else 0),
        "loadings": not tuning.loadings or _alike(*tuning.loadings.values()),
        "unsearched_training": _is_band(
            tuning.values, tuning.unsearched_training, tuning.unsearched_held_out
        ),
    }


def _alike(*arrays: Sized) -> bool:
    return len(set(map(len, arrays))) == 1


def _is_band(along: Sized, low: Sized, high: Sized) -> bool:
    """Both sides or neither."""
    return _alike(low, high) and len(low) in (0, len(along))


def _is_grid(grid: list[list], rows: int, columns: int) -> bool:
    return len(grid) == rows and all(len(row) == columns for row in grid)
