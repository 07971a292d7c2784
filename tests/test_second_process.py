"""The process that renders beside the analysis."""

import multiprocessing
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import pytest

from regreport.api import output
from regreport.cli.second_process import SecondProcess
from regreport.errors import RegreportError
from regreport.settings import Presentation
from tests.commands import example

SHORT = Presentation(sections=("summary",))


def test_it_gives_the_same_files_as_one_process_and_then_ends():
    names, before = ["report.pdf", "report.html"], multiprocessing.active_children()
    paths = list(map(Path, names))
    with SecondProcess(names, SHORT) as render_all:
        assert render_all(example("mtcars"), paths, SHORT) == output.render_all(
            example("mtcars"), paths, SHORT
        )
    assert multiprocessing.active_children() == before


def test_its_death_is_an_exception():
    before = set(multiprocessing.active_children())
    with SecondProcess(["report.html"], SHORT) as render_all:
        (worker,) = set(multiprocessing.active_children()) - before
        worker.kill()
        with pytest.raises(BrokenProcessPool):
            render_all(example("mtcars"), [Path("report.html")], SHORT)


def test_bad_input_met_there_is_still_bad_input(tmp_path):
    (tmp_path / "body.html").write_text("{{ no_such_name }}")
    faulty = Presentation(templates=str(tmp_path))
    with (
        SecondProcess(["report.html"], faulty) as render_all,
        pytest.raises(RegreportError, match="no_such_name"),
    ):
        render_all(example("mtcars"), [Path("report.html")], faulty)
