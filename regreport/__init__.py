"""Turn a table into a regression report that stays honest after model selection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regreport.api.functions import build, diff, load
    from regreport.api.gate import ChecksFailed
    from regreport.api.report import Report
    from regreport.errors import RegreportError

__all__ = ["ChecksFailed", "RegreportError", "Report", "build", "diff", "load"]
_HOMES = {"ChecksFailed": "api.gate", "RegreportError": "errors", "Report": "api.report"}


def __getattr__(name: str) -> Any:
    """Nothing loads until it is used, so that the command handles Ctrl-C from its start."""
    if name not in __all__:
        raise AttributeError(f"module 'regreport' has no attribute {name!r}")
    return getattr(import_module(f"regreport.{_HOMES.get(name, 'api.functions')}"), name)


def __dir__() -> list[str]:
    return __all__
