"""What can be changed in a finished report: the analyst's words, the levels' order, and its points."""

import warnings
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from msgspec.structs import replace

from regreport.api.options import TABLES, overridden
from regreport.errors import RegreportError
from regreport.report.data import Data
from regreport.report.results import Results
from regreport.report.storage import R

WORDS = ("title", "author", "notes", "label", "unit")  # the settings that no analysis reads
WITHOUT_REFIT = (*WORDS, "order", "no_points")


def reworded(report: R, options: Mapping[str, Any]) -> R:
    """The report with those of `options` that need no refit. Labels and units join the saved ones."""
    for name in TABLES:
        _check_columns(name, options.get(name, ()), _columns(report.data))
    saved = report.settings
    given = {name: options[name] for name in WITHOUT_REFIT if name in options}
    words = overridden({name: getattr(saved, name) for name in WITHOUT_REFIT}, given)
    words["no_points"] |= saved.no_points  # points that were left out cannot come back
    # Written down, so that these settings still give the same model.
    pinned = {
        name: _reference(report, name, levels)
        for name, levels in words["order"].items()
        if levels != saved.order.get(name)
    }
    report = replace(report, settings=replace(saved, **words, reference=saved.reference | pinned))
    if report.settings.no_points and not saved.no_points:
        from regreport.report.privacy import withhold_afterwards

        return withhold_afterwards(report)
    return report


def reconfigured(report: R, config: Mapping[str, Any], given: Mapping[str, Any]) -> R:
    """For a saved report. Its config may serve other tables too, so what does not fit is passed over."""
    data = report.data
    labels = [name for name in data.predictors if data.specs[name].levels]
    fitting: dict[str, Any] = {
        option: {name: value for name, value in config.get(option, {}).items() if name in columns}
        for option, columns in {"label": _columns(data), "unit": _columns(data), "order": labels}.items()
    }
    for name in TABLES:
        fitting[name] = fitting.get(name, {}) | given.get(name, {})
    return reworded(report, {"no_points": config.get("no_points", False), **given, **fitting})


def _columns(data: Data) -> list[str]:
    roles = [data.group, data.time, data.exposure, data.trials, data.weights, data.frequency, *data.absorbed]
    names = [*data.specs, *data.excluded, data.specs[data.target].source, *roles]
    return [name for name in names if name is not None]


def _check_columns(option: str, names: Collection[str], columns: list[str]) -> None:
    for name in names:
        if name not in columns:
            close = get_close_matches(name, columns, n=1)
            remedy = f'Did you mean "{close[0]}"?' if close else "Write its name as the table has it."
            raise RegreportError(f'--{option} names "{name}", which is not a column of this report. {remedy}')


def _reference(report: Results, name: str, levels: tuple[str, ...]) -> str:
    """The level that the model was fitted against, which a new order cannot change."""
    spec = report.data.specs.get(name)
    if spec is None or not spec.levels or name == report.data.target:
        raise RegreportError(
            f'--order can only rearrange the levels of a saved report\'s predictors, and "{name}" is not one '
            "with levels. Give it to `regreport build`, which refits."
        )
    if unknown := [level for level in levels if level not in [*spec.levels, *spec.pooled]]:
        raise RegreportError(
            f'--order lists "{unknown[0]}", which is not a level of "{name}": {", ".join(spec.levels[:12])}.'
        )
    if levels[0] != spec.levels[0] and name not in report.settings.reference:
        warnings.warn(
            f'"{name}" is shown in the new order, but its reference level stays "{spec.levels[0]}". '
            "`regreport build --order` changes that too.",
            stacklevel=1,
        )
    return spec.levels[0]
