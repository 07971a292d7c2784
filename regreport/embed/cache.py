"""Reports and fragments, made again only when something that they depend on has changed."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path
from re import findall, sub
from typing import Any

from msgspec import Struct, json

from regreport.api.config import is_report
from regreport.api.files import write_files
from regreport.api.rewording import reconfigured, reworded
from regreport.embed.request import Request
from regreport.errors import RegreportError
from regreport.render import fonts
from regreport.report import storage
from regreport.report.results import Results

VERSION = version("regreport")


class Fragment(Struct, frozen=True):
    html: str
    missing_fonts: list[str]  # said again by every build that uses it


class Cache:
    """Files in a folder. They are replaced whole, so parallel builds can share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def report(self, request: Request) -> Results:
        """Pages that show different sections of one analysis share it."""
        if is_report(request.source):
            return reconfigured(storage.load(request.source, Results), request.configured, request.words)
        name = [str(request.source), request.settings]
        saved = self._kept(name, fingerprint(request.source), lambda: _analysed(request))
        return reworded(json.decode(saved, type=Results), request.words)

    def fragment(self, request: Request, report: Results) -> Fragment:
        def rendered() -> bytes:
            from regreport.render.html import fragment

            with missing_fonts() as missing:
                html = fragment(report, presentation)
            return json.encode(Fragment(html, missing))

        presentation = request.presentation
        templates = presentation.templates and fingerprint(Path(presentation.templates))
        state = [report, templates, fonts.signature(json.encode(report).decode(), presentation.lang)]
        name = [str(request.source), request.settings, request.words, presentation]
        return json.decode(self._kept(name, state, rendered), type=Fragment)

    def _kept(self, name: object, state: object, make: Callable[[], bytes]) -> bytes:
        """One file for each name, so that new data replaces old.

        Its first line stamps both its state and its content, so a damaged file is made again too.
        """
        path = self.folder / _digest(name)
        try:
            if path.exists():
                found, _, content = path.read_bytes().partition(b"\n")
                if found == _digest([VERSION, state, content]).encode():
                    return content
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RegreportError(
                f"Cannot use the cache {self.folder}: {error.strerror}. Make it a writable folder."
            ) from None
        content = make()
        write_files({path: _digest([VERSION, state, content]).encode() + b"\n" + content})
        return content


@contextmanager
def missing_fonts() -> Iterator[list[str]]:
    """Collects those warnings, which a site must count as its own. Others go on their way."""
    missing: list[str] = []
    with warnings.catch_warnings():
        show = warnings.showwarning

        def collect(message: Warning | str, *where: Any) -> None:
            if not isinstance(message, fonts.MissingFont):
                show(message, *where)
            elif str(message) not in missing:
                missing.append(str(message))

        warnings.simplefilter("always", fonts.MissingFont)
        warnings.showwarning = collect  # type: ignore[assignment]
        yield missing


def with_unique_ids(fragment: str, seen: Counter[str]) -> str:
    """`seen` counts the fragments already on the page, where the same one may appear twice."""
    for prefix in set(findall(r' id="(regreport-[0-9a-f]+-)', fragment)):
        seen[prefix] += 1
        if seen[prefix] > 1:
            fragment = sub(rf'(="#?{prefix})', rf"\g<1>{seen[prefix]}-", fragment)
    return fragment


def _analysed(request: Request) -> bytes:
    from regreport.analysis import analyse

    results = analyse(request.source, request.settings, scheduler=request.delivery.scheduler)
    return json.encode(storage.as_saved(results, Results))


def _digest(value: object) -> str:
    return sha256(json.encode(value)).hexdigest()[:32]


def fingerprint(path: Path) -> str:
    """Of a file or folder, by content: a checkout changes every date, and a copy may keep an old one."""
    try:
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            return _digest([(os.fsencode(file.relative_to(path)), fingerprint(file)) for file in files])
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RegreportError(
            f"Cannot read {path}: {error.strerror}. A path starts at the page's folder, "
            "or at the top of the documentation if it begins with /."
        ) from None
