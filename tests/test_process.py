"""The program as a process: its exit status when the machine fails it, and its progress on a terminal."""

import errno
import os
import pty
import re
import signal
import subprocess
import sys
import time
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress

import pytest
from msgspec.structs import replace

from regreport.cli import progress
from regreport.cli.status import ending
from regreport.report.findings import Finding
from tests.commands import CARS, example


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example("mtcars").save("a.json")
    replace(example("mtcars"), findings=[Finding("possible_leak", ["wt"])]).save("b.json")


def program(*arguments, before=""):
    """The command line that runs the program after some lines of Python."""
    return [
        sys.executable,
        "-c",
        f"{before}\nfrom regreport.__main__ import run\nrun()",
        *map(str, arguments),
    ]


def analysis_is(body):
    lines = "".join(f"    {line}\n" for line in body)
    return (
        f"import sys, types\ndef analyse(source, settings, progress, **_):\n{lines}"
        "sys.modules['regreport.analysis'] = types.SimpleNamespace(analyse=analyse)"
    )


def finished(command, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, text=True, timeout=120, check=False, **streams)


@pytest.mark.parametrize(
    ("arguments", "status"), [("diff a.json a.json", 0), ("diff a.json b.json", 1), ("--help", 0)]
)
def test_a_reader_that_has_gone_leaves_the_status_alone(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    result = finished(program(*arguments.split()), stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (status, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["diff a.json b.json", "schema", "--version"])
def test_a_full_disk_behind_standard_output(arguments):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = finished(program(*arguments.split()), stdout=full)
    assert result.returncode == 2
    assert result.stderr == "Error: Cannot write to standard output: No space left on device.\n"


def test_no_room_for_temporary_files(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    result = finished(program("diff", "a.json", "a.json", before=no_room))
    assert result.returncode in (0, 2)  # 0 if it can do without
    assert "Traceback" not in result.stderr
    assert ("TMPDIR" in result.stderr) == (result.returncode == 2)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "No space left on device. Free some room"),
        (ImportError("libx.so: failed to map segment from shared object"), "Out of memory"),
        (RuntimeError("can't start new thread"), "Out of memory"),
        (BrokenProcessPool(), "renders the report died"),
    ],
)
def test_a_shortage_is_no_fault_even_inside_a_librarys_error(error, expected):
    wrapped = ValueError()
    wrapped.__cause__ = error
    for status, message in map(ending, (error, wrapped)):
        assert status == 2
        assert expected in message


def test_a_library_that_calls_exit_is_not_mistaken_for_a_gate():
    """As OpenBLAS does when it cannot allocate. The renderer must end too, or the pipes would stay open."""
    like_blas = analysis_is(["import ctypes", "ctypes.CDLL(None).exit(1)"])
    result = finished(program("build", CARS, "-o", "out.html", before=like_blas))
    assert result.returncode == 2
    assert "out of memory" in result.stderr


def test_a_broken_installation_is_not_mistaken_for_a_gate():
    assert finished(program("schema", before="import sys; sys.modules['msgspec'] = None")).returncode == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_writing_leaves_no_file(number, tmp_path):
    signalled = (
        "import os, signal\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        f"os.fsync = lambda file: os.kill(os.getpid(), {int(number)})"
    )
    result = finished(program("predict", "a.json", CARS, "-o", "out.csv", before=signalled))
    assert result.returncode == 128 + number
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "b.json"]


def test_on_windows_a_star_stays_a_star():
    """With a stand-in: click is told that it runs on Windows."""
    windows = (
        "import click.core, os, types\nclick.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})\n"
    ) + analysis_is(["print(settings.na)", "sys.exit()"])
    result = finished(program("build", CARS, "--na", "*", "-o", "out.json", before=windows))
    assert result.stdout == "('*',)\n"


def test_on_a_terminal_the_bar_moves_within_one_stage_and_is_erased():
    slow = "import regreport.cli.progress as p; p.QUIET_SECONDS = 0\n" + analysis_is(
        ["import time", "progress('searching')", "time.sleep(1)", "raise KeyboardInterrupt"]
    )
    screen, terminal = pty.openpty()
    command = program("build", CARS, "-o", "out.html", before=slow)
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's way of saying that the program has ended
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert len(set(re.findall(rb"\[[ =]+\](?= \d:\d\d Searching for models)", shown))) >= 3
    assert re.search(rb"\r +\rInterrupted.\r\n$", shown)


def test_elsewhere_each_stage_is_a_line_once_the_work_is_long(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 3600)
    with progress.Progress() as stage:
        stage("searching")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.Progress() as stage:
        while not capsys.readouterr().err:
            time.sleep(0.01)
        stage("resampling")
        stage("resampling")
    assert capsys.readouterr().err == "Resampling...\n"
