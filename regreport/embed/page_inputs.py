"""The files that each Sphinx page depends on, followed by content. Sphinx's own dependencies go by date."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from msgspec import json
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from regreport.api.files import write_files
from regreport.embed.cache import fingerprint
from regreport.errors import RegreportError


def note(env: BuildEnvironment, path: Path) -> None:
    _inputs(env).setdefault(env.docname, {})[str(path)] = _content(str(path))


def connect(app: Sphinx) -> None:
    app.connect("env-get-outdated", _to_read)
    app.connect("env-purge-doc", lambda app, env, page: _inputs(env).pop(page, None))
    app.connect("env-merge-info", _merge)
    app.connect("env-updated", _to_write)
    app.connect("build-finished", _stamp)


def _inputs(env: BuildEnvironment) -> dict[str, dict[str, str | None]]:
    """By page, each path's fingerprint. Sphinx saves it with the environment."""
    return vars(env).setdefault("regreport_inputs", {})


def _content(path: str) -> str | None:
    try:
        return fingerprint(Path(path))
    except RegreportError:  # reading the page says why
        return None


def _to_read(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> list[str]:
    content = cache(_content)
    return [
        page for page, paths in _inputs(env).items() if any(content(p) != was for p, was in paths.items())
    ]


def _merge(app: Sphinx, env: BuildEnvironment, pages: Collection[str], other: BuildEnvironment) -> None:
    _inputs(env).update({page: paths for page, paths in _inputs(other).items() if page in pages})


def _to_write(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Builders share what was read, so another one may have been the first to see a change."""
    path, state = _written(app)
    return [] if path.is_file() and path.read_bytes() == state else list(_inputs(env))


def _stamp(app: Sphinx, error: Exception | None) -> None:
    if error is None and _inputs(app.env):
        path, state = _written(app)
        write_files({path: state})


def _written(app: Sphinx) -> tuple[Path, bytes]:
    """Where to record what this builder's output was made from, and that record."""
    state = json.encode([str(app.outdir), _inputs(app.env)], order="sorted")
    return Path(app.doctreedir) / f"regreport-{app.builder.name}.json", state
