"""The wheel holds everything that a report needs."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.workbench import ROOT


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, so that no stale build folder can supply a file."""
    folder = tmp_path_factory.mktemp("wheel")
    for name in ("regreport", "templates"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=folder, check=True, capture_output=True)
    return zipfile.ZipFile(next((folder / "dist").glob("*.whl")))


def test_the_wheel_holds_every_source_file_and_template(wheel):
    expected = {
        prefix + path.relative_to(ROOT).as_posix()
        for prefix, name in (("", "regreport"), ("regreport/", "templates"))
        for path in (ROOT / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected


def test_the_wheel_builds_a_pdf_outside_the_checkout(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    program = (
        "import regreport, regreport.templates as templates;"
        f"regreport.build({str(ROOT / 'examples/mtcars.csv')!r}).save('out.pdf');"
        "print(regreport.__file__, templates.__file__, sep='\\n')"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert [line.startswith(str(tmp_path)) for line in done.stdout.splitlines()] == [True, True], done.stderr
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")
