"""How a command talks to the terminal: notices, and errors with their exit status."""

import functools
import io
import sys
import warnings
from collections.abc import Callable
from typing import Any

import click

from regreport.api.gate import ChecksFailed
from regreport.cli.progress import erase_bar
from regreport.cli.status import ending
from regreport.render.text import printable


def say(text: str, err: bool = False) -> None:
    erase_bar()
    click.echo("\n".join(printable(line) for line in text.split("\n")), err=err)


def notice(text: str) -> None:
    say(text, err=True)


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
        except (click.ClickException, SystemExit):
            raise
        except BaseException as error:
            status, message = ending(error)
        notice(message)
        sys.exit(status)

    return run


def _one_line_warnings() -> Callable[..., None]:
    once = functools.cache(notice)
    return lambda message, *where: once(f"Warning: {' '.join(str(message).split())}")
