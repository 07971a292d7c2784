"""The functions that `import regreport` offers. The command line goes through the same steps."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regreport.api import output
from regreport.api.config import is_report, with_config
from regreport.api.gate import enforce
from regreport.api.options import Delivery, checked, pick
from regreport.api.report import Report
from regreport.errors import RegreportError
from regreport.report import storage
from regreport.settings import Presentation, Settings

if TYPE_CHECKING:
    from pandas import DataFrame

    from regreport.changes.records import Diff

__all__ = ["build", "diff", "load", "run"]

FileName = str | os.PathLike[str]


def build(source: "DataFrame | FileName", *, config: FileName | None = None, **options: Any) -> Report:
    """Analyse a pandas or Dask DataFrame, a file, or a folder of Parquet files.

    The keywords are the options of `regreport build`, such as `target="price"` or `sl_enter=0.1`.
    Nothing is written unless `output` is given, and no config is read unless `config` names one.

    Raises:
        RegreportError: for bad input, with the cause and the remedy.
        ChecksFailed: if a check is as bad as `fail_on`.
    """
    given = checked(options)
    config = None if config is None else Path(config)
    options = with_config(config, given)
    for name in Presentation.__struct_fields__:
        if name != "lang" and given.get(name) and not options.get("output"):
            raise RegreportError(f"{name} shapes a written report. Add output=, or pass it to Report.save.")
    report = run(source, options, config)
    enforce(report, pick(Delivery, options).fail_on)
    return report


def run(
    source: "DataFrame | FileName",
    options: Mapping[str, Any],
    config: Path | None,
    progress: Callable[[str], None] = lambda stage: None,
    render: output.Renderer | None = None,
) -> Report:
    """Check the outputs, analyse, and write."""
    outputs = [Path(name) for name in pick(Delivery, options).output]
    presentation = pick(Presentation, options)
    inputs = [Path(source)] if isinstance(source, str | os.PathLike) else []
    if config and not is_report(config):  # this month's report may replace last month's
        inputs.append(config)
    output.check(outputs, presentation, inputs)

    from regreport.analysis import analyse

    results = analyse(source, pick(Settings, options), progress, scheduler=pick(Delivery, options).scheduler)
    report = storage.as_saved(results, Report)
    vars(report)["lang"] = presentation.lang
    progress("writing")
    output.save(report, outputs, presentation, inputs, render)
    return report


def load(path: FileName) -> Report:
    """Read a report that was saved as JSON."""
    return storage.load(path, Report)


def diff(old: Report | FileName, new: Report | FileName) -> "Diff":
    """What changed between two reports, or their JSON files. `.material` says whether it matters."""
    from regreport.changes.compare import compare

    before, after = (report if isinstance(report, Report) else load(report) for report in (old, new))
    return compare(before, after, (_file_name(old), _file_name(new)))


def _file_name(report: Report | FileName) -> str | None:
    """As it was given; but an absolute path may name folders that a published diff should not."""
    if isinstance(report, Report):
        return None
    path = Path(report)
    return os.fsencode(path.name if path.is_absolute() else path.as_posix()).decode(errors="replace")
