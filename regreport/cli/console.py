"""How a command talks to the terminal: notices, progress, and errors with their exit status."""

import functools
import io
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import click

from regreport.api.gate import ChecksFailed
from regreport.errors import RegreportError
from regreport.render.text import printable

QUIET_SECONDS = 2.0  # work that ends sooner shows no progress
STAGES = {
    "reading": "Reading the table",
    "searching": "Searching for models",
    "validating": "Validating on held-out rows",
    "resampling": "Resampling",
    "checking": "Checking the assumptions",
    "writing": "Writing",
}


def say(text: str, err: bool = False) -> None:
    click.echo("\n".join(printable(line) for line in text.split("\n")), err=err)


def notice(text: str) -> None:
    say(text, err=True)


class Progress:
    """A line for each stage on standard error, once the work has proved long."""

    def __init__(self) -> None:
        self._stage = "reading"
        self._shown: str | None = None
        self._lock = threading.Lock()
        self._timer = threading.Timer(QUIET_SECONDS, self._show)

    def __enter__(self) -> "Progress":
        self._timer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._timer.cancel()
        self._timer.join()

    def __call__(self, stage: str) -> None:
        self._stage = stage
        if self._shown:
            self._show()

    def _show(self) -> None:
        with self._lock:
            if self._shown != self._stage:
                self._shown = self._stage
                notice(f"{STAGES.get(self._shown, self._shown)}...")


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Give each way of ending its exit status. A crash must not exit 1, which means a tripped gate."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a name's characters
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _one_line_warnings()
                return command(**arguments)
        except ChecksFailed as error:
            status, message = 1, str(error)
        except RegreportError as error:
            status, message = 2, f"Error: {error}"
        except MemoryError:
            status, message = 2, "Error: Out of memory. Use fewer rows, or fewer columns (--predictors)."
        except KeyboardInterrupt:
            status, message = 130, "Interrupted."
        except (click.ClickException, BrokenPipeError):
            raise
        except Exception:
            status, message = 3, f"{traceback.format_exc()}This is a fault in regreport. Please report it."
        notice(message)
        sys.exit(status)

    return run


def _one_line_warnings() -> Callable[..., None]:
    once = functools.cache(notice)
    return lambda message, *where: once(f"Warning: {' '.join(str(message).split())}")
