"""MkDocs publishes every file of docs/. Those that a block reads stay out, unless the site links to them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files, InclusionLevel

COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
# In a tag only: in an example of HTML, the bracket is escaped.
ADDRESS = re.compile(r"""<\w[^<>]*?\s(?:href|src|data)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I)


def withhold(read: Sequence[Path], files: Files, config: MkDocsConfig) -> None:
    # A folder is a table in parts; but not one that holds the pages, whose other files they need.
    docs = Path(config.docs_dir).resolve()
    private = {identity for path in read if not docs.is_relative_to(path) for identity in _identity(path)}
    if not private:
        return
    site = urlsplit(config.site_url or "")
    linked = set(_links(files, config))
    for file in files:
        if file.abs_src_path and not file.is_documentation_page():
            path = Path(file.abs_src_path)
            is_read = any(i in private for place in (path, *path.parents) for i in _identity(place))
            if is_read and not linked & {f"/{file.dest_uri}", posixpath.join(site.path, file.dest_uri)}:
                file.inclusion = InclusionLevel.EXCLUDED


def _identity(path: Path) -> Iterator[tuple[int, int]]:
    """The same under any spelling: through a link, or in another case where the system ignores it."""
    with suppress(OSError):
        status = path.stat()
        yield status.st_dev, status.st_ino


def _links(files: Files, config: MkDocsConfig) -> Iterator[str]:
    """The paths in this site that its navigation and its published pages point to."""
    addresses = [("", address) for address in _leaves(config.nav)]
    for file in files.documentation_pages():
        content = COMMENT.sub("", file.page.content or "") if file.page else ""
        addresses += [(file.url, unescape("".join(found))) for found in ADDRESS.findall(content)]
    for page, address in addresses:
        with suppress(ValueError):  # not an address
            place = urlsplit(urljoin(f"/{page}", address))
            if place.netloc in ("", urlsplit(config.site_url or "").netloc):
                yield unquote(place.path)


def _leaves(nav: object) -> Iterator[str]:
    if isinstance(nav, str):
        yield nav
    elif isinstance(nav, dict | list):
        for entry in nav.values() if isinstance(nav, dict) else nav:
            yield from _leaves(entry)
