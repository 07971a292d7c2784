"""Run the command line in this process, and build each example's report once."""

from functools import cache
from pathlib import Path

from click.testing import CliRunner

import regreport
from regreport.cli.commands import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
CARS = EXAMPLES / "mtcars.csv"


def run(*arguments, **keywords):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], **keywords)


def refused(*arguments):
    """The message of a command that must end as bad input."""
    result = run(*arguments)
    assert result.exit_code == 2, result.output
    assert "Traceback" not in result.output
    return result.stderr


@cache
def example(name, **options):
    return regreport.build(EXAMPLES / f"{name}.csv", **options)
