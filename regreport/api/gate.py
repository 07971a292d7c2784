"""`--fail-on`: the assumption checks as a gate for continuous integration."""

from typing import Literal

from regreport.errors import RegreportError
from regreport.report.checks import SEVERITY
from regreport.report.results import Results

Level = Literal["caution", "problem"]


class ChecksFailed(RegreportError):
    """A check is as bad as `fail_on`. The outputs were written, and `report` is the report."""

    def __init__(self, message: str, report: Results) -> None:
        super().__init__(message)
        self.report = report


def enforce(report: Results, level: Level | None) -> None:
    if level is None:
        return
    failed = [
        f"{name} ({check.verdict})"
        for name, check in report.checks.items()
        if SEVERITY[check.verdict] >= SEVERITY[level]
    ]
    if failed:
        raise ChecksFailed(f"These checks trip --fail-on {level}: {', '.join(failed)}.", report)
