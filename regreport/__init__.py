"""Turn a table into a regression report that stays honest after model selection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regreport.api import build, diff, load
    from regreport.errors import RegreportError
    from regreport.gate import ChecksFailed
    from regreport.report import Report

__all__ = ["ChecksFailed", "RegreportError", "Report", "build", "diff", "load"]
_HOMES = {"ChecksFailed": "gate", "RegreportError": "errors", "Report": "report"}


def __getattr__(name: str) -> Any:
    """Nothing loads until it is used, so that the command handles Ctrl-C from its start."""
    if name not in __all__:
        raise AttributeError(f"module 'regreport' has no attribute {name!r}")
    return getattr(import_module(f"regreport.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
