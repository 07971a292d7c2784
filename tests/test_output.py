import errno
import os
import shutil
import stat
from pathlib import Path

import pytest

from regreport.api.files import write_files
from regreport.errors import NoPdfEngine, RegreportError
from tests.commands import CARS, example, refused, run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CARS, "cars.csv")
    example("mtcars").save("cars.json")


@pytest.fixture
def no_analysis(monkeypatch):
    monkeypatch.setattr("regreport.analysis.analyse", lambda *_, **__: pytest.fail("The analysis started."))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-o", "out.txt"], "ending must be one of: .pdf, .html"),
        (["-o", "a\0.pdf"], "cannot hold a NUL"),
        (["--fragment"], "ends in .html"),
        (["-o", "absent/out.pdf"], "there is no folder"),
        (["-o", "folder.pdf"], "it is a folder"),
        (["-o", "cars.csv/out.pdf"], "Cannot write"),
        (["-o", "x" * 300 + ".pdf"], "too long"),
        (["-o", "soft.html"], "would overwrite the input"),
        (["-o", "hard.html"], "would overwrite the input"),
        (["--config", "options.md", "-o", "options.md"], "would overwrite the input"),
        (["--sections", "modle"], "Did you mean model?"),
        (["--templates", "absent"], "--templates"),
    ],
)
def test_refused_before_the_analysis(arguments, expected, no_analysis):
    Path("folder.pdf").mkdir()
    Path("soft.html").symlink_to("cars.csv")
    Path("hard.html").hardlink_to("cars.csv")
    Path("options.md").write_text("seed = 2")
    before = contents()
    assert expected in refused("build", "cars.csv", "-o", "fine.json", *arguments)
    assert contents() == before


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs permissions that bind")
def test_read_only_places(no_analysis):
    Path("locked").mkdir(0o555)
    Path("cars.json").chmod(0o444)
    assert "Permission denied" in refused("build", "cars.csv", "-o", "locked/out.json")
    assert "read-only" in refused("build", "cars.csv", "-o", "cars.json")


@pytest.mark.parametrize(
    "arguments",
    [
        ["render", "cars.json", "-o", "./cars.json"],
        ["predict", "cars.json", "cars.csv", "-o", "cars.csv"],
        ["diff", "cars.json", "cars.json", "-o", "cars.json"],
    ],
)
def test_no_command_writes_over_its_input(arguments):
    assert "would overwrite the input" in refused(*arguments)


def test_a_failure_to_render_leaves_every_earlier_file():
    Path("look").mkdir()
    Path("look/page.html").write_text("{{ nonsense.at_all }}")
    Path("old.json").write_text("earlier")
    before = contents()
    assert "page.html" in refused(
        "render", "cars.json", "--templates", "look", "-o", "old.json", "-o", "new.html"
    )
    assert contents() == before


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), RegreportError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_while_writing_leaves_every_earlier_file(failure, raised):
    def content():
        yield b"half"
        raise failure

    before = contents()
    with pytest.raises(raised):
        write_files({Path("cars.json"): b"new", Path("images/a.png"): b"new", Path("cars.csv"): content()})
    assert contents() == before
    assert not Path("images").exists()


@pytest.mark.skipif(os.name != "posix", reason="POSIX modes")
def test_permissions_are_normal_and_links_stay_links():
    Path("cars.json").chmod(0o640)
    Path("link.json").symlink_to("cars.json")
    Path("ordinary").touch()
    write_files({Path("link.json"): b"through", Path("new.json"): b"new"})
    assert Path("link.json").is_symlink()
    assert Path("cars.json").read_bytes() == b"through"
    assert stat.S_IMODE(Path("cars.json").stat().st_mode) == 0o640
    assert Path("new.json").stat().st_mode == Path("ordinary").stat().st_mode


def test_without_pango_the_other_formats_are_written(monkeypatch):
    def no_engine(*_):
        raise NoPdfEngine("Install Pango.")

    monkeypatch.setattr("regreport.render.pdf.pdf", no_engine)
    message = refused(
        "render", "cars.json", "--sections", "summary", "-o", "a.pdf", "-o", "a.html", "-o", "a.json"
    )
    assert "Install Pango." in message
    assert "a.html, a.json" in message
    assert sorted(path.name for path in Path().glob("a.*")) == ["a.html", "a.json"]


def test_markdown_finds_its_images():
    Path("wiki").mkdir()
    assert run("render", "cars.json", "--sections", "summary", "-o", "wiki/cars.md").exit_code == 0
    images = list(Path("wiki/cars-images").iterdir())
    assert images
    assert all(f"cars-images/{image.name}" in Path("wiki/cars.md").read_text("utf-8") for image in images)


# Stand-ins for Windows, which these tests do not run on.


def denying(monkeypatch, method, denied):
    """`Path.method` fails where `denied(path, first argument)`. Gives the list of its failures."""
    original, failures = getattr(Path, method), []

    def stand_in(path, *arguments, **keywords):
        if arguments and denied(path, arguments[0]):
            failures.append(path)
            raise PermissionError(errno.EACCES, "Access is denied")
        return original(path, *arguments, **keywords)

    monkeypatch.setattr(Path, method, stand_in)
    return failures


def test_a_denied_folder_is_tried_once(monkeypatch, no_analysis):
    Path("denied").mkdir()
    failures = denying(monkeypatch, "open", lambda path, _: path.parent.name == "denied")
    assert "Access is denied" in refused("build", "cars.csv", "-o", "denied/out.json")
    assert len(failures) == 1


@pytest.mark.parametrize("method", ["open", "replace"])
def test_a_pdf_that_a_viewer_holds_is_refused_before_the_analysis(method, monkeypatch, no_analysis):
    Path("cars.pdf").write_text("earlier")
    denying(monkeypatch, method, lambda path, mode: path.name == "cars.pdf" and mode not in ("r", "rb"))
    before = contents()
    assert "holds the file open" in refused("build", "cars.csv", "-o", "cars.json", "-o", "cars.pdf")
    assert contents() == before


def test_a_pdf_opened_during_the_analysis_leaves_every_output_as_it_was(monkeypatch):
    Path("cars.pdf").write_text("earlier")
    denying(monkeypatch, "replace", lambda _, place: place.name == "cars.pdf")
    before = contents()
    with pytest.raises(RegreportError, match="cars.pdf"):
        write_files({Path(name): b"new" for name in ("cars.json", "new.md", "cars.pdf", "last.md")})
    assert contents() == before
