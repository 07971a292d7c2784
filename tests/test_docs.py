"""The examples in the README and under docs/ run, each page in order in a folder of its own."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.commands import EXAMPLES, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# A longer fence quotes the shorter ones inside it.
BLOCK = re.compile(r"^(`{3,})([^`\n]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:uv run )?regreport (.*)$", re.MULTILINE)
FILE_NAME = re.compile(r"# (\S+\.toml)\n")


def examples(page):
    blocks = [(language.strip(), code) for _, language, code in BLOCK.findall(page.read_text("utf-8"))]
    return [(language, code) for language, code in blocks if language != "sh" or COMMAND.search(code)]


def runnable(page):
    return any(language in ("sh", "python") for language, _ in examples(page))


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "toml" and (name := FILE_NAME.match(code)):
            Path(name[1]).write_text(code, "utf-8")
        elif language == "sh":
            for line in COMMAND.findall(code.replace("\\\n", " ")):
                result = run(*shlex.split(line, comments=True))
                stated = re.search(r"# exits (\d)", line)
                assert result.exit_code == (int(stated[1]) if stated else 0), f"{line}\n{result.output}"


def test_the_manual_has_examples():
    assert {"command.md", "reviewing.md", "python.md"} <= {page.name for page in filter(runnable, PAGES)}
