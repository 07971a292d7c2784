"""Turn a table into a regression report that stays honest after model selection."""

from regreport.api import build, diff, load
from regreport.errors import RegreportError
from regreport.gate import ChecksFailed
from regreport.report import Report

__all__ = ["ChecksFailed", "RegreportError", "Report", "build", "diff", "load"]
