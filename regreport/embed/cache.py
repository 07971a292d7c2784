"""Reports and fragments, made again only when something that they depend on has changed."""

from collections import Counter
from collections.abc import Callable
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path
from re import findall, sub

from msgspec import json

from regreport.api.config import is_report
from regreport.api.files import write_files
from regreport.api.rewording import for_saved, reworded
from regreport.embed.request import Request
from regreport.errors import RegreportError
from regreport.report import storage
from regreport.report.results import Results

VERSION = version("regreport")


class Cache:
    """Files in a folder. They are replaced whole, so parallel builds can share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def report(self, request: Request) -> Results:
        """Pages that show different sections of one analysis share it."""
        if is_report(request.source):
            report = storage.load(request.source, Results)
            report = reworded(report, for_saved(report, request.configured))
        else:
            name = [str(request.source), request.settings]
            saved = self._kept(name, _fingerprint(request.source), lambda: _analysed(request))
            report = json.decode(saved, type=Results)
        return reworded(report, request.words)

    def fragment(self, request: Request, report: Results) -> str:
        def rendered() -> bytes:
            from regreport.render.html import fragment

            return fragment(report, request.presentation).encode()

        folder = request.presentation.templates
        templates = sorted(path for path in Path(folder).rglob("*") if path.is_file()) if folder else []
        state = [report, {str(path): _fingerprint(path) for path in templates}]
        name = [str(request.source), request.settings, request.words, request.presentation]
        return self._kept(name, state, rendered).decode()

    def _kept(self, name: object, state: object, make: Callable[[], bytes]) -> bytes:
        """One file for each name, so that new data replaces old. Its first line stamps its state."""
        path = self.folder / _digest(name)
        stamp = _digest([VERSION, state]).encode()
        try:
            if path.exists():
                found, _, content = path.read_bytes().partition(b"\n")
                if found == stamp:
                    return content
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RegreportError(
                f"Cannot use the cache {self.folder}: {error.strerror}. Make it a writable folder."
            ) from None
        content = make()
        write_files({path: stamp + b"\n" + content})
        return content


def with_unique_ids(fragment: str, seen: Counter[str]) -> str:
    """`seen` counts the fragments already on the page, where the same one may appear twice."""
    for prefix in set(findall(r' id="(regreport-[0-9a-f]+-)', fragment)):
        seen[prefix] += 1
        if seen[prefix] > 1:
            fragment = sub(rf'(="#?{prefix})', rf"\g<1>{seen[prefix]}-", fragment)
    return fragment


def _analysed(request: Request) -> bytes:
    from regreport.analysis import analyse

    return json.encode(storage.as_saved(analyse(request.source, request.settings), Results))


def _digest(value: object) -> str:
    return sha256(json.encode(value)).hexdigest()[:32]


def _fingerprint(path: Path) -> str:
    """By content: a fresh checkout changes every file's time."""
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RegreportError(
            f"Cannot read {path}: {error.strerror}. A path starts at the page's folder, "
            "or at the top of the documentation if it begins with /."
        ) from None
